"""The gate's steps toward the divisions that did well."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from agents.roles.learned.gate import RoleGate
from agents.roles.learned.traits import TRAITS

GENERATION = 500  # episodes for a full step
_RETURN_WEIGHT = 0.1
_RIDGE = 0.3
_LASSO = 0.02  # of the noise, that each slope loses in a step; so most traits are not read at all


class Trials(NamedTuple):
    """Finished episodes. The arrays are over (episodes, agents), but for the last three."""

    kind: np.ndarray  # or -1
    scaled: np.ndarray
    unit_noise: np.ndarray
    share_noise: np.ndarray  # (episodes, kinds, roles)
    scores: np.ndarray  # (episodes,)
    begun: np.ndarray  # (episodes,) in which step of the batch

    def only(self, episodes: np.ndarray) -> "Trials":
        return Trials(*(each[episodes] for each in self))


def score(returns: Any, won: Any) -> Any:
    """What a division is judged by. The return leads until there are wins; after that it would
    prefer a safe time-out to a fair chance."""
    return won + _RETURN_WEIGHT * returns


def improved(gate: RoleGate, trials: Trials, noise: float, rate: float, lead: float) -> RoleGate:
    """A natural gradient step: the noise, weighted by what came of it, regressed on the traits.

    No role's bias falls more than `lead` behind, so that each is still tried and learned.
    """
    slopes, biases = gate.slopes.copy(), gate.biases.copy()
    for kind in range(len(biases)):
        members = trials.kind == kind
        there = members.any(axis=1)
        if there.sum() < 2 * len(TRAITS):
            continue
        members, scaled = members[there], trials.scaled[there]
        counts = members.sum(axis=1)
        typical = np.einsum("ea,eat->et", members, scaled) / counts[:, None]
        between = np.column_stack([typical, np.ones(len(typical))])
        # What the battle itself explains is no merit of the noise.
        scores = trials.scores[there] - trials.scores[there].mean()
        merit = scores - between @ _regression(between, scores)
        merit /= merit.std() + 1e-6
        step = _regression(between, merit[:, None] * trials.share_noise[there, kind])
        within = (scaled - typical[:, None])[members]
        tried = (merit * np.sqrt(counts))[:, None, None] * trials.unit_noise[there]
        step[:-1] += _regression(within, tried[members])
        size = rate * min(len(trials.scores) / GENERATION, 1)
        step *= size * gate.kept[kind]
        moved = slopes[kind] + step[:-1].T
        slopes[kind] = np.sign(moved) * (np.abs(moved) - size * _LASSO * noise).clip(0)
        moved = biases[kind] + step[-1]
        biases[kind] = (moved - moved[gate.kept[kind]].max()).clip(-lead, 0)
    return replace(gate, slopes=slopes, biases=biases)


def _regression(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    gram = inputs.T @ inputs + _RIDGE * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ outputs)
