"""Playing a batch of battles with a network, and noting what PPO learns from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from agents.features.packed import Packed
from agents.ppo.coach import Coach
from agents.ppo.custom.hooks import Step, checked_rewards
from agents.ppo.distribution import Distribution
from agents.ppo.network import AnyNetwork, Memory
from agents.ppo.returns import STATE, TeamRewards, estimate_advantages
from agents.ppo.settings import Settings


class Rollout(NamedTuple):
    """The first five are arrays over (steps, rows, agents)."""

    choices: np.ndarray
    log_probs: np.ndarray
    acting: np.ndarray  # alive, and not in a row that only resets
    advantages: np.ndarray
    returns: np.ndarray  # the values' targets
    states: np.ndarray  # (steps, rows, STATE)
    inputs: list[Packed]
    memories: list[Memory]  # empty if the network has none
    counts: dict[str, int]  # of steps, episodes and wins


class Collector:
    """`env` gives shared observations and `info_state`, and resets on the step after an end."""

    def __init__(
        self,
        env: VectorEnv,
        network: AnyNetwork,
        settings: Settings,
        seed: int,
        options: dict | None = None,
        coach: Coach | None = None,
        shape_reward: Callable[[Step], Any] | None = None,
    ) -> None:
        self._env, self._network, self._settings = env, network, settings
        self._shape_reward = shape_reward
        self._random = np.random.default_rng(seed)
        self._coach = coach or Coach(env.metadata, network.layout)
        self._units = len(env.metadata["unit_names"])
        observation, self._infos = env.reset(seed=seed, options=options)
        self._see(observation)
        self._rewards = TeamRewards(env.metadata, settings, self._infos["state"])
        self._rows, self._agents = self._infos["unit_alive"].shape
        self._memory = network.tensor(np.zeros((self._rows * self._agents, network.memory), "f"))
        self._over = self._fresh = np.zeros(self._rows, bool)

    def restart(self, rows: np.ndarray) -> None:
        """Drop the marked rows' episodes, and begin new ones."""
        observation, infos = self._env.reset(options={"reset_mask": rows})
        self._see(observation)
        states = self._infos["state"]
        states[rows] = infos["state"][rows]
        self._rewards.begin(states)
        self._over, self._fresh = self._over & ~rows, self._fresh | rows

    @torch.no_grad()
    def collect(self) -> Rollout:
        settings, network = self._settings, self._network
        shape = settings.horizon + 1, self._rows, self._agents  # the last step is only valued
        log_probs, values, rewards, advantages = np.zeros((4, *shape), np.float32)
        choices, acting = np.zeros(shape, np.int64), np.zeros(shape, bool)
        ended, states = np.zeros(shape[:2], bool), np.zeros((*shape[:2], STATE), np.float32)
        inputs: list[Packed] = []
        memories: list[Memory] = []
        counts = {"steps": 0, "episodes": 0, "wins": 0}
        for step in range(shape[0]):
            seen, memory = self._seen, self._recalled()
            logits, hidden, remembered = network(seen, memory)
            states[step] = self._rewards.summary
            central = states[step] if settings.central else None
            own = network.values(hidden, central, seen.place // self._agents)
            values[step].put(seen.place, own.numpy(force=True))
            acting[step].put(seen.place, True)
            acting[step, self._over] = False
            if step == settings.horizon:
                break
            inputs.append(seen)
            if memory is not None:
                memories.append(memory)
            self._memory = remembered
            distribution = Distribution(logits, seen)
            chosen, log_prob = distribution.sample(self._random.random(len(seen.place)))
            choices[step].put(seen.place, chosen)
            log_probs[step].put(seen.place, log_prob)
            actions = np.zeros(shape[1:], np.int64)
            actions.put(seen.place, distribution.actions(chosen, self._units))
            counts["steps"] += self._rows - int(np.count_nonzero(self._over))
            rewards[step] = self._step(actions)
            ended[step] = self._over
            counts["wins"] += int(np.count_nonzero(self._infos["won"]))
        counts["episodes"] = int(ended.sum())
        rates = settings.discount, settings.trace_decay
        estimate_advantages(rewards[:-1], values, acting, ended, *rates, advantages)
        arrays = choices, log_probs, acting, advantages, advantages + values, states
        return Rollout._make([*(each[:-1] for each in arrays), inputs, memories, counts])

    def _recalled(self) -> Memory | None:
        if not self._network.memory:
            return None
        kept = np.repeat(~self._fresh, self._agents).astype(np.float32)
        return Memory(self._memory, self._network.tensor(kept[None, :, None]))

    def _step(self, actions: np.ndarray) -> np.ndarray:
        """Returns each agent's reward."""
        before = self._observation
        observation, _, terminated, truncated, infos = self._env.step(actions)
        self._see(observation)
        self._infos = infos
        self._fresh, self._over = self._over, terminated | truncated  # out of time is a loss
        team = self._rewards(self._over, infos)
        own = infos["unit_rewards"] - (self._rewards.lost[:, None] & infos["unit_alive"])
        paid = team[:, None] + self._settings.own_reward * own.clip(-1, 1)
        paid = paid + self._coach.pay(team * ~self._fresh, self._over, infos["won"])
        if not self._shape_reward:
            return paid
        step = Step(paid, before, observation, actions, self._over, infos, self._env.metadata)
        return checked_rewards(self._shape_reward, step)

    def _see(self, observation: Any) -> None:
        self._observation, self._seen = observation, self._coach.pack(observation)
