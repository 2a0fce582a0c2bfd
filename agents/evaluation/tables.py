"""Tables of results: what a report returns, a command prints, and a run writes."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_MARKUP = re.compile(r"[\\`*\[\]<>|~$&]|(?<!\w)_|_(?!\w)")
_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "\n": " "}
    | {"[": "{[}", "*": "{*}"}  # which would be arguments of the line break before them
)


class ResultTable(NamedTuple):
    """Results for people to read. `print_table(*table)` shows it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = self.columns, ["---"] * len(self.columns), *self.rows
        body = (f"| {' | '.join(map(_plain, line))} |" for line in lines)
        return "\n".join([f"**{_plain(self.title)}**\n", *body])

    def latex(self) -> str:
        """A `table` that needs the package booktabs."""
        head, *body = (
            " & ".join(str(cell).translate(_LATEX) for cell in line) + r" \\"
            for line in (self.columns, *self.rows)
        )
        start = r"\begin{table}", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"
        caption = r"\caption{" + self.title.translate(_LATEX) + ".}"
        tabular = r"\begin{tabular}{l" + "c" * (len(self.columns) - 1) + "}"
        end = r"\bottomrule", r"\end{tabular}", r"\end{table}"
        return "\n".join([*start, caption, tabular, r"\toprule", head, r"\midrule", *body, *end])


def _plain(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", str(text)).replace("\n", " ")


# What a command shows, in order: tables, and sentences between them.
Report = Sequence[ResultTable | str]


def markdown(report: Report) -> str:
    return "\n\n".join(part if isinstance(part, str) else part.markdown() for part in report) + "\n"


def percent(estimate: Mapping[str, float], signed: bool = False) -> str:
    """Format a rate and its interval, as "84% (79–88)".

    Args:
        estimate: Has `mean`, `low` and `high`, from 0 to 1. Ends that are NaN are left out.
        signed: Format a difference in points instead, as "+9.0 (+4.0 to +14.0)".

    Returns:
        The text.
    """
    mean, low, high = (100 * estimate[key] for key in ("mean", "low", "high"))
    text = f"{mean:+.1f}" if signed else f"{mean:.0f}%"
    interval = f"{low:+.1f} to {high:+.1f}" if signed else f"{low:.0f}–{high:.0f}"
    return text if math.isnan(low) else f"{text} ({interval})"


def seed_range(summary: Mapping[str, float]) -> str:
    """The worst and the best seed of a summary over seeds."""
    return f"{100 * summary['worst']:.0f}–{summary['best']:.0%}"
