"""The rules of UAV pursuit, reconstructed from Ceren (2016), and the prey's policies."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.model import Model, Names, Outcome, from_rules

Sector = tuple[int, int]  # (column, row), from the top left
AGENTS = "predator_0", "prey_0"
MOVES = "up", "down", "left", "right"
UP, DOWN, LEFT, RIGHT = range(4)
BEARINGS = "same-row", "same-column", "apart"
SAME_ROW, SAME_COLUMN, APART = range(3)
GOAL = 0, 0

STALL = 0.2  # the chance that the predator's move fails
SIGNAL_ACCURACY = 0.85
_SHIFTS = (0, -1), (0, 1), (-1, 0), (1, 0)


@dataclass(frozen=True)
class Grid:
    width: int
    height: int

    @property
    def sectors(self) -> list[Sector]:
        return [(column, row) for row in range(self.height) for column in range(self.width)]

    @property
    def predator_start(self) -> Sector:
        return 0, self.height - 1

    @property
    def prey_start(self) -> Sector:
        return self.width - 1, self.height - 1

    def moved(self, sector: Sector, move: int) -> Sector:
        column = sector[0] + _SHIFTS[move][0]
        row = sector[1] + _SHIFTS[move][1]
        return (column, row) if 0 <= column < self.width and 0 <= row < self.height else sector

    def state(self, predator: Sector, prey: Sector) -> int:
        first, second = (row * self.width + column for column, row in (predator, prey))
        return first * self.width * self.height + second

    def positions(self, state: int) -> tuple[Sector, Sector]:
        """The predator's sector and the prey's."""
        predator, prey = (divmod(i, self.width) for i in divmod(state, self.width * self.height))
        return (predator[1], predator[0]), (prey[1], prey[0])

    def endings(self) -> dict[str, np.ndarray]:
        """Which states are a catch, and which an escape. In its goal the prey is safe."""
        pairs = list(itertools.product(self.sectors, repeat=2))
        return {
            "caught": np.array([predator == prey != GOAL for predator, prey in pairs]),
            "escaped": np.array([prey == GOAL for _, prey in pairs]),
        }


@lru_cache(maxsize=4)
def pursuit_model(grid: Grid) -> Model:
    pairs = itertools.product(grid.sectors, repeat=2)
    states = [f"predator {predator} prey {prey}" for predator, prey in pairs]
    seen = [f"{bearing} saw-{move}" for bearing in BEARINGS for move in MOVES]
    endings = grid.endings()
    payoff = endings["caught"].astype(int) - endings["escaped"]
    wrong = (1 - SIGNAL_ACCURACY) / (len(MOVES) - 1)
    signal = np.where(np.eye(len(MOVES)), SIGNAL_ACCURACY, wrong).tolist()

    def step(state: int, moves: tuple[int, ...]) -> Iterator[Outcome]:
        for chance, predator, prey in _flights(grid, *grid.positions(state), moves):
            after = grid.state(predator, prey)
            public = len(MOVES) * _bearing(predator, prey)
            rewards = payoff[after], -payoff[after]
            for of_prey, of_predator in itertools.product(range(len(MOVES)), repeat=2):
                signalled = signal[moves[1]][of_prey] * signal[moves[0]][of_predator]
                observations = public + of_prey, public + of_predator
                yield Outcome(chance * signalled, after, observations, rewards)

    start = Outcome(1.0, grid.state(grid.predator_start, grid.prey_start))
    names = Names(AGENTS, states, [MOVES] * 2, [seen] * 2)
    return from_rules(names, [start], step, np.flatnonzero(payoff).tolist())


def opponents(grid: Grid) -> dict[str, Controller]:
    """Each flies a shortest path. They differ in when they climb, given the choice."""
    return {
        "zigzag": _prey(grid, lambda sector, _: (sum(grid.prey_start) - sum(sector)) % 2 == 1),
        "high": _prey(grid, lambda sector, bearing: True),
        "low": _prey(grid, lambda sector, bearing: False),
        "evasive": _prey(grid, lambda sector, bearing: bearing == SAME_ROW),
    }


def _flights(
    grid: Grid, predator: Sector, prey: Sector, moves: tuple[int, ...]
) -> Iterator[tuple[float, Sector, Sector]]:
    fled = grid.moved(prey, moves[1])
    for chance, chased in (1 - STALL, grid.moved(predator, moves[0])), (STALL, predator):
        head_on = (chased, fled) == (prey, predator)
        yield chance, chased, prey if head_on else fled


def _bearing(predator: Sector, prey: Sector) -> int:
    if predator[1] == prey[1]:
        return SAME_ROW
    return SAME_COLUMN if predator[0] == prey[0] else APART


def _prey(grid: Grid, climbs: Callable[[Sector, int], bool]) -> Controller:
    def act(memory: tuple[Sector, int]) -> int:
        (column, row), _ = memory
        return UP if column == 0 or (row > 0 and climbs(*memory)) else LEFT

    def update(memory: tuple[Sector, int], observation: int) -> tuple[Sector, int]:
        return grid.moved(memory[0], act(memory)), observation // len(MOVES)

    observations = len(BEARINGS) * len(MOVES)
    return Controller.from_rule((grid.prey_start, APART), act, update, len(MOVES), observations)
