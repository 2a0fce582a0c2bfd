"""A network with its gate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.common.errors import InputError
from agents.features.duties import DUTIES
from agents.features.network import WITH_ROLES
from agents.ppo.trained import TrainedNetwork
from agents.roles.learned.casting import Casting
from agents.roles.learned.gate import RoleGate
from agents.roles.learned.traits import TRAITS

if TYPE_CHECKING:
    from agents.roles.learned.policy import RolePolicy


@dataclass(frozen=True, eq=False)
class LearnedRoles(TrainedNetwork):
    """What `learn_roles` returns. It plays and is saved as any trained network.

    Attributes:
        weights, feature_set, battle, steps, curve, remarks, own: As in `TrainedNetwork`.
        gate: Which units take which roles.
    """

    gate: RoleGate = field(kw_only=True)

    def for_battle(self, metadata: Mapping[str, Any], seed: int = 0) -> "RolePolicy":
        """A policy for a team of any size, which also tells each unit's role."""
        network = self.network()
        from agents.roles.learned.policy import RolePolicy

        metadata = self._as_learned(metadata)
        return RolePolicy(network, metadata, seed, self._casting(metadata))

    def _casting(self, metadata: Mapping[str, Any]) -> Casting:
        return Casting(metadata, self.gate)

    def _arrays(self) -> dict[str, Any]:
        return super()._arrays() | self.gate.arrays()


def read_network(content: Mapping[str, Any], path: Path) -> TrainedNetwork:
    """From a network's file, with its gate if it has roles."""
    if content.get("feature_set") != WITH_ROLES.name:
        return TrainedNetwork.from_stored(content, path)
    rest = {name: each for name, each in content.items() if not name.startswith("gate/")}
    plain = TrainedNetwork.from_stored(rest, path)
    try:
        gate = RoleGate.from_arrays(content)
        sound = _is_sound(gate)
    except (KeyError, ValueError, TypeError, AttributeError):
        sound = False
    if not sound:
        raise InputError(f"{path} is damaged: it holds no usable gate")
    return LearnedRoles(**vars(plain), gate=gate)


def _is_sound(gate: RoleGate) -> bool:
    kinds, roles = gate.biases.shape
    tables = gate.means, gate.spreads, gate.slopes, gate.biases
    return bool(
        gate.roles.shape == (roles, 2)
        and set(gate.roles[:, 0]) <= set(range(len(DUTIES)))
        and gate.means.shape == gate.spreads.shape == (kinds, len(TRAITS))
        and gate.slopes.shape == (kinds, roles, len(TRAITS))
        and gate.kept.shape == (kinds, roles)
        and gate.kept.any(axis=1).all()
        and all(np.isfinite(each).all() for each in tables)
        and gate.spreads.min() > 0
        and gate.team_size > 0
    )
