"""The trials among an export's rows. PsychoPy and jsPsych also write a row for other screens."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files import ambiguous_rows
from agents.behavioral.files.missing_codes import Declared, unanswered
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.screens import Screens, condition, filled, like
from agents.common.errors import InputError

_NEARLY_ALL, _MANY = 0.8, 0.25


def trial_rows(
    table: pd.DataFrame,
    places: Mapping[str, int],
    where: Iterable[str],
    known: Declared,
    notes: list[str],
) -> tuple[pd.DataFrame, np.ndarray]:
    """Those that pass `where` and are trials, whether answered or missed; and their positions."""
    conditions = [condition(table, text) for text in where]
    kept = np.logical_and.reduce([np.ones(len(table), bool), *(rows for _, rows in conditions)])
    if not kept.any():
        raise InputError("no row meets every --where")
    if count := np.count_nonzero(~kept):
        notes.append(f"passed over {count:,} row(s) by --where")
    answer = Column(
        table.iloc[:, next(places[r] for r in ("judgment", "x", "state") if r in places)]
    )
    answered = ~unanswered(answer, known) & kept
    paying = [places[role] for role in ("reward", "loss") if role in places]
    screens = Screens(table, places)
    if screens.exported:
        echoes = _echoes(table, paying, answer)
        answered &= ~echoes
        table = _with_feedback(table, paying, answer, answered, screens, echoes, notes)
        rewarded = filled(table, paying) & kept & ~echoes
        whole = answered & rewarded
        trials = like(whole, screens.kinds) & _hold_trial_data(table, screens, whole) & ~echoes
        if "judgment" not in places:
            trials &= ~answered | like(whole, answer.codes)
        trials |= whole | ~whole.any()
        if whole.any() and not trials.all():
            rows = ambiguous_rows.RowMasks(answer, answered, rewarded, kept & ~trials & ~echoes)
            ambiguous_rows.check(table, places, screens, rows, [place for place, _ in conditions])
        trials |= rewarded & ("judgment" in places)  # a reward without a judgment still teaches
    else:
        episodes = filled(table, [places["episode"]]) if "episode" in places else True
        trials = answered | filled(table, paying) | episodes
    if count := np.count_nonzero(kept & ~trials):
        notes.append(f"passed over {count:,} row(s) that are no trials, such as instructions")
    if not (kept & trials).any():
        raise InputError(f"no row has a value in {answer.name}, or a reward")
    return table.loc[kept & trials], np.flatnonzero(kept & trials)


def _hold_trial_data(table: pd.DataFrame, screens: Screens, whole: np.ndarray) -> np.ndarray:
    """Of the columns that every whole trial fills but not every row, a missed trial fills some."""
    telling = []
    for place in screens.not_of_any_screen:
        cells = table.iloc[:, place]
        own = (cells.notna() & ~cells.isin(["", "null"])).to_numpy()
        telling += [own] * bool(own[whole].all() and not own.all())
    return np.logical_or.reduce(telling) if telling else np.ones(len(table), bool)


def _echoes(table: pd.DataFrame, paying: list[int], answer: Column) -> np.ndarray:
    """The rows of a screen of feedback that repeats the reward of the answer just above it."""
    rewarded = filled(table, paying)
    cells = table.iloc[:, paying].astype(str).to_numpy()
    again = rewarded & np.append(False, (cells[1:] == cells[:-1]).all(axis=1))
    keys = np.where(answer.missing(), len(answer.texts), answer.codes)
    repeats = np.bincount(keys, again & (keys != np.roll(keys, 1)))
    usual = (repeats > _NEARLY_ALL * np.bincount(keys, rewarded)) & (
        repeats > _MANY * rewarded.sum()
    )
    return again & usual[keys]


def _with_feedback(
    table: pd.DataFrame,
    paying: list[int],
    answer: Column,
    answered: np.ndarray,
    screens: Screens,
    echoes: np.ndarray,
    notes: list[str],
) -> pd.DataFrame:
    """Where rewards stand in later screens' rows, each is moved up to the last answer before it."""
    rewarded = filled(table, paying) & ~echoes
    # The key that ends a screen of feedback is always the same.
    if len(set(answer.codes[answered & rewarded])) > 1:
        return table
    rewards = np.flatnonzero(rewarded)
    answers = np.flatnonzero(answered & ~rewarded & ~screens.instructions)
    targets = np.append(-1, answers)[answers.searchsorted(rewards)]
    previous = np.append(-1, rewards[:-1])
    if (paired := targets > previous).sum() <= _MANY * len(rewards):
        return table
    # A missed trial has no answer, so its row is known by the usual distance.
    distance, kind = (
        np.bincount(x[paired]).argmax() for x in (rewards - targets, screens.kinds[targets])
    )
    paired &= (screens.kinds[targets] == kind) & (rewards - targets <= distance + 1)
    targets = np.where(paired, targets, np.maximum(rewards - distance, previous + 1))
    table = table.copy()
    for place in paying:
        cells = np.full(len(table), "", object)
        cells[targets] = table.iloc[rewards, place]
        table.isetitem(place, pd.Series(cells, table.index, object))
    notes.append("each reward was taken from a later row, for the last answer before it")
    return table
