"""Values that may be codes for a missed trial. Taken as real, one can change a whole fit."""

import re
from collections.abc import Iterable, Mapping, Sequence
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
_CODE = re.compile(r"-(9+|9+[78]|[78]{2,})|9+|9{2,}[78]|[78]{3,}|-?3276[78]")
_PLAINLY_A_CODE = re.compile(r"-9{2,}[78]?|9{3,}")
_GAP = 2.0  # how far beyond the others a value may lie, in widths of their range
_GAP_OF_A_CODE = 0.5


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


def like_a_code(numbers: np.ndarray) -> np.ndarray:
    distinct, rows = np.unique(numbers, return_inverse=True)
    return np.array([bool(_CODE.fullmatch(f"{value:g}")) for value in distinct])[rows]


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
    codes = like_a_code(distinct)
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
    if (doubtful := likely if others < 2 else written & (written.mean() > 1 / 5)).any():
        ask(column, doubtful, "which may be a missed trial or an option, as in go/no-go")
    if written.any():
        notes.append(
            f"{column.name}: read {column.text(int(written.argmax()))!r} as a missed trial"
        )
    return declared | likely


def refuse_coded_options(columns: Sequence[Column], chosen: np.ndarray, known: Declared) -> None:
    """Refuse an option named like a code, or a lone negative one such as the cell (-1, -1)."""
    numbers = np.array([np.where(chosen, each.numbers_or_nan(), np.nan) for each in columns])
    first, negative = numbers[0], (numbers < 0).all(axis=0)
    coded = like_a_code(first) & ~np.isin(first - 1, first) & ~np.isin(first + 1, first)
    others = combined(*(each.codes for each in columns))[chosen & ~negative]
    lone = len(set(first[negative])) == 1 and not (numbers[:, ~negative] < 0).any()
    coded |= negative & (lone and len(set(others)) > 1 and set(first[chosen]) != {-1, 0, 1})
    if (coded := coded & ~columns[0].among(known.real)).any():
        ask(columns[0], coded, "which looks like a code")
