"""What a teacher would choose for each unit, and policies fitted to that."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize

from agents.common.columns import columns_of
from agents.common.policy import Observation
from agents.roles.behaviour.choices import Choices
from agents.roles.tactical import TacticalFeatures

Key = tuple[str, str]  # a battle's name and a unit's
Step = tuple[Observation, np.ndarray, np.ndarray]
_KEPT = 0.4  # of the choices; the next step's is much the same
_MOST_OPTIONS = 4000  # that are kept of a unit
_FEW = 10  # a role with fewer units leans on what their whole type does
_RIDGE = 0.3
_GRAIN = 1 / 64  # of a weight, so that a library's file is small


class Lessons:
    def __init__(self, seed: int) -> None:
        self.of: dict[Key, Choices] = {}
        self._random = np.random.default_rng(seed)

    def noting(
        self, metadata: Mapping[str, Any], names: Sequence[str], steps: Iterable[Step]
    ) -> Iterator[Step]:
        """Pass on the steps of a batch of these battles, and keep a share of their choices."""
        features = TacticalFeatures(metadata)
        columns = columns_of(metadata)
        parts, owners = [], []
        for count, (observation, actions, playing) in enumerate(steps):
            masks = observation["action_mask"] > 0
            legal = np.take_along_axis(masks, actions[..., None], -1)[..., 0]
            own = observation["observation"][..., columns.self].argmax(axis=-1)
            taken = np.where(legal, actions, own)  # a masked action holds
            wanted = playing[:, None] & (masks.sum(axis=-1) > 1)
            wanted &= (self._random.random(wanted.shape) < _KEPT) | (count == 0)
            if wanted.any():
                masks = masks[wanted]
                active = features({key: each[wanted] for key, each in observation.items()})
                chosen = masks.cumsum(axis=1)[np.arange(len(masks)), taken[wanted]] - 1
                parts.append(Choices(active.indices[masks], masks.sum(axis=1), chosen))
                owners.append(np.flatnonzero(wanted))
            yield observation, actions, playing
        if parts:
            self._file(
                Choices.joined(parts), np.concatenate(owners), names, metadata["agent_names"]
            )

    def _file(
        self, choices: Choices, owners: np.ndarray, names: Sequence[str], agents: Sequence[str]
    ) -> None:
        starts = choices.starts
        for place in np.unique(owners):
            key = names[place // len(agents)], agents[place % len(agents)]
            own = choices.taken(np.flatnonzero(owners == place), starts)
            own = Choices.joined([self.of[key], own]) if key in self.of else own
            most = max(int(_MOST_OPTIONS / own.sizes.mean()), 1)
            self.of[key] = own.at_most(most, self._random)

    def policies(
        self, keys: Sequence[Key], types: np.ndarray, roles: np.ndarray, singly: bool
    ) -> np.ndarray:
        """(units, weights): one policy for each role of each type, or `singly` one near that."""
        weights = np.zeros((len(keys), TacticalFeatures.size))
        nothing = np.zeros(TacticalFeatures.size)
        for kind, role in sorted(set(zip(types, roles, strict=True))):
            own = (types == kind) & (roles == role)
            centre = self._fit(keys, types == kind, nothing) if own.sum() < _FEW else nothing
            weights[own] = policy = self._fit(keys, own, centre)
            if singly:
                alone = [
                    fitted(self.of[keys[unit]], policy, 6) for unit in np.flatnonzero(own).tolist()
                ]
                # Their mean stays the role's policy, which all their choices together gave.
                offsets = _rounded(np.array(alone) - policy)
                weights[own] += offsets - offsets.mean(axis=0)
        return _rounded(weights)

    def _fit(self, keys: Sequence[Key], which: np.ndarray, centre: np.ndarray) -> np.ndarray:
        return fitted(
            Choices.joined([self.of[keys[unit]] for unit in np.flatnonzero(which).tolist()]), centre
        )


def fitted(choices: Choices, centre: np.ndarray, iterations: int = 40) -> np.ndarray:
    """Softmax regression with a ridge toward `centre`. Rare features take longer steps."""
    offered = np.bincount(choices.options.ravel(), minlength=len(centre))
    taken = np.bincount(
        choices.options[choices.starts + choices.chosen].ravel(), minlength=len(centre)
    )
    scale = (_RIDGE + 0.05 * taken + 0.003 * offered) ** -0.5

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        offset = scaled * scale
        gradient = _RIDGE * offset
        return gradient @ offset / 2 + choices.loss(centre + offset, gradient), gradient * scale

    limits = {"maxiter": iterations, "ftol": 1e-5}
    return (
        centre
        + scale * minimize(objective, 0 * centre, jac=True, method="L-BFGS-B", options=limits).x
    )


def _rounded(weights: np.ndarray) -> np.ndarray:
    return np.rint(weights / _GRAIN) * _GRAIN + 0.0
