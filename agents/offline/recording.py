"""Playing a few episodes side by side into one compressed file."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gymnasium.spaces import flatdim

from agents.common import storage
from agents.common.errors import InputError
from agents.common.observation.forms import flat_form
from agents.evaluation.battles import MakeEnv, PolicyMaker
from agents.evaluation.seeds import derive

KIND = "set of episodes"
FORMAT_VERSION = 1
FOLDER = "episodes"
_FILE_BYTES = 2**27  # before compression
_EPISODE_BYTES = 2**31
_MOST_A_FILE = 64


def episodes_a_file(make_env: MakeEnv) -> int:
    env = make_env(num_envs=1)
    size = 4 * flatdim(env.single_observation_space) * (env.metadata["max_cycles"] + 1)
    if size > _EPISODE_BYTES:
        raise InputError(
            f"an episode of this battle can take {size / 2**30:.1f} GiB, and the limit is "
            f"{_EPISODE_BYTES // 2**30}; shorten it with --max-cycles"
        )
    return min(max(_FILE_BYTES // size, 1), _MOST_A_FILE)


def record_file(
    make_env: MakeEnv, policy: PolicyMaker, numbers: range, seed: int
) -> dict[str, Any]:
    """The file's bytes, so that a worker compresses them and need share no folder."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "episodes.npz")
        about = {"description": make_env(num_envs=1).metadata["description"]}
        storage.save(path, KIND, FORMAT_VERSION, record(make_env, policy, numbers, seed) | about)
        return {"file": path.read_bytes()}


def record(make_env: MakeEnv, maker: PolicyMaker, numbers: range, seed: int) -> dict[str, Any]:
    env = make_env(num_envs=len(numbers), info_state=True)
    policy = maker.for_battle(env.metadata)
    seeds: Any = [derive(seed, "episode", number) for number in numbers]
    observation, infos = env.reset(seed=seeds)
    holds = np.array(env.metadata["agent_rows"])
    playing = shown = np.ones(len(numbers), bool)  # an ended row still shows its last observation
    won = ~playing
    battle = infos["battle"]
    arrays: dict[str, np.ndarray] = {}

    def keep(step: int, rows: np.ndarray, **values: np.ndarray) -> None:
        for name, value in values.items():
            if name not in arrays:  # pages that are never written take no memory
                shape = len(value), env.metadata["max_cycles"] + 1, *value.shape[1:]
                arrays[name] = np.zeros(shape, value.dtype)
            arrays[name][rows, step] = value[rows]

    step = 0
    while True:
        masks = observation["action_mask"]
        state = infos["state"].reshape(len(masks), -1)
        keep(step, shown, observations=flat_form(observation), state=state)
        keep(step, shown, alive=infos["unit_alive"], action_masks=masks > 0)
        if not playing.any():
            break
        actions = np.asarray(policy(observation))
        observation, _, terminated, truncated, infos = env.step(actions)
        actions = actions.astype(np.int64)
        legal = np.take_along_axis(masks, actions[..., None], -1)[..., 0]
        keep(step, playing, actions=np.where(legal, actions, holds), filled=playing)
        keep(step, playing, rewards=infos["unit_rewards"].astype(np.float32))
        keep(step, playing, terminations=terminated, truncations=truncated)
        won = won | (playing & infos["won"])
        shown, playing = playing, playing & ~(terminated | truncated)
        step += 1
    kept = {name: array[:, : step + 1] for name, array in arrays.items()}
    return kept | {"length": kept["filled"].sum(1), "won": won, "battle": battle}
