"""Values that may be codes for a missed trial. Taken as real, one can change a whole fit."""

import re
from collections.abc import Iterable
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import plain
from agents.behavioral.files.parsing import Column, option

_NO_CHOICE = re.compile(
    r"no(resp(onse)?|answer|choice|key|press)|(timed?|ranout)(out|oftime)|too(slow|late)"
    r"|miss(ed)?(trial|response)?|omi(tted|ssion)|skip(ped)?|invalid"
)
_CODE = re.compile(r"-(9+|9+[78]|[78]{2,})|9+|9{2,}[78]|[78]{3,}")
_GAP = 2.0  # how far beyond the others a value may lie, in widths of their range
_GAP_OF_A_CODE = 0.5
_FEW_OPTIONS = 12  # among more, a real option is often chosen once and never again


class Known(NamedTuple):
    """What the user has said of values that would otherwise be asked about."""

    missing: Iterable[object] = ()
    real: Iterable[object] = ()


def ask(column: Column, rows: np.ndarray, why: str) -> NoReturn:
    """Refuse the first of these rows, and say how to settle all their values."""
    values = [column.texts[code] for code in pd.unique(column.codes[rows])[:6]]
    missing, real = (" ".join(option(name, v) for v in values) for name in ("missing", "real"))
    column.fail(
        int(rows.argmax()),
        f"{why}. If that marks a missing value, add {missing}; if it is real, add {real}",
    )


def designed_payoffs(rewards: np.ndarray, participant: np.ndarray) -> list[float]:
    """Round amounts that three participants or more met, such as a rare loss of 1000."""
    round_amounts = pd.DataFrame({"amount": rewards, "who": participant})[rewards % 10 == 0]
    met_by = round_amounts.groupby("amount")["who"].nunique()
    return met_by.index[met_by >= 3].tolist()


def refuse_far_values(column: Column, numbers: np.ndarray, known: Known) -> None:
    if (far := far_values(column, numbers, known)).any():
        others = numbers[~far]
        ask(column, far, f"far from the others, {np.nanmin(others):g} to {np.nanmax(others):g}")


def far_values(column: Column, numbers: np.ndarray, known: Known) -> np.ndarray:
    """The rows whose numbers a wide gap parts from the bulk. NaN is passed over."""
    given = ~np.isnan(numbers)
    distinct, counts = np.unique(numbers[given], return_counts=True)
    if len(distinct) < 3:
        return np.zeros(len(numbers), bool)
    codes = np.array([bool(_CODE.fullmatch(f"{value:g}")) for value in distinct])
    low, high = _bulk(distinct, counts * ~codes if (~codes).sum() > 1 else counts)
    settled = np.isin(distinct, numbers[column.among(known.real)])
    allowed = np.where(settled, np.inf, np.where(codes, _GAP_OF_A_CODE, _GAP))
    while True:
        width = distinct[high] - distinct[low]
        if low and distinct[low] - distinct[low - 1] <= allowed[low - 1] * width:
            low -= 1
        elif high + 1 < len(distinct) and (
            distinct[high + 1] - distinct[high] <= allowed[high + 1] * width
        ):
            high += 1
        else:
            break
    return ((numbers < distinct[low]) | (numbers > distinct[high])) & ~column.among(known.real)


def _bulk(distinct: np.ndarray, counts: np.ndarray) -> tuple[int, int]:
    """The ends, as places in `distinct`, of the middle three quarters of the rows. They differ."""
    low, high = np.searchsorted(np.cumsum(counts) / counts.sum(), [0.125, 0.875]).tolist()
    if low == high:
        gaps = np.where(counts > 0, abs(distinct - distinct[low]), np.inf)
        gaps[low] = np.inf
        low, high = sorted((low, int(gaps.argmin())))
    return low, high


def missed_choices(column: Column, known: Known, notes: list[str]) -> np.ndarray:
    """The rows in which nothing was chosen, by what the user has said or by their label."""
    declared = column.among(known.missing)
    worded = column.by_row(bool(_NO_CHOICE.fullmatch(plain(text))) for text in column.texts)
    likely = (worded | column.missing()) & ~declared & ~column.among(known.real)
    written = likely & column.by_row(map(bool, column.texts))
    if written.mean() > 1 / 3:  # as in a task in which not responding is a choice
        ask(column, written, "which may be a missed trial or an option")
    if written.any():
        notes.append(
            f"{column.name}: read {column.text(int(written.argmax()))!r} as a missed trial"
        )
    return declared | likely


def refuse_odd_options(
    column: Column, options: np.ndarray, rewards: np.ndarray, chosen: np.ndarray, known: Known
) -> None:
    """Refuse a third option that is hardly ever chosen, or is seldom chosen and never pays."""
    counts = np.bincount(options[chosen])
    if not 3 <= len(counts) <= _FEW_OPTIONS:
        return
    floor = 0, np.nanmin(rewards)
    real = column.among(known.real)
    for label in np.argsort(counts):
        rows = chosen & (options == label)
        usual = np.median(np.delete(counts, label))
        paid = np.unique(rewards[rows])
        if real[rows].any():
            continue
        if counts[label] < usual / 2 and len(paid) == 1 and (paid[0] in floor or np.isnan(paid[0])):
            ask(column, rows, f"chosen only {counts[label]:,} time(s) and never rewarded")
        if counts[label] < usual / 25:
            ask(column, rows, f"chosen only {counts[label]:,} time(s), as a slip would be")


def refuse_lone_corner(
    column: Column, x: np.ndarray, y: np.ndarray, chosen: np.ndarray, known: Known
) -> None:
    """Refuse a cell such as (-1, -1) that alone adds a row and a column to the grid."""
    corner = chosen & (x == x.min()) & (y == y.min()) & ~column.among(known.real)
    rest = chosen & ~corner
    alone = corner.any() and not ((x[rest] == x.min()) | (y[rest] == y.min())).any()
    if alone and len(set(zip(x[rest], y[rest], strict=True))) >= 9:
        ask(column, corner, "in a cell outside the grid of all other choices")
