"""The battle behind SMAC's interface, for the trainers that were written for StarCraft."""

import logging
import multiprocessing
import re
from collections.abc import Mapping
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.envs.gym import TeamBattle
from wargus_lite.battle.pool import Sources
from wargus_lite.battle.replay.file import save_replay
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.replay import Replay
from wargus_lite.common.errors import InputError
from wargus_lite.common.files import plain_name
from wargus_lite.common.seeding import child_seed

__all__ = ["EpymarlBattle", "HarlBattle", "SmacBattle"]

# As in SMAC: never negative, and at most 20 an episode, about half of it for the win.
SMAC_REWARD = {
    "reward": "shares",
    "rewards": {"kill": 10, "win": 10, "death": 0, "friendly_kill": 0},
}


class SmacBattle:
    """The battle as SMAC's `StarCraft2Env`, which PyMARL and PyMARL2 take.

    Dead agents stay, and can only hold. The reward is the sum of the units'.

    Args:
        scenario: A map, a family, a file or a pool, as for `battle_v0.gym_env`.
        map_name: SMAC's name for `scenario`.
        seed: Of the first episode, and so of all that follow. Each of a trainer's worker processes
            makes a seed of its own from it. `reset(seed=)` takes its seed as it is.
        replay_dir: The folder for `save_replay`.
        replay_prefix: How its files' names begin; by default with the scenario's name.
        **options: The other arguments of `battle_v0.gym_env`. Without `reward` or `rewards`, the
            team earns up to 10 for its damage and 10 for a win, and nothing costs.
    """

    def __init__(
        self,
        scenario: Sources = "training",
        *,
        map_name: Sources | None = None,
        seed: int | None = None,
        replay_dir: str | PathLike[str] = "replays",
        replay_prefix: str = "",
        **options: Any,
    ) -> None:
        if options.pop("observation", "flat") != "flat" or options.get("control", "team") != "team":
            raise InputError("SMAC's interface has flat observations, and commands one side")
        if options.keys().isdisjoint(SMAC_REWARD):
            options |= SMAC_REWARD
        options.setdefault("record", True)
        _quieten_compiler()
        self.env = TeamBattle(
            scenario if map_name is None else map_name, observation="flat", **options
        )
        self.metadata = self.env.metadata
        self.n_agents = len(self.metadata["agent_names"])
        self.n_actions = len(self.metadata["action_names"])
        self.episode_limit: int = self.metadata["max_cycles"]
        self.battles_won = self.battles_game = self.timeouts = 0
        self.replay_dir = replay_dir
        self.replay_prefix = replay_prefix
        enemy, fields = self.metadata["unit_is_enemy"], len(self.metadata["state_fields"])
        self._sides = np.array(
            [np.isin(range(len(enemy)), self.metadata["agent_rows"]), enemy], int
        )
        self._first_column = slice(0, len(enemy) * fields, fields)
        self._records = options["record"]
        self._previous: Recording | None = None
        self._seed: int | None = None
        self._steps = 0
        self.seed(seed)
        self.reset()  # trainers read observations before their own first reset
        self.seed(seed)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Begin an episode, and return its observations and state."""
        if self._records and self._steps:  # workers reset as soon as an episode ends
            self._previous = self.env.recording()
        seed = self._seed if seed is None else seed
        self._observation, self._info = self.env.reset(seed=seed, options=options)
        self._seed = None
        self._steps = 0
        self._timed_out = False
        self._state = self.env.state()
        self._present = self._alive()
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> Any:
        """Return the reward, whether the episode is over, and the info."""
        orders = np.array(actions.tolist() if hasattr(actions, "tolist") else actions).ravel()
        self._observation, reward, terminated, self._timed_out, self._info = self.env.step(orders)
        over = terminated or self._timed_out
        self._steps += 1
        self._state = self.env.state()
        alive = self._alive()
        self._present |= alive
        dead_allies, dead_enemies = self._sides.dot(self._present > alive).tolist()
        self.battles_game += over
        self.battles_won += self._info["won"]
        self.timeouts += self._timed_out
        info = {
            "battle_won": self._info["won"],
            # Told this any sooner, PyMARL would learn from the empty rest of its buffer.
            "episode_limit": self._timed_out and self._steps == self.episode_limit,
            "dead_allies": dead_allies,
            "dead_enemies": dead_enemies,
            "masked_actions": self._info["masked_actions"],
        }
        return reward, over, info

    def _alive(self) -> np.ndarray:
        return self._state.ravel()[self._first_column] > 0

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
        """Seed the next reset. As in the constructor, each worker process gets its own stream."""
        worker = _worker_number()
        self._seed = seed if seed is None or worker is None else child_seed(seed, worker)

    def render(self) -> Any:
        return self.env.render()

    def save_replay(self) -> Path:
        """Write the latest episode for `wargus-lite watch`, and return the new file's path."""
        if not self._records:
            raise InputError("record=False leaves nothing to replay")
        recording = self.env.recording() if self._steps else self._previous
        if recording is None:
            raise InputError("no step has been played yet")
        prefix = self.replay_prefix or plain_name(self.metadata["scenario"])
        paths = (Path(self.replay_dir, f"{prefix}_{number}.replay") for number in count(1))
        path = next(path for path in paths if not path.exists())
        save_replay(path, Replay(recording, fog=self.metadata["fog"]))
        print(f"Replay saved at {path}")  # the trainers drop the result
        return path

    def close(self) -> None:
        self.env.close()


class EpymarlBattle(SmacBattle):
    """For EPyMARL, whose `step` returns five values.

    Args:
        *arguments: The scenario, as for `SmacBattle`.
        common_reward: One reward for the team; if false, one for each agent.
        reward_scalarisation: Whether the team's reward is the units' "sum" or their "mean".
        **options: The other arguments of `SmacBattle`.
    """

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
        return self.get_obs(), reward, over and not self._timed_out, self._timed_out, info


class HarlBattle(SmacBattle):
    """For HARL and on-policy, whose `step` returns six lists with an entry for each agent.

    Args:
        settings: HARL's `env_args`: the arguments of `SmacBattle`, and its own `state_type`.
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
            "bad_transition": self._timed_out,
        }
        states, rewards, infos = (
            [each] * self.n_agents for each in (self.get_state(), [reward], info)
        )
        dones = over | ~self._info["unit_alive"]
        return self.get_obs(), states, rewards, dones, infos, self.get_avail_actions()


def _worker_number() -> int | None:
    """Which of a trainer's workers this process is. PyMARL2 gives them all the same arguments.

    The workers of a process pool do not count: which of them gets a job is a matter of chance.
    """
    process = multiprocessing.current_process()
    named = re.fullmatch(r"(\w*)Process-(?:\d+:)*(\d+)", process.name)
    return int(named[2]) if named and (process.daemon or not named[1]) else None


def _quieten_compiler() -> None:
    """PyMARL logs everything, and Numba's notes on a first compilation take gigabytes."""
    logger = logging.getLogger("numba")
    if logger.level == logging.NOTSET:
        logger.setLevel(logging.WARNING)
