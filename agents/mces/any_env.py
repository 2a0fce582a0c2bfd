"""Any Gymnasium or PettingZoo parallel environment with discrete spaces, as a search takes it."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv, VectorEnv
from pettingzoo import AECEnv

from agents.common.errors import InputError
from agents.evaluation.seeds import derive
from agents.mces.problem import Problem
from agents.mces.rounds import MakeEnv
from agents.mces.space_index import Indexes, SpaceIndex

RANDOM = "random"
_MOST_JOINT_ACTIONS = 4096
_TRIAL_COPIES, _TRIAL_EPISODES, _TRIAL_PLANS, _TRIAL_STEPS = 3, 80, 8, 10


class AnyEnv:
    """An environment with discrete spaces, and who learns in it.

    By default all agents do, each from its own observations, and they must share their rewards.

    Args:
        env: A Gymnasium or PettingZoo parallel environment, or a function that makes one.
        opponent: Plays all agents but the first: "random", or a function that makes a list of
            players, like those of `Result.players`.
        centralized: Whether the team pools what it sees.
        mean_reward: Whether rewards that differ count as their mean.
    """

    def __init__(
        self,
        env: Any,
        opponent: str | Callable[[], Sequence[Any]] | None = None,
        centralized: bool = False,
        mean_reward: bool = False,
    ) -> None:
        made = hasattr(env, "step") and not isinstance(env, type)
        self.make = (lambda: deepcopy(env)) if made else env
        self.opponent = opponent
        self.mean_reward = mean_reward
        example = self.make()
        self.parallel = hasattr(example, "possible_agents")
        single = isinstance(example, gymnasium.Env)
        if isinstance(example, AECEnv | VectorEnv) or not (self.parallel or single):
            kind = type(example).__name__
            raise InputError(
                f"a Gymnasium or a PettingZoo parallel environment is needed, not {kind}"
            )
        self.agents = list(example.possible_agents) if self.parallel else ["agent"]
        if opponent is not None and (len(self.agents) == 1 or centralized):
            raise InputError("only the first of several agents, on its own, takes an opponent")
        if isinstance(opponent, str) and opponent != RANDOM:
            raise InputError(f'the opponent must be "{RANDOM}" or a saved policy, not {opponent!r}')
        self.learners = self.agents[: 1 if opponent else None]
        pairs = [
            (example.action_space(agent), example.observation_space(agent))
            if self.parallel
            else (example.action_space, example.observation_space)
            for agent in self.learners
        ]
        example.close()
        self.own_indexes = [
            (SpaceIndex(actions, "actions"), SpaceIndex(seen)) for actions, seen in pairs
        ]
        if (count := math.prod(index.size for index, _ in self.own_indexes)) > _MOST_JOINT_ACTIONS:
            raise InputError(
                f"{count:,} joint actions are too many; the limit is {_MOST_JOINT_ACTIONS:,}"
            )
        self.indexes = self.own_indexes  # of those who decide
        if centralized and len(pairs) > 1:
            actions, seen = (
                spaces.Dict(list(zip(self.learners, own, strict=True)))
                for own in zip(*pairs, strict=True)
            )
            self.indexes = [(SpaceIndex(actions, "actions"), SpaceIndex(seen))]

    def __call__(self, rows: int) -> VectorEnv:
        return SyncVectorEnv([lambda: JointEnv(self, self.make())] * rows, copy=False)


class JointEnv(gymnasium.Env):
    """One number for the learners' actions, and one for their observations."""

    def __init__(self, source: AnyEnv, env: Any) -> None:
        self.env = env
        self._source = source
        self.action_space, self.observation_space = (
            spaces.Discrete(math.prod(index.size for index in own))
            for own in zip(*source.own_indexes, strict=True)
        )
        self._others = source.agents[len(source.learners) :]
        opponent = source.opponent
        players = zip(self._others, opponent(), strict=True) if callable(opponent) else ()
        self._players = dict(players)
        self._spaces = {agent: deepcopy(env.action_space(agent)) for agent in self._others}
        self._seen: dict[Any, Any] = {}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict]:
        if seed is not None:
            seed = derive(seed) % 2**32  # some environments take no larger one
            self.seed_the_others(seed)
        for player in self._players.values():
            player.reset()
        seen, _ = self.env.reset(seed=seed)
        return self._heard(seen), {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict]:
        source = self._source
        orders = {}
        action = int(action)
        for agent, (index, _) in zip(source.learners[::-1], source.own_indexes[::-1], strict=True):
            action, own = divmod(action, index.size)
            orders[agent] = index.decode(own)
        if not source.parallel:
            seen, reward, terminated, truncated, _ = self.env.step(orders["agent"])
            return self._heard(seen), float(reward), bool(terminated or truncated), False, {}
        playing = list(self.env.agents)
        for agent in filter(playing.__contains__, self._others):
            player = self._players.get(agent)
            orders[agent] = player(self._seen[agent]) if player else self._spaces[agent].sample()
        seen, rewards, terminated, truncated, _ = self.env.step({a: orders[a] for a in playing})
        paid = [float(rewards.get(agent, 0)) for agent in source.learners if agent in playing]
        if len(set(paid)) > 1 and not source.mean_reward:
            raise InputError(
                "the agents' rewards differ, so they are no team; let the first learn against "
                "--opponent random, or search for the best mean with --mean-reward"
            )
        going = any(
            agent in self.env.agents and not (terminated.get(agent) or truncated.get(agent))
            for agent in source.learners
        )
        reward = float(np.mean(paid)) if len(set(paid)) > 1 else sum(paid[:1])
        return self._heard(seen), reward, not going, False, {}

    def seed_the_others(self, seed: int) -> None:
        for number, space in enumerate(self._spaces.values()):
            space.seed(derive(seed, number))

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _heard(self, seen: Any) -> int:
        """An agent that has left hears its first observation."""
        source = self._source
        self._seen = seen if source.parallel else {"agent": seen}
        heard = 0
        for agent, (_, index) in zip(source.learners, source.own_indexes, strict=True):
            own = index.encode(self._seen[agent]) if agent in self._seen else 0
            heard = heard * index.size + own
        return heard


def as_vector(given: Any, problem: Problem) -> tuple[MakeEnv, Problem, list[Indexes]]:
    """What `search` was given as a maker of vector environments, its problem, and any indexes."""
    if not isinstance(given, AnyEnv):
        if _makes_vectors(given):
            return given, problem, []
        given = AnyEnv(given)
    _check_seeding(given, min(problem.horizon, _TRIAL_STEPS))
    team = [(actions.size, seen.size) for actions, seen in given.indexes]
    return given, replace(problem, blank_start=False, team=team), given.indexes


def _check_seeding(source: AnyEnv, steps: int) -> None:
    """Copies that draw the same luck would make a few episodes look like many."""
    traces = []
    for seed in range(_TRIAL_COPIES):
        with closing(JointEnv(source, source.make())) as env:
            env.reset(seed=seed)
            traces.append([_trace(env, steps, n % _TRIAL_PLANS) for n in range(_TRIAL_EPISODES)])
    by_luck = traces[0][_TRIAL_PLANS:] != traces[0][:-_TRIAL_PLANS]
    if by_luck and all(trace == traces[0] for trace in traces):
        raise InputError(
            "the environment's luck does not follow the seed that its reset is given, so its "
            "copies would all play the same episodes; seed its generator in reset(seed=...)"
        )


def _trace(env: JointEnv, steps: int, plan: int) -> list[Any]:
    trace: list[Any] = [env.reset()[0]]
    env.seed_the_others(plan)
    for action in np.random.default_rng(plan).integers(env.action_space.n, size=steps):  # type: ignore[attr-defined]
        trace.append(env.step(action)[:3])
        if trace[-1][2]:
            break
    return trace


def takes(function: Callable[..., Any], **arguments: Any) -> bool:
    """Whether it can be called with just these."""
    try:
        signature(function).bind(**arguments)
    except TypeError:
        return False
    return True


def _makes_vectors(given: Any) -> bool:
    if not callable(given):
        return False
    if not takes(given):
        return True  # it wants the number of rows
    made = given()
    if hasattr(made, "close"):
        made.close()
    return isinstance(made, VectorEnv)
