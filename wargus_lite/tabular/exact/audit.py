"""Check a local search's claims against exact values."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.exact.centralized import best_completion
from wargus_lite.tabular.exact.values import Table, action_values, table_value
from wargus_lite.tabular.model import Model

_ROUNDING = 1e-9  # of the largest reward


class Audit(NamedTuple):
    false_moves: int  # that did not raise Q at their sequence
    greatest_gain: float  # in Q, of any neighbour at a kept sequence
    held: bool  # no false move, and no gain above the tolerance


def audit(
    model: Model,
    horizon: int,
    starts: Sequence[Table],
    moves: Iterable[tuple[int, int, int]],
    kept: Sequence[np.ndarray],
    tolerance: float,
    discount: float = 1.0,
) -> Audit:
    """Replay the moves, each a sequence, its new action and whose it is."""
    rounding = _ROUNDING * abs(model.outcomes.rewards).max()
    tables = [table._replace(actions=table.actions.copy()) for table in starts]
    false_moves = 0
    for sequence, action, agent in moves:
        values = action_values(model, tables, horizon, discount, agent).values[sequence]
        false_moves += not values[action] > values[tables[agent].actions[sequence]] + rounding
        tables[agent].actions[sequence] = action
    greatest = 0.0
    for agent, (table, own) in enumerate(zip(tables, kept, strict=True)):
        reach, values = action_values(model, tables, horizon, discount, agent)
        gains = values.max(axis=1) - values[np.arange(len(values)), table.actions]
        greatest = max(greatest, float(gains[own & (reach > 0)].max(initial=0)))
    return Audit(false_moves, greatest, not false_moves and bool(greatest <= tolerance + rounding))


def pruning_regret(
    model: Model, horizon: int, table: Table, kept: np.ndarray, discount: float = 1.0
) -> float:
    """The most that one agent's other actions at the sequences that are not kept would add."""
    free = table._replace(actions=np.where(kept, table.actions, -1))
    best = best_completion(model, free, horizon, discount)
    return max(best - table_value(model, [table], horizon, discount), 0.0)
