"""The three forms of observation: their spaces, and the engine's arrays dressed as each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.ground import WINDOW
from wargus_lite.battle.engine.observer import RELATIVE, Observations


class Form:
    """The observations of the agents of some sides, with the agents of all of them on one axis."""

    def __init__(self, battles: Battles, sides: Sequence[int]) -> None:
        self.name = battles.options.observation
        self._sides = len(sides)
        self._units = len(battles.scenario.units)
        self._fields = len(battles.options.fields)
        self._terrain = bool(battles.options.terrain)
        self._actions = len(battles.action_names)
        self._relative = RELATIVE if battles.options.fog else RELATIVE[:1]
        own_rows = np.concatenate([battles.agents[side] for side in sides]).astype(np.int16)
        self._own_rows = np.tile(own_rows, (battles.count, 1))
        self.agents = len(own_rows)

    def space(self, *leading: int) -> spaces.Space:
        """With no `leading` axis one agent's, with one a team's, and with two a batch's."""
        box: Any = BatchedBox if len(leading) > 1 else spaces.Box
        if self.name == "flat":
            width = self._units * self._fields + WINDOW**2 * self._terrain
            return box(0, 1, (*leading, width), np.float32)
        table = self._units, self._fields
        common = {"action_mask": box(0, 1, (*leading, self._actions), np.int8)}
        if self._terrain:
            common["terrain"] = box(0, 1, (*leading, WINDOW, WINDOW), np.int8)
        if self.name == "full":
            return spaces.Dict(observation=box(0, 1, leading + table, np.float32), **common)
        teams = leading[:-1] + (self._sides,) * (self._sides > 1 and bool(leading))
        return spaces.Dict(
            units=box(0, 1, teams + table, np.float32),
            **{name: box(0, 1, (*leading, self._units), np.float32) for name in self._relative},
            **{name: box(0, self._units - 1, leading, np.int16) for name in ("own_row", "target")},
            **common,
        )

    def of_batch(self, seen: Observations) -> Any:
        if self.name == "full":
            return self.full(seen)
        if self.name == "flat":
            flat = seen.tables.reshape(*seen.tables.shape[:2], -1)
            return (
                np.dstack([flat, seen.terrain.reshape(*flat.shape[:2], -1)])
                if self._terrain
                else flat
            )
        shared = {
            "units": seen.tables if self._sides > 1 else seen.tables[:, 0],
            "own_row": self._own_rows.copy(),
            "target": seen.target,
            "action_mask": seen.action_mask,
        }
        for place, name in enumerate(self._relative):
            shared[name] = seen.relative[place]
        if self._terrain:
            shared["terrain"] = seen.terrain
        return shared

    def full(self, seen: Observations) -> dict[str, np.ndarray]:
        full = {"observation": seen.tables, "action_mask": seen.action_mask}
        return full | {"terrain": seen.terrain} if self._terrain else full

    def of_agents(self, seen: Observations, places: dict[str, int]) -> dict[str, Any]:
        """Each agent's own, from a batch of one row and one side."""
        if self.name == "full" and not self._terrain:  # the commonest case, made quick
            tables = seen.tables[0]
            masks = seen.action_mask[0]
            return {
                agent: {"observation": tables[place], "action_mask": masks[place]}
                for agent, place in places.items()
            }
        team = row_of(self.of_batch(seen), 0)
        if self.name == "flat":
            return {agent: team[place] for agent, place in places.items()}
        common = {"units": team.pop("units")} if self.name == "shared" else {}
        return {
            agent: {**common, **{key: each[place, ...] for key, each in team.items()}}
            for agent, place in places.items()
        }


def row_of(observation: Any, row: int) -> Any:
    if isinstance(observation, dict):
        return {key: rows[row] for key, rows in observation.items()}
    return observation[row]


def copy_of_row(observation: Any, row: int) -> Any:
    own = row_of(observation, row)
    return {key: each.copy() for key, each in own.items()} if isinstance(own, dict) else own.copy()


def joined(team: Observations, enemy: Observations) -> Observations:
    """Both sides' observations, as if their agents were one team's."""
    pairs = zip(team, enemy, (1, 1, 2, 1, 1), strict=True)  # with each array's axis of agents
    return Observations(*(np.concatenate([ours, theirs], axis) for ours, theirs, axis in pairs))


class BatchedBox(spaces.Box):
    """A Box whose bounds take no memory. A plain one's outweigh a batch's observations."""

    def __init__(self, low: int, high: int, shape: tuple[int, ...], dtype: Any) -> None:
        super().__init__(low, high, (1,) * len(shape), dtype)
        self._shape = shape
        for name in "low", "high", "bounded_below", "bounded_above":
            setattr(self, name, np.broadcast_to(getattr(self, name), shape))

    def __reduce__(self) -> tuple[Any, ...]:
        arguments = self.low.item(0), self.high.item(0), self._shape, self.dtype
        return BatchedBox, arguments, {"_np_random": self._np_random}
