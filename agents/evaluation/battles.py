"""Win rates of any policy, with intervals."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.spaces import flatdim
from gymnasium.vector import VectorEnv

from agents.common import autoreset
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.policy import Observation, Policy
from agents.common.team_by_team import TeamByTeam
from agents.evaluation.intervals import Estimate, mean_of, over_battles, wilson
from agents.evaluation.seeds import derive

__all__ = ["Evaluation", "MakeEnv", "Observation", "Outcomes", "Policy", "evaluate", "play_once"]
MAX_EPISODES = 10_000_000
_BATCH_BYTES = 2**24
_POLICY_STREAM = 0x5DEECE66D  # sets a policy's seeds apart from its opponent's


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
    """What `evaluate` returns. The arrays have an entry for each episode.

    Attributes:
        win_rate: With its 95% interval.
        won: Whether the team won.
        returns: The team's.
        steps: The episode's length.
        lost: How many of the team's agents died.
        battle: The generated battle's number; 0 on a fixed map.
        description: What was played, or None if the environment does not say.
    """

    win_rate: Estimate
    won: np.ndarray
    returns: np.ndarray
    steps: np.ndarray
    lost: np.ndarray
    battle: np.ndarray
    description: BattleDescription | None


def evaluate(
    policy: Policy | PolicyMaker,
    env: VectorEnv,
    episodes: int = 200,
    seed: int = 0,
    battles: Sequence[int] | None = None,
    batched: bool = True,
) -> Evaluation:
    """Measure a policy's win rate. The episodes are the same for any number of rows.

    Args:
        policy: A `Policy`, or what `load_policy` returns. Its `reset()` is called whenever all
            rows start anew, and its `reseed` with a seed for each row's episode.
        env: A vector environment, in any autoreset mode.
        episodes: How many to play.
        seed: Decides the battles, the dice and the draws of our policies.
        battles: Numbers of generated battles to go round. A split's own are the default.
        batched: With False the policy gets one team at a time, and is copied for each row if it
            has a `reset`.

    Returns:
        The win rate with its 95% interval, and each episode's outcome.
    """
    if not 1 <= episodes <= MAX_EPISODES:
        raise InputError(f"episodes must lie between 1 and {MAX_EPISODES:,}, not {episodes:,}")
    if not isinstance(env, VectorEnv):
        raise InputError("evaluate needs a vector environment, as gymnasium.make_vec gives")
    if not (callable(policy) or hasattr(policy, "for_battle")):
        raise InputError(f"{policy!r} is not a policy; agents.loading.load_policy loads one")
    if battles is not None and not len(battles):
        raise InputError("battles is empty")
    episodes = int(episodes)
    battles = env.metadata.get("battles") if battles is None else battles
    act: Any = policy.for_battle(env.metadata) if hasattr(policy, "for_battle") else policy
    act = act if batched else TeamByTeam(act)
    played = []
    for first in range(0, episodes, env.num_envs):
        numbers = range(first, first + env.num_envs)
        options = (
            None
            if battles is None
            else {"battle": [battles[number % len(battles)] for number in numbers]}
        )
        seeds = [derive(seed, "episode", number) for number in numbers]
        played.append(_play(act, env, seeds, options))
    columns = (np.concatenate(column)[:episodes] for column in zip(*played, strict=True))
    won, returns, steps, lost, battle = columns
    description = BattleDescription.of(env.metadata) if "description" in env.metadata else None
    if description and battles is not None and tuple(battles) != env.metadata.get("battles"):
        label = f"{description.label.partition(':')[0]} ({len(set(battles)):,} chosen battles)"
        description = replace(description, label=label, split=None)
    return Evaluation(win_rate(won, battles), won, returns, steps, lost, battle, description)


def rows_that_fit(make_env: MakeEnv, most: int) -> int:
    """How many rows to play at once, so that a large battle's observations stay small."""
    space: Any = make_env(num_envs=1).single_observation_space
    return min(most, max(_BATCH_BYTES // (4 * flatdim(space)), 1))


def win_rate(won: np.ndarray, battles: Sequence[int] | None = None) -> Estimate:
    """From one policy's episodes, which went round `battles` if any are named."""
    if battles is None:
        return wilson(won.sum(), len(won))
    return over_battles(won, np.resize(battles[: len(won)], len(won)))


def win_rate_over_seeds(won: np.ndarray, battles: Sequence[int] | None = None) -> Estimate:
    """From several teams' wins in the same episodes, of shape (teams, episodes).

    The teams share the luck of the episodes, which their spread cannot show, so that is added.
    """
    if len(won) == 1:
        return win_rate(won[0], battles)
    by_episode = win_rate(won.mean(axis=0), range(won.shape[1]) if battles is None else battles)
    return Estimate.within(mean_of(won.mean(axis=1)).widened(*by_episode.margins), 0, 1)


def reset_rows(env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None) -> Any:
    """The first observation, with each row's own seed and, if `options` list them, own battle."""
    listed: Any = list(seeds)
    if not options or not np.ndim(options.get("battle", 0)) or env.metadata.get("battle_by_row"):
        return env.reset(seed=listed, options=options)[0]
    # Gymnasium's own vector environments hand every row the same options.
    observation, _ = env.reset(seed=listed)
    for row, battle in enumerate(options["battle"]):
        own = options | {"battle": battle, "reset_mask": np.arange(env.num_envs) == row}
        observation, _ = env.reset(seed=listed, options=own)
    return observation


def begin_episodes(
    policy: Policy, env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None
) -> Any:
    """Reset and seed the policy and every row. Returns the first observation."""
    if hasattr(policy, "reset"):
        policy.reset()
    if hasattr(policy, "reseed"):
        policy.reseed([seed ^ _POLICY_STREAM for seed in seeds])
    return reset_rows(env, seeds, options)


def play_once(
    policy: Policy, env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None = None
) -> Outcomes:
    """One episode in every row. Waiting for all keeps short episodes from counting more."""
    return Outcomes(*_play(policy, env, seeds, options)[:3])


def _play(
    policy: Policy, env: VectorEnv, seeds: Sequence[int], options: dict[str, Any] | None
) -> tuple[np.ndarray, ...]:
    observation = begin_episodes(policy, env, seeds, options)
    mode = autoreset.mode_of(env)
    running = np.ones(env.num_envs, bool)
    won = np.zeros(env.num_envs, bool)
    returns = np.zeros(env.num_envs)
    steps, lost, battle = np.zeros((3, env.num_envs), np.int64)
    enemy = env.metadata.get("unit_is_enemy", ())
    team = [not enemy[row] for row in env.metadata.get("agent_rows", ())]
    while running.any():
        observation, rewards, ended, infos = autoreset.step(env, mode, policy(observation))
        returns += running * rewards
        steps += running
        won |= running & infos["won"]
        if team and (done := running & ended).any():
            lost[done] = (infos["unit_present"] & ~infos["unit_alive"])[done][:, team].sum(axis=1)
            battle[done] = infos["battle"][done]
        running &= ~ended
    return won, returns, steps, lost, battle
