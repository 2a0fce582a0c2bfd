"""What the two Gymnasium views share: one policy commands all agents, stacked on one axis."""

from typing import Any

import numpy as np
from gymnasium import spaces

from wargus_lite.battle.engine.batch import Battles, Outputs
from wargus_lite.battle.engine.options import Options
from wargus_lite.battle.envs.forms import Form, joined, row_of
from wargus_lite.battle.envs.metadata import metadata_of
from wargus_lite.battle.envs.opponent import Opponent, name_of
from wargus_lite.battle.envs.renderer import check_render_mode
from wargus_lite.battle.pool import Sources
from wargus_lite.battle.types import ENEMY, TEAM
from wargus_lite.common.arguments import action_array, flag, one_of
from wargus_lite.common.errors import InputError


class Commander:
    """`shape` is (rows,) for the vector view and () for the single. Results always have rows."""

    def __init__(
        self,
        shape: tuple[int, ...],
        scenario: Sources,
        render_mode: str | None,
        control: str = "team",
        opponent: Any = None,
        info_state: bool = False,
        **options: Any,
    ) -> None:
        both = one_of("control", control, ("team", "both")) == "both"
        if both and opponent is not None:
            raise InputError('give an opponent or control="both", not both')
        checked = Options.of(options, check_render_mode(render_mode))
        count = shape[0] if shape else 1
        self.battles = battles = Battles(count, scenario, checked, both or opponent is not None)
        self._shape = shape
        self._info_state = flag("info_state", info_state)
        self._both = both and len(battles.agents[ENEMY]) > 0
        sides = (TEAM, ENEMY) if self._both else (TEAM,)
        self.metadata = metadata_of(battles, *sides)
        self.form = Form(battles, sides)
        self.action_space = spaces.MultiDiscrete([len(battles.action_names)] * self.form.agents)
        self.mask = np.zeros(0, np.int8)
        self._enemy_form = Form(battles, [ENEMY], opponent=True)
        self._opponent = None
        if opponent is not None:
            battles.description["opponent"] = name_of(opponent)
            form = {"observation": self._enemy_form.name, "time_and_size": True}
            self._opponent = Opponent(opponent, metadata_of(battles, ENEMY) | form)
        self._enemy_names = [battles.scenario.unit_names[row] for row in battles.agents[ENEMY]]
        self._enemy_view: Any = None

    def reset(self, seeds: dict[int, int | None], options: dict[str, Any] | None) -> Outputs:
        outputs = self.battles.reset(seeds, options)
        self._show_opponent(outputs, list(seeds))
        if self._opponent:
            self._opponent.reseed([seeds.get(row) for row in range(self.battles.count)])
        return outputs

    def step(self, actions: Any) -> Outputs:
        orders = self._checked(actions, self.metadata["agent_names"])
        if self._both:
            sides = np.split(orders, [len(self.battles.agents[TEAM])], axis=1)
            return self.battles.step(*map(np.ascontiguousarray, sides))
        if self._opponent is None or self._enemy_view is None:
            return self.battles.step(orders)
        theirs = self._checked(self._opponent(self._enemy_view), self._enemy_names)
        restarting = self.battles.finished()
        outputs = self.battles.step(orders, theirs)
        self._show_opponent(outputs, restarting)
        return outputs

    def restart_finished(self, outputs: Outputs) -> None:
        restarting = self.battles.finished()
        self.battles.restart_finished(outputs)
        self._show_opponent(outputs, restarting)

    def stateful(self) -> Battles:
        """The battles, if they hold all that decides the play."""
        if self._opponent is not None:
            raise InputError(
                "an opponent's memory and dice are its own, and cannot be saved or restored; "
                'command both sides with control="both"'
            )
        return self.battles

    def results(self, outputs: Outputs) -> tuple[Any, dict[str, np.ndarray]]:
        """The observation and the infos, which share no array with the engine's next step."""
        team, enemy = outputs
        seen = joined(team.seen, enemy.seen) if self._both else team.seen
        self.mask = seen.action_mask.copy()
        counts = team.counts.copy()
        infos = {"won": team.ending[2].copy(), "masked_actions": counts[0], "battle": counts[1]}
        if self._both:
            counts[0] += enemy.counts[0]
            infos["enemy_won"] = enemy.ending[2].copy()
            infos["unit_rewards"] = np.hstack([team.rewards, enemy.rewards])
            infos["unit_alive"] = np.hstack([team.alive, enemy.alive])
            infos["unit_present"] = np.hstack([team.present, enemy.present])
        else:
            infos["unit_rewards"] = team.rewards.copy()
            infos["unit_alive"] = team.alive.copy()
            infos["unit_present"] = team.present.copy()
        if self.battles.pool.listed:
            infos["scenario"] = counts[2]
        if self._info_state:
            infos["state"] = self.battles.state()
        if self.form.name == "flat":
            infos["action_mask"] = seen.action_mask
        return self.form.of_batch(seen), infos

    def _checked(self, actions: Any, names: list[str]) -> np.ndarray:
        count = len(self.battles.action_names)
        orders = action_array(actions, (*self._shape, len(names)), names, count)
        return orders if self._shape else orders[None]

    def _show_opponent(self, outputs: Outputs, restarted: list[int]) -> None:
        if self._opponent is None or not self._enemy_names:
            return
        view = self._enemy_form.of_batch(outputs[ENEMY].seen)
        self._enemy_view = view if self._shape else row_of(view, 0)
        if restarted:
            self._opponent.reset(np.isin(range(self.battles.count), restarted))
