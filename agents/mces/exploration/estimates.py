"""Values of the histories' actions, by backward induction: estimates, and upper bounds."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from agents.mces import bounds
from agents.mces.exploration.histories import EDGES, NODES, NONE, Histories
from agents.mces.problem import Problem

_PRIOR_SAMPLES = 3  # that a variance borrows, since a rare disaster may not have turned up yet
_MOST_WEIGHT = 50  # samples of one entry, in judging how histories differ from their context
_LEAST_SAMPLES = 20  # for an upper bound


class Estimates(NamedTuple):
    """(nodes, actions)."""

    values: np.ndarray
    errors: np.ndarray  # their standard errors, those of later steps included
    local_errors: np.ndarray


class _Level(NamedTuple):
    depth: int
    nodes: np.ndarray
    edges: np.ndarray
    entries: np.ndarray  # of the edges, among those of these nodes

    def summed(self, by_edge: np.ndarray, actions: int) -> np.ndarray:
        return np.bincount(self.entries, by_edge, len(self.nodes) * actions).reshape(-1, actions)


def estimate(
    histories: Histories, problem: Problem, pessimism: float, ahead: bool = True
) -> Estimates:
    """Values are lowered by `pessimism` standard errors. Unless `ahead`, they are one step's.

    A history's estimate leans on its context's, as far as the histories of that context agree.
    """
    size, actions = histories.used[NODES], histories.tries.shape[1]
    found = Estimates(*np.zeros((3, size, actions)))
    best, best_error = np.zeros((2, size))
    for level in _levels(histories):
        nodes, edges = level.nodes, level.edges
        later = problem.discount * ahead * best[histories.child[edges]]
        count = histories.tries[nodes]
        times, samples = histories.times[edges], count.clip(1)
        mean = (histories.total[nodes] + level.summed(times * later, actions)) / samples
        cross_terms = later * (2 * histories.paid[edges] + times * later)
        squares = histories.squares[nodes] + level.summed(cross_terms, actions)
        scatter = (squares - count * mean**2).clip(0)
        values, errors = _shrunk(histories.context[nodes], nodes, count, mean, scatter, problem)
        later_errors = times * best_error[histories.child[edges]]
        carried = level.summed(later_errors**2, actions) / samples**2
        found.local_errors[nodes] = errors
        found.errors[nodes] = np.sqrt(errors**2 + (problem.discount * ahead) ** 2 * carried)
        found.values[nodes] = values - pessimism * errors
        chosen = found.values[nodes].argmax(axis=1)
        best[nodes], best_error[nodes] = found.values[nodes, chosen], found.errors[nodes, chosen]
    return found


def _shrunk(
    context: np.ndarray,
    nodes: np.ndarray,
    count: np.ndarray,
    mean: np.ndarray,
    scatter: np.ndarray,
    problem: Problem,
) -> tuple[np.ndarray, np.ndarray]:
    """One level's values and their errors, by empirical Bayes."""
    own = context != NONE
    home = np.searchsorted(nodes, context[own])
    usual = (scatter.sum(axis=0) + problem.span**2) / (count.sum(axis=0) + 1)
    variance = (scatter + _PRIOR_SAMPLES * usual) / (count + _PRIOR_SAMPLES)
    variance[own] = (scatter[own] + _PRIOR_SAMPLES * variance[home]) / (count[own] + _PRIOR_SAMPLES)
    noise = variance / count.clip(1)
    # An action that a context has never tried is worth what it is on the whole, give or take.
    overall = (count * mean).sum(axis=0) / count.sum(axis=0).clip(1)
    spread = (count * (mean - overall) ** 2).sum(axis=0) / count.sum(axis=0).clip(1)
    values = np.where(count > 0, mean, overall)
    noise = np.where(count > 0, noise, usual + spread)
    offset = (values[own] - values[home]) * (count[own] > 0)
    weight = np.minimum(count[own], _MOST_WEIGHT)
    excess = np.bincount(home, (weight * (offset**2 - noise[own])).sum(axis=1), len(nodes))
    apart = (excess / np.bincount(home, weight.sum(axis=1), len(nodes)).clip(1)).clip(0)
    prior = apart[home, None] + noise[home] + variance[home] / 100
    trust = np.where(count[own] > 0, prior / (prior + noise[own]), 0)
    values[own] = values[home] + trust * offset
    noise[own] = (1 - trust) * prior
    return values, np.sqrt(noise)


def upper_bounds(
    histories: Histories, problem: Problem, observations: int, risk: float
) -> np.ndarray:
    """(nodes, actions). Those of an optimal policy hold but for this risk; row 0 is the start."""
    size, actions = histories.used[NODES], histories.tries.shape[1]
    found = np.zeros((size, actions))
    best = np.zeros(size)
    for level in _levels(histories, from_the_reset=True):
        nodes, edges = level.nodes, level.edges
        weight = problem.weight_of(problem.horizon - max(level.depth, 0))
        low, width = weight * problem.lowest_reward, weight * problem.span
        later = (problem.discount if level.depth >= 0 else 1) * best[histories.child[edges]]
        count = histories.tries[nodes]
        sums = histories.total[nodes] + level.summed(histories.times[edges] * later, actions)
        is_history = (histories.context[nodes] != NONE) | (nodes == 0)
        known = (count >= _LEAST_SAMPLES) & is_history[:, None]
        shares = ((sums[known] / count[known] - low) / width).clip(0, 1)
        if level.depth < 0 and problem.blank_start:  # the reset leaves nothing to chance
            found[0] = best[histories.child[edges]].max(initial=low + width * (not len(edges)))
            break
        sequences = (level.depth + (not problem.blank_start)) * math.log(observations)
        surprisal = math.log((problem.horizon + 1) / risk) + sequences
        own = np.ones(count.shape)
        own[known] = bounds.running_upper_bound(shares, count[known], surprisal)
        found[nodes] = low + width * own
        best[nodes] = found[nodes].max(axis=1)
    return found


def _levels(histories: Histories, from_the_reset: bool = False) -> Iterator[_Level]:
    """From the last step back."""
    size, actions = histories.used[NODES], histories.tries.shape[1]
    depths = histories.depth[:size].astype(np.int16)
    parents, taken = np.divmod(histories.entry[1 : histories.used[EDGES]], actions)
    nodes, edges = np.argsort(depths, kind="stable"), np.argsort(depths[parents], kind="stable")
    steps = np.arange(-1, len(histories.contexts) + 1)
    node_ends = np.searchsorted(depths[nodes], steps)
    edge_ends = np.searchsorted(depths[parents][edges], steps)
    places = np.empty(size, np.int64)
    for depth in range(len(histories.contexts) - 1, -1 - from_the_reset, -1):
        own = nodes[node_ends[depth + 1] : node_ends[depth + 2]]
        out = edges[edge_ends[depth + 1] : edge_ends[depth + 2]]
        places[own] = np.arange(len(own))
        yield _Level(depth, own, out + 1, places[parents[out]] * actions + taken[out])
