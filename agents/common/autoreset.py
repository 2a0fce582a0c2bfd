"""Stepping a vector environment alike in all three of Gymnasium's autoreset modes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv


def mode_of(env: VectorEnv) -> AutoresetMode:
    return AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def step(
    env: VectorEnv, mode: AutoresetMode, actions: Any
) -> tuple[Any, np.ndarray, np.ndarray, Mapping[str, Any]]:
    """The observation, the rewards, the rows that ended, and the infos of the step itself.

    A row that ended restarts on the next step under NEXT_STEP, and otherwise has restarted already.
    """
    observation, rewards, terminated, truncated, infos = env.step(actions)
    ended = terminated | truncated
    if mode is AutoresetMode.NEXT_STEP or not ended.any():
        return observation, rewards, ended, infos
    if mode is AutoresetMode.DISABLED:
        return env.reset(options={"reset_mask": ended.copy()})[0], rewards, ended, infos
    infos = dict(infos)
    for key, final in infos.pop("final_info", {}).items():
        if isinstance(final, np.ndarray):
            rows = ended.reshape(-1, *[1] * (final.ndim - 1))
            infos[key] = np.where(rows, final, infos.get(key, final))
    return observation, rewards, ended, infos
