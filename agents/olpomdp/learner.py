"""Online learning on a vector environment. Each row is a run of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from agents.common import autoreset
from agents.common.errors import InputError
from agents.common.jit import kernel
from agents.evaluation.battles import reset_rows
from agents.evaluation.seeds import derive
from agents.features.linear import Features
from agents.olpomdp import gradient

_DRAWS_AHEAD = 512


@dataclass(frozen=True)
class Settings:
    """OLPOMDP's rates.

    Attributes:
        step_size: η, from 0 to 100.
        trace_decay: β, from 0 to 1.
        reward_limit: Rewards are clipped to ± this before they teach.
    """

    step_size: float = 0.04
    trace_decay: float = 0.6
    reward_limit: float = 2.5

    def __post_init__(self) -> None:
        if not (
            0 <= self.step_size <= 100 and 0 <= self.trace_decay <= 1 and self.reward_limit > 0
        ):
            raise InputError(
                "step_size must lie between 0 and 100, trace_decay between 0 and 1, "
                "and reward_limit above 0"
            )


class History(NamedTuple):
    """What `learn` returns.

    Attributes:
        won: (rows, episodes).
        returns: The team's, in each episode.
        steps: Each episode's length.
        weights: (rows, agents, features), after the last episode.
    """

    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray
    weights: np.ndarray


class _State(NamedTuple):
    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray
    weights: np.ndarray
    traces: np.ndarray  # like weights
    episode: np.ndarray  # (rows,) how many are finished
    resetting: np.ndarray  # (rows,) the next step is only a reset
    drawn: np.ndarray  # (rows,) its place among its random draws


def learn(
    env: VectorEnv,
    features: Features,
    weights: np.ndarray,
    episodes: int,
    seeds: Sequence[int],
    settings: Settings = Settings(),
    options: dict | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> History:
    """Train a team in every row by OLPOMDP. A row's result depends on its seed alone.

    Args:
        env: A vector environment whose infos carry `unit_rewards`, in any autoreset mode.
        features: Such as `BattleFeatures(env.metadata)`.
        weights: (rows, agents, features) to start from. They are copied.
        episodes: How many each row plays.
        seeds: One for each row.
        settings: The rates.
        options: For the environment's first reset.
        progress: Called with the episodes that are finished, and their total.

    Returns:
        Each episode's outcome, and the final weights.
    """
    rows = env.num_envs
    episodes = int(episodes)
    agents = env.single_action_space.shape or ()
    if np.shape(weights) != (rows, *agents, features.size) or len(seeds) != rows:
        raise InputError(f"need {rows} seeds and weights of shape {(rows, *agents, features.size)}")
    state = _State(
        np.zeros((rows, episodes), bool),
        np.zeros((rows, episodes)),
        np.zeros((rows, episodes), np.int64),
        np.array(weights, float, order="C"),
        np.zeros(weights.shape),
        np.zeros(rows, np.int64),
        np.zeros(rows, bool),
        np.zeros(rows, np.int64),
    )
    own, traces = (each.reshape(-1, features.size) for each in (state.weights, state.traces))
    observation = reset_rows(env, [derive(seed, "battle") for seed in seeds], options)
    mode = autoreset.mode_of(env)
    pauses = mode is AutoresetMode.NEXT_STEP
    rates = float(settings.step_size), float(settings.reward_limit)
    decay = float(settings.trace_decay)
    finished = 0
    for draws in _uniform_draws(seeds, weights.shape[1], state.drawn):
        if finished == rows * episodes:
            break
        legal, indices, values = features(observation)
        actions = _choose(own, traces, decay, legal, indices, values, draws, state.drawn)
        observation, _, over, infos = autoreset.step(env, mode, actions.reshape(rows, -1))
        if ended := _credit(*state, infos["unit_rewards"], over, infos["won"], pauses, *rates):
            finished += ended
            if progress:
                progress(finished, rows * episodes)
    return History(*state[:4])


def _uniform_draws(seeds: Sequence[int], agents: int, drawn: np.ndarray) -> Iterator[np.ndarray]:
    """Each row's coming draws as (rows, steps, agents), of which it has used the first `drawn`."""
    generators = [np.random.default_rng(derive(seed, "actions")) for seed in seeds]
    draws = np.array([each.random((_DRAWS_AHEAD, agents)) for each in generators])
    while True:
        yield from repeat(draws, _DRAWS_AHEAD // 2)  # a step uses at most two
        for row, (used, generator) in enumerate(zip(drawn, generators, strict=True)):
            draws[row] = np.vstack([draws[row, used:], generator.random((used, agents))])
        drawn[:] = 0


@kernel(allocates=True)
def _choose(
    weights: np.ndarray,
    traces: np.ndarray,
    decay: float,
    legal: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray | None,
    draws: np.ndarray,
    drawn: np.ndarray,
) -> np.ndarray:
    probabilities = np.empty(indices.shape[:2])
    actions = np.empty(len(indices), np.int64)
    gradient.softmax(weights, legal, indices, values, probabilities)
    agents = draws.shape[2]
    for row in range(len(draws)):
        team = slice(row * agents, (row + 1) * agents)
        gradient.sample(probabilities[team], draws[row, drawn[row]], actions[team])
        drawn[row] += 1
    gradient.extend_traces(traces, decay, indices, values, probabilities, actions)
    return actions


@kernel(allocates=True)
def _credit(
    won: np.ndarray,
    returns: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    traces: np.ndarray,
    episode: np.ndarray,
    resetting: np.ndarray,
    drawn: np.ndarray,
    rewards: np.ndarray,
    over: np.ndarray,
    victories: np.ndarray,
    pauses: bool,
    step_size: float,
    reward_limit: float,
) -> int:
    """Learn from one step's rewards and keep the books. Returns how many episodes ended."""
    ended = 0
    for row in range(len(weights)):
        if resetting[row]:
            traces[row] = 0.0
            resetting[row] = False
        elif episode[row] < won.shape[1]:
            number = episode[row]
            gradient.reinforce(weights[row], traces[row], rewards[row], step_size, reward_limit)
            returns[row, number] += rewards[row].sum()
            steps[row, number] += 1
            if over[row]:
                won[row, number] = victories[row]
                resetting[row] = pauses
                if not pauses:  # so that it learns exactly as if a step had been spent on the reset
                    traces[row] = 0.0
                    drawn[row] += 1
                episode[row] += 1
                ended += 1
    return ended
