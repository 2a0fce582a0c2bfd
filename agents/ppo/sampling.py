"""Drawing each agent's action."""

import math

import numpy as np

from agents.common.jit import kernel

_NEVER = -30.0  # a log probability below this counts as a masked action's


@kernel(allocates=True)
def sample(log_probs: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An action for each row and its log probability, from one number in [0, 1) for each."""
    actions = np.zeros(len(draws), np.int64)
    chosen = np.zeros(len(draws), np.float32)
    for agent in range(len(draws)):
        left = draws[agent]
        for action in range(log_probs.shape[1]):
            if log_probs[agent, action] > _NEVER:
                actions[agent] = action
                chosen[agent] = log_probs[agent, action]
                left -= math.exp(chosen[agent])
                if left < 0:
                    break
    return actions, chosen
