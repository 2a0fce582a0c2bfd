"""The three forms of observation: their spaces, and the engine's arrays dressed as each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.engine.ground import WINDOW
from wargus_lite.battle.engine.kernels import flat_width
from wargus_lite.battle.engine.observer import RELATIVE, Observations
from wargus_lite.battle.scenarios.scenario import MAX_SIDE

_SAME_FOR_ALL = "elapsed", "map_size", "battle_kind"


class Form:
    """The observations of the agents of some sides, with the agents of all of them on one axis."""

    def __init__(self, battles: Battles, sides: Sequence[int], opponent: bool = False) -> None:
        """An `opponent` has no infos to find its mask in, so it is never given the flat form."""
        options = battles.options
        self.name = "full" if opponent and options.observation == "flat" else options.observation
        self._battles = battles
        self._sides = len(sides)
        self._units = len(battles.scenario.units)
        self._fields = len(options.fields)
        self._terrain = bool(options.terrain)
        self._timed = bool(options.time_and_size) or opponent
        self._kinds = len(battles.kinds) if self._timed and len(battles.kinds) > 1 else 0
        self._actions = len(battles.action_names)
        self._fog = bool(options.fog)
        self._relative = RELATIVE if options.fog else RELATIVE[:1]
        own_rows = np.concatenate([battles.agents[side] for side in sides]).astype(np.int16)
        self._own_rows = np.tile(own_rows, (battles.count, 1))
        self.agents = len(own_rows)

    def space(self, *leading: int) -> spaces.Space:
        """With no `leading` axis one agent's, with one a team's, and with two a batch's."""
        box: Any = BatchedBox if len(leading) > 1 else spaces.Box
        if self.name == "flat":
            return box(0, 1, (*leading, flat_width(self._units, self._battles.options)), np.float32)
        table = self._units, self._fields
        common = {"action_mask": box(0, 1, (*leading, self._actions), np.int8)}
        if self._terrain:
            common["terrain"] = box(0, 1, (*leading, WINDOW, WINDOW), np.int8)
        if self._timed:
            common["elapsed"] = box(0, 1, (*leading, 1), np.float32)
            common["map_size"] = box(0, MAX_SIDE, (*leading, 2), np.float32)
        if self._kinds:
            common["battle_kind"] = box(0, self._kinds - 1, (*leading, 1), np.int8)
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
        if self.name == "flat":
            flat, cells = seen.tables[:, :, 0], self._units * self._fields
            if self._terrain:
                flat[..., cells : cells + WINDOW**2] = seen.terrain.reshape(*flat.shape[:2], -1)
            if self._timed:
                flat[..., -3:-2], flat[..., -2:] = seen.elapsed, seen.map_size / MAX_SIDE
            return flat
        if self.name == "full":
            if self._battles.options.observation == "flat":
                tables = np.ascontiguousarray(seen.tables[:, :, 0, : self._units * self._fields])
                seen = seen._replace(tables=tables.reshape(*tables.shape[:2], self._units, -1))
            form = {"observation": seen.tables, "action_mask": seen.action_mask}
        else:
            form = {
                "units": seen.tables if self._sides > 1 else seen.tables[:, 0],
                "own_row": self._own_rows.copy(),
                "target": seen.target,
                "action_mask": seen.action_mask,
            }
            for place, name in enumerate(self._relative):
                form[name] = seen.relative[place]
        if self._terrain:
            form["terrain"] = seen.terrain
        if self._timed:
            form["elapsed"] = seen.elapsed
            form["map_size"] = seen.map_size
        if self._kinds:
            kinds = self._battles.kind_by_row().astype(np.int8)
            form["battle_kind"] = kinds.repeat(self.agents).reshape(-1, self.agents, 1)
        return form

    def of_agents(
        self, seen: Observations, places: dict[str, int], alive: list[bool]
    ) -> dict[str, Any]:
        """Each agent's own, from a batch of one row and one side. It holds only its own sight."""
        if self.name == "full" and self._timed and not (self._terrain or self._kinds):
            tables, masks = seen.tables[0], seen.action_mask[0]  # the commonest case, made quick
            elapsed, size = seen.elapsed[0, 0], seen.map_size[0, 0]
            return {
                agent: {
                    "observation": tables[place],
                    "action_mask": masks[place],
                    "elapsed": elapsed,
                    "map_size": size,
                }
                for agent, place in places.items()
            }
        team = row_of(self.of_batch(seen), 0)
        if self.name == "flat":
            return {agent: team[place] for agent, place in places.items()}
        common = {key: team.pop(key)[0] for key in _SAME_FOR_ALL if key in team}
        if self.name == "shared" and self._fog:
            sight = team["action_mask"][:, : self._units] * np.array(alive)[:, None]
            team["units"] = team["units"] * sight[..., None]
        elif self.name == "shared":
            common["units"] = team.pop("units")
        observations = {agent: common.copy() for agent in places}
        for key, each in team.items():
            for agent, place in places.items():
                observations[agent][key] = each[place, ...]
        if "units" in common and alive.count(True) < len(places):
            for agent, place in places.items():
                if not alive[place]:
                    observations[agent]["units"] = np.zeros(common["units"].shape, np.float32)
        return observations


def row_of(observation: Any, row: int) -> Any:
    if isinstance(observation, dict):
        return {key: rows[row] for key, rows in observation.items()}
    return observation[row]


def copy_of_row(observation: Any, row: int) -> Any:
    own = row_of(observation, row)
    return {key: each.copy() for key, each in own.items()} if isinstance(own, dict) else own.copy()


def joined(team: Observations, enemy: Observations) -> Observations:
    """Both sides' observations, as if their agents were one team's."""
    pairs = zip(team, enemy, (1, 1, 2, 1, 1, 1, 1), strict=True)  # each array's axis of agents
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
