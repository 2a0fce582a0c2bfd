"""A sample of a battle's first observations, and the gate that a search begins with."""

from collections import Counter
from dataclasses import replace

import numpy as np
from gymnasium.vector import VectorEnv
from scipy.cluster.hierarchy import fclusterdata
from scipy.special import softmax

from agents.common.observation.reader import Reader
from agents.features.duties import DUTIES, FREE, GOAL, HOME, NEAREST, TROOPS, duty_of, numbered
from agents.features.units import INNATE
from agents.roles.learned.gate import RoleGate
from agents.roles.learned.traits import IN_TILES, TRAITS, survey

_MOST_KINDS = 8
_KIND_DISTANCE = 0.08  # between squashed figures; chance varies one type's by about half of it
_MOST_POSTS = 12  # of one sort of thing, that get a role each
_APART = 12.0  # tiles between two groups
_MOST_LEAD = 4.0  # of one role's bias over another's
_OFTEN = 0.1  # of the battles
_LEAST_SPREADS = np.array([1.0 if name in IN_TILES else 0.1 for name in TRAITS])


class Starts:
    def __init__(self, env: VectorEnv, pooled: bool, seed: int) -> None:
        view = Reader(env.metadata)(env.reset(seed=seed)[0])
        living, rows = np.flatnonzero(view.alive), np.array(env.metadata["agent_rows"])
        self._survey = survey(view, living, rows, pooled)
        self._types = np.array(env.metadata["unit_types"])[view.own_row[living]]
        self._units, self._pooled = view.units, pooled
        self._unseen = bool(env.metadata["fog"] or any(env.metadata["unit_may_arrive"]))
        self._traits = self._survey.own(self._survey.traits)

    def shares(self, gate: RoleGate) -> np.ndarray:
        """(kinds, roles): the share of each kind's units that take each role."""
        division = gate.divide(self._survey)
        counts = np.zeros(gate.biases.shape)
        np.add.at(counts, (division.kind, division.role), 1)
        return counts / counts.sum(axis=1, keepdims=True).clip(1)

    def kind_names(self, gate: RoleGate) -> list[str]:
        """For people to read: the types that each kind has."""
        kinds = gate.kind_of(self._traits)
        return [", ".join(np.unique(self._types[kinds == kind])) for kind in range(len(gate.means))]

    def blank_gate(self) -> RoleGate:
        """Every role is as likely as any other. The commonest kind comes first."""
        figures, same = np.unique(self._traits[:, :INNATE], axis=0, return_inverse=True)
        kinds = _kinds(figures)[same.ravel()]
        members = [self._traits[kinds == kind] for kind in np.unique(kinds)]
        members.sort(key=len, reverse=True)
        roles = _possible_roles(self._units, self._unseen)
        shape = len(members), len(roles)
        return RoleGate(
            roles,
            np.array([each.mean(axis=0) for each in members]),
            np.array([np.maximum(each.std(axis=0), _LEAST_SPREADS) for each in members]),
            np.zeros((*shape, len(TRAITS))),
            np.zeros(shape),
            np.ones(shape, bool),
            self._pooled,
            int(self._survey.team_sizes().max()),
        )


def carried(known: RoleGate, blank: RoleGate) -> RoleGate:
    """A known gate in a new battle's kinds and roles. Roles that it lacks are rare, but tried."""
    same = (known.roles[:, None] == blank.roles).all(axis=2)
    heirs = np.where(same.any(axis=1)[:, None], same, known.roles[:, :1] == blank.roles[:, 0])
    heirs = heirs / heirs.sum(axis=1, keepdims=True).clip(1)
    slopes, shares = blank.slopes.copy(), np.zeros(blank.biases.shape)
    for kind, old in enumerate(known.kind_of(blank.means)):
        logits = known.biases[old] + known.slopes[old] @ known.scaled(blank.means[kind], old)
        passed = softmax(np.where(known.kept[old], logits, -np.inf))[:, None] * heirs
        shares[kind] = passed.sum(axis=0) + 1e-12
        slopes[kind] = (passed / shares[kind]).T @ known.slopes[old]
        slopes[kind] *= blank.spreads[kind] / known.spreads[old]
    biases = np.log(shares / shares.max(axis=1, keepdims=True)).clip(-_MOST_LEAD)
    return replace(blank, slopes=slopes, biases=biases, team_size=known.team_size)


def _kinds(figures: np.ndarray) -> np.ndarray:
    if len(figures) == 1:
        return np.zeros(1, int)
    kinds = fclusterdata(figures, _KIND_DISTANCE, "distance", method="average")
    if kinds.max() > _MOST_KINDS:
        kinds = fclusterdata(figures, _MOST_KINDS, "maxclust", method="average")
    return kinds


def _possible_roles(units: np.ndarray, unseen_troops: bool) -> np.ndarray:
    """None, and each sort of thing that there is, or each of its posts."""
    duties = duty_of(units) * units["alive"]
    roles = [(FREE, NEAREST)]
    for duty in range(GOAL, len(DUTIES)):
        of_it = duties == duty
        unseen = duty == TROOPS and unseen_troops
        if of_it.any(axis=1).mean() < _OFTEN and not unseen:
            continue
        buildings = (of_it & (units["speed"] == 0)).sum(axis=1).max()
        if duty in (GOAL, HOME) and 1 < buildings <= _MOST_POSTS:
            posts = [*range(buildings), *[NEAREST] * int((of_it & (units["speed"] > 0)).any())]
        else:
            apart = _groups(units, of_it)
            posts = [*apart, *[NEAREST] * int(unseen or not apart)]
        roles += [(duty, post) for post in posts]
    return np.array(roles, np.int64)


def _groups(units: np.ndarray, things: np.ndarray) -> tuple[int, ...]:
    """The first of each group of these things, if nearly all battles have the same few groups."""
    found: Counter[tuple[int, ...]] = Counter()
    for table, own, numbers in zip(units, things, numbered(units, things), strict=True):
        if np.count_nonzero(own) > 1:
            places = np.column_stack([table["x"][own], table["y"][own]])
            groups, numbers = fclusterdata(places, _APART, "distance"), numbers[own]
            found[tuple(sorted(numbers[groups == each].min() for each in set(groups)))] += 1
    for firsts, count in found.most_common(1):
        if count >= (1 - _OFTEN) * len(units) and 1 < len(firsts) <= _MOST_POSTS:
            return firsts
    return ()
