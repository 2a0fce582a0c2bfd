"""Learning when to switch roles: cut what units see into situations, and race switches in them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from agents.common.observation.reader import Reader
from agents.common.policy import Observation
from agents.evaluation.seeds import derive
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.role_set import RoleSet
from agents.roles.switching import MOST_SITUATIONS, STAY, holds, is_living, quantities_of, situation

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


def learn_switches(role_set: RoleSet, battles: BattleSet, seed: int) -> tuple[RoleSet, int]:
    """Adopt switches for as long as one wins clearly more. Also returns the steps taken."""
    role_set = role_set.without_switching()
    race = _Race(battles, battles.first_weights(role_set.initialize, seed))
    for number in range(MOST_SITUATIONS if role_set.prior.count > 1 else 0):
        own = derive(seed, "switches", number)
        won, moments = race.watch(role_set, own)
        rivals = _rivals(role_set, moments) if not won.all() else []
        for heat, (episodes, kept) in enumerate(_HEATS):
            rivals = race.heat(rivals, won, episodes * len(won), derive(own, heat))[:kept]
        if (winner := race.final(role_set, rivals, derive(own, "final"))) is role_set:
            break
        role_set = winner
    return role_set, race.steps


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


def _rivals(role_set: RoleSet, moments: Moments) -> list[RoleSet]:
    """The role set with one more switch, or with its last one narrowed by a further threshold."""
    switched = holds(role_set.situations, moments.quantities)
    elsewhere = Moments(*(each[~switched.any(axis=1)] for each in moments))
    tables = _successor_tables(role_set)
    rivals = [
        role_set.switching(each, table) for each in suspects(elsewhere, _NEW) for table in tables
    ]
    if len(role_set.situations):
        *earlier, (low, high) = role_set.situations
        within = Moments(moments.quantities[switched[:, -1]], -moments.blame[switched[:, -1]])
        for least, most in suspects(within, _NARROWED):
            narrowed = np.maximum(low, least), np.minimum(high, most)
            rivals.append(replace(role_set, situations=np.array([*earlier, narrowed])))
    return rivals


class _Race:
    def __init__(self, battles: BattleSet, weights: np.ndarray) -> None:
        self._battles = battles
        self._weights = weights
        self.steps = 0

    def watch(self, role_set: RoleSet, seed: int) -> tuple[np.ndarray, Moments]:
        battles = self._battles
        policy = battles.policy(role_set.with_switches(self._weights), seed, role_set.layout)
        read = Reader(battles.env.metadata)
        notes: list[np.ndarray] = []
        clock = count()

        def noting(observation: Observation) -> np.ndarray:
            if not next(clock) % _STRIDE:
                notes.append(quantities_of(read(observation)))
            return policy(observation)

        won, _, lengths = battles.played_by(noting, seed)
        self.steps += int(lengths.sum())
        seen = np.concatenate(notes)
        steps, rows = np.divmod(np.arange(len(seen)) // self._weights.shape[1], len(won))
        kept = is_living(seen) & (steps * _STRIDE < lengths[rows])
        blame = _stakes(won) / np.bincount(rows[kept], minlength=len(won)).clip(1)
        return won, Moments(seen[kept], blame[rows[kept]])

    def heat(
        self, rivals: Sequence[RoleSet], won: np.ndarray, episodes: int, seed: int
    ) -> list[RoleSet]:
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
            outcomes = again.play(teams, seed, alike[0].layout)
            scores.extend(outcomes.won.reshape(len(alike), -1) @ worth)
            self.steps += int(outcomes.steps.sum())
        return [rivals[place] for place in np.argsort(np.negative(scores), kind="stable")]

    def final(self, role_set: RoleSet, rivals: Sequence[RoleSet], seed: int) -> RoleSet:
        """In fresh episodes. As in McNemar's test, only the battles that differ count."""
        if not rivals:
            return role_set
        played = [
            self._battles.play_switching(self._weights, seed, each) for each in (role_set, *rivals)
        ]
        self.steps += sum(int(each.steps.sum()) for each in played)
        leads = np.array([each.won for each in played[1:]], int) - played[0].won
        best = leads.sum(axis=1).argmax()
        clear = leads[best].sum() > _STANDARD_ERRORS * np.sqrt(np.count_nonzero(leads[best]))
        return rivals[best] if clear else role_set


def _stakes(won: np.ndarray) -> np.ndarray:
    """Each battle's share of the lost ones, or minus its share of the won."""
    return np.where(won, -1 / max(won.sum(), 1), 1 / max((~won).sum(), 1))


def _successor_tables(role_set: RoleSet) -> list[np.ndarray]:
    """All take one of a few roles; or, where roles are kept apart, one of them takes another."""
    roles = np.arange(role_set.prior.count)
    chosen = _distinct_roles(role_set)
    if role_set.blended:
        return [np.where(roles == taken, STAY, taken) for taken in chosen]
    return [
        np.where(roles == left, taken, STAY) for left in chosen for taken in chosen if left != taken
    ]


def _distinct_roles(role_set: RoleSet) -> list[int]:
    """The most played role, then each time the one that is both well played and most unlike."""
    means = role_set.means
    chosen = [int(role_set.popularity.argmax())]
    while len(chosen) < min(_ROLES, len(means)):
        gaps = ((means[:, None] - means[chosen]) ** 2).sum(axis=-1).min(axis=1)
        chosen.append(int(np.argmax(role_set.popularity * gaps)))
    return chosen
