"""Where jobs run: on local cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import joblib

# A job carries all its inputs and returns arrays and JSON values, so workers share no files.
Job = Callable[[], Mapping[str, Any]]


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # None: one per core
    cluster: str | None = None  # a Dask scheduler's address

    def run(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Mapping[str, Any]]]:
        """Yield each job's name and result as it finishes."""
        if not jobs:
            return
        with self._backend(len(jobs)):
            parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(_named)(name, job) for name, job in jobs.items())

    @contextmanager
    def _backend(self, jobs: int) -> Iterator[None]:
        if self.cluster is None:
            count = min(self.count or joblib.cpu_count(), jobs)
            with joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1):
                yield
            return
        try:
            from distributed import Client
        except ImportError:
            raise ValueError('--cluster needs Dask: pip install ".[cluster]"') from None
        with Client(self.cluster, timeout=10), joblib.parallel_config("dask", n_jobs=-1):
            yield


def _named(name: str, job: Job) -> tuple[str, Mapping[str, Any]]:
    return name, job()
