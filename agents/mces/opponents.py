"""MCES-IP's belief over candidate opponents, and the reward ranges that follow from it."""

from typing import NamedTuple

import numpy as np

from agents.mces.sequences import Sequences


class OpponentModels(NamedTuple):
    """The opponents that MCES-IP expects. `wargus_lite.tabular.opponent_models` gives the fields.

    The candidates, as finite-state controllers with their nodes numbered together.
    """

    candidate: np.ndarray  # (nodes,) whose node each is
    start: np.ndarray  # (nodes,) the prior belief
    actions: np.ndarray  # (nodes, their actions) probabilities
    successor: np.ndarray  # (nodes, their observations) nodes
    public: np.ndarray  # (our observations, theirs) which of theirs can go with each of ours
    signal: np.ndarray  # (our actions, theirs, our observations) chance of the private part
    lowest: np.ndarray  # (horizon, their actions) our lowest reward at each step, given theirs
    highest: np.ndarray  # likewise; both include 0 at a step that an episode may not reach


class Belief(NamedTuple):
    weights: np.ndarray  # (nodes,) given the private signals too
    possible: np.ndarray  # (nodes,) given the public observations alone
    played: tuple[np.ndarray, ...]  # for each past step, the nodes that were possible


def lead_widths(
    models: OpponentModels, tree: Sequences, policy: np.ndarray, sequences: np.ndarray
) -> np.ndarray:
    """Two rows of Λ by sequence: for any opponent, and for the candidate most believed in."""
    widths = []
    sure = _width(models, np.ones(models.lowest.shape, bool))
    for belief in beliefs(models, tree, policy, sequences):
        nodes = [*belief.played, belief.possible]
        while len(nodes) < tree.horizon:
            nodes.append(_reached(models, nodes[-1], np.ones(models.successor.shape[1], bool)))
        favourite = models.candidate == np.bincount(models.candidate, belief.weights).argmax()
        predicted = (np.array(nodes) & favourite) @ (models.actions > 0)
        widths.append([sure, _width(models, predicted)])
    return np.array(widths).reshape(-1, 2).T


def beliefs(
    models: OpponentModels, tree: Sequences, policy: np.ndarray, sequences: np.ndarray
) -> list[Belief]:
    """The belief after each sequence. They come in order, and their prefixes are among them."""
    prior = Belief(models.start, models.start > 0, ())
    found: dict[int, Belief] = {}
    for sequence in sequences.tolist():
        if sequence < tree.roots:
            found[sequence] = prior if tree.blank_start else _advance(models, prior, sequence)
            continue
        parent, observation = tree.split(sequence)
        weights, possible, played = found[parent]
        weighed = weights * (models.actions @ models.signal[policy[parent], :, observation])
        updated = weighed / weighed.sum() if weighed.any() else weights
        before = Belief(updated, possible, (*played, possible))
        found[sequence] = _advance(models, before, observation)
    return list(found.values())


def _advance(models: OpponentModels, belief: Belief, observation: int) -> Belief:
    """Move each candidate on by what the opponent may have observed along with us."""
    theirs = models.public[observation]
    shares = np.repeat(belief.weights / theirs.sum(), theirs.sum())
    weights = np.bincount(models.successor[:, theirs].ravel(), shares, len(belief.weights))
    return Belief(weights, _reached(models, belief.possible, theirs), belief.played)


def _reached(models: OpponentModels, nodes: np.ndarray, observations: np.ndarray) -> np.ndarray:
    reached = np.zeros_like(nodes)
    reached[models.successor[np.ix_(nodes, observations)]] = True
    return reached


def _width(models: OpponentModels, playable: np.ndarray) -> float:
    """Λ = Σ_t 2(R_max − R_min), over the opponent's actions that are `playable` at step t."""
    highest = np.where(playable, models.highest, -np.inf).max(axis=1)
    lowest = np.where(playable, models.lowest, np.inf).min(axis=1)
    return float(2 * (highest - lowest).sum())
