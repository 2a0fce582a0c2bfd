"""A batch of battles: the one engine behind every API view."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wargus_lite.battle import catalogue
from wargus_lite.battle.actions import action_names
from wargus_lite.battle.engine import kernels
from wargus_lite.battle.engine.kernels import LOOK, RESTART, OutputBuffers, StepOutput
from wargus_lite.battle.engine.observer import FIELD_COUNT, FIELDS, Field
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.engine.schedule import Schedule
from wargus_lite.battle.engine.state import new_rows
from wargus_lite.battle.engine.threads import ThreadPool
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.scenarios import generator
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.arguments import RESET_OPTIONS, check_reset_options, whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.common.rng import seed_word, unpredictable_words

STATE_FIELDS = (*FIELDS[: Field.ALLIES_NEAR], "target_row", "elapsed")
_NO_ACTIONS = np.zeros((0, 0), np.int64)
_CACHED_MAPS = 8  # of generated battles; the path cache is capped in bytes as well


class Battles:
    """Owns the arrays. Actions must be checked, and contiguous int64, before they come here."""

    def __init__(
        self, count: int, source: catalogue.Source, options: Options, both_sides: bool
    ) -> None:
        self.count = count = whole_number("num_envs", count, 1, 2**20)
        self.options = options
        self.scenario = scenario = catalogue.load_scenario(source)
        self.varies = source == "generated"  # each episode is another battle
        self.name = "generated" if self.varies else scenario.name
        rivals = scenario.agents(ENEMY) if both_sides else np.zeros(0, np.intp)
        self.agents = scenario.agents(TEAM), rivals
        self.action_names = action_names(scenario.unit_names, options.moves)
        self.rows = new_rows(count, scenario, np.concatenate(self.agents), options)
        self.events: list[list[np.ndarray]] = [[] for _ in range(count * options.record)]
        self._schedule = None
        self._started = False
        self._tasks = np.full(count, RESTART, np.int32)  # what each row does next
        if catalogue.is_generated(source):
            self._schedule = Schedule(self.rows, catalogue.battle_number(source), options.defenders)
        self._threads = ThreadPool(
            self.rows, options.threads, min(count, _CACHED_MAPS) if self._schedule else 1
        )
        sizes = len(scenario.units), len(self.action_names)
        self._buffers = [OutputBuffers(count, len(side), *sizes) for side in self.agents]

    def reset(
        self, seeds: Mapping[int, int | None], options: Mapping[str, Any] | None
    ) -> tuple[StepOutput, StepOutput]:
        """Restart the rows that `seeds` names; None keeps a row's random state going."""
        if not self._started and len(seeds) < self.count:
            raise InputError("the first reset must include every environment")
        check_reset_options(options, RESET_OPTIONS, ("scenario", *vars(self.options)))
        words = {row: seed_word(seed) for row, seed in seeds.items() if seed is not None}
        picked, repeat = self._picked_battles(options or {})
        if not self._started:  # only now, so that copies of an unseeded environment differ
            self.rows.words[:] = unpredictable_words(self.count)
        self._tasks.fill(LOOK)
        for row in seeds:
            self._tasks[row] = RESTART
            if row in words:
                self.rows.words[row] = words[row]
            if self._schedule:
                self._schedule.reset(row, row in words, picked[row] if picked else None, repeat)
        self._started = True
        return self._advance((_NO_ACTIONS, _NO_ACTIONS))

    def step(
        self, team: np.ndarray, enemy: np.ndarray = _NO_ACTIONS
    ) -> tuple[StepOutput, StepOutput]:
        """Play one step in each row, or restart it if its battle was over."""
        if not self._started:
            raise RuntimeError("call reset() before step()")
        if self._schedule:
            for row in self.finished():
                self._schedule.load_next(row)
        return self._advance((team, enemy))

    def finished(self) -> list[int]:
        """The rows whose battle is over."""
        return np.flatnonzero(self._tasks == RESTART).tolist()

    def state(self) -> np.ndarray:
        """(rows, units, STATE_FIELDS) as the team would see it without fog."""
        if not self._started:
            raise RuntimeError("call reset() before state()")
        units = self.rows.units
        scratch = self._threads.workspaces[0].scratch
        tables = np.empty((*units.shape, FIELD_COUNT), np.float32)
        kernels.describe_all(self.rows, scratch, TEAM, tables.reshape(self.count, -1))
        state = tables[..., : len(STATE_FIELDS)].copy()
        state[..., -2] = (units["target"] + 1) / units.shape[1]
        state[..., -1] = self.rows.status["steps"][:, None] / self.rows.rules["max_steps"]
        return state

    def recording(self, row: int) -> Recording:
        if not self.events or not self._started:
            raise RuntimeError("nothing was recorded: pass record=True, and call reset()")
        status = self.rows.status[row]
        scenario = self.scenario
        if self._schedule:
            scenario = generator.generated_scenario(int(status["battle"]))
        scenario = replace(scenario, max_steps=int(self.rows.rules["max_steps"][0]))
        self.events[row] = [np.concatenate(self.events[row])]
        events = self.events[row][0].copy()
        return Recording(scenario, events, int(status["cycle"]), int(status["winner"]))

    def close(self) -> None:
        self._threads.close()

    def _picked_battles(self, options: Mapping[str, Any]) -> tuple[list[int] | None, bool]:
        if options.get("repeat") and options.get("battle") is None:
            raise InputError('the "repeat" option needs a "battle" to repeat')
        if self._schedule:
            return self._schedule.read(options)
        if options.get("battle") is not None:
            raise InputError('the "battle" option needs scenario="generated"')
        return None, False

    def _advance(self, actions: tuple[np.ndarray, np.ndarray]) -> tuple[StepOutput, StepOutput]:
        team = self._buffers[TEAM].blank()
        # Without agents of its own, the enemy's output is never written.
        outputs = team, self._buffers[ENEMY].blank() if len(self.agents[ENEMY]) else team
        done = self._tasks.tolist() if self.events else None
        self._threads.advance(self._tasks, self.agents, actions, outputs)
        if done:
            self._keep_events(done)
        return outputs

    def _keep_events(self, tasks: list[int]) -> None:
        for row, (task, events) in enumerate(zip(tasks, self.events, strict=True)):
            if task == RESTART:
                events.clear()
            if task != LOOK:
                events.append(self.rows.log[row, : self.rows.status["events"][row]].copy())
