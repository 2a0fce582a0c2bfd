"""A batch of battles: the one engine behind every API view."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from itertools import cycle
from math import prod
from typing import Any

import numpy as np

from wargus_lite.battle.actions import action_names
from wargus_lite.battle.engine import kernels
from wargus_lite.battle.engine.description import battle_kinds, describe
from wargus_lite.battle.engine.kernels import LOOK, PLAY, RESTART, SKIP, OutputBuffers, StepOutput
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.engine.schedule import Schedule
from wargus_lite.battle.engine.snapshot import Snapshot, chosen_rows, joined
from wargus_lite.battle.engine.state import new_rows
from wargus_lite.battle.engine.threads import ThreadPool
from wargus_lite.battle.families.splits import SPLITS, Variant
from wargus_lite.battle.pool import Pool, Sources
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.types import ENEMY, EVENT, TEAM
from wargus_lite.common.arguments import RESET_OPTIONS, check_reset_options, whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.common.rng import seed_word, unpredictable_words
from wargus_lite.common.seeding import child_seed
from wargus_lite.common.source_digest import source_digest

Outputs = tuple[StepOutput, StepOutput]  # the team's and the enemy's
_NO_ACTIONS = np.zeros((0, 0), np.int64)
_CACHED_MAPS = 2  # the path cache is capped in bytes as well


class Battles:
    """Owns the arrays. Actions must be checked, and contiguous int64, before they come here."""

    def __init__(self, count: int, sources: Sources, options: Options, both_sides: bool) -> None:
        self.count = count = whole_number("num_envs", count, 1, 2**20)
        self.pool = pool = Pool(
            sources, Variant(options.difficulty, options.team_size, options.mirrored), options.pad
        )
        given = options
        self.options = options = given.settled(pool.scenarios)
        if options.defenders is not None and pool.battles == tuple(SPLITS["new-enemies"]):
            raise InputError("defenders would replace the very behaviours that new-enemies tests")
        self.scenario = scenario = pool.template
        rivals = scenario.agents(ENEMY) if both_sides else np.zeros(0, np.intp)
        self.agents = scenario.agents(TEAM), rivals
        self.action_names = action_names(scenario.unit_names, bool(options.moves))
        self.rows = new_rows(count, pool, np.concatenate(self.agents), options)
        # Each row's EVENT records by step, as bytes, which NumPy copies and joins far faster.
        self.events: list[list[np.ndarray]] = [[] for _ in range(count * options.record)]
        self.schedule = Schedule(self.rows, pool, options)
        self.description = describe(pool, given)
        self.kinds, self._kind_by_source = battle_kinds(pool, options)
        self._started = False
        self._tasks = np.full(count, RESTART, np.int32)  # what each row does next
        maps = 1 if self.schedule.fixed else min(max(count, len(pool.scenarios)), _CACHED_MAPS)
        self._threads = ThreadPool(self.rows, options.threads, maps)
        sizes = len(scenario.units), len(self.action_names)
        self.state_fields = kernels.state_fields(options)
        self.largest_map: tuple[int, int] = tuple(
            np.max([each.ground.shape for each in pool.scenarios], axis=0).tolist()
        )
        self.state_shape: tuple[int, ...] = len(scenario.units), len(self.state_fields)
        if options.terrain:
            self.state_shape = (prod(self.state_shape) + prod(self.largest_map),)
        self._buffers = [OutputBuffers(count, len(side), *sizes, options) for side in self.agents]

    def reset(self, seeds: Mapping[int, int | None], options: Mapping[str, Any] | None) -> Outputs:
        """Restart the rows that `seeds` names; None keeps a row's random state going."""
        if not self._started and len(seeds) < self.count:
            raise InputError("the first reset must include every environment")
        check_reset_options(options, RESET_OPTIONS, ("scenario", *vars(self.options)))
        words = {row: seed_word(seed) for row, seed in seeds.items() if seed is not None}
        picked, repeat = self.schedule.read(options or {})
        if not self._started:  # only now, so that copies of an unseeded environment differ
            self.rows.words[:] = unpredictable_words(self.count)
        self._tasks.fill(LOOK)
        for row in seeds:
            self._tasks[row] = RESTART
            if row in words:
                self.rows.words[row] = words[row]
            if not self.schedule.fixed:
                self.schedule.reset(row, row in words, picked[row] if picked else None, repeat)
        self._started = True
        return self._advance((_NO_ACTIONS, _NO_ACTIONS), self._blank())

    def step(self, team: np.ndarray, enemy: np.ndarray = _NO_ACTIONS) -> Outputs:
        """Play one step in each row, or restart it if its battle was over."""
        if not self._started:
            raise RuntimeError("call reset() before step()")
        if not self.schedule.fixed:
            for row in self.finished():
                self.schedule.load_next(row)
        return self._advance((team, enemy), self._blank())

    @contextmanager
    def paused(self, rows: np.ndarray) -> Iterator[None]:
        """A step in this block only shows the marked rows again, and pays them nothing."""
        self._tasks[rows] = LOOK
        try:
            yield
        finally:
            self._tasks[rows] = np.where(self.rows.status["over"][rows], RESTART, PLAY)

    def restart_finished(self, outputs: Outputs) -> None:
        """Restart the rows whose battle is over, and write over their part of the last outputs."""
        for row in () if self.schedule.fixed else self.finished():
            self.schedule.load_next(row)
        self._tasks[self._tasks != RESTART] = SKIP
        self._advance((_NO_ACTIONS, _NO_ACTIONS), outputs)

    def save(self, rows: Any) -> Snapshot:
        if not self._started:
            raise RuntimeError("call reset() before save_state()")
        chosen = chosen_rows(rows, self.count)
        extras = [
            (self.schedule.memory_of(row), tuple(self.events[row]) if self.events else ())
            for row in chosen.tolist()
        ]
        arrays = tuple(each.take(chosen, 0) for each in self._bytes())
        return Snapshot(self._origin, arrays, extras, self.rows.status["over"][chosen] > 0)

    def restore(self, states: Any, rows: Any, seed: int | None) -> tuple[Outputs, np.ndarray]:
        """Also the rows that were restored."""
        saved = joined(states, self._origin)
        if self.events and not all(events for _, events in saved.extras):
            raise InputError("this environment records or renders, so save with record=True")
        chosen = chosen_rows(rows, self.count)
        numbers = chosen.tolist()
        if len(set(numbers)) < len(numbers):
            raise InputError("a row is named twice")
        if len(saved) not in (1, len(numbers)):
            raise InputError(f"got {len(saved)} states for {len(numbers)} rows")
        if not self._started and len(numbers) < self.count:
            raise InputError("before the first reset, every environment must be restored")
        words = [] if seed is None else [seed_word(child_seed(seed, row)) for row in numbers]
        for own, theirs in zip(self._bytes(), saved.arrays, strict=True):
            own[chosen] = theirs
        if words:
            self.rows.words[chosen] = words
        varied = self.events or not self.schedule.fixed
        for row, (memory, events) in zip(numbers if varied else (), cycle(saved.extras)):
            self.schedule.recall(row, memory)
            if self.events:
                self.events[row] = list(events)
        self._started = True
        return self.reset({}, None), chosen

    def _bytes(self) -> Iterator[np.ndarray]:
        """All of each row's state. NumPy copies bytes far faster than records."""
        return (each.view(np.uint8).reshape(self.count, -1) for each in self.rows[:-1])

    @cached_property
    def _origin(self) -> str:
        shapes = self.scenario.unit_names, self.rows.grid.shape[1]
        known = self.description, shapes, len(self.agents[ENEMY]), source_digest(__name__)
        return sha256(json.dumps(known, sort_keys=True, default=repr).encode()).hexdigest()

    def finished(self) -> list[int]:
        """The rows whose battle is over."""
        return (self._tasks == RESTART).nonzero()[0].tolist() if self._started else []

    def kind_by_row(self) -> np.ndarray:
        """Each row's place in `kinds`."""
        return self._kind_by_source[self.rows.status["source"]]

    def state(self) -> np.ndarray:
        """Each row's units as the team would see it without fog."""
        if not self._started:
            raise RuntimeError("call reset() before state()")
        states = np.empty((self.count, prod(self.state_shape)), np.float32)
        self._threads.write_states(self.largest_map[1], states)
        return states.reshape(self.count, *self.state_shape)

    def recording(self, row: int) -> Recording:
        if not self.events or not self._started:
            raise RuntimeError("nothing was recorded: pass record=True, and call reset()")
        status = self.rows.status[row]
        self.events[row] = [np.concatenate(self.events[row])]
        events = self.events[row][0].copy().view(EVENT)
        scenario = self.schedule.scenario(row)
        return Recording(
            scenario, events, int(status["cycle"]), int(status["winner"]), self.description
        )

    def close(self) -> None:
        self._threads.close()

    def _blank(self) -> Outputs:
        team = self._buffers[TEAM].blank()
        # Without agents of its own, the enemy's output is never written.
        return team, self._buffers[ENEMY].blank() if len(self.agents[ENEMY]) else team

    def _advance(self, actions: tuple[np.ndarray, np.ndarray], outputs: Outputs) -> Outputs:
        done = self._tasks.tolist() if self.events else None
        self._threads.advance(self._tasks, self.agents, actions, outputs)
        if done:
            self._keep_events(done)
        return outputs

    def _keep_events(self, tasks: list[int]) -> None:
        log, sizes = self.rows.log.view(np.uint8), self.rows.status["events"].tolist()
        for row, (task, events) in enumerate(zip(tasks, self.events, strict=True)):
            if task == RESTART:
                events.clear()
            if task not in (LOOK, SKIP):
                events.append(log[row, : sizes[row] * EVENT.itemsize].copy())
