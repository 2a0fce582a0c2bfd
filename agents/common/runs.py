"""An output folder that belongs to one run, keeps finished work and never loses results."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout

from agents.common import storage
from agents.common.workers import Job, Workers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
_FORMULA_START = r"^(?=[=+\-@\t\r])"
Progress = Callable[[int, int], None]


class Run:
    """Use as a context manager. The same settings continue a run; any others are refused."""

    def __init__(
        self,
        folder: Path,
        identity: Mapping[str, Any],
        workers: Workers | None = None,
        any_version: bool = False,
    ) -> None:
        """`identity` is whatever decides the results: command, settings and versions.

        With `any_version`, a run that other versions began is continued too.
        """
        self._any_version = any_version
        self.folder = folder
        self._identity = json.loads(storage.to_json(identity))
        self._workers = workers or Workers(1)
        self._checkpoints = folder / ".checkpoints"
        self._lock = FileLock(self._checkpoints / "lock", timeout=0)
        self._finished = False

    def __enter__(self) -> Self:
        self._refuse_other_results()
        self._checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise ValueError(f"another process is writing to {self.folder}") from None
        try:
            self._refuse_other_results()  # another process may have come and gone meanwhile
            self._finished = (self.folder / "summary.json").exists()
            for leftover in self.folder.rglob(f"{storage.PARTIAL_PREFIX}[0-9]*-*"):
                leftover.unlink()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def map(
        self, stage: str, jobs: Mapping[str, Job], progress: Progress | None = None
    ) -> dict[str, dict[str, Any]]:
        """Each job's result, computed once and kept. Names must be valid in a file name."""
        paths = {name: self._checkpoints / stage / f"{name}.npz" for name in jobs}
        missing = {name: job for name, job in jobs.items() if not _is_whole(paths[name])}
        report = progress or (lambda done, total: None)
        report(len(jobs) - len(missing), len(jobs))
        for count, (name, result) in enumerate(self._workers.run(missing), 1):
            self._claim()
            storage.save(paths[name], "checkpoint", FORMAT_VERSION, result)
            report(len(jobs) - len(missing) + count, len(jobs))
        # Always read back, so that a continued run sees exactly what an unbroken one does.
        return {name: storage.load(paths[name], "checkpoint", FORMAT_VERSION) for name in jobs}

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A path to write one result to. A finished run's files are never replaced."""
        path = self.folder / name
        if self._finished and path.exists():
            with TemporaryDirectory() as discard:
                yield Path(discard, path.name)
        else:
            self._claim()
            with storage.atomic(path) as scratch:
                yield scratch

    def write_table(self, name: str, table: "pd.DataFrame") -> None:
        """Write CSV in which no text can be taken for a spreadsheet formula."""
        with self.file(name) as path:
            safe = table.replace(_FORMULA_START, "'", regex=True)
            safe.to_csv(path, index=False, errors="backslashreplace")

    def write_figure(self, name: str, figure: "Figure") -> None:
        with self.file(name) as path:
            figure.savefig(path, dpi=110)

    def finish(self, results: Mapping[str, Any]) -> None:
        """Write summary.json, last of all: it marks the run as finished."""
        with self.file("summary.json") as path:
            summary = {"format": FORMAT_VERSION, **self._identity, **results}
            path.write_text(storage.to_json(summary, indent=2) + "\n", encoding="utf-8")

    def _claim(self) -> None:
        # Only with the first result, so that a run refused for bad input leaves the folder free.
        record = self._checkpoints / "run.json"
        if not record.exists():
            with storage.atomic(record) as scratch:
                scratch.write_text(storage.to_json(self._identity, indent=2), encoding="utf-8")

    def _refuse_other_results(self) -> None:
        record = self._checkpoints / "run.json"
        advice = "choose another folder with --out"
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"{self.folder} is a file; {advice}")
        if record.exists():
            try:
                theirs = json.loads(record.read_bytes())
            except ValueError:
                raise ValueError(f"{record} is damaged; {advice}") from None
            if self._any_version:
                theirs["versions"] = self._identity["versions"]
            if difference := _first_difference(theirs, self._identity):
                raise ValueError(f"{self.folder} holds another run ({difference}); {advice}")
        elif any(not entry.name.startswith(".") for entry in self.folder.glob("*")):
            raise ValueError(f"{self.folder} holds other files; {advice}")


def find_run(parent: Path, command: str, settings: Mapping[str, Any]) -> Path | None:
    """The folder in `parent` that last ran with these settings, under whatever versions."""
    wanted = json.loads(storage.to_json(settings))
    found = []
    for record in parent.glob(f"{command}-*/.checkpoints/run.json"):
        with suppress(ValueError):  # a damaged record is not this run's
            if json.loads(record.read_bytes()).get("settings") == wanted:
                found.append(record.parents[1])
    return max(found, key=lambda folder: folder.stat().st_mtime, default=None)


def _is_whole(checkpoint: Path) -> bool:
    """A missing or damaged checkpoint is simply computed again."""
    try:
        storage.load(checkpoint, "checkpoint", FORMAT_VERSION)
    except (FileNotFoundError, ValueError):
        return False
    return True


def _first_difference(theirs: Any, ours: Any, name: str = "run") -> str | None:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        found = (_first_difference(theirs.get(key), ours.get(key), key) for key in ours | theirs)
        return next(filter(None, found), None)
    return None if theirs == ours else f"{name} is {theirs} there and {ours} here"
