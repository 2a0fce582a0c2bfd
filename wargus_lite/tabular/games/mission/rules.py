"""The rules of the UAV mission, and the predator's policies."""

import itertools
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.model import Model, Names, Outcomes, from_arrays

Sector = tuple[int, int]  # (x, y), from the top left
AGENTS = "uav_0", "predator_0"
MOVES = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0), "hover": (0, 0)}
SUCCESS, FAILURE = 1.0, -1.0
HUNTING = 0.5  # the hunter's chance of closing in; otherwise it moves at random


class Layout(NamedTuple):
    """A state is the step, the UAV's cell and the predator's, counted in that order."""

    width: int
    height: int
    path: tuple[Sector, ...]  # from the start to the goal
    predators: tuple[Sector, ...]  # where the predator may start
    horizon: int

    @property
    def sectors(self) -> list[Sector]:
        return [(x, y) for y in range(self.height) for x in range(self.width)]

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.horizon + 1, self.width * self.height, self.width * self.height

    def cell(self, sector: Sector) -> int:
        return sector[1] * self.width + sector[0]

    def places(self, state: int) -> tuple[Sector, Sector]:
        """Where the UAV and the predator are."""
        sectors = self.sectors
        _, uav, predator = np.unravel_index(state, self.shape)
        return sectors[uav], sectors[predator]

    def path_actions(self) -> list[int]:
        moves = list(MOVES.values())
        return [moves.index((b[0] - a[0], b[1] - a[1])) for a, b in itertools.pairwise(self.path)]

    def sightings(self) -> list[tuple[Sector, Sector | None]]:
        """For each of the UAV's observations: its own sector, and the predator's if it is seen."""
        return [(own, seen) for seen in (None, *self.sectors) for own in self.sectors]


@dataclass(frozen=True, eq=False, kw_only=True)
class Mission(Game):
    layout: Layout
    show_predator: bool  # whether drawings show it while the UAV cannot see it

    def metadata(self) -> dict[str, Any]:
        own, seen = zip(*self.layout.sightings(), strict=True)
        return super().metadata() | {
            "path": list(self.layout.path),
            "path_actions": self.layout.path_actions(),
            "observation_sectors": list(own),
            "observation_predators": list(seen),
            "reward_range": (FAILURE, SUCCESS),
        }


def endings(layout: Layout) -> dict[str, np.ndarray]:
    """For each state, whether the mission has ended in that way. At most one holds."""
    step, uav, predator = np.indices(layout.shape).reshape(3, -1)
    won = uav == layout.cell(layout.path[-1])
    caught = ~won & (uav == predator)
    return {"won": won, "caught": caught, "out_of_fuel": ~won & ~caught & (step == layout.horizon)}


@lru_cache(maxsize=4)
def mission_model(layout: Layout) -> Model:
    ends = endings(layout)
    terminal = np.any(list(ends.values()), axis=0)
    payoff = np.where(ends["won"], SUCCESS, FAILURE) * terminal + 0.0
    rows = np.flatnonzero(np.repeat(~terminal, len(MOVES) ** 2))
    step, uav, predator, own, theirs = np.unravel_index(rows, (*layout.shape, *[len(MOVES)] * 2))
    leads_to = _destinations(layout)
    steps = _outcomes(layout, payoff, step + 1, leads_to[uav, own], leads_to[predator, theirs])

    hiding = np.array([layout.cell(sector) for sector in layout.predators])
    home = np.full_like(hiding, layout.cell(layout.path[0]))
    start = _outcomes(layout, payoff, np.zeros_like(hiding), home, hiding)
    start = start._replace(probability=start.probability / len(hiding))
    return from_arrays(_names(layout), start, rows, steps, terminal)


def _destinations(layout: Layout) -> np.ndarray:
    """The cell that each move leads to from each cell. A move off the grid hovers."""
    reached = np.array(layout.sectors)[:, None] + np.array(list(MOVES.values()))
    x, y = np.moveaxis(reached.clip(0, (layout.width - 1, layout.height - 1)), -1, 0)
    return np.asarray(y * layout.width + x)


def _outcomes(
    layout: Layout, payoff: np.ndarray, step: np.ndarray, uav: np.ndarray, predator: np.ndarray
) -> Outcomes:
    cells = layout.width * layout.height
    state = np.ravel_multi_index((step, uav, predator), layout.shape)
    seen = np.column_stack([uav + cells * (predator + 1) * (step == 0), uav * cells + predator])
    rewards = np.column_stack([payoff[state], 0.0 - payoff[state]])
    return Outcomes(np.ones(len(state)), state, seen, rewards)


def _names(layout: Layout) -> Names:
    both = [f"uav {a} predator {b}" for a, b in itertools.product(layout.sectors, repeat=2)]
    states = [f"step {step} {pair}" for step in range(layout.horizon + 1) for pair in both]
    sightings = [f"uav {own} predator {seen or 'unseen'}" for own, seen in layout.sightings()]
    return Names(AGENTS, states, [list(MOVES)] * 2, [sightings, both])


def opponents(layout: Layout) -> dict[str, Controller]:
    observations = (layout.width * layout.height) ** 2
    hover = np.eye(len(MOVES))[list(MOVES).index("hover")]
    return {"hunter": _hunter(layout), "sentry": Controller.blind(hover, observations)}


def _hunter(layout: Layout) -> Controller:
    """A node for each bearing of the UAV from the predator."""
    bearings = list(itertools.product((-1, 0, 1), repeat=2))
    closing = np.array(bearings) @ np.array(list(MOVES.values())).T > 0
    closing[bearings.index((0, 0))] = True  # the game is over by then
    actions = HUNTING * closing / closing.sum(axis=1, keepdims=True) + (1 - HUNTING) / len(MOVES)
    sectors = np.array(layout.sectors)
    signs = np.sign(sectors[:, None] - sectors[None, :]).reshape(-1, 2)
    node = np.array([bearings.index(tuple(sign)) for sign in signs.tolist()])
    return Controller(np.eye(len(bearings))[0], actions, np.tile(node, (len(bearings), 1)))
