"""Playing a gate and its network, to see how they do and what each role does."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.observation.reader import Reader, View
from agents.evaluation.seeds import derive
from agents.features.duties import DUTIES, duty_of
from agents.ppo.returns import TeamRewards
from agents.ppo.settings import Settings
from agents.roles.learned.trained import LearnedRoles

DEEDS = "heals", *(f"attacks {thing}" for thing in DUTIES[1:]), "holds", "moves"
_HOLDS, _MOVES = len(DUTIES), len(DUTIES) + 1


class Played(NamedTuple):
    mean_return: float
    win_rate: float
    time_outs: float  # a share too
    deeds: np.ndarray  # (kinds, roles, DEEDS) counts, if they were asked for


def play(
    learned: LearnedRoles,
    env: VectorEnv,
    settings: Settings,
    episodes: int,
    seed: int,
    deeds: bool = False,
) -> Played:
    """At least so many episodes, under the team's reward of training."""
    policy, read = learned.for_battle(env.metadata), Reader(env.metadata)
    totals, counts = np.zeros(3), np.zeros((*learned.gate.biases.shape, len(DEEDS)), np.int64)
    batches = range(0, episodes, env.num_envs)
    for first in batches:
        seeds: Any = [derive(seed, "episode", first + row) for row in range(env.num_envs)]
        policy.reseed(seeds)
        observation, infos = env.reset(seed=seeds)
        rewards = TeamRewards(env.metadata, settings, infos["state"])
        running = np.ones(env.num_envs, bool)
        while running.any():
            actions = policy(observation)
            if deeds:
                view, cast = read(observation), policy.casting
                counted = view.alive & running.repeat(actions.shape[1])
                done = cast.kinds, cast.roles, _deeds(view, actions.ravel())
                np.add.at(counts, tuple(each[counted] for each in done), 1)
            observation, _, terminated, truncated, infos = env.step(actions)
            over = terminated | truncated
            totals += np.stack([rewards(over, infos), infos["won"], over & ~terminated]) @ running
            running &= ~over
    return Played._make([*(totals / (len(batches) * env.num_envs)).tolist(), counts])


def _deeds(view: View, actions: np.ndarray) -> np.ndarray:
    rows = view.units.shape[1]
    target = view.units[view.table, actions.clip(max=rows - 1)]
    aimed = duty_of(target) * target["enemy"]
    return np.select([actions >= rows, actions == view.own_row], [_MOVES, _HOLDS], aimed)
