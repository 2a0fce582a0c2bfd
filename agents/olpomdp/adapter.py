"""Any PettingZoo parallel environments with discrete actions, as one team-level vector env."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pettingzoo import ParallelEnv

from agents.common.errors import InputError
from agents.features.linear import LinearFeatures

Observation = dict[str, np.ndarray]


class ParallelBatch(VectorEnv):
    """PettingZoo parallel environments as one vector environment, which `learn` takes.

    Rows are environments and columns agents. Agents with smaller spaces are padded.

    Args:
        envs: One for each row, all with the same agents and `Discrete` actions.
    """

    def __init__(self, envs: Sequence[ParallelEnv]) -> None:
        self.envs = list(envs)
        self.num_envs = len(envs)
        first = self.envs[0]
        self.agents = list(first.possible_agents)
        self.metadata = {**first.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self._actions = [first.action_space(agent) for agent in self.agents]
        if not all(isinstance(space, spaces.Discrete) for space in self._actions):
            raise InputError("every agent needs a Discrete action space")
        self._inputs = [_unmasked(first.observation_space(agent)) for agent in self.agents]
        self._width = max(map(spaces.flatdim, self._inputs))
        self._count = max(int(space.n) for space in self._actions)
        # Tables of one shape keep it, which the battle's own features need.
        alike = all(isinstance(s, spaces.Box) and s == self._inputs[0] for s in self._inputs)
        self._shape = len(self.agents), *(self._inputs[0].shape if alike else (self._width,))
        self.single_action_space = spaces.MultiDiscrete([space.n for space in self._actions])
        self.single_observation_space = spaces.Dict(
            observation=spaces.Box(-np.inf, np.inf, self._shape, np.float32),
            action_mask=spaces.Box(0, 1, (len(self.agents), self._count), np.int8),
        )
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def linear_features(self) -> LinearFeatures:
        """Features for `learn` that suit any observation."""
        return LinearFeatures(self._width, self._count)

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Observation, dict]:
        if not np.ndim(seed):
            seed = [None if seed is None else int(seed) + row for row in range(self.num_envs)]
        pairs = zip(self.envs, seed, strict=True)
        return self._stack(
            [
                env.reset(seed=None if own is None else int(own), options=options)
                for env, own in pairs
            ]
        ), {}

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict]:
        rewards = np.zeros((self.num_envs, len(self.agents)))
        terminated, truncated, won = np.zeros((3, self.num_envs), bool)
        seen = []
        for row, env in enumerate(self.envs):
            if not env.agents:
                seen.append(env.reset())
                continue
            orders = zip(self.agents, actions[row], self._actions, strict=True)
            observations, earned, _, cut, infos = env.step(
                {
                    agent: int(space.start + act)
                    for agent, act, space in orders
                    if agent in env.agents
                }
            )
            seen.append((observations, infos))
            rewards[row] = [earned.get(agent, 0.0) for agent in self.agents]
            truncated[row] = not env.agents and any(cut.values())
            terminated[row] = not env.agents and not truncated[row]
            won[row] = any(info.get("won", False) for info in infos.values())
        infos = {"unit_rewards": rewards, "won": won}
        return self._stack(seen), rewards.sum(axis=1), terminated, truncated, infos

    def close_extras(self, **_: Any) -> None:
        for env in self.envs:
            env.close()

    def _stack(self, seen: Sequence[tuple[dict, dict]]) -> Observation:
        inputs = np.zeros((self.num_envs, len(self.agents), self._width), np.float32)
        masks = np.zeros((self.num_envs, len(self.agents), self._count), np.int8)
        for row, (observations, infos) in enumerate(seen):
            for column, agent in enumerate(self.agents):
                if agent in self.envs[row].agents:
                    observation = observations[agent]
                    flat = np.asarray(spaces.flatten(self._inputs[column], _unmasked(observation)))
                    inputs[row, column, : flat.size] = flat
                    carrier = observation if _has_mask(observation) else infos.get(agent, {})
                    masks[row, column, : self._actions[column].n] = carrier.get("action_mask", 1)
        masks[..., 0] |= ~masks.any(axis=-1)  # an absent agent's choice is never passed on
        return {"observation": inputs.reshape(-1, *self._shape), "action_mask": masks}


def _has_mask(value: Any) -> bool:
    return isinstance(value, dict | spaces.Dict) and {"observation", "action_mask"} <= value.keys()


def _unmasked(value: Any) -> Any:
    return value["observation"] if _has_mask(value) else value
