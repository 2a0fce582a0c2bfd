"""Other readings of a file: each takes unused columns as a cue, a block, a phase or an offer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from agents.behavioral.files.offers import with_offers
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import Steps, combined, restarted, starts_of
from agents.behavioral.fitting.task.consequences import follows_the_reward, told_by_the_choice
from agents.common.errors import InputError, shell_word

_ROWS_A_PART = 4  # on average, for anything to be learned within a cue or a block
_MOST_PHASES = 4
_OWN_PARAMETERS = 4.0  # nats that a phase pays for them
_MOST_SHOWN, _MOST_SIDES = 8, 12  # columns of options, and pairs of columns for two sides
_FREE_PAIRS = 0.8  # of the rows, in which two columns of offers must differ


class Reading(NamedTuple):
    steps: Steps
    columns: Sequence[str]
    meaning: str
    advice: str
    cost: float = 0.0  # the nats that it would gain even if it were wrong
    apart: np.ndarray | None = None  # rows that get parameters of their own


def readings(steps: Steps, spare: Sequence[Column], answer: Column) -> Iterator[Reading]:
    """Those that the user has not declined."""
    labelled = steps.offered is None and steps.labels and "offered" not in steps.declined
    coarse = []
    for column in spare:
        if combined(steps.participant, column.codes).max() < len(np.unique(steps.participant)):
            continue  # a trait of the person
        yield from _as_counter(steps, column)
        if 1 < len(column.texts) <= len(steps.row) / _ROWS_A_PART:
            coarse.append(column)
            if not follows_the_reward(steps, column.codes):
                own = [*_as_label(steps, column), *(_as_set(steps, column) if labelled else ())]
                leak = told_by_the_choice(steps, column.codes) if own else 0
                yield from (each._replace(cost=each.cost + leak) for each in own)
    if labelled:
        yield from _as_offers(steps, coarse, answer)


def _as_label(steps: Steps, column: Column) -> Iterator[Reading]:
    name, word, rows = column.name, shell_word(column.name), len(steps.row)
    cues, runs = combined(steps.learner, column.codes), restarted(steps.block, column.restarts())
    parts = combined(steps.block, column.codes)
    if cues.max() == steps.learner.max():
        return
    returns = runs.max() > parts.max()
    one_state = steps.options is None and not steps.columns.keys() & {"state", "x"}
    role = "state" if one_state else "context"
    if returns and cues.max() < rows / _ROWS_A_PART and role not in steps.declined:
        advice = f"--{role} {_joined(steps, role, name)}"
        yield Reading(replace(steps, context=cues), [name], "a cue with values of its own", advice)
    if runs.max() >= rows / _ROWS_A_PART:
        return
    again = replace(steps, block=runs)
    if (first := _first_phase(steps, column)) is not None:
        condition = shell_word(f"{name}!={column.text(int(first.argmax()))}")
        advice = f"--where {condition} to leave that phase out, or --restart {word} to keep it"
        for each in steps, again:
            meaning = "a first phase, such as practice"
            yield Reading(each, [name], meaning, advice, _OWN_PARAMETERS * (each is steps), first)
    elif "block" not in steps.declined:
        joins = not returns and steps.columns.get("block") != "loop"
        advice = f"--block {_joined(steps, 'block', name)}" if joins else f"--restart {word}"
        yield Reading(again, [name], "a block, with which learning restarts", advice)


def _first_phase(steps: Steps, column: Column) -> np.ndarray | None:
    """The rows of a label that people begin with, and that soon ends for good."""
    firsts = column.codes[starts_of(steps.participant)]
    marked = column.codes == np.bincount(firsts).argmax()
    entries = marked & starts_of(marked) & ~starts_of(steps.participant)
    short = marked.mean() < 1 / (len(column.texts) + 0.5) and len(column.texts) <= _MOST_PHASES
    return marked if short and not entries.any() else None


def _as_counter(steps: Steps, column: Column) -> Iterator[Reading]:
    """Trial numbers that start again, or that show the rows to be out of order."""
    numbers, word = column.numbers_or_nan(), shell_word(column.name)
    if np.isnan(numbers).any() or (numbers % 1).any():
        return
    if column.counts_trials() and "block" not in steps.declined:
        runs = restarted(steps.block, column.restarts())
        if runs.max() > steps.block.max():
            meaning = "a count of trials that starts again when learning does"
            yield Reading(replace(steps, block=runs), [column.name], meaning, f"--restart {word}")
    spans = pd.Series(numbers).groupby(steps.block).agg(["min", "max", "count", "nunique"]).sum()
    dense = (
        spans["max"] - spans["min"] < 1.5 * spans["count"] and spans["count"] == spans["nunique"]
    )
    order = np.lexsort([numbers, steps.block])
    if dense and (np.diff(order) < 0).any() and steps.episode.max() == len(order) - 1:
        advice = f"--episode {word} after sorting the rows by it"
        yield Reading(steps.only(order), [column.name], "the order of the trials", advice)


def _as_set(steps: Steps, column: Column) -> Iterator[Reading]:
    """The sets are read off the choices themselves, so each of their members has a price."""
    with suppress(InputError):
        offered = with_offers(steps, column, [column], ())
        if offered.on_offer.mean() < len(steps.labels) - 0.5:
            members = combined(column.codes[steps.chosen], steps.x[steps.chosen]).max() + 1
            meaning, advice = "the set of options on offer", f"--offered {shell_word(column.name)}"
            yield Reading(
                offered, [column.name], meaning, advice, members * np.log(len(steps.labels))
            )


def _as_offers(steps: Steps, columns: list[Column], answer: Column) -> Iterator[Reading]:
    cells = {each: each.by_row(each.keys()) for each in (answer, *columns)}

    def offers(shown: Sequence[Column], picks: Sequence[str] = ()) -> Iterator[Reading]:
        if all(np.mean(cells[a] != cells[b]) > _FREE_PAIRS for a, b in combinations(shown, 2)):
            names = [each.name for each in shown]
            given = map("=".join, zip(names, picks, strict=True)) if picks else names
            advice = f"--offered {shell_word(','.join(given))}"
            with suppress(InputError):  # some choice was not among them
                offered = with_offers(steps, answer, shown, picks)
                yield Reading(offered, names, "the options on offer", advice)

    options = set(cells[answer][steps.chosen])
    holds = {each: (cells[each] == cells[answer])[steps.chosen] for each in columns}
    naming = [each for each in columns if pd.Series(cells[each]).isin(options).mean() > 0.3]
    for column in naming:
        yield from offers([answer, column]) if not holds[column].any() else ()
    partly = [each for each in naming if 0 < holds[each].mean() < 1]
    partly = sorted(partly, key=lambda each: -holds[each].mean())[:_MOST_SHOWN]
    for count in range(2, len(partly) + 1):
        covering = [
            sorted(shown, key=columns.index)
            for shown in combinations(partly, count)
            if np.logical_or.reduce([holds[each] for each in shown]).all()
        ]
        if found := [reading for shown in covering for reading in offers(shown)]:
            yield from found
            return
    if len(steps.labels) == 2:  # they may be sides
        texts = {each: set(each.keys()) for each in columns}
        alike = (
            pair
            for pair in combinations(columns, 2)
            if len(texts[pair[0]] & texts[pair[1]]) > len(texts[pair[0]] | texts[pair[1]]) / 2
        )
        both = (
            each
            for pair in alike
            for picks in permutations(sorted(options))
            for each in offers(pair, picks)
        )
        yield from islice(both, 2 * _MOST_SIDES)


def _joined(steps: Steps, role: str, name: str) -> str:
    return shell_word("+".join([*[steps.columns.get(role, "")] * (role in steps.columns), name]))
