"""Where an export's trials are ambiguous: practice among them, or other rows that may be some."""

import re
from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import LOOP
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.screens import Screens, like
from agents.common.errors import shell_word

_PRACTICE = re.compile("prac", re.IGNORECASE)  # under another name, the choices must show it
_FEW_LABELS = 12
_MANY = 0.2  # of the whole trials


class RowMasks(NamedTuple):
    answer: Column
    answered: np.ndarray
    rewarded: np.ndarray
    left: np.ndarray  # those that would be passed over

    @property
    def whole(self) -> np.ndarray:
        return self.answered & self.rewarded


def check(
    table: pd.DataFrame,
    places: Mapping[str, int],
    screens: Screens,
    rows: RowMasks,
    settled: list[int],
) -> None:
    """`settled` are the columns that --where has spoken of."""
    spare = [
        i for i in range(table.shape[1]) if i == places.get("block") or i not in places.values()
    ]
    # Those that say most of a screen come first, since the advice names the first that serves.
    order = dict.fromkeys([*screens.labelled, *screens.loops, *spare])
    columns = {place: Column(table.iloc[:, place]) for place in order}
    practice = {place: _practice(column) for place, column in columns.items()}
    if not any(practice[place].any() for place in settled if place in practice):
        for place, marked in practice.items():
            if marked[rows.whole].any() and not marked[rows.whole].all():
                _ask_about_practice(columns[place], marked, rows.whole)
    aside = screens.instructions.copy()
    for marked in practice.values():
        aside |= marked & ~marked[rows.whole].all()
    if "judgment" in places:
        if not settled and (unjudged := rows.left & rows.rewarded).any():
            _ask(
                columns, rows, unjudged, "in a kind of row with a reward but never a judgment", True
            )
        return
    _refuse_other_columns(columns, rows, aside)
    _refuse_other_answers(columns, rows, aside)
    _refuse_two_screens(columns, [p for p in screens.labelled if p not in settled], rows)


def _practice(column: Column) -> np.ndarray:
    if _PRACTICE.search(column.name):
        flagged = ~column.among([0, "false", "no"]) | bool(LOOP.fullmatch(column.name))
        return ~column.missing() & flagged
    few = len(column.texts) <= _FEW_LABELS
    return column.by_row(
        few and len(text) < 50 and bool(_PRACTICE.search(text)) for text in column.texts
    )


def _ask_about_practice(column: Column, marked: np.ndarray, whole: np.ndarray) -> NoReturn:
    texts = [column.texts[code] for code in np.unique(column.codes[marked])]
    without = (
        f"{column.name}=" if LOOP.fullmatch(column.name) else f"{column.name}!={','.join(texts)}"
    )
    both = f"{column.name}={','.join(column.texts)}"
    column.fail(
        int((marked & whole).argmax()),
        f"which may be practice. To leave such rows out, add --where {shell_word(without)}; to fit "
        f"them too, add --where {shell_word(both)}",
    )


def _refuse_other_columns(columns: Mapping[int, Column], rows: RowMasks, aside: np.ndarray) -> None:
    """A second loop's choices, in a column of their own."""
    answer = rows.answer
    options = [answer.texts[code] for code in np.unique(answer.codes[rows.whole])]
    for other in columns.values():
        if other.name.endswith((".keys", ".clicked_name")) and other.missing()[rows.answered].all():
            found = other.among(options) & ~aside & (rows.left | rows.rewarded)
            if (found & rows.rewarded).any() or found.sum() > _MANY * rows.whole.sum():
                other.fail(
                    int(found.argmax()),
                    f"where {answer.name} has no choice. If both hold the choices, add --rename "
                    f"{shell_word(f'{other.name}={answer.name}')} (and likewise for the rewards); "
                    f"if not, add --where {shell_word(f'{other.name}=')}",
                )


def _refuse_other_answers(columns: Mapping[int, Column], rows: RowMasks, aside: np.ndarray) -> None:
    """Many answers without a reward, either between the trials or among their options."""
    codes, trial = rows.answer.codes, rows.whole.cumsum()
    others = rows.left & rows.answered & ~aside
    between = len(set(trial[others])) > 0.5 * trial[-1]
    others &= between | like(rows.whole, codes)
    if (
        others.sum() > _MANY * trial[-1]
        and np.sum(np.bincount(codes[others]) > 0.1 * others.sum()) > 1
    ):
        _ask(columns, rows, others, "in one of many rows that have an answer but no reward")


def _refuse_two_screens(columns: Mapping[int, Column], labelled: list[int], rows: RowMasks) -> None:
    """Two kinds of row with rewards, whose answers have nothing in common."""
    codes = rows.answer.codes
    for place in labelled:
        labels = columns[place].codes
        first = rows.whole & (labels == labels[rows.whole.argmax()])
        if (others := rows.whole & ~first).any() and not like(first, codes)[others].any():
            trials = rows._replace(answered=first)
            _ask(columns, trials, others, "in a second kind of row with rewards, and other answers")


def _ask(
    columns: Mapping[int, Column],
    rows: RowMasks,
    others: np.ndarray,
    why: str,
    or_both: bool = False,
) -> NoReturn:
    """With a --where for these trials, and one for the others or for both."""
    advice = "No column tells the two kinds apart, so delete the rows that are no trials"
    for column in columns.values():
        apart = others & ~like(rows.whole, column.codes)
        if apart.sum() < others.sum() / 2:
            continue
        usual = apart & (column.codes == np.bincount(column.codes[apart]).argmax())
        if (ours := _only(column, rows.whole, apart)) and (
            theirs := _only(column, usual, rows.whole)
        ):
            both = f"{column.name}={','.join(column.texts)}"
            advice = f"If these are no trials, add --where {shell_word(ours)}; " + (
                f"if they teach too, add --where {shell_word(both)}"
                if or_both
                else f"if they alone are, add --where {shell_word(theirs)}"
            )
            break
    rows.answer.fail(int(others.argmax()), f"{why}. {advice}")


def _only(column: Column, wanted: np.ndarray, unwanted: np.ndarray) -> str | None:
    """A condition that keeps the wanted rows and none of the others, if there is a short one."""
    own, other = ([column.texts[c] for c in np.unique(column.codes[r])] for r in (wanted, unwanted))
    sign, texts = ("=", own) if len(own) <= len(other) else ("!=", other)
    short = len(texts) <= 4 and all(len(text) < 50 and "," not in text for text in texts)
    return f"{column.name}{sign}{','.join(texts)}" if short else None
