"""Where jobs run: on local cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import joblib

from agents.common.errors import InputError

# A job carries all its inputs and returns arrays and JSON values, so workers share no files.
Job = Callable[[], Mapping[str, Any]]
# From a stage's name and its jobs to their results, as `Run.map` is.
Jobs = Callable[[str, Mapping[str, Job]], Mapping[str, Mapping[str, Any]]]


def in_turn(_: str, jobs: Mapping[str, Job]) -> dict[str, Mapping[str, Any]]:
    """The `Jobs` that runs them here, and keeps nothing."""
    return {name: job() for name, job in jobs.items()}


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # None: one per core
    cluster: str | None = None  # a Dask scheduler's address

    def run(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Mapping[str, Any]]]:
        """Yield each job's name and result as it finishes."""
        if not jobs:
            return
        if self.cluster is not None:
            yield from _on_cluster(self.cluster, jobs)
            return
        count = min(self.count or joblib.cpu_count(), len(jobs))
        with joblib.parallel_config("loky", n_jobs=count, inner_max_num_threads=1):
            parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
            yield from parallel(joblib.delayed(_named)(name, job) for name, job in jobs.items())


def _on_cluster(address: str, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('--cluster needs Dask: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10)
    except ValueError as error:
        raise InputError(f"--cluster {address}: {error}") from None
    with client:
        futures = [client.submit(_named, name, job, pure=False) for name, job in jobs.items()]
        for future in as_completed(futures):
            yield future.result()


def _named(name: str, job: Job) -> tuple[str, Mapping[str, Any]]:
    return name, job()
