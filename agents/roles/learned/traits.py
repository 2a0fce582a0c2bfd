"""What the gate may read of a unit when it gives it a role. It picks from these by itself."""

from typing import NamedTuple

import numpy as np

from agents.common.observation.reader import View
from agents.features.duties import DUTIES, duty_of
from agents.features.units import INNATE, UNIT_FEATURES, figures

_THINGS = DUTIES[1:]
IN_TILES = "x", "y", *(f"distance to {thing}" for thing in _THINGS)
_STRENGTH = "number", "hit points", "damage"
TRAITS = (
    *UNIT_FEATURES[:INNATE],
    *IN_TILES,
    *(f"rank in the team by {name}" for name in IN_TILES),
    *(f"{measure} of {thing}" for measure in _STRENGTH for thing in _THINGS),
    "size of the team",
)
_OUT_OF_SIGHT = 50.0  # tiles
_LEAST_RATIO = 0.01


class Survey(NamedTuple):
    """What some observers' gates see. A viewer is a team that pools its sight, or else one unit."""

    traits: np.ndarray  # (viewers, agents, TRAITS)
    mates: np.ndarray  # (viewers, agents): those in sight on its own side
    viewer: np.ndarray  # (observers,)
    agent: np.ndarray  # (observers,)

    def own(self, by_viewer: np.ndarray) -> np.ndarray:
        """Each observer's entry of an array over viewers and agents."""
        return by_viewer[self.viewer, self.agent]

    def team_sizes(self) -> np.ndarray:
        """As each observer's gate sees its team."""
        return self.mates.sum(axis=1)[self.viewer]


def survey(view: View, observers: np.ndarray, agent_rows: np.ndarray, pooled: bool) -> Survey:
    if pooled:
        tables, viewer = np.unique(view.table[observers], return_inverse=True)
        sight = view.units["alive"][tables]
    else:
        tables, viewer = view.table[observers], np.arange(len(observers))
        sight = view.only(observers).sight()
    agent = (view.own_row[observers, None] == agent_rows).argmax(axis=1)
    return Survey(*_traits(view.units[tables], sight, agent_rows), viewer, agent)


def _traits(
    units: np.ndarray, sight: np.ndarray, agent_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    agents = units[:, agent_rows]
    mates = sight[:, agent_rows] & ~agents["enemy"]
    duties = duty_of(units) * sight
    things = duties[:, None] == np.arange(1, len(DUTIES))[:, None]  # (viewers, things, rows)
    gaps = np.hypot(*(agents[axis][..., None] - units[axis][:, None] for axis in "xy"))
    nearest = np.where(things[:, None], gaps[:, :, None], _OUT_OF_SIGHT).min(axis=-1)
    place = np.dstack([agents["x"], agents["y"], nearest])
    size = mates.sum(axis=1, keepdims=True).clip(1)
    ranks = np.einsum("vabt,vb->vat", np.sign(place[:, :, None] - place[:, None]), mates / size)
    # Each beside the team's own, so that it means the same for a team of any size.
    hit_points = ((agents["hit_points"] * mates).sum(axis=1, keepdims=True) / size).clip(1)
    counts = things.sum(axis=-1)
    health = np.einsum("vtr,vr->vt", things, units["hit_points"])
    damage = np.einsum("vtr,vr->vt", things, units["damage"] * units["attack_rate"])
    ratios = counts / size, health / (size * hit_points), damage / counts.clip(1) / hit_points
    battle = np.log(np.hstack([*ratios, size]) + _LEAST_RATIO)
    battle = np.repeat(battle[:, None], len(agent_rows), axis=1)
    return np.dstack([figures(agents), place, ranks, battle]), mates
