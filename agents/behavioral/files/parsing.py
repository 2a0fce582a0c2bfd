"""A column's cells as labels or numbers, with errors that name the row."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NoReturn

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import plain
from agents.behavioral.files.steps import starts_of
from agents.common.errors import InputError, shell_word

MISSING = {
    "",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "missing",
    "-",
    "--",
    ".",
    "[]",
    "undefined",
}
_NO_VALUE = {"na", "n/a", "#n/a", "nan", "null"}  # as programs write it; "none" can be a label
LARGEST = 1e12
_TRUTH = {"true": "1", "false": "0"}
# As PsychoPy writes a key or a click, or the same one twice.
_LIST_OF_ONE = re.compile(r"""^\[(u?(['"]?)([^,'"]+)\2)(, ?\1)*\]$""")
_CURRENCY = re.compile(r"(?<![^+-])[$€£¥] ?| ?[$€£¥]$")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_WHOLE_WITH_POINT = re.compile(r"^([+-]?\d+)[.,]0{1,2}$")
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@])")  # as spreadsheets and our own files guard one
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


class Column:
    """Each distinct cell is read once; `codes` says which one each row holds."""

    def __init__(self, cells: pd.Series) -> None:
        self.name = str(cells.name)
        self.index = cells.index
        if pd.api.types.is_bool_dtype(cells):
            cells = cells.astype("Int64")
        self._typed = pd.api.types.is_numeric_dtype(cells)
        self.codes, distinct = pd.factorize(cells.to_numpy(object), use_na_sentinel=False)
        self.texts = [_clean(cell) for cell in distinct]

    def place(self, row: int) -> str:
        return f"{'line' if self.index.name == 'line' else 'row'} {self.index[row]}"

    def text(self, row: int) -> str:
        return self.texts[self.codes[row]][:40]

    def cells(self) -> pd.Series:
        """Each row's text."""
        return pd.Series(np.array(self.texts, object)[self.codes], self.index, object, self.name)

    def relabel(self, rows: np.ndarray, text: str) -> None:
        """All of these rows' cells, wherever they stand."""
        for code in np.unique(self.codes[rows]):
            self.texts[code] = text

    def counts_trials(self) -> bool:
        return bool(np.mean(np.diff(self.numbers_or_nan(), prepend=np.nan) == 1) > 0.6)

    def restarts(self) -> np.ndarray:
        """The rows at which it changes or, if it counts trials, starts again."""
        if self.counts_trials():
            return np.diff(self.numbers_or_nan(), prepend=np.nan) < 0
        return starts_of(self.codes)

    def fail(self, row: int, problem: str) -> NoReturn:
        cell = repr(self.text(row)) if self.text(row) else "empty"
        raise InputError(f"{self.place(row)}: {self.name} is {cell}, {problem}")

    def refuse(self, faulty: np.ndarray, problem: str) -> None:
        """Raise for the first row that is faulty, if any is."""
        if faulty.any():
            self.fail(int(faulty.argmax()), problem)

    def option(self, name: str, value: str) -> str:
        """What to type to say something of one of this column's values."""
        return f"--{name} {shell_word(f'{self.name}={value}')}"

    def by_row(self, per_text: Iterable[object]) -> np.ndarray:
        return np.array(list(per_text))[self.codes]

    def missing(self) -> np.ndarray:
        return self.by_row(text.casefold() in MISSING for text in self.texts)

    def among(self, values: Iterable[object]) -> np.ndarray:
        """The rows that hold one of these values, in any letter case or spelling of a number.

        A value can be meant for one column alone, as COLUMN=VALUE.
        """
        texts = [_clean(value) for value in values]
        parts = [text.rpartition("=") for text in texts]
        texts += [value for name, sign, value in parts if sign and plain(name) == plain(self.name)]
        wanted = {_key(text.strip()) for text in texts}
        return self.by_row(_key(text) in wanted for text in self.texts)

    def refuse_gaps(self) -> None:
        """Rows that lack a label must not come to share one, as if NA were a state."""
        gaps = self.by_row(text.casefold() in _NO_VALUE for text in self.texts)
        if not gaps.all():
            self.refuse(gaps, "but every row needs one; rename it if it is a real label")

    def keys(self) -> list[str]:
        """Each text as a label, in which letter case does not count and 1.0 is 1."""
        return [_WHOLE_WITH_POINT.sub(r"\1", text.casefold()) for text in self.texts]

    def labels(self, notes: list[str], absent: np.ndarray | bool = False) -> np.ndarray:
        """A number for each row's label, in order of appearance. Absent rows get the first."""
        self.refuse(
            self.by_row(not text for text in self.texts) & ~np.asarray(absent),
            "but every row needs one",
        )
        keys = self.keys()
        first: dict[str, str] = {}
        pairs = [
            (first.setdefault(key, text), text) for key, text in zip(keys, self.texts, strict=True)
        ]
        if merged := [pair for pair in pairs if pair[0] != pair[1]]:
            notes.append(f"{self.name}: read {merged[0][1]!r} as {merged[0][0]!r}, and the like")
        labels = pd.factorize(np.array(keys, object))[0][self.codes]
        return pd.factorize(np.where(absent, labels[np.argmin(absent)], labels))[0]

    def numbers_or_nan(self, suffix: str = "") -> np.ndarray:
        bare = (_TRUTH.get(t.casefold(), t).removesuffix(suffix).rstrip() for t in self.texts)
        return self.by_row(
            float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan for text in bare
        )

    def numbers(self, absent: np.ndarray, suffix: str = "", hint: str = "") -> np.ndarray:
        """The rows' numbers, with NaN in those that are known to be `absent`."""
        numbers = np.where(absent, np.nan, self.numbers_or_nan(suffix))
        if (faulty := np.isnan(numbers) & ~absent).any():
            row = int(faulty.argmax())
            advice = (
                f"if it stands for a missing value, add {self.option('missing', self.text(row))}"
            )
            self.fail(row, f"which is not a number; {hint}{advice}")
        self.refuse(np.abs(numbers) > LARGEST, f"which is beyond the limit of {LARGEST:g}")
        return numbers

    def whole_numbers(self, absent: np.ndarray) -> np.ndarray:
        """An absent row repeats the first that is not."""
        numbers = self.numbers(absent)
        numbers[absent] = np.nan_to_num(numbers[absent.argmin()])
        self.refuse(numbers % 1 != 0, "but a sector's coordinates are whole numbers")
        return numbers.astype(np.int64)

    def decimal_marks(self) -> set[str]:
        """The marks that are surely decimal ones here."""
        sure = [text for text in self.texts if not _MAYBE_THOUSANDS.fullmatch(text)]
        return {mark for mark in ".," if any(mark in text for text in sure)}

    def refuse_thousands(self, other_marks: set[str]) -> None:
        """Refuse 1,250 or 1.250 unless the file shows that mark to be its decimal one."""
        among_whole = any(re.fullmatch(r"[+-]?[1-9]\d+", text) for text in self.texts)
        marks = self.decimal_marks() or other_marks or (set() if among_whole else {"."})
        unclear = (bool(_MAYBE_THOUSANDS.fullmatch(t)) and {t[-4]} != marks for t in self.texts)
        if not self._typed:
            self.refuse(
                self.by_row(unclear),
                "which may be thousands or a decimal; save numbers with a decimal point "
                "and no thousands separator",
            )


def _key(text: str) -> str | float:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text.casefold()


def _clean(cell: object) -> str:
    if not isinstance(cell, str) and pd.isna(cell) is True:
        return ""
    text = _GUARDED_FORMULA.sub("", unicodedata.normalize("NFKC", str(cell)))
    text = _LIST_OF_ONE.sub(r"\3", text)
    text = " ".join(text.replace("−", "-").split())
    return amount if _NUMBER.fullmatch(amount := _CURRENCY.sub("", text)) else text


def judgments_of(
    column: Column,
    participants: np.ndarray,
    scale: tuple[float, float] | None,
    missing: Iterable[object],
    notes: list[str],
) -> np.ndarray:
    """Judgments between 0 and 1, with NaN for a missed one."""
    numbers = column.numbers(column.missing() | column.among(missing), suffix="%")
    if np.isnan(numbers).all():
        raise InputError(f"{column.name} holds no judgment; to fit choices, give --choices")
    low, high = scale or (0, 100 if _in_percent(column, numbers, participants) else 1)
    column.refuse(
        (numbers < low) | (numbers > high),
        f"outside {low:g} to {high:g}; name a code for a missed judgment with "
        f"{column.option('missing', 'CODE')}, or give the scale with --judgment-range LOW HIGH",
    )
    if (low, high) != (0, 1):
        notes.append(f"judgments were read on a scale from {low:g} to {high:g}")
    return (numbers - low) / (high - low)


def _in_percent(column: Column, numbers: np.ndarray, participants: np.ndarray) -> bool:
    given = ~np.isnan(numbers)
    signed = column.by_row(text.endswith("%") for text in column.texts)
    if signed[given].all():
        return True
    fractions = (numbers > 0) & (numbers <= 1) & ~signed
    mixed = (
        "but other judgments are in percent; use one scale, "
        "or give --judgment-range 0 100 if this is a percentage too"
    )
    if signed.any():
        column.refuse(fractions, mixed)
        return True
    # A lone 55 among fractions is a slip, and ratings from 1 to 7 are no percentages.
    if np.nanmax(numbers) <= 50 or (numbers > 1).sum() <= fractions.sum():
        return False
    mostly_fractions = np.bincount(participants, fractions) > np.bincount(participants, numbers > 1)
    column.refuse(fractions & mostly_fractions[participants], mixed)
    # Among whole percentages, 0.55 can only be 55%.
    if (numbers[numbers > 1] % 1 == 0).all():
        column.refuse(fractions & (numbers < 1), mixed)
    return True
