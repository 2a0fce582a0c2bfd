"""An output folder that belongs to one run, keeps finished work and never loses results."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

from filelock import FileLock, Timeout

from agents.common import storage
from agents.common.errors import InputError
from agents.common.workers import Job, Workers

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMAT_VERSION = 1
_FILES_AT_ONCE = 32  # finished ones wait in memory
_FORMULA_START = r"^(?='*[=+\-@\t\r])"  # a reader takes one apostrophe off again
# A user's names may be in scripts that Matplotlib's own font lacks.
_CJK_FONTS = frozenset((
    "Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Microsoft YaHei", "Yu Gothic",
    "Malgun Gothic", "PingFang SC", "Hiragino Sans", "Arial Unicode MS",
))  # fmt: skip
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
        self.notes: list[str] = []
        self.checkpoints = folder / ".checkpoints"
        self._record = self.checkpoints / "run.json"
        self._lock = FileLock(self.checkpoints / "lock", timeout=0)
        self._finished = False

    def __enter__(self) -> Self:
        self._refuse_other_results()
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another process is writing to {self.folder}") from None
        try:
            self._refuse_other_results()  # another process may have come and gone meanwhile
            self._finished = (self.folder / "summary.json").exists()
            if _read_record(self._record) != self._identity and self._summary_is_ours():
                self._write_record()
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
        paths = {name: self.checkpoints / stage / f"{name}.npz" for name in jobs}
        missing = {name: job for name, job in jobs.items() if not storage.is_whole(paths[name])}
        report = progress or (lambda done, total: None)
        report(len(jobs) - len(missing), len(jobs))
        for count, (name, result) in enumerate(self._workers.run(missing), 1):
            self.claim()
            storage.save(paths[name], "checkpoint", FORMAT_VERSION, result)
            report(len(jobs) - len(missing) + count, len(jobs))
        # Always read back, so that a continued run sees exactly what an unbroken one does.
        return {name: storage.load(paths[name], "checkpoint", FORMAT_VERSION) for name in jobs}

    def write_files(self, jobs: Mapping[str, Job], progress: Progress) -> None:
        """Write each job's "file", the bytes of an .npz, under its name, unless that is whole."""
        missing = [name for name in jobs if not storage.is_whole(self.folder / name)]
        done = len(jobs) - len(missing)
        progress(done, len(jobs))
        for first in range(0, len(missing), _FILES_AT_ONCE):
            some = {name: jobs[name] for name in missing[first : first + _FILES_AT_ONCE]}
            for name, result in self._workers.run(some):
                with self.file(name) as path:
                    path.write_bytes(result["file"])
                progress(done := done + 1, len(jobs))

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """A path to write one result to.

        In a finished run a file is replaced only if it is damaged. `notes` tells of any difference.
        """
        path = self.folder / name
        if not (self._finished and path.exists()):
            self.claim()
            with storage.atomic(path) as scratch:
                yield scratch
            return
        with TemporaryDirectory() as folder:
            yield (again := Path(folder, path.name))
            found = path.read_bytes()
            expected = again.read_bytes()
        if found == expected:
            return
        if expected.startswith(found) or (path.suffix == ".npz" and not storage.is_whole(path)):
            with storage.atomic(path) as scratch:
                scratch.write_bytes(expected)
            self.notes.append(f"{path} was damaged, and is restored")
        else:
            self.notes.append(f"{path} has been changed, and is kept; delete it to get it anew")

    def write_table(self, name: str, table: "pd.DataFrame") -> None:
        """Write CSV in which no text can be taken for a spreadsheet formula."""
        with self.file(name) as path:
            safe = table.replace(_FORMULA_START, "'", regex=True)
            safe.to_csv(path, index=False, errors="backslashreplace")

    def write_figure(self, name: str, figure: "Figure", dpi: int = 110) -> None:
        from matplotlib import rc_context
        from matplotlib.font_manager import get_font_names
        from matplotlib.text import Text

        fonts = ["sans-serif", *sorted(_CJK_FONTS.intersection(get_font_names()))]
        for text in figure.findobj(Text):
            text.set_fontfamily(fonts)
        with self.file(name) as path, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            undated = {"CreationDate": None} if path.suffix == ".pdf" else None
            with rc_context({"pdf.fonttype": 42}):  # publishers refuse Type 3
                figure.savefig(path, dpi=dpi, metadata=undated)

    def finish(self, results: Mapping[str, Any]) -> None:
        """Write summary.json, last of all: it marks the run as finished."""
        with self.file("summary.json") as path:
            summary = {"format": FORMAT_VERSION, **self._identity, **results}
            path.write_text(storage.to_json(summary, indent=2) + "\n", encoding="utf-8")

    def claim(self) -> None:
        """Mark the folder as this run's. That waits for the first result, so that a run which is
        refused for bad input leaves the folder free.
        """
        if not self._record.exists():
            self._write_record()

    def _write_record(self) -> None:
        with storage.atomic(self._record) as scratch:
            scratch.write_text(storage.to_json(self._identity, indent=2), encoding="utf-8")

    def _refuse_other_results(self) -> None:
        record = self._record
        advice = "choose another folder with --out"
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{self.folder} is a file; {advice}")
        if record.exists():
            theirs = _read_record(record)
            if theirs != self._identity and self._summary_is_ours():
                return
            if theirs is None:
                raise InputError(f"{record} is damaged; {advice}")
            if self._any_version:
                theirs["versions"] = self._identity["versions"]
            if difference := _first_difference(theirs, self._identity):
                raise InputError(f"{self.folder} holds another run ({difference}); {advice}")
        elif any(not entry.name.startswith(".") for entry in self.folder.glob("*")):
            raise InputError(f"{self.folder} holds other files; {advice}")

    def _summary_is_ours(self) -> bool:
        """A finished run's summary repeats its record, and so can stand in for a damaged one."""
        summary = _read_record(self.folder / "summary.json")
        return summary is not None and self._identity.items() <= summary.items()


def read_table(path: Path, texts: Sequence[str]) -> "pd.DataFrame":
    """What `write_table` wrote. The columns named in `texts` stay text, whatever they hold."""
    import pandas as pd

    try:
        table = pd.read_csv(
            path, dtype=dict.fromkeys(texts, str), keep_default_na=False, na_values=[""]
        )
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is no table: {error}") from None
    table = table.fillna(dict.fromkeys(texts, ""))
    return table.replace("^'" + _FORMULA_START[1:], "", regex=True)


def _read_record(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError):
        if isinstance(record := json.loads(path.read_bytes()), dict):
            return record
    return None


def find_run(parent: Path, command: str, settings: Mapping[str, Any]) -> Path | None:
    """The folder in `parent` that last ran with these settings, under whatever versions."""
    wanted = json.loads(storage.to_json(settings))
    found = [folder for folder in parent.glob(f"{command}-*") if settings_of(folder) == wanted]
    return max(found, key=lambda folder: folder.stat().st_mtime, default=None)


def settings_of(folder: Path) -> dict[str, Any]:
    """The settings of the run in this folder, or none if it holds no run that can be read."""
    for record in folder / ".checkpoints" / "run.json", folder / "summary.json":
        with suppress(OSError, ValueError, KeyError, TypeError):
            return dict(json.loads(record.read_bytes())["settings"])
    return {}


def _first_difference(theirs: Any, ours: Any, name: str = "run") -> str | None:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        found = (_first_difference(theirs.get(key), ours.get(key), key) for key in ours | theirs)
        return next(filter(None, found), None)
    return None if theirs == ours else f"{name} is {theirs} there and {ours} here"
