"""The rewards, from one column or from gains and losses, and their range."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.missing_codes import (
    Declared,
    ask,
    far_values,
    like_a_code,
)
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import Range
from agents.common.errors import InputError

_WORDS = "give each word its number, as in --value win=1 --value lose=0, or "


def _net_of_losses(
    gains: Column, losses: Column, participant: np.ndarray, known: Declared, notes: list[str]
) -> tuple[Column, np.ndarray]:
    """The net rewards, and the rows in which either part is known to be missing.

    A loss may be written as -50 or as 50. Beside a filled cell, an empty one is nothing.
    """
    declared = [code for code in known.missing if str(code).rpartition("=")[2]]
    gain, loss = (each.numbers(each.missing() | each.among(declared)) for each in (gains, losses))
    for each, other in (gains, losses), (losses, gains):
        each.refuse_thousands(other.decimal_marks())
    signs = np.sign(np.nan_to_num(loss))
    usual = np.where(np.bincount(participant, signs) > 0, 1, -1)[participant]
    if (contrary := (signs == -usual) & ~losses.among(known.real)).any():
        ask(losses, contrary, "but this participant's other losses have the other sign")
    coded = gains.among(declared) | losses.among(declared)
    absent = (np.isnan(gain) & np.isnan(loss)) | coded
    net = np.where(absent, np.nan, np.nan_to_num(gain) - usual * np.nan_to_num(loss))
    notes.append(f"each reward is {gains.name} less the size of {losses.name}")
    return Column(pd.Series(net, gains.index, name=f"{gains.name}+{losses.name}")), coded


def rewards_of(
    cells: Mapping[str, Column], arrays: Mapping[str, np.ndarray], known: Declared, notes: list[str]
) -> tuple[Column, np.ndarray]:
    """Their column, which for gains and losses is made here, and their numbers."""
    column, chosen = cells["reward"], arrays["chosen"]
    declared = np.zeros_like(chosen)
    if "loss" in cells:
        column, declared = _net_of_losses(
            column, cells["loss"], arrays["participant"], known, notes
        )
    declared |= column.among(known.missing)
    empty = column.among([""]) & chosen & ~declared
    if (empty & ~column.among(known.real)).any():
        missing, real = (column.option(name, "") for name in ("missing", "real"))
        column.refuse(
            empty,
            f"but there was an answer. If it is unknown, add {missing}; if it is 0, add {real}",
        )
    rewards = np.where(empty, 0, column.numbers(declared | empty | ~chosen, hint=_WORDS))
    column.refuse_thousands(cells["judgment"].decimal_marks() if "judgment" in cells else set())
    if np.isnan(rewards).all():
        raise InputError("every reward is missing")
    if count := np.count_nonzero(declared & chosen):
        notes.append(f"{count:,} reward(s) are missing, so those steps teach nothing")
    return column, rewards


def range_of(
    column: Column,
    arrays: Mapping[str, np.ndarray],
    given: Range | None,
    known: Declared,
    notes: list[str],
) -> Range:
    rewards = arrays["reward"]
    low, high = given or (np.nanmin(rewards), np.nanmax(rewards))
    if low == high:
        raise InputError(f"every reward is {low:g}; give their range with --reward-range LOW HIGH")
    excess = np.maximum(low - rewards, rewards - high)
    if not given:
        far = far_values(column, rewards, Declared())
        if (coded := far & like_a_code(rewards) & ~column.among(known.real)).any():
            ask(column, coded, "which looks like a code, and lies far from the others")
        if far.any():
            notes.append(f"read {rewards[far][0]:g} as a real reward, though far from the others")
        if far.any() and np.isnan(arrays["judgment"]).all():
            # Values start midway, and a rare payoff must not decide where that is.
            middle = (np.nanmin(rewards[~far]) + np.nanmax(rewards[~far])) / 2
            low, high = min(low, 2 * middle - high), max(high, 2 * middle - low)
    elif (far := (excess > (high - low) / 2) & ~column.among(known.real)).any():
        ask(column, far, f"far outside --reward-range {low:g} {high:g}")
    if outside := int((excess > 0).sum()):
        notes.append(f"{outside:,} rewards lie outside the range given, and are used as they are")
    return float(low), float(high)
