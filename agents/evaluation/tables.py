"""Tables of results: what a report returns, a command prints, and a run writes."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class ResultTable(NamedTuple):
    """Results for people to read. `print_table(*table)` shows it."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = self.columns, ["---"] * len(self.columns), *self.rows
        cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
        return "\n".join([f"**{self.title}**\n", *(f"| {' | '.join(line)} |" for line in cells)])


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
