"""Recorded episodes in the layouts of other projects' buffers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.errors import InputError


def to_odis(batch: Mapping[str, np.ndarray], episode_limit: int) -> dict[str, np.ndarray]:
    """A batch of episodes as ODIS stores them, which is PyMARL's layout.

    Args:
        batch: From `read_episodes`.
        episode_limit: The battle's time limit. ODIS joins batches, so all are padded to it.

    Returns:
        Arrays of (episodes, episode_limit + 1, …). `reward` is the team's, `filled` includes the
        final observation, and `terminated` includes time-outs, as in SMAC.
    """
    longest = batch["length"].max()
    if episode_limit < longest:
        raise InputError(f"episode_limit is {episode_limit}, but an episode has {longest} steps")
    time = np.arange(batch["filled"].shape[1])
    filled = (time <= batch["length"][:, None])[..., None]
    actions = batch["actions"][..., None]
    chosen = actions == np.arange(batch["action_masks"].shape[-1])
    arrays = {
        "obs": batch["observations"],
        "state": batch["state"],
        "avail_actions": batch["action_masks"].astype(np.int32),
        "actions": actions,
        "actions_onehot": (chosen & filled[..., None]).astype(np.float32),
        "reward": batch["rewards"].sum(-1, keepdims=True),
        "terminated": (batch["terminations"] | batch["truncations"])[..., None].astype(np.uint8),
        "filled": filled.astype(np.int64),
    }
    padding = [(0, 0), (0, episode_limit + 1 - len(time))]
    return {
        name: np.pad(array, padding + [(0, 0)] * (array.ndim - 2)) for name, array in arrays.items()
    }


def to_og_marl(batch: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """A batch of episodes as the experience in one of OG-MARL's vaults.

    Args:
        batch: From `read_episodes`.

    Returns:
        Arrays of (1, steps, …), with the episodes end to end. Each agent has the team's reward.
        `terminals` includes time-outs, as in its SMAC data: the next step is another episode's.
    """
    agents = batch["actions"].shape[-1]

    def played(array: np.ndarray) -> np.ndarray:
        return array[batch["filled"]][None]

    def at_each_agent(array: np.ndarray) -> np.ndarray:
        return played(array)[..., None].repeat(agents, -1).astype(np.float32)

    return {
        "observations": played(batch["observations"]),
        "actions": played(batch["actions"]).astype(np.int32),
        "rewards": at_each_agent(batch["rewards"].sum(-1)),
        "terminals": at_each_agent(batch["terminations"] | batch["truncations"]),
        "truncations": at_each_agent(batch["truncations"]),
        "infos": {
            "legals": played(batch["action_masks"]).astype(np.float32),
            "state": played(batch["state"]),
        },
    }
