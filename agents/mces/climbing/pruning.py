"""Observation-sequence pruning: leave the rarest sequences alone, at a bounded regret.

Pruning a set P costs Σ Pr(o)(T − len(o))/T over P. One sample ranks the sequences and proposes how
many to prune within the allowance φ. A second, fresh one confirms that, or takes some back.
"""

import math
from typing import NamedTuple

import numpy as np

from agents.mces import bounds
from agents.mces.sequences import Memories, Sequences

_EPISODES_TIMES_ALLOWANCE, _MOST_EPISODES = 500, 100_000
_PROPOSAL_SHARE = 0.25


class Pruning(NamedTuple):
    order: np.ndarray  # the sequences that may be pruned: rarest first, and before their prefixes
    kept: np.ndarray  # (sequences,) all but the first few of `order`
    unseen: int  # how many were too rare to test; they are pruned even beyond the allowance
    regret: float  # the confirmed bound on the cost, or NaN for a proposal

    @property
    def confirmed(self) -> bool:
        return not math.isnan(self.regret)

    @property
    def pruned(self) -> int:
        return len(self.kept) - int(np.count_nonzero(self.kept))

    def runners_up(self) -> np.ndarray:
        """The commonest of the pruned sequences, up to twice as many as are kept."""
        return self.order[self.unseen : self.pruned][-2 * (len(self.kept) - self.pruned) :]


def sample_sizes(allowance: float) -> tuple[int, int]:
    """The episodes for a proposal, and for its confirmation."""
    episodes = min(_EPISODES_TIMES_ALLOWANCE / max(allowance, 1e-9), _MOST_EPISODES)
    return math.ceil(episodes * _PROPOSAL_SHARE), math.ceil(episodes)


def nothing_pruned(tree: Memories) -> Pruning:
    return _first(tree, np.zeros(0, np.int64), 0, 0, 0.0)


def propose(
    tree: Sequences, visits: np.ndarray, episodes: int, allowance: float, rarest: float = 0.0
) -> Pruning:
    """Pruned in any case: the unlisted, and those with the `rarest` share of the top's visits."""
    ranked = np.where(np.arange(len(tree)) < tree.listed, visits, -1)
    order = np.lexsort((-tree.depth, ranked))
    if tree.blank_start:
        order = order[:-1]  # the empty sequence, which every episode has
    count = int(np.count_nonzero(_costs(tree, order, visits / episodes)[1:] <= allowance))
    unseen = int(np.count_nonzero(ranked <= rarest * ranked.max()))
    return _first(tree, order, max(count, unseen), unseen, math.nan)


def confirm(
    tree: Sequences,
    proposal: Pruning,
    visits: np.ndarray,
    episodes: int,
    allowance: float,
    risk: float,
) -> Pruning:
    order = proposal.order
    unseen = proposal.unseen
    # An episode that is pruned as early as can be costs at most this, so the means lie in [0, 1].
    most = max((tree.horizon + 1) / 2 - tree.blank_start, 1)
    means = np.minimum(_costs(tree, order[: proposal.pruned], visits / episodes) / most, 1)
    shown = int(np.count_nonzero(bounds.mean_is_below(means[1:], allowance / most, episodes, risk)))
    if shown >= unseen:
        return _first(tree, order, shown, unseen, allowance if shown else 0.0)
    upper_bound = most * bounds.mean_upper_bound(means[unseen], episodes, risk)
    return _first(tree, order, unseen, unseen, max(allowance, min(upper_bound, 1)))


def _costs(tree: Sequences, order: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Of pruning none of `order`, its first, its first two, and so on."""
    return np.append(0, np.cumsum(frequencies[order] * (1 - tree.depth[order] / tree.horizon)))


def _first(tree: Memories, order: np.ndarray, count: int, unseen: int, regret: float) -> Pruning:
    kept = np.ones(len(tree), bool)
    kept[order[:count]] = False
    return Pruning(order, kept, unseen, regret)
