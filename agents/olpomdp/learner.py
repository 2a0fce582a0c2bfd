"""Online learning on a vector environment. Each row is a run of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.jit import kernel
from agents.evaluation.seeds import derive
from agents.olpomdp import gradient
from agents.olpomdp.features import Features

_DRAWS_AHEAD = 256


@dataclass(frozen=True)
class Settings:
    """OLPOMDP's step size, the decay of its traces, and the limit on the rewards that teach."""

    step_size: float = 0.04  # η
    trace_decay: float = 0.6  # β
    reward_limit: float = 2.5  # rewards are clipped to ± this before they teach

    def __post_init__(self) -> None:
        if not (
            0 <= self.step_size <= 100 and 0 <= self.trace_decay <= 1 and self.reward_limit > 0
        ):
            raise ValueError(
                "step_size must lie between 0 and 100, trace_decay between 0 and 1, "
                "and reward_limit above 0"
            )


class History(NamedTuple):
    """What `learn` returns: each episode's outcome as (rows, episodes), and the final weights."""

    won: np.ndarray
    returns: np.ndarray  # the team's
    steps: np.ndarray
    weights: np.ndarray  # (rows, agents, features), after the last episode


class _Ledger(NamedTuple):
    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray
    weights: np.ndarray
    traces: np.ndarray  # like weights
    episode: np.ndarray  # (rows,) how many are finished
    resetting: np.ndarray  # (rows,) the next step is only a reset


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
    """Train a copy of `weights` (rows, agents, features) for this many episodes in every row.

    The environment's infos must carry `unit_rewards`. A row's result depends on its seed alone.
    """
    rows = env.num_envs
    agents = env.single_action_space.shape or ()
    if np.shape(weights) != (rows, *agents, features.size) or len(seeds) != rows:
        raise ValueError(f"need {rows} seeds and weights of shape {(rows, *agents, features.size)}")
    ledger = _Ledger(
        np.zeros((rows, episodes), bool),
        np.zeros((rows, episodes)),
        np.zeros((rows, episodes), np.int64),
        np.array(weights, float, order="C"),
        np.zeros(weights.shape),
        np.zeros(rows, np.int64),
        np.zeros(rows, bool),
    )
    own, traces = (each.reshape(-1, features.size) for each in (ledger.weights, ledger.traces))
    battles: Any = [derive(seed, "battle") for seed in seeds]
    observation, _ = env.reset(seed=battles, options=options)
    rates = (float(settings.step_size), float(settings.reward_limit))
    finished = 0
    decay = float(settings.trace_decay)
    for draws in _uniform_draws(seeds, weights.shape[1]):
        if finished == rows * episodes:
            break
        legal, indices, values = features(observation)
        actions = _choose(own, traces, decay, legal, indices, values, draws)
        observation, _, terminated, truncated, infos = env.step(actions.reshape(rows, -1))
        outcome = infos["unit_rewards"], terminated, truncated, infos["won"]
        if ended := _credit(*ledger, *outcome, *rates):
            finished += ended
            if progress:
                progress(finished, rows * episodes)
    return History(*ledger[:4])


def _uniform_draws(seeds: Sequence[int], agents: int) -> Iterator[np.ndarray]:
    generators = [np.random.default_rng(derive(seed, "actions")) for seed in seeds]
    while True:
        yield from np.hstack([each.random((_DRAWS_AHEAD, agents)) for each in generators])


@kernel(allocates=True)
def _choose(
    weights: np.ndarray,
    traces: np.ndarray,
    decay: float,
    legal: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray | None,
    draws: np.ndarray,
) -> np.ndarray:
    chances = np.empty(indices.shape[:2])
    actions = np.empty(len(indices), np.int64)
    gradient.softmax(weights, legal, indices, values, chances)
    gradient.sample(chances, draws, actions)
    gradient.extend_traces(traces, decay, indices, values, chances, actions)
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
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    victories: np.ndarray,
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
            if terminated[row] or truncated[row]:
                won[row, number] = victories[row]
                resetting[row] = True
                episode[row] += 1
                ended += 1
    return ended
