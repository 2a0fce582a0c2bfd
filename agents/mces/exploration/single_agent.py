"""Exploring for one agent, or for a team that pools what it sees."""

import numpy as np

from agents.mces.exploration.estimates import estimate, upper_bounds
from agents.mces.exploration.histories import NONE, Histories, descend
from agents.mces.rounds import Rounds
from agents.mces.sequences import OVER, Sequences
from agents.mces.starts import ALL_LISTED, Start, lists_all, trees_for

_OPTIMISM = 1.5  # standard errors: an action that trails by so many is still tried often
_PESSIMISM = 1.0
_SETTLING = 0.25  # the share of the steps after which the first action is settled
_SETTLED_TRIES = 5000  # that a node needs for that
_BLIND = 0.25  # steps of an episode that are chosen at random
_OPTIMISTIC = 0.1  # the share of the episodes that follow the upper bounds, and so lower them


class SingleAgentExplorer:
    """Tries each action the more often, the likelier it is to be the best."""

    def __init__(
        self, rounds: Rounds, histories: Histories, risk: float, random: np.random.Generator
    ) -> None:
        self._rounds = rounds
        self._histories = histories
        self._risk = risk
        self._random = random
        self._totals = np.zeros((0, rounds.actions))
        self._optimistic_actions = np.zeros(0, np.int64)
        self._optimistic: np.ndarray = np.zeros(0, bool)
        self._greedy = False
        self._settled = np.zeros(0, np.int64)

    def replan(self, _: np.ndarray, spent: float) -> None:
        """`spent` is the share of the steps that are gone; at 1 it only plays the best."""
        problem = self._rounds.problem
        self._greedy = last = spent == 1
        values, errors, _ = estimate(self._histories, problem, _PESSIMISM * last)
        best = values.argmax(axis=1)[:, None]
        gaps = np.take_along_axis(values, best, 1) - values
        variance = _OPTIMISM**2 * (errors**2 + np.take_along_axis(errors, best, 1) ** 2)
        greedy = best == np.arange(values.shape[1])
        weights = greedy if last else np.exp(-0.5 * gaps**2 / variance.clip(1e-300))
        settled = self._settle(spent, len(values))
        weights[settled != NONE] = np.eye(values.shape[1])[settled[settled != NONE]]
        self._totals = weights.cumsum(axis=1, dtype=float)
        if not last:
            bounds = upper_bounds(self._histories, problem, self._rounds.observations, self._risk)
            tie_breaks = 1e-9 * problem.span * self._random.random(bounds.shape)
            self._optimistic_actions = (bounds + tie_breaks).argmax(axis=1)

    def _settle(self, spent: float, size: int) -> np.ndarray:
        """Each node's action for good, or NONE. The early steps are settled first.

        Otherwise, where actions are about as good, the samples are spread over all their sequels.
        """
        histories = self._histories
        settled = np.append(self._settled, np.full(size - len(self._settled), NONE))
        if _SETTLING <= spent < 1:
            later = self._rounds.problem.horizon - 2
            steps = 1 + later * np.log(spent / _SETTLING) / -np.log(_SETTLING)
            due = (histories.depth[:size] + 1 <= steps) & (histories.context[:size] != NONE)
            due &= (settled == NONE) & (histories.tries[:size].sum(axis=1) >= _SETTLED_TRIES)
            cautious = estimate(histories, self._rounds.problem, _PESSIMISM).values
            settled[due] = cautious[due].argmax(axis=1)
        self._settled = settled
        return settled

    def act(self, step: int, places: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The actions, and which of them were chosen blindly."""
        random, rows = self._random, places.shape[1]
        known = self._known(places)
        totals = self._totals[known]
        actions = (totals < random.random((rows, 1)) * totals[:, -1:]).sum(axis=1)
        if not step:
            self._optimistic = np.less(random.random(rows), _OPTIMISTIC * (not self._greedy))
        actions[self._optimistic] = self._optimistic_actions[known[self._optimistic]]
        chance = _BLIND / self._rounds.problem.horizon * (not self._greedy)
        blind = (known == NONE) | (random.random(rows) < chance)
        actions[blind] = random.integers(self._rounds.actions, size=np.count_nonzero(blind))
        return actions, blind

    @property
    def needs_a_survey(self) -> bool:
        return not lists_all(self._rounds)

    def start(self, heard: np.ndarray, done: np.ndarray) -> Start:
        """The best policy, given what was heard and done in some episodes of it."""
        [tree] = trees_for(self._rounds, heard, ALL_LISTED)
        best = np.append((self._totals == 0).sum(axis=1), NONE)
        policy = np.zeros(len(tree), np.int64)
        low, high = 0, tree.roots
        places = np.tile([[0], [NONE]], high)
        before, seen = np.zeros(high, np.int64), np.arange(high)
        for depth in range(tree.horizon):
            descend(self._histories, depth, places, before, seen)
            chosen = best[self._known(places)]
            usual = _commonest(tree, heard[depth], done[depth], chosen)
            policy[low:high] = np.where(chosen == NONE, usual[seen], chosen)
            if depth and tree.listed < len(tree):
                policy[tree.listed :].reshape(-1, tree.observations)[depth - 1] = usual
            first, (low, high) = low, tree.below(low, high)
            parents, seen = tree.split(np.arange(low, high))
            places, before = np.ascontiguousarray(places[:, parents - first]), policy[parents]
        return Start([tree], [policy])

    def _known(self, places: np.ndarray) -> np.ndarray:
        """Each row's node, or else its context, if that was there at the last replanning."""
        node, context = np.where(places < len(self._totals), places, NONE)
        return np.where(node == NONE, context, node)


def _commonest(
    tree: Sequences, heard: np.ndarray, done: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """One step's commonest action after each observation, or else of all."""
    votes = np.zeros((max(tree.observations, 1), tree.actions))
    np.add.at(votes, (heard[heard != OVER], done[heard != OVER]), 1)
    overall = votes.sum(axis=0) + np.bincount(chosen[chosen != NONE], minlength=tree.actions) / 1e6
    return (votes + overall / (overall.sum() + 1)).argmax(axis=1)
