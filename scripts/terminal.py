"""What every command shows: tables, progress and one-line errors."""

import codecs
import errno
import io
import os
import signal
import sys
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table

from agents.common import errors as agents_errors
from agents.evaluation.tables import Report, percent
from wargus_lite.common import errors as env_errors

__all__ = ["percent", "print_table", "progress_bar", "run_command"]

BAD_INPUT = agents_errors.InputError | env_errors.InputError
_SPELLED = {"→": "->", "−": "-", "–": "-", "×": "x", "±": "+/-", "…": "...", "━": "=", "╸": "="}
_GONE = errno.EPIPE, errno.EINVAL, errno.EIO  # a closed pipe, the same on Windows, a hang-up


class _Console(Console):
    """Falls silent when nobody reads on, as after `| head`, and lets the work go on."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        with suppress(OSError, ValueError):  # so that Python's own last flush succeeds too
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())

    def __exit__(self, *details: Any) -> None:  # where all that was printed gets written
        try:
            super().__exit__(*details)
        except OSError as error:
            if error.errno not in _GONE:
                raise
            self.on_broken_pipe()


# Markup is off, so that users' names print as they were typed.
console = _Console(markup=False, highlight=False, emoji=False, width=None if os.isatty(1) else 160)
messages = _Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def run_command(
    command: Callable[..., None], arguments: Sequence[str] | None = None, name: str | None = None
) -> None:
    """Run a Typer function. An InputError or OSError is shown as one line, and all else as a bug.

    A hang-up or SIGTERM stops it as Ctrl-C does, so that it can save its work.

    Args:
        command: The function, whose parameters are the options. The process exits when it ends.
        arguments: The command line's words; by default the process's own.
        name: The command's name in its help.
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="wargus_lite")
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(context_settings={"help_option_names": ["-h", "--help"]})(command)
    try:
        with _stopping_gently() as signals:
            status = app(arguments, prog_name=name, standalone_mode=False)
    except Exception as error:
        # Typer's usage errors have no public class, only this method.
        usage = hasattr(error, "format_message")
        expected = isinstance(error, BAD_INPUT | OSError | MemoryError)
        if "WARGUS_LITE_TRACEBACK" in os.environ or not (usage or expected):
            raise
        text = getattr(error, "format_message", error.__str__)()
        text = f"out of memory. {text}" if isinstance(error, MemoryError) else text
        messages.print("error:", printable(" ".join(text.split())))
        status = 2 if usage else 1
    if status == 130:
        messages.print("interrupted")
        status = 128 + signals[0] if signals else status
    sys.exit(status or 0)


@contextmanager
def _stopping_gently() -> Iterator[list[int]]:
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if number == signal.SIGTERM:
            signal.signal(number, signal.SIG_DFL)  # a second one ends it at once
        if len(received) == 1:  # a closing terminal hangs up twice
            on_ctrl_c = signal.getsignal(signal.SIGINT)
            (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(number, frame)

    known = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    in_main_thread = threading.current_thread() is threading.main_thread()
    # One that is ignored, as under nohup, stays so.
    ours = [n for n in known if in_main_thread and signal.getsignal(n) is signal.SIG_DFL]
    for number in ours:
        signal.signal(number, stop)
    try:
        yield received
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


def printable(text: object) -> str:
    """Text that the terminal can show, and without control characters, which could command it."""
    plain = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))
    return plain.encode(console.encoding, "wargus_lite").decode(console.encoding)


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """For an encoding that lacks a character: alpha for α, -> for →, and otherwise its escape."""
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    name = unicodedata.name(character, "")
    greek = name.startswith("GREEK") and name.split()[-1].lower()
    return _SPELLED.get(character) or greek or ascii(character)[1:-1], error.start + 1


codecs.register_error("wargus_lite", _spell_out)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a titled table. Its text is shown as it is, never as markup.

    Args:
        title: The line above it.
        columns: The headings.
        rows: A cell for each column, of anything that `str` can show.
    """
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console.print(printable(title), style="bold")
    console.print(table)


def print_report(report: Report) -> None:
    """Sentences are not broken into lines, so that a command in one can be copied."""
    for part in report:
        if isinstance(part, str):
            console.print(printable(part), soft_wrap=True)
        else:
            print_table(*part)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar on standard error during a `with` block.

    Args:
        description: The text beside the bar.

    Returns:
        A context manager. It yields a function that takes the work done and the total.
    """
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=messages) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
