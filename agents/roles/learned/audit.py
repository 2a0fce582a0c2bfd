"""A role stays only if the team does worse without it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from agents.roles.learned.gate import RoleGate

_HEIRS = 2  # the commonest other roles, each of which is tried as a role's heir


def pruned(
    gate: RoleGate,
    shares: Callable[[RoleGate], np.ndarray],
    scored: Callable[[RoleGate], float],
    cost: float,
) -> RoleGate:
    """Without the roles that add less than `cost` to the score. The rarest are tried first."""
    used = shares(gate)
    gate = replace(gate, kept=gate.kept & ((used > 0) | ~used.any(axis=1, keepdims=True)))
    if gate.kept.sum(axis=1).max() == 1:
        return gate
    with_it = scored(gate)
    for kind, role in zip(*np.unravel_index(used.argsort(axis=None), used.shape), strict=True):
        heirs = [each for each in np.argsort(-used[kind]) if gate.kept[kind, each] and each != role]
        if not (gate.kept[kind, role] and heirs):
            continue
        tried = [merged(gate, kind, role, heir) for heir in heirs[:_HEIRS]]
        without = [scored(each) for each in tried]
        if max(without) > with_it - cost:
            gate, with_it = tried[np.argmax(without)], max(without)
    return gate


def merged(gate: RoleGate, kind: int, role: int, heir: int) -> RoleGate:
    """The heir takes over the role's share, and in proportion its slopes."""
    slopes, biases, kept = gate.slopes.copy(), gate.biases.copy(), gate.kept.copy()
    both = [role, heir]
    biases[kind, heir] = np.logaddexp(*gate.biases[kind, both])
    slopes[kind, heir] = np.exp(gate.biases[kind, both] - biases[kind, heir]) @ slopes[kind, both]
    kept[kind, role] = False
    return replace(gate, slopes=slopes, biases=biases, kept=kept)
