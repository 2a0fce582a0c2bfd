"""A game, and who learns in it: what `solve` and `search` work on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.disclosure import opponent_models, reward_range
from wargus_lite.tabular.exact import TooLarge, solve_decentralized
from wargus_lite.tabular.exact.approximate import upper_bound_on
from wargus_lite.tabular.exact.audit import audit, pruning_regret
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.values import BUDGET, action_values, joint_value, summed
from wargus_lite.tabular.game import Game, Opponent, Seat
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.model import Model, Names
from wargus_lite.tabular.saved_policy import ENDLESS, SavedPolicy, steps_that_count

_EFFORT = 0.2  # of the solver's: the optimum is only for comparison
_NEGLIGIBLE = 1e-9  # the weight of the steps that an endless value leaves out
_ENDLESS = 4 * BUDGET


@dataclass(frozen=True)
class Match:
    """A game, and who learns in it. `load_match` makes one from names.

    Attributes:
        game: The game.
        opponent: Plays all agents but the first. Without one, a cooperative game's team learns.
        centralized: Whether that team pools what it sees.
        discount: From 0 to 1.
        source: The arguments with which `load_match` makes it again, if it can.
        endless: Whether it has no horizon. The game's is then where the rest hardly counts.
    """

    game: Game
    opponent: Opponent = None
    centralized: bool = False
    discount: float = 1.0
    source: Mapping[str, Any] = field(default_factory=dict)
    endless: bool = False

    @property
    def horizon(self) -> int:
        return self.game.horizon

    @cached_property
    def seat(self) -> Seat:
        return self.game.seat(self.opponent)

    @property
    def decentralised(self) -> bool:
        return self.seat.agents > 1 and not self.centralized

    @cached_property
    def names(self) -> Names:
        """Of those who decide. A team that pools what it sees is one."""
        names = self.game.model.names.of_agents(range(self.seat.agents))
        return names if self.decentralised else names.pooled()

    @cached_property
    def model(self) -> Model:
        """Their game, for the exact solvers only."""
        model = self.game.model
        return model if self.decentralised else single_agent_model(model, self.seat)

    def env(self, render_mode: str | None = None) -> FiniteEnv:
        """With one number for the deciders' actions, and one for their observations."""
        return FiniteEnv(self.game, self.opponent, render_mode)

    def make_env(self, rows: int) -> FiniteVectorEnv:
        """The same as a vector environment."""
        return FiniteVectorEnv(self.game, rows, self.opponent)

    def problem(self) -> dict[str, Any]:
        """What a search is told: the fields of `agents.mces.Problem`."""
        model = self.game.model
        lowest, highest = reward_range(model)
        team = list(zip(model.action_counts, model.observation_counts, strict=True))
        return {
            "horizon": self.horizon,
            "lowest_reward": lowest,
            "highest_reward": highest,
            "blank_start": model.blank_start,
            "discount": self.discount,
            "team": team if self.decentralised else [],
        }

    def opponent_models(self) -> dict[str, np.ndarray]:
        """The game's own opponents if it has any: MCES-IP is not told which it faces."""
        known = self.game.opponents
        drawn = known and self.opponent not in (None, "random")
        candidates = list(known.values()) if drawn else [self.seat.others]
        return opponent_models(self.game, self.seat.agents, candidates)

    def policy(self, controllers: Sequence[Controller]) -> SavedPolicy:
        """The deciders' controllers, with what is needed to play them on this game again."""
        source = self.source or {"game": f"your own {self.game.name}", "opponent": None}
        horizon = ENDLESS if self.endless else self.horizon
        source = {**source, "horizon": horizon, "discount": self.discount}
        return SavedPolicy(source, self.names, controllers, self.game.model.blank_start)

    def value(self, controllers: Sequence[Controller], budget: int | None = None) -> float:
        """The deciders' exact mean return. `budget` is as in `joint_value`."""
        if self.endless:
            steps = steps_that_count(self.discount, _NEGLIGIBLE)
            return float(
                summed(self.model, controllers, steps, self.discount, budget or _ENDLESS)[0]
            )
        return float(joint_value(self.model, controllers, self.horizon, self.discount, budget)[0])

    def reach(self, graphs: Sequence[Mapping[str, Any]]) -> np.ndarray:
        """The chance that the first agent acts at each node of a search's policy."""
        return action_values(self.model, self.names.controllers(graphs), self.horizon).reach

    def exact_figures(self, claims: Mapping[str, Any]) -> Iterator[tuple[str, float | bool]]:
        """Judge a search by its `Result.claims()`: each figure's name and value, cheapest first."""
        policies, starts = (
            [each.dense() for each in self.names.controllers(claims[key])]
            for key in ("policies", "starts")
        )
        model, horizon, discount, kept = self.model, self.horizon, self.discount, claims["kept"]
        yield "value", self.value(policies, BUDGET)
        yield "start_value", self.value(starts, BUDGET)
        if claims["certified"]:
            moves, tolerance = claims["moves"], claims["tolerance"]
            checked = audit(model, horizon, starts, moves, kept, tolerance, discount)
            yield "guarantee_held", checked.held
        try:
            best = solve_decentralized(model, horizon, discount, _EFFORT).value
        except TooLarge:
            yield "upper_bound", upper_bound_on(model, horizon, discount, _EFFORT)
            return
        yield "best_value", best
        if claims["certified"] and len(policies) == 1:
            yield "regret", pruning_regret(model, horizon, policies[0], kept[0], discount)
