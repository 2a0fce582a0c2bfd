"""What every command shows: tables, progress and one-line errors."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table

__all__ = ["percent", "print_table", "progress_bar", "run_command"]

# Markup is off, so that users' names print as they were typed.
console = Console(
    markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160
)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


def run_command(
    command: Callable[..., None], arguments: Sequence[str] | None = None, name: str | None = None
) -> None:
    """Run a Typer function. A ValueError or OSError is bad input, and is shown as one line."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(context_settings={"help_option_names": ["-h", "--help"]})(command)
    try:
        status = app(arguments, prog_name=name, standalone_mode=False)
    except Exception as error:
        # Typer's usage errors have no public class, only this method.
        usage = hasattr(error, "format_message")
        if "WARGUS_LITE_TRACEBACK" in os.environ or not (
            usage or isinstance(error, ValueError | OSError)
        ):
            raise
        text = getattr(error, "format_message", error.__str__)()
        messages.print("error:", printable(" ".join(text.split())))
        status = 2 if usage else 1
    if status == 130:
        messages.print("interrupted")
    sys.exit(status or 0)


def printable(text: object) -> str:
    """Text without control characters, which could command the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))


def percent(estimate: Mapping[str, float], signed: bool = False) -> str:
    """A rate, or a `signed` difference in points, with its interval if it has one."""
    mean, low, high = (100 * estimate[key] for key in ("mean", "low", "high"))
    text = f"{mean:+.1f}" if signed else f"{mean:.0f}%"
    interval = f"{low:+.1f} to {high:+.1f}" if signed else f"{low:.0f}–{high:.0f}"
    return text if math.isnan(low) else f"{text} ({interval})"


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a titled table. Its text is shown as it is, never as markup."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(printable(column), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console.print(printable(title), style="bold")
    console.print(table)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and the total."""
    columns = *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=messages) as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)
