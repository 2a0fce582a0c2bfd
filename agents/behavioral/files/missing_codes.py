"""Values that may be codes for a missed trial. Taken as real, one can change a whole fit."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import plain
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined
from agents.common.errors import InputError

_NO_CHOICE = re.compile(
    r"no(resp(onse)?|answer|choice|key|press)|(timed?|ranout)(out|oftime)|too(slow|late)"
    r"|miss(ed)?(trial|response)?|omi(tted|ssion)|skipped|invalid"
)
_CODE = re.compile(r"-(9+|9+[78]|[78]{2,})|9+|9{2,}[78]|[78]{3,}")
_PLAINLY_A_CODE = re.compile(r"-9{2,}[78]?|9{3,}")
_GAP = 2.0  # how far beyond the others a value may lie, in widths of their range
_GAP_OF_A_CODE = 0.5
_FEW_OPTIONS = 12  # among more, a real option is often chosen once and never again


class Declared(NamedTuple):
    """What the user has said of values that would otherwise be asked about."""

    missing: Iterable[object] = ()
    real: Iterable[object] = ()


def ask(column: Column, rows: np.ndarray, why: str) -> NoReturn:
    """Refuse the first of these rows, and say how to settle all their values."""
    values = [column.texts[code] for code in pd.unique(column.codes[rows])[:6]]
    missing, real = (" ".join(column.option(n, v) for v in values) for n in ("missing", "real"))
    column.fail(
        int(rows.argmax()),
        f"{why}. If that marks a missing value, add {missing}; if it is real, add {real}",
    )


def refuse_shared_codes(columns: Mapping[Column, np.ndarray], known: Declared) -> None:
    """Refuse a code such as 0 that may be missing in one column, and real in another's rows."""
    for code in map(str, known.missing):
        if _PLAINLY_A_CODE.fullmatch(code) or not any(map(str.isdigit, code)):
            continue
        holding = [column for column, rows in columns.items() if column.among([code])[rows].any()]
        if len(holding) > 1:
            options = " or ".join(column.option("missing", code) for column in holding)
            raise InputError(f"several columns hold {code}; say where it is missing: {options}")


def plainly_real(far: np.ndarray, arrays: Mapping[str, np.ndarray]) -> list[float]:
    """The far rewards that need no question. None looks like a code, and three people met it.

    It is a round prize, or comes only from one option, or only when no choice is left to learn for.
    """
    rewards = arrays["reward"]
    place = combined(arrays["x"], arrays["y"])
    last = ~pd.Index(arrays["block"]).duplicated(keep="last") & np.isnan(arrays["judgment"])
    real = []
    for amount in np.unique(rewards[far])[:_FEW_OPTIONS]:
        rows = rewards == amount
        if _CODE.fullmatch(f"{amount:g}") or len(set(arrays["participant"][rows])) < 3:
            continue
        prize = amount > 0 and float(f"{amount:.1e}") == float(f"{amount:.9e}")
        here = place == place[rows][0]
        tied = here[rows].all() and here.mean() ** (rows.sum() - 1) < 0.01
        if prize or tied or last[rows].all():
            real.append(float(amount))
    return real


def refuse_far_values(column: Column, numbers: np.ndarray, known: Declared) -> None:
    if (far := far_values(column, numbers, known)).any():
        others = numbers[~far]
        ask(column, far, f"far from the others, {np.nanmin(others):g} to {np.nanmax(others):g}")


def far_values(column: Column, numbers: np.ndarray, known: Declared) -> np.ndarray:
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


def unanswered(column: Column, known: Declared) -> np.ndarray:
    """The rows without an answer, by what the user has said or by their label."""
    worded = column.by_row(bool(_NO_CHOICE.fullmatch(plain(text))) for text in column.texts)
    return ((worded | column.missing()) & ~column.among(known.real)) | column.among(known.missing)


def missed_choices(column: Column, known: Declared, notes: list[str]) -> np.ndarray:
    """The unanswered rows, unless not answering may be a choice."""
    declared = column.among(known.missing)
    likely = unanswered(column, known) & ~declared
    written = likely & column.by_row(map(bool, column.texts))
    others = len(set(column.codes[~likely & ~declared]))
    if written.mean() > 1 / 5 or (written.any() and others < 2):  # not responding can be a choice
        ask(column, written, "which may be a missed trial or an option")
    if written.any():
        notes.append(
            f"{column.name}: read {column.text(int(written.argmax()))!r} as a missed trial"
        )
    return declared | likely


def refuse_odd_options(
    column: Column, options: np.ndarray, rewards: np.ndarray, chosen: np.ndarray, known: Declared
) -> None:
    """Refuse an option named like a code, or a third that never pays or is hardly ever chosen."""
    real = column.among(known.real)
    numbers = column.numbers_or_nan()
    coded = column.by_row(bool(_CODE.fullmatch(text)) for text in column.texts)
    in_a_series = np.isin(numbers - 1, numbers) | np.isin(numbers + 1, numbers)
    if (coded := coded & chosen & ~real & ~in_a_series).any():
        ask(column, coded, "which looks like a code")
    counts = np.bincount(options[chosen])
    if not 3 <= len(counts) <= _FEW_OPTIONS:
        return
    floor = 0, np.nanmin(rewards)
    for label in np.argsort(counts):
        rows = chosen & (options == label)
        usual = np.median(np.delete(counts, label))
        paid = np.unique(rewards[rows])
        if real[rows].any():
            continue
        if len(paid) == 1 and (paid[0] in floor or np.isnan(paid[0])):
            least = " above the least" * bool(np.nan_to_num(paid[0]))
            ask(column, rows, f"chosen {counts[label]:,} time(s) and never rewarded{least}")
        if counts[label] < usual / 25:
            ask(column, rows, f"chosen only {counts[label]:,} time(s), as a slip would be")


def refuse_lone_corner(
    column: Column, x: np.ndarray, y: np.ndarray, chosen: np.ndarray, known: Declared
) -> None:
    """Refuse a cell such as (-1, -1) that alone adds a row and a column to the grid."""
    corner = chosen & (x == x.min()) & (y == y.min()) & ~column.among(known.real)
    rest = chosen & ~corner
    alone = corner.any() and not ((x[rest] == x.min()) | (y[rest] == y.min())).any()
    if alone and len(set(zip(x[rest], y[rest], strict=True))) >= 9:
        ask(column, corner, "in a cell outside the grid of all other choices")
