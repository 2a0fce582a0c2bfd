"""The few facts about a game that a learner is entitled to, as plain numbers and arrays."""

import math
from collections.abc import Sequence

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.game import Game, joint_observations
from wargus_lite.tabular.model import Model, check_size


def reward_range(model: Model) -> tuple[float, float]:
    """Find the range of the first agent's reward in one step, counting 0 after an early end.

    Args:
        model: The game.

    Returns:
        The lowest reward and the highest.
    """
    rewards = np.append(model.steps.rewards[:, 0], [0.0] * bool(model.terminal.any()))
    return float(rewards.min()), float(rewards.max())


def opponent_models(
    game: Game, seated: int, candidates: Sequence[Controller]
) -> dict[str, np.ndarray]:
    """Say what MCES-IP knows of the other agents, which is nothing of the states.

    Args:
        game: The game.
        seated: How many agents, from the first, learn as one.
        candidates: The policies that the others may follow.

    Returns:
        The fields of `agents.mces.OpponentModels`.
    """
    model = game.model
    together = Controller.mixture(candidates)
    ours, theirs = (joint_observations(model, s) for s in (slice(seated), slice(seated, None)))
    shape = math.prod(model.observation_counts[:seated]), together.successor.shape[1]
    check_size(max(shape[0] * shape[1], shape[0] * model.joint_actions))
    heard = slice(model.first[-2] if model.blank_start else None)
    public = np.zeros(shape, bool)
    public[ours[heard], theirs[heard]] = True
    their_actions = together.actions.shape[1]
    lowest, highest = _ranges_by_step(model, game.horizon, their_actions)
    return {
        "candidate": np.repeat(np.arange(len(candidates)), [len(c.start) for c in candidates]),
        "start": together.start,
        "actions": together.actions,
        "successor": np.asarray(together.successor),
        "public": public,
        "signal": _private_signal(model, ours, public).reshape(-1, their_actions, shape[0]),
        "lowest": lowest,
        "highest": highest,
    }


def _private_signal(model: Model, ours: np.ndarray, public: np.ndarray) -> np.ndarray:
    """By joint action: the chance of each observation given its public part, over all states."""
    probabilities = np.zeros((model.joint_actions, len(public)))
    actions = model.step_rows() % model.joint_actions
    np.add.at(probabilities, (actions, ours[: len(actions)]), model.steps.probability)
    part = np.unique(public, axis=0, return_inverse=True)[1].ravel()
    totals = np.array([np.bincount(part, row)[part] for row in probabilities])
    return probabilities / np.where(totals, totals, 1)


def _ranges_by_step(
    model: Model, horizon: int, their_actions: int
) -> tuple[np.ndarray, np.ndarray]:
    """Given the others' action, over every state that any play can reach by each step."""
    steps = model.steps
    state, joint = np.divmod(model.step_rows(), model.joint_actions)
    lowest, highest = (np.full((horizon, their_actions), edge) for edge in (np.inf, -np.inf))
    reached = np.unique(model.start.state)
    may_be_over = False
    for step in range(horizon):
        if may_be_over := may_be_over or bool(model.terminal[reached].any()):
            lowest[step] = highest[step] = 0
        possible = np.isin(state, reached)
        np.minimum.at(lowest[step], joint[possible] % their_actions, steps.rewards[possible, 0])
        np.maximum.at(highest[step], joint[possible] % their_actions, steps.rewards[possible, 0])
        reached = np.unique(steps.state[possible])
    return lowest, highest
