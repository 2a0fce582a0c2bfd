"""A fitted model as the planner needs it: rewards no longer tell anything."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.mces.compact.hidden_model import HiddenModel
from agents.mces.problem import Problem


class Dynamics(NamedTuple):
    """An edge is a context, an action and an observation. The last context is the reset's.

    An agent knows its own part of the context. Its cue is that and its own next observation.
    """

    first_edge: np.ndarray  # (contexts × actions + 1,)
    target: np.ndarray  # (edges,) the next context
    matrices: np.ndarray  # (edges, states, states)
    rewards: np.ndarray  # (contexts, actions, states)
    weights: np.ndarray  # (1 + horizon,) of each layer's rewards; the first layer is the reset
    blank_start: bool
    action_counts: np.ndarray  # (agents,)
    own_context: np.ndarray  # (agents, contexts)
    cue: np.ndarray  # (agents, edges)
    first_cue: np.ndarray  # (agents, own contexts + 1)
    cue_heard: np.ndarray  # (agents, cues) the own observation


def dynamics_of(
    model: HiddenModel, problem: Problem, team: Sequence[tuple[int, int]], curious: bool = False
) -> Dynamics:
    """If `curious`, the reward is for doing what was seldom done."""
    symbols, actions, count = model.symbols, model.episodes.actions, model.episodes.observations
    contexts = 1 + (count if model.by_observation else 1)
    visits, paid = np.zeros((2, contexts * actions, model.states))
    for total, by_symbol in zip((visits, paid), model.polish(), strict=True):
        np.add.at(total, symbols.row, by_symbol)
    # What was never tried has no edges and so ends the episode, which must not tempt.
    worst = min(problem.lowest_reward, 0) * problem.weight_of(problem.horizon)
    rewards = np.where(
        visits.any(axis=1, keepdims=True),
        (paid + 1e-6 * problem.lowest_reward) / (visits + 1e-6),
        worst,
    )
    if curious:
        rewards = np.where(visits > 0, 1 / (1 + visits), problem.horizon)
    going_on = symbols.heard < count
    keys, firsts = np.unique((symbols.row * count + symbols.heard)[going_on], return_index=True)
    rows, heard = np.divmod(keys, count)
    action_counts, sizes = np.array(team).T.copy()
    parts = np.array(np.unravel_index(np.arange(count), sizes))
    own_context = np.column_stack(
        [parts, sizes] if model.by_observation else [0 * sizes, 0 * sizes + 1]
    )
    own_keys = own_context[:, rows // actions] * sizes[:, None] + parts[:, heard]
    cues = [np.unique(each, return_inverse=True) for each in own_keys]
    first_cue = np.zeros((len(team), own_context.max() + 2), np.int64)
    cue_heard = np.zeros((len(team), max(len(each) for each, _ in cues)), np.int64)
    for agent, (each, _) in enumerate(cues):
        owners, cue_heard[agent, : len(each)] = np.divmod(each, sizes[agent])
        first_cue[agent] = owners.searchsorted(np.arange(first_cue.shape[1]))
    return Dynamics(
        rows.searchsorted(np.arange(contexts * actions + 1)),
        heard * model.by_observation,
        np.add.reduceat(model.matrices()[going_on], firsts, dtype=float),
        rewards.reshape(contexts, actions, -1),
        np.append(0, (1.0 if curious else problem.discount) ** np.arange(problem.horizon)),
        problem.blank_start,
        action_counts,
        own_context,
        np.array([which for _, which in cues]),
        first_cue,
        cue_heard,
    )
