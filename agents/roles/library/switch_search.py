"""Learning when to switch roles: cut what units see into situations, and race switches in them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from agents.common.policy import Observation
from agents.evaluation.seeds import derive
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.shelf import Shelf
from agents.roles.switching import MOST_SITUATIONS, STAY, Quantities, holds, situation

_LEVELS = 0, 0.1, 0.3, 0.5, 0.7, 0.9  # the quantiles at which a quantity is cut
_RAREST, _COMMONEST = 0.03, 0.75  # the shares of the time that a situation may fill
_OVERLAP = 0.75  # two that share more of their time are one
_NEW, _NARROWED = 20, 8  # situations that are tried in each round
_ROLES = 3  # that may be taken
_HEATS = (7, 12), (4, 3)  # in each: episodes in all, for each practice battle; and how many go on
_STANDARD_ERRORS = 2.0
_STRIDE = 4  # steps between two notes


class Moments(NamedTuple):
    """What living units saw now and then."""

    quantities: np.ndarray  # (moments, QUANTITIES)
    blame: np.ndarray  # its share of the time in lost battles, or minus that in won ones


def learn_switches(shelf: Shelf, battles: BattleSet, seed: int) -> tuple[Shelf, int]:
    """Adopt switches for as long as one wins clearly more. Also returns the steps taken."""
    shelf = shelf.without_switching()
    race = _Race(battles, battles.first_weights(shelf.initialize, seed))
    for number in range(MOST_SITUATIONS if shelf.prior.count > 1 else 0):
        own = derive(seed, "switches", number)
        won, moments = race.watch(shelf, own)
        rivals = _rivals(shelf, moments) if not won.all() else []
        for heat, (episodes, kept) in enumerate(_HEATS):
            rivals = race.heat(rivals, won, episodes * len(won), derive(own, heat))[:kept]
        if (winner := race.final(shelf, rivals, derive(own, "final"))) is shelf:
            break
        shelf = winner
    return shelf, race.steps


def suspects(moments: Moments, most: int) -> list[np.ndarray]:
    """Unlike situations of one threshold; first those that lost battles spend most time in."""
    seen, blame = moments
    cuts = []
    for quantity, values in enumerate(seen.T if len(seen) else ()):
        for level in np.unique(np.quantile(values, _LEVELS, method="lower")).tolist():
            cuts += [
                situation({quantity: ends}) for ends in ((-np.inf, level), (level + 1, np.inf))
            ]
    times = holds(np.array(cuts), seen).T if cuts else np.zeros((0, len(seen)), bool)
    found: list[int] = []
    for cut in np.argsort(-(times @ blame), kind="stable"):
        shared = (times[found] & times[cut]).sum(axis=1) / (times[found] | times[cut]).sum(axis=1)
        if _RAREST <= times[cut].mean() <= _COMMONEST and (shared < _OVERLAP).all():
            found.append(cut)
    return [cuts[cut] for cut in found[:most]]


def _rivals(shelf: Shelf, moments: Moments) -> list[Shelf]:
    """The shelf with one more switch, or with its last one narrowed by a further threshold."""
    switched = holds(shelf.situations, moments.quantities)
    elsewhere = Moments(*(each[~switched.any(axis=1)] for each in moments))
    tables = _successor_tables(shelf)
    rivals = [
        shelf.switching(each, table) for each in suspects(elsewhere, _NEW) for table in tables
    ]
    if len(shelf.situations):
        *earlier, (low, high) = shelf.situations
        within = Moments(moments.quantities[switched[:, -1]], -moments.blame[switched[:, -1]])
        for least, most in suspects(within, _NARROWED):
            narrowed = np.maximum(low, least), np.minimum(high, most)
            rivals.append(replace(shelf, situations=np.array([*earlier, narrowed])))
    return rivals


class _Race:
    def __init__(self, battles: BattleSet, weights: np.ndarray) -> None:
        self._battles = battles
        self._weights = weights
        self.steps = 0

    def watch(self, shelf: Shelf, seed: int) -> tuple[np.ndarray, Moments]:
        battles = self._battles
        policy = battles.policy(shelf.with_switches(self._weights), seed, shelf.situations)
        read = Quantities(battles.env.metadata)
        notes: list[np.ndarray] = []
        clock = count()

        def noting(observation: Observation) -> np.ndarray:
            if not next(clock) % _STRIDE:
                notes.append(read(observation))
            return policy(observation)

        won, _, lengths = battles.played_by(noting, seed)
        self.steps += int(lengths.sum())
        seen = np.concatenate(notes)
        steps, rows = np.divmod(np.arange(len(seen)) // self._weights.shape[1], len(won))
        kept = read.living(seen) & (steps * _STRIDE < lengths[rows])
        blame = _stakes(won) / np.bincount(rows[kept], minlength=len(won)).clip(1)
        return won, Moments(seen[kept], blame[rows[kept]])

    def heat(
        self, rivals: Sequence[Shelf], won: np.ndarray, episodes: int, seed: int
    ) -> list[Shelf]:
        """Best first, on the same few battles, of which half were lost."""
        if not rivals:
            return []
        random = np.random.default_rng(seed)
        half = max(episodes // len(rivals) // 2, 1)
        rows = np.concatenate(
            [random.permutation(np.flatnonzero(side))[:half] for side in (won, ~won)]
        )
        worth = np.abs(_stakes(won[rows]) / _stakes(won)[rows])
        scores: list[float] = []
        for _, group in groupby(rivals, lambda rival: rival.situations.tobytes()):
            alike = list(group)
            teams = np.concatenate([rival.with_switches(self._weights[rows]) for rival in alike])
            again = self._battles.only(np.tile(rows, len(alike)).tolist())
            outcomes = again.play(teams, seed, alike[0].situations)
            scores.extend(outcomes.won.reshape(len(alike), -1) @ worth)
            self.steps += int(outcomes.steps.sum())
        return [rivals[place] for place in np.argsort(np.negative(scores), kind="stable")]

    def final(self, shelf: Shelf, rivals: Sequence[Shelf], seed: int) -> Shelf:
        """In fresh episodes. As in McNemar's test, only the battles that differ count."""
        if not rivals:
            return shelf
        played = [
            self._battles.play_switching(self._weights, seed, each) for each in (shelf, *rivals)
        ]
        self.steps += sum(int(each.steps.sum()) for each in played)
        leads = np.array([each.won for each in played[1:]], int) - played[0].won
        best = leads.sum(axis=1).argmax()
        clear = leads[best].sum() > _STANDARD_ERRORS * np.sqrt(np.count_nonzero(leads[best]))
        return rivals[best] if clear else shelf


def _stakes(won: np.ndarray) -> np.ndarray:
    """Each battle's share of the lost ones, or minus its share of the won."""
    return np.where(won, -1 / max(won.sum(), 1), 1 / max((~won).sum(), 1))


def _successor_tables(shelf: Shelf) -> list[np.ndarray]:
    """All take one of a few roles; or, where roles are kept apart, one of them takes another."""
    roles = np.arange(shelf.prior.count)
    chosen = _distinct_roles(shelf)
    if shelf.blended:
        return [np.where(roles == taken, STAY, taken) for taken in chosen]
    return [
        np.where(roles == left, taken, STAY) for left in chosen for taken in chosen if left != taken
    ]


def _distinct_roles(shelf: Shelf) -> list[int]:
    """The most played role, then each time the one that is both well played and most unlike."""
    means = shelf.means
    chosen = [int(shelf.popularity.argmax())]
    while len(chosen) < min(_ROLES, len(means)):
        gaps = ((means[:, None] - means[chosen]) ** 2).sum(axis=-1).min(axis=1)
        chosen.append(int(np.argmax(shelf.popularity * gaps)))
    return chosen
