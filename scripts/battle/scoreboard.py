"""wargus-lite scoreboard"""

from pathlib import Path
from typing import Annotated

import typer

from agents.comparison import scoreboard
from agents.evaluation.tables import markdown
from wargus_lite_scripts.terminal import console, print_report, printable, run_command


def main(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="What `compare` wrote, to stand beside ours."),
    ] = None,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print it as Markdown.")] = False,
) -> None:
    """Show every method's wins on the families' splits, from the raw results that ship."""
    tables = scoreboard(*folders or ()).tables()
    if as_markdown:
        console.print(printable(markdown(tables)), soft_wrap=True, end="")
    else:
        print_report(tables)


if __name__ == "__main__":
    run_command(main)
