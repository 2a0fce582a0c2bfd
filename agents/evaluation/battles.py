"""Win rates of any policy, with intervals."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.vector import VectorEnv

from agents.evaluation.intervals import Estimate, clustered, wilson
from agents.evaluation.seeds import derive

Observation = Mapping[str, np.ndarray]
Policy = Callable[[Observation], Any]
MAX_EPISODES = 10_000_000


class MakeEnv(Protocol):
    """Such as `functools.partial(gymnasium.make_vec, "wargus_lite/Battle-v0")`."""

    def __call__(self, *, num_envs: int, **options: Any) -> VectorEnv: ...


class Outcomes(NamedTuple):
    """One entry an episode."""

    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[Mapping[str, Any]], axis: int = 0) -> "Outcomes":
        """From the stored results of several jobs."""
        columns = zip(*([part[key] for key in cls._fields] for part in parts), strict=True)
        return cls(*(np.concatenate(column, axis) for column in columns))


class Evaluation(NamedTuple):
    win_rate: Estimate
    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray


def evaluate(
    policy: Policy,
    env: VectorEnv,
    episodes: int = 200,
    seed: int = 0,
    battles: Sequence[int] | None = None,
    batched: bool = True,
) -> Evaluation:
    """Play `episodes` episodes, going round `battles` if generated battles are named.

    The policy gets the observations of all rows at once, or of one team at a time if it is not
    `batched`. If it has a `reset()`, that is called whenever all rows start anew.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must lie between 1 and {MAX_EPISODES:,}, not {episodes:,}")
    act = policy if batched else lambda seen: [policy(team) for team in _rows(seen)]
    played = []
    for first in range(0, episodes, env.num_envs):
        numbers = range(first, first + env.num_envs)
        options = None if battles is None else {"battle": np.take(battles, numbers, mode="wrap")}
        getattr(policy, "reset", lambda: None)()
        seeds = [derive(seed, "episode", number) for number in numbers]
        played.append(play_once(act, env, seeds, options)._asdict())
    won, returns, steps = (column[:episodes] for column in Outcomes.joined(played))
    rate = wilson(won.sum(), episodes) if battles is None else clustered(won, len(battles))
    return Evaluation(rate, won, returns, steps)


def play_once(
    policy: Policy, env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None = None
) -> Outcomes:
    """One episode in every row. Waiting for all keeps short episodes from counting more."""
    observation, _ = env.reset(seed=list(seeds), options=options)  # type: ignore[arg-type]
    running, won = np.ones(env.num_envs, bool), np.zeros(env.num_envs, bool)
    returns, steps = np.zeros(env.num_envs), np.zeros(env.num_envs, np.int64)
    while running.any():
        observation, rewards, terminated, truncated, infos = env.step(policy(observation))
        returns += running * rewards
        steps += running
        won |= running & infos["won"]
        running &= ~(terminated | truncated)
    return Outcomes(won, returns, steps)


def _rows(observation: Observation) -> Iterator[Observation]:
    for row in range(len(observation["action_mask"])):
        yield {key: value[row] for key, value in observation.items()}
