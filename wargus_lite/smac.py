"""The battle behind SMAC's interface, for the trainers that were written for StarCraft."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.envs.gym import TeamBattle
from wargus_lite.battle.pool import Sources
from wargus_lite.common.errors import InputError

__all__ = ["EpymarlBattle", "HarlBattle", "SmacBattle"]


class SmacBattle:
    """The battle as SMAC's `StarCraft2Env`, which PyMARL and PyMARL2 take.

    It takes the arguments of `battle_v0.gym_env`, a `seed`, and `map_name` for `scenario`. Dead
    agents stay, and can only hold. The reward is the sum of the units'.
    """

    def __init__(
        self,
        scenario: Sources = "training",
        *,
        map_name: Sources | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> None:
        if options.pop("observation", "flat") != "flat" or options.get("control", "team") != "team":
            raise InputError("SMAC's interface has flat observations, and commands one side")
        self.env = TeamBattle(
            scenario if map_name is None else map_name, observation="flat", **options
        )
        self.metadata = self.env.metadata
        self.n_agents = len(self.metadata["agent_names"])
        self.n_actions = len(self.metadata["action_names"])
        self.episode_limit: int = self.metadata["max_cycles"]
        self.battles_won = self.battles_game = self.timeouts = 0
        self._enemy = np.array(self.metadata["unit_is_enemy"])
        self._seed = seed
        self.reset()  # trainers read observations before their own first reset
        self._seed = seed

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Begin an episode, and return its observations and state."""
        seed = self._seed if seed is None else seed
        self._observation, self._info = self.env.reset(seed=seed, options=options)
        self._seed = None
        self._state = self.env.state()
        self._present = self._alive()
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> Any:
        """Return the reward, whether the episode is over, and the info."""
        orders = np.reshape(actions.tolist() if hasattr(actions, "tolist") else actions, -1)
        self._observation, reward, terminated, truncated, self._info = self.env.step(orders)
        self._state = self.env.state()
        self._present |= self._alive()
        dead = self._present & ~self._alive()
        self.battles_game += terminated or truncated
        self.battles_won += self._info["won"]
        self.timeouts += truncated
        info = {
            "battle_won": self._info["won"],
            "episode_limit": truncated,
            "dead_allies": int(dead[~self._enemy].sum()),
            "dead_enemies": int(dead[self._enemy].sum()),
            "masked_actions": self._info["masked_actions"],
        }
        return reward, terminated or truncated, info

    def _alive(self) -> np.ndarray:
        return self._state.ravel()[:: len(self.metadata["state_fields"])][: len(self._enemy)] > 0

    def get_obs(self) -> list[np.ndarray]:
        return list(self._observation)

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        return self._observation[agent_id]

    def get_obs_size(self) -> int:
        return self._observation.shape[1]

    def get_state(self) -> np.ndarray:
        return self._state.ravel()

    def get_state_size(self) -> int:
        return self._state.size

    def get_avail_actions(self) -> list[list[int]]:
        return self._info["action_mask"].tolist()

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        return self._info["action_mask"][agent_id].tolist()

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_env_info(self) -> dict[str, int]:
        return {
            "state_shape": self.get_state_size(),
            "obs_shape": self.get_obs_size(),
            "n_actions": self.n_actions,
            "n_agents": self.n_agents,
            "episode_limit": self.episode_limit,
        }

    def get_stats(self) -> dict[str, float]:
        counts = {"battles_won": self.battles_won, "battles_game": self.battles_game}
        rate = self.battles_won / max(self.battles_game, 1)
        return counts | {"timeouts": self.timeouts, "win_rate": rate}

    def seed(self, seed: int | None = None) -> None:
        """Seed the next reset."""
        self._seed = seed

    def render(self) -> Any:
        return self.env.render()

    def save_replay(self) -> None:
        raise InputError("for a replay, pass record=True and use .env.recording()")

    def close(self) -> None:
        self.env.close()


class EpymarlBattle(SmacBattle):
    """For EPyMARL, whose `step` returns five values. It can also give each agent its own reward."""

    def __init__(
        self,
        *arguments: Any,
        common_reward: bool = True,
        reward_scalarisation: str = "sum",
        **options: Any,
    ) -> None:
        if reward_scalarisation not in ("sum", "mean"):
            raise InputError(f"reward_scalarisation is sum or mean, not {reward_scalarisation!r}")
        super().__init__(*arguments, **options)
        self._common_reward = common_reward
        self._divisor = self.n_agents if reward_scalarisation == "mean" else 1

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        return super().reset(seed, options)[0], {}

    def step(self, actions: Any) -> Any:
        total, over, info = super().step(actions)
        reward = total / self._divisor if self._common_reward else self._info["unit_rewards"]
        return (
            self.get_obs(),
            reward,
            over and not info["episode_limit"],
            info["episode_limit"],
            info,
        )


class HarlBattle(SmacBattle):
    """For HARL and on-policy, whose `step` returns six lists with an entry for each agent.

    `settings` are HARL's `env_args`: the arguments of `SmacBattle`, and its own `state_type`.
    """

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(**{name: each for name, each in settings.items() if name != "state_type"})
        self.observation_space = [spaces.Box(0, 1, (self.get_obs_size(),))] * self.n_agents
        self.share_observation_space = [spaces.Box(0, 1, (self.get_state_size(),))] * self.n_agents
        self.action_space = [spaces.Discrete(self.n_actions)] * self.n_agents

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        observations, state = super().reset(seed, options)
        return observations, [state] * self.n_agents, self.get_avail_actions()

    def step(self, actions: Any) -> Any:
        reward, over, info = super().step(actions)
        info |= self.get_stats() | {
            "won": info["battle_won"],
            "bad_transition": info["episode_limit"],
        }
        states, rewards, infos = (
            [each] * self.n_agents for each in (self.get_state(), [reward], info)
        )
        dones = over | ~self._info["unit_alive"]
        return self.get_obs(), states, rewards, dones, infos, self.get_avail_actions()
