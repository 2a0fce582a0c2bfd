"""A batch of battles: the one engine behind every API view."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from wargus_lite.api.arguments import flag, one_of, whole_number
from wargus_lite.battle import catalogue, generated, kernels
from wargus_lite.battle.kernels import Report, Workspace
from wargus_lite.battle.observer import FIELD_COUNT, FIELDS, Field, new_sketch
from wargus_lite.battle.paths import new_paths
from wargus_lite.battle.recording import Recording
from wargus_lite.battle.scenario import MAX_STEPS, Scenario
from wargus_lite.battle.schema import BEHAVIOURS
from wargus_lite.battle.types import (
    CYCLES_PER_STEP,
    ENEMY,
    EVENT,
    HEADING_NAMES,
    PLACEMENT,
    RULES,
    STATUS,
    TEAM,
    UNIT,
    Credit,
    Rows,
)
from wargus_lite.compiled import specialise
from wargus_lite.generator import seed_word

STATE_FIELDS = (*FIELDS[: Field.ALLIES_NEAR], "target_row", "elapsed")
MAX_STEP_BYTES = 2**32  # of the observations and grids of one batch
_CREDITS = tuple(credit.name.lower() for credit in Credit)
_EVENTS_PER_CYCLE = 12  # of one unit: a bolt hurts at most nine


class Battles:
    """Owns the arrays. Actions must be checked before they come here."""

    def __init__(
        self,
        count: int,
        scenario: catalogue.Source = "training",
        max_cycles: int | None = None,
        reward: str = "attackers",
        keep_dead: bool = False,
        fog: bool = False,
        moves: bool = False,
        defenders: str | None = None,
        *,
        both_sides: bool = False,
        record: bool = False,
        threads: int = 1,
    ) -> None:
        self.count = whole_number("num_envs", count, 1, 2**20)
        self.scenario = catalogue.load_scenario(scenario)
        self.generated = catalogue.is_generated(scenario)
        self.name = "generated" if scenario == "generated" else self.scenario.name
        self.keep_dead = flag("keep_dead", keep_dead)
        self.agents = self.scenario.agents(TEAM), self.scenario.agents(ENEMY)[: 2**30 * both_sides]
        self.action_names = self.scenario.unit_names + HEADING_NAMES * flag("moves", moves)
        self._defenders = one_of("defenders", defenders, (None, *BEHAVIOURS))
        self._threads = min(whole_number("threads", threads, 1, 1024), count)
        self._refuse_too_large()
        self.rows = self._new_rows(flag("record", record))
        rules = self.rows.rules
        steps = self.scenario.max_steps if max_cycles is None else max_cycles
        rules["max_steps"] = whole_number("max_cycles", steps, 1, MAX_STEPS)
        rules["credit"] = _CREDITS.index(one_of("reward", reward, _CREDITS))
        rules["fog"], rules["moves"], rules["keep_dead"] = flag("fog", fog), moves, keep_dead
        number = catalogue.battle_number(scenario)
        self._default_battle = generated.ANY if number is None else number
        self._next_battle = np.full(count, self._default_battle, np.int64)
        self._events: list[list[np.ndarray]] = [[] for _ in range(count * record)]
        self.started = False
        self._equip()

    def reset(
        self, seeds: Mapping[int, int | None], options: Mapping[str, Any] | None
    ) -> tuple[Report, Report]:
        """Restart the rows that `seeds` names; None keeps a row's random state going."""
        if not self.started and len(seeds) < self.count:
            raise ValueError("the first reset must include every environment")
        words = {row: seed_word(seed) for row, seed in seeds.items() if seed is not None}
        picked = self._picked_battles(options or {})
        tasks = np.full(self.count, kernels.LOOK, np.int32)
        tasks[list(seeds)] = kernels.RESTART
        for row, word in words.items():
            self.rows.words[row], self._next_battle[row] = word, self._default_battle
        battles = self._next_battle
        if picked is not None:
            battles = np.where(tasks == kernels.RESTART, picked, battles)
            repeat = options and options.get("repeat")
            self._next_battle[list(seeds)] = picked[list(seeds)] if repeat else self._default_battle
        self.started = True
        return self._advance(tasks, battles, (self._no_actions, self._no_actions))

    def step(self, team: np.ndarray, enemy: np.ndarray | None = None) -> tuple[Report, Report]:
        """Play one step in each row, or restart it if its battle was over."""
        if not self.started:
            raise RuntimeError("call reset() before step()")
        actions = team, self._no_actions if enemy is None else enemy
        return self._advance(self._over.copy(), self._next_battle, actions)

    def state(self) -> np.ndarray:
        """(rows, units, STATE_FIELDS) as the team would see it without fog."""
        units, rules = self.rows.units, self.rows.rules[0]
        tables = np.empty((*units.shape, FIELD_COUNT), np.float32)
        kernels.describe_all(
            self.rows, self._workspaces[0].sketch, TEAM, tables.reshape(self.count, -1)
        )
        state = tables[..., : len(STATE_FIELDS)].copy()
        state[..., -2] = (units["target"] + 1) / units.shape[1]
        state[..., -1] = self.rows.status["steps"][:, None] / rules["max_steps"]
        return state

    def recording(self, row: int) -> Recording:
        if not self._events or not self.started:
            raise RuntimeError("nothing was recorded: pass record=True, and call reset()")
        status, scenario = self.rows.status[row], self.scenario
        if self.generated:
            scenario = generated.generated_scenario(int(status["battle"]))
        scenario = replace(scenario, max_steps=int(self.rows.rules["max_steps"][0]))
        self._events[row] = [np.concatenate(self._events[row])]
        events = self._events[row][0].copy()
        return Recording(scenario, events, int(status["cycle"]), int(status["winner"]))

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown()
            self._pool: ThreadPoolExecutor | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_workspaces": None, "_pool": None, "_over": None, "_kernel": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._equip()

    def _advance(
        self, tasks: np.ndarray, battles: np.ndarray, actions: tuple[np.ndarray, np.ndarray]
    ) -> tuple[Report, Report]:
        if self.generated and (restarting := np.flatnonzero(tasks == kernels.RESTART)).size:
            generated.deal(self.rows, restarting, battles)
            self._set_behaviour(self.rows.units)
        team = self._new_report(TEAM)
        enemy = self._new_report(ENEMY) if len(self.agents[ENEMY]) else team
        arguments = tasks, self.agents, actions, (team, enemy)
        if self._kernel is None:
            self._kernel = specialise(
                kernels.advance, self.rows, self._workspaces[0], *arguments, 0, 0
            )
        if self._threads == 1:
            self._kernel(self.rows, self._workspaces[0], *arguments, 0, self.count)
        else:
            self._advance_in_threads(arguments)
        for row, events in enumerate(self._events):
            if tasks[row] == kernels.RESTART:
                events.clear()
            if tasks[row] != kernels.LOOK:
                events.append(self.rows.log[row, : self.rows.status["events"][row]].copy())
        return team, enemy

    def _advance_in_threads(self, arguments: Sequence[Any]) -> None:
        self._pool = self._pool or ThreadPoolExecutor(self._threads - 1)
        edges = [self.count * part // self._threads for part in range(self._threads + 1)]
        shares = [
            (self.rows, workspace, *arguments, *edges[part : part + 2])
            for part, workspace in enumerate(self._workspaces)
        ]
        others = [self._pool.submit(self._kernel, *share) for share in shares[1:]]
        self._kernel(*shares[0])
        for other in others:
            other.result()

    def _new_report(self, side: int) -> Report:
        shape = self.count, len(self.agents[side])
        return Report(
            np.empty((*shape, len(self.scenario.units), FIELD_COUNT), np.float32),
            np.empty((*shape, len(self.action_names)), np.int8),
            np.empty(shape),
            np.empty(shape, np.bool_),
            np.empty(shape, np.bool_),
            np.empty((3, self.count), np.bool_),
        )

    def _picked_battles(self, options: Mapping[str, Any]) -> np.ndarray | None:
        if options.get("battle") is None:
            return None
        if not self.generated:
            raise ValueError('the "battle" option needs scenario="generated"')
        numbers = np.ravel(np.array(options["battle"], object))
        if len(numbers) not in (1, self.count):
            raise ValueError(f"got {len(numbers)} battles for {self.count} environments")
        return np.resize([generated.check_number(number) for number in numbers], self.count)

    def _refuse_too_large(self) -> None:
        views = sum(map(len, self.agents)) * len(self.scenario.units) * FIELD_COUNT * 4
        size = self.count * (views + self.scenario.ground.size)
        if size > MAX_STEP_BYTES:
            raise ValueError(
                f"{self.count:,} such battles need {size / 2**30:.1f} GiB a step; "
                f"the limit is {MAX_STEP_BYTES // 2**30} GiB, so use fewer environments"
            )

    def _new_rows(self, record: bool) -> Rows:
        scenario: Scenario = self.scenario
        rules = np.zeros(1, RULES)
        rules["height"], rules["width"] = scenario.ground.shape
        rules["team_size"] = np.sum(scenario.units["side"] == TEAM)
        for event, worth in scenario.rewards.items():
            rules[event] = worth
        units = np.zeros((self.count, len(scenario.units)), UNIT)
        units[list(PLACEMENT.names or ())] = scenario.units
        units["commanded"][:, np.concatenate(self.agents)] = 1
        self._set_behaviour(units)
        status = np.zeros(self.count, STATUS)
        status["battle"] = generated.ANY if self.generated else 0
        capacity = units.shape[1] * CYCLES_PER_STEP * _EVENTS_PER_CYCLE * record
        return Rows(
            rules,
            status,
            np.array([seed_word(None) for _ in range(self.count)], np.uint64),
            units,
            np.tile(scenario.walking_grid().ravel(), (self.count, 1)),
            np.zeros((self.count, capacity), EVENT),
        )

    def _set_behaviour(self, units: np.ndarray) -> None:
        if self._defenders is not None:
            units["behaviour"] = BEHAVIOURS.index(self._defenders)

    def _equip(self) -> None:
        """Make what a copy rebuilds rather than carries."""
        units, tiles = self.rows.units.shape[1], self.rows.grid.shape[1]
        slots = 256 * units * (min(self.count, 8) if self.generated else 1)
        self._workspaces = [
            Workspace(
                new_paths(tiles, slots),
                new_sketch(units),
                np.zeros((CYCLES_PER_STEP, -(-units // 64)), np.int64),
            )
            for _ in range(self._threads)
        ]
        self._pool = None
        self._kernel: Any = None
        self._over = self.rows.status["over"]  # 1 is RESTART and 0 is PLAY
        self._no_actions = np.zeros((0, 0), np.int64)
