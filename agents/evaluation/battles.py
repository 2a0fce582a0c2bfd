"""Win rates of any policy, with intervals."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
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
    `batched`. If it has a `reset()`, that is called whenever all rows start anew, and an
    unbatched one is copied for each row.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise ValueError(f"episodes must lie between 1 and {MAX_EPISODES:,}, not {episodes:,}")
    act = policy if batched else _RowByRow(policy, env)
    played = []
    for first in range(0, episodes, env.num_envs):
        numbers = range(first, first + env.num_envs)
        options = None if battles is None else {"battle": np.take(battles, numbers, mode="wrap")}
        getattr(act, "reset", lambda: None)()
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


class _RowByRow:
    def __init__(self, policy: Policy, env: VectorEnv) -> None:
        self._remembers, self._shape = hasattr(policy, "reset"), env.single_action_space.shape
        rows = range(env.num_envs)
        self._policies: list[Any] = [
            copy.deepcopy(policy) if self._remembers else policy for _ in rows
        ]

    def reset(self) -> None:
        for policy in self._policies if self._remembers else ():
            policy.reset()

    def __call__(self, observation: Observation) -> list[Any]:
        actions = []
        for row, policy in enumerate(self._policies):
            actions.append(policy({key: rows[row] for key, rows in observation.items()}))
            if np.shape(actions[-1]) != self._shape:
                found = np.shape(actions[-1])
                raise ValueError(
                    f"the policy must return actions of shape {self._shape}, not {found}"
                )
        return actions
