"""Check a local search's claims against exact values."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.exact.centralized import best_completion
from wargus_lite.tabular.exact.values import action_values, table_value
from wargus_lite.tabular.model import Model

_ROUNDING = 1e-9  # of the largest reward


class Audit(NamedTuple):
    false_moves: int  # that did not raise Q at their sequence
    greatest_gain: float  # in Q, of any neighbour at a kept sequence
    held: bool  # no false move, and no gain above the tolerance


def audit(
    model: Model,
    horizon: int,
    start: np.ndarray,
    moves: Iterable[tuple[int, int]],
    kept: np.ndarray,
    tolerance: float,
) -> Audit:
    """Replay the moves, each a sequence and its new action, in a game of one agent."""
    rounding = _ROUNDING * abs(model.outcomes.rewards).max()
    table = start.copy()
    false_moves = 0
    for sequence, action in moves:
        values = action_values(model, table, horizon).values[sequence]
        false_moves += not values[action] > values[table[sequence]] + rounding
        table[sequence] = action
    reach, values = action_values(model, table, horizon)
    gains = values.max(axis=1) - values[np.arange(len(table)), table]
    greatest = float(gains[kept & (reach > 0)].max(initial=0))
    return Audit(false_moves, greatest, not false_moves and bool(greatest <= tolerance + rounding))


def pruning_regret(model: Model, horizon: int, table: np.ndarray, kept: np.ndarray) -> float:
    """The most that other actions at the sequences that are not kept would add to the value."""
    best = best_completion(model, np.where(kept, table, -1), horizon)
    return max(best - table_value(model, table, horizon), 0.0)
