"""The trials among an export's rows. PsychoPy and jsPsych also write a row for other screens."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import LOOP, named_column, plain
from agents.behavioral.files.ordering import combined
from agents.behavioral.files.parsing import Column
from agents.common.errors import InputError, shell_word

# Plain names of the columns that say what a screen was, and of those that any screen may fill.
_SCREEN = re.compile(
    r"(trial|test|exp|task|screen|event)?(type|task|phase|part|stage|screen)(name)?"
)
_ANY_SCREEN = re.compile(r"rt|stimulus|response|.*(started|stopped)")
_INSTRUCTIONS = re.compile(r"instruct|fixation|welcome")
_PRACTICE = re.compile(r"(is)?(prac|training|warmup|demo$|tutorial)")


def trial_rows(
    table: pd.DataFrame, places: Mapping[str, int], where: Iterable[str], notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Those that pass `where` and are trials, whether answered or missed; and their positions."""
    conditions = [_condition(table, text) for text in where]
    kept = np.logical_and.reduce([np.ones(len(table), bool), *(rows for _, rows in conditions)])
    if not kept.any():
        raise InputError("no row meets every --where")
    if count := np.count_nonzero(~kept):
        notes.append(f"passed over {count:,} row(s) by --where")
    answer = Column(
        table.iloc[:, next(places[r] for r in ("judgment", "x", "state") if r in places)]
    )
    answered = ~answer.missing() & kept
    paying = [places[role] for role in ("reward", "loss") if role in places]
    spare = [place for place in range(table.shape[1]) if place not in places.values()]
    screens = [
        Column(table.iloc[:, i]) for i in spare if _SCREEN.fullmatch(plain(table.columns[i]))
    ]
    loops = [i for i, name in enumerate(table.columns) if LOOP.fullmatch(str(name))]
    marks = [_filled(table, [i]) for i in (*loops, places.get("episode")) if i is not None]
    if _is_export(table, screens, loops):
        table = _with_feedback(table, paying, answer, answered, notes)
        rewarded = _filled(table, paying)
        whole = answered & rewarded
        alike = _like(whole, *marks, *(screen.codes for screen in screens))
        alike &= _hold_trial_data(table, whole)
        if "judgment" in places:  # a reward without a judgment teaches, so it matters
            _refuse_strangers(table, kept & rewarded & ~alike, whole, loops, screens, conditions)
            alike |= rewarded
        else:
            _refuse_other_answers(table, spare, answer, answered, kept & rewarded)
            alike &= ~answered | _like(whole, answer.codes)
        trials = whole | alike | ~whole.any()
        if not trials.all():
            settled = {place for place, _ in conditions}
            _refuse_mixtures(table.loc[whole], places, settled, answer.codes[whole])
    else:
        trials = answered | _filled(table, paying) | (marks[-1] if marks else True)
    if count := np.count_nonzero(kept & ~trials):
        notes.append(f"passed over {count:,} row(s) that are no trials, such as instructions")
    if not (kept & trials).any():
        raise InputError(f"no row has a value in {answer.name}, or a reward")
    return table.loc[kept & trials], np.flatnonzero(kept & trials)


def _condition(table: pd.DataFrame, text: str) -> tuple[int, np.ndarray]:
    """COLUMN=VALUE or COLUMN!=VALUE, where several values are parted by commas."""
    if not (parts := re.fullmatch(r"(.+?)(!?)==?(.*)", str(text))):
        raise InputError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {text!r}")
    place = named_column("--where", parts[1].strip(), list(map(str, table.columns)))
    column = Column(table.iloc[:, place])
    if not (rows := column.among([parts[3], *parts[3].split(",")])).any():
        shown = ", ".join(repr(value[:30]) for value in column.texts[:10])
        raise InputError(f"--where: {column.name} is never {parts[3]!r}; it holds {shown}")
    return place, ~rows if parts[2] else rows


def _filled(table: pd.DataFrame, places: Iterable[int]) -> np.ndarray:
    """The rows with a value in any of these columns."""
    found = (~Column(table.iloc[:, place]).missing() for place in places)
    return np.logical_or.reduce([np.zeros(len(table), bool), *found])


def _is_export(table: pd.DataFrame, screens: list[Column], loops: list[int]) -> bool:
    from_jspsych = {"trialtype", "trialindex"} <= set(map(plain, table.columns))
    said = any(_INSTRUCTIONS.search(plain(text)) for screen in screens for text in screen.texts)
    return bool(loops or from_jspsych or said)


def _like(known: np.ndarray, *labels: np.ndarray) -> np.ndarray:
    """The rows whose labels are those of some known row."""
    kinds = combined(np.zeros(len(known)), *labels)
    return np.isin(kinds, kinds[known])


def _hold_trial_data(table: pd.DataFrame, whole: np.ndarray) -> np.ndarray:
    """Of the columns that every whole trial fills but not every row, a missed trial fills some."""
    found, telling = np.zeros(len(table), bool), False
    for place, name in enumerate(table.columns):
        filled = table.iloc[:, place].notna() & ~table.iloc[:, place].isin(["", "null"])
        if filled[whole].all() and not filled.all() and not _ANY_SCREEN.fullmatch(plain(name)):
            found |= filled.to_numpy()
            telling = True
    return found if telling else ~found


def _with_feedback(
    table: pd.DataFrame, paying: list[int], answer: Column, answered: np.ndarray, notes: list[str]
) -> pd.DataFrame:
    """Where a reward stands in a later screen's row, it is moved up to its answer."""
    rewarded = _filled(table, paying)
    answers, rewards = np.flatnonzero(answered & ~rewarded), np.flatnonzero(rewarded)
    before = answers.searchsorted(rewards) - 1
    # The key that ends a screen of feedback is always the same.
    if len(set(answer.codes[answered & rewarded])) > 1 or not (before >= 0).any():
        return table
    distance = int(np.bincount((rewards - answers[before])[before >= 0]).argmax())
    table = table.copy()
    for place in paying:
        table.isetitem(place, table.iloc[:, place].astype(object).shift(-distance, fill_value=""))
    notes.append(f"each reward was taken from the row that comes {distance} after its answer")
    return table


def _ask(column: Column, row: int, usual: int, why: str) -> None:
    value = column.texts[column.codes[usual]]
    only = f"{column.name}={value}"
    if value and (LOOP.fullmatch(column.name) or "prac" in plain(column.text(row))):
        only = f"{column.name}!={column.text(row)}"
    both = f"{column.name}={','.join(column.texts)}"
    column.fail(
        row,
        f"{why}. To leave such rows out, add --where {shell_word(only)}; to fit them too, add "
        f"--where {shell_word(both)}",
    )


def _refuse_strangers(
    table: pd.DataFrame,
    strangers: np.ndarray,
    whole: np.ndarray,
    loops: list[int],
    screens: list[Column],
    conditions: list[tuple[int, np.ndarray]],
) -> None:
    if not (strangers.any() and whole.any()) or conditions:
        return
    for column in (*screens, *(Column(table.iloc[:, place]) for place in loops)):
        if (rows := strangers & ~_like(whole, column.codes)).any():
            why = "where there is a reward but never a judgment"
            _ask(column, int(rows.argmax()), int(whole.argmax()), why)


def _refuse_mixtures(
    whole: pd.DataFrame, places: Mapping[str, int], settled: set[int], answers: np.ndarray
) -> None:
    """Practice among the trials, or two kinds of screen whose answers have nothing in common."""
    if any(_PRACTICE.match(plain(whole.columns[place])) for place in settled):
        return
    for place, name in enumerate(map(plain, whole.columns)):
        screen = bool(_SCREEN.fullmatch(name)) or name.startswith("block")
        if place in settled or not (screen or _PRACTICE.match(name)):
            continue
        column = Column(whole.iloc[:, place])
        practice = column.by_row(bool(_PRACTICE.match(plain(text))) for text in column.texts)
        if _PRACTICE.match(name):
            practice = ~column.missing() & ~column.among([0, "false", "no"])
            if LOOP.fullmatch(column.name):
                practice = ~column.missing()
        if practice.any() and not practice.all():
            _ask(column, int(practice.argmax()), int(practice.argmin()), "which may be practice")
        apart = (
            combined(answers, column.codes).max() == combined(answers).max()
            if len(answers)
            else False
        )
        if (
            screen
            and apart
            and len(column.texts) > 1
            and "judgment" not in places
            and place not in places.values()
        ):
            variety = pd.Series(answers).groupby(column.codes).transform("nunique").to_numpy()
            usual = int(variety.argmax())
            other = int((column.codes != column.codes[usual]).argmax())
            _ask(column, other, usual, f"whose answers never occur with {column.text(usual)!r}")


def _refuse_other_answers(
    table: pd.DataFrame, spare: list[int], answer: Column, answered: np.ndarray, paid: np.ndarray
) -> None:
    """A second loop's choices, in a column of their own, would pass for missed trials."""
    options = [answer.texts[code] for code in np.unique(answer.codes[answered & paid])]
    for place in spare if (paid & ~answered).any() else ():
        name = str(table.columns[place])
        if name.endswith((".keys", ".clicked_name")) and not _PRACTICE.match(plain(name)):
            other = Column(table.iloc[:, place])
            rows = paid & ~answered & other.among(options)
            if rows.any() and other.missing()[answered].all():
                other.fail(
                    int(rows.argmax()),
                    f"where {answer.name} has no choice. If both hold the choices, add --rename "
                    f"{shell_word(f'{name}={answer.name}')}; if not, add --where "
                    f"{shell_word(f'{name}=')}",
                )
