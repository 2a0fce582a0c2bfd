"""The options that each trial showed, where they are not all of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import named_column, plain
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import Steps, combined
from agents.common.errors import InputError, shell_word

MAX_OFFERED = 64
NOTHING = -1


def named_offers(text: str, header: list[str]) -> tuple[list[int], list[str]]:
    """The columns of LEFT,RIGHT or of LEFT=ANSWER,RIGHT=ANSWER, and any answers that pick them."""
    parts = [part.strip().partition("=") for part in text.split(",")]
    places = [named_column("--offered", name, header) for name, *_ in parts]
    if len(set(places)) < len(places) or len(places) > MAX_OFFERED:
        raise InputError(f"--offered takes up to {MAX_OFFERED} different columns, not {text!r}")
    picks = [answer for _, sign, answer in parts if sign]
    if 0 < len(picks) < len(parts):
        raise InputError(f"--offered needs an answer for every column or for none, not {text!r}")
    return places, picks


def with_offers(
    steps: Steps, answer: Column, shown: Sequence[Column], picks: Sequence[str]
) -> Steps:
    """`picks` are the answers that mean each column, for when the answer is a side or a key.

    Without them an answer is an option, or a column's name.
    """
    if len(shown) == 1:
        return _by_set(steps, shown[0])
    joined = Column(pd.concat([each.cells() for each in (*shown, answer)]))
    blank = joined.missing().reshape(len(shown) + 1, -1)
    blank[-1] = ~steps.chosen
    labels = np.where(blank, NOTHING, joined.labels([], blank.ravel()).reshape(blank.shape)).T
    offered, option = labels[:, :-1], labels[:, -1]
    picked = np.column_stack([answer.among([each]) for each in picks or [c.name for c in shown]])
    unknown = steps.chosen & ~picked.any(axis=1)
    if picks or unknown.sum() < steps.chosen.sum() / 2:
        missing = answer.option("missing", answer.text(int(unknown.argmax())))
        answer.refuse(
            unknown, f"which picks no column of --offered; if it is a miss, add {missing}"
        )
        option = np.where(steps.chosen, offered[np.arange(len(option)), picked.argmax(1)], NOTHING)
    absent = steps.chosen & ((option == NOTHING) | (offered != option[:, None]).all(axis=1))
    pairs = shell_word(",".join(f"{each.name}=ANSWER" for each in shown))
    advice = f". If it holds a side or a key, say which picks each column, with --offered {pairs}"
    many = bool(absent.sum() > steps.chosen.sum() / 10)
    answer.refuse(absent, "which was not on offer there" + advice * many)
    for slot in range(1, len(shown)):  # one that is shown twice is one option
        offered[(offered[:, :slot] == offered[:, slot, None]).any(axis=1), slot] = NOTHING
    used, firsts = np.unique(offered.T, return_index=True)
    used, firsts = used[used != NOTHING], firsts[used != NOTHING]
    return replace(
        steps,
        x=2 * used.searchsorted(option),
        offered=np.where(offered == NOTHING, NOTHING, used.searchsorted(offered)),
        options=np.column_stack([2 * np.arange(len(used)), 0 * used]),
        labels=tuple(map(joined.text, firsts)),
    )


def _by_set(steps: Steps, column: Column) -> Steps:
    """One column names the set. Its options are all that anybody chose under that name."""
    sets, option = column.labels([], ~steps.chosen), steps.x // 2
    members = np.unique(np.column_stack([sets, option])[steps.chosen], axis=0)
    slots = pd.Series(members[:, 0]).groupby(members[:, 0]).cumcount().to_numpy()
    if not 0 < slots.max() < MAX_OFFERED:
        raise InputError(
            f"--offered {shell_word(column.name)}: one column must name sets of 2 to {MAX_OFFERED} "
            "options. To give the options themselves, name a column for each, as in left,right"
        )
    table = np.full((sets.max() + 1, slots.max() + 1), NOTHING)
    table[members[:, 0], slots] = members[:, 1]
    return replace(steps, offered=table[sets])


def default_offers(header: list[str]) -> str | None:
    """Columns that are named after their role, as `simulate` writes them."""
    names = [name for name in header if plain(name).rstrip("0123456789") == "offered"]
    return ",".join(names) if len(names) > 1 else None


def within_learners(learner: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offers, numbered for each learner as they first appear; and where that is."""
    real = offered != NOTHING
    owners = np.broadcast_to(learner[:, None], offered.shape)[real]
    pairs = combined(owners, offered[real])
    first = ~pd.Index(pairs).duplicated()
    numbers, fresh = np.full(offered.shape, NOTHING), np.zeros(offered.shape, bool)
    numbers[real] = pd.Series(owners[first]).groupby(owners[first]).cumcount().to_numpy()[pairs]
    fresh[real] = first
    return numbers, fresh
