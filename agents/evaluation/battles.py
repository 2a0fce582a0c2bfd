"""Win rates of any policy, with intervals."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.policy import Observation, Policy
from agents.common.team_by_team import TeamByTeam
from agents.evaluation.intervals import Estimate, clustered, wilson
from agents.evaluation.seeds import derive

__all__ = ["Evaluation", "MakeEnv", "Observation", "Outcomes", "Policy", "evaluate", "play_once"]
MAX_EPISODES = 10_000_000


class MakeEnv(Protocol):
    """Such as `functools.partial(gymnasium.make_vec, "wargus_lite/Battle-v0")`."""

    def __call__(self, *, num_envs: int, **options: Any) -> VectorEnv: ...


class PolicyMaker(Protocol):
    """Such as what `agents.loading.load_policy` returns."""

    def for_battle(self, metadata: Mapping[str, Any]) -> Policy: ...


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
    """The win rate with its 95% interval, and each episode's outcome, return and length."""

    win_rate: Estimate
    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray


def evaluate(
    policy: Policy | PolicyMaker,
    env: VectorEnv,
    episodes: int = 200,
    seed: int = 0,
    battles: Sequence[int] | None = None,
    batched: bool = True,
) -> Evaluation:
    """Measure a policy's win rate in a vector environment, with a 95% interval.

    Play `episodes` episodes, going round `battles` if generated battles are named.

    The policy gets the observations of all rows at once, or of one team at a time if it is not
    `batched`. If it has a `reset()`, that is called whenever all rows start anew, and an unbatched
    one is copied for each row.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must lie between 1 and {MAX_EPISODES:,}, not {episodes:,}")
    if not isinstance(env, VectorEnv):
        raise ValueError("evaluate needs a vector environment, as gymnasium.make_vec gives")
    if not (callable(policy) or hasattr(policy, "for_battle")):
        raise ValueError(f"{policy!r} is not a policy; agents.loading.load_policy loads one")
    act: Any = policy.for_battle(env.metadata) if hasattr(policy, "for_battle") else policy
    act = act if batched else TeamByTeam(act)
    played = []
    for first in range(0, episodes, env.num_envs):
        numbers = range(first, first + env.num_envs)
        options = None if battles is None else {"battle": np.take(battles, numbers, mode="wrap")}
        seeds = [derive(seed, "episode", number) for number in numbers]
        played.append(play_once(act, env, seeds, options)._asdict())
    won, returns, steps = (column[:episodes] for column in Outcomes.joined(played))
    rate = wilson(won.sum(), episodes) if battles is None else clustered(won, len(battles))
    return Evaluation(rate, won, returns, steps)


def play_once(
    policy: Policy, env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None = None
) -> Outcomes:
    """One episode in every row. Waiting for all keeps short episodes from counting more."""
    if hasattr(policy, "reset"):
        policy.reset()
    observation, _ = env.reset(seed=list(seeds), options=options)  # type: ignore[arg-type]
    running = np.ones(env.num_envs, bool)
    won = np.zeros(env.num_envs, bool)
    returns = np.zeros(env.num_envs)
    steps = np.zeros(env.num_envs, np.int64)
    while running.any():
        observation, rewards, terminated, truncated, infos = env.step(policy(observation))
        returns += running * rewards
        steps += running
        won |= running & infos["won"]
        running &= ~(terminated | truncated)
    return Outcomes(won, returns, steps)
