"""The arithmetic of the softmax policy and of OLPOMDP. Observer i has weights[i]."""

import math

import numpy as np

from agents.common.jit import kernel

_NEGLIGIBLE = -20.0  # an action whose score is this far behind is never taken


@kernel
def softmax(
    weights: np.ndarray,
    legal: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray | None,
    probabilities: np.ndarray,
) -> None:
    """Equation 2: P(a) ∝ exp(w · g(s, a)) over the legal actions."""
    for observer in range(len(indices)):
        own = weights[observer]
        scores = probabilities[observer]
        best = -np.inf
        total = 0.0
        for action in range(len(scores)):
            scores[action] = -np.inf
            if legal[observer, action]:
                score = 0.0
                for slot in range(indices.shape[2]):
                    value = 1.0 if values is None else values[observer, action, slot]
                    score += own[indices[observer, action, slot]] * value
                scores[action] = score
                best = max(best, score)
        for action in range(len(scores)):
            lead = scores[action] - best
            scores[action] = math.exp(lead) if lead > _NEGLIGIBLE else 0.0
            total += scores[action]
        for action in range(len(scores)):
            scores[action] *= 1 / total


@kernel
def sample(probabilities: np.ndarray, draws: np.ndarray, actions: np.ndarray) -> None:
    for observer in range(len(probabilities)):
        left = draws[observer]
        chosen = 0
        for action in range(probabilities.shape[1]):
            chosen = action if (left >= 0) & (probabilities[observer, action] > 0) else chosen
            left -= probabilities[observer, action]
        actions[observer] = chosen


@kernel
def extend_traces(
    traces: np.ndarray,
    decay: float,
    indices: np.ndarray,
    values: np.ndarray | None,
    probabilities: np.ndarray,
    actions: np.ndarray,
) -> None:
    """z ← βz + ∇ log P(a | s, w), where the gradient is g(s, a) − Σ_b P(b) g(s, b)."""
    for observer in range(len(indices)):
        trace = traces[observer]
        for feature in range(len(trace)):
            # Flushed to zero, because arithmetic on subnormal numbers is a hundred times slower.
            trace[feature] = trace[feature] * decay if abs(trace[feature]) > 1e-30 else 0.0
        for action in range(probabilities.shape[1]):
            share = (action == actions[observer]) - probabilities[observer, action]
            if share:
                for slot in range(indices.shape[2]):
                    value = 1.0 if values is None else values[observer, action, slot]
                    trace[indices[observer, action, slot]] += share * value


@kernel
def reinforce(
    weights: np.ndarray, traces: np.ndarray, rewards: np.ndarray, step_size: float, limit: float
) -> None:
    """w ← w + ηrz, with r clipped to ± limit."""
    for observer in range(len(weights)):
        step = step_size * min(max(rewards[observer], -limit), limit)
        for feature in range(weights.shape[1] if step else 0):
            weights[observer, feature] += step * traces[observer, feature]
