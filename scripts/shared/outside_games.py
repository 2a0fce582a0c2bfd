"""A user's own environment as a game to search, named by MODULE:FUNCTION or by its Gymnasium id."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from inspect import signature
from typing import Any

import gymnasium

from agents.common.errors import InputError
from agents.mces import AnyEnv, Problem, Result, Settings, search
from agents.mces.any_env import RANDOM, JointEnv
from agents.mces.codes import Code
from agents.mces.results import Progress
from wargus_lite.tabular import Names
from wargus_lite.tabular.saved_policy import AgentPolicy, Player
from wargus_lite_scripts.shared import finite_games
from wargus_lite_scripts.shared.finite_games import NAMED, Match


@dataclass(frozen=True)
class OutsideMatch:
    """Like a `Match`, but with no model to compute exact figures from."""

    game: AnyEnv
    source: dict[str, Any]

    @property
    def horizon(self) -> int:
        return self.source["horizon"]

    @property
    def opponent(self) -> str | None:
        return self.source["opponent"]

    @cached_property
    def names(self) -> Names:
        agents = list(map(str, self.game.learners))
        agents = agents if len(self.game.codes) > 1 else [" + ".join(agents)]
        actions, observations = (
            [code.names() for code in own] for own in zip(*self.game.codes, strict=True)
        )
        return Names(agents, (), actions, observations)

    def env(self, render_mode: str | None = None) -> gymnasium.Env:
        shown = {"render_mode": render_mode} if render_mode else {}
        try:
            signature(self.game.make).bind(**shown)
        except TypeError:
            raise InputError(
                f"to be watched, {self.source['game']} must take a render_mode"
            ) from None
        return JointEnv(self.game, self.game.make(**shown))

    def search(
        self, settings: Settings, seed: int, progress: Callable[[Progress], None], discount: float
    ) -> Result:
        if "reward_range" not in self.source:
            raise InputError(
                "a certificate needs the lowest and the highest reward of one step; "
                "give them as --reward-range LOW HIGH, with 0 between them if an episode "
                "can end early"
            )
        low, high = self.source["reward_range"]
        problem = Problem(self.horizon, low, high, discount=discount)
        return search(self.game, problem, settings, seed=seed, progress=progress)


class _Outsider:
    """A saved policy that plays on the environment's own values."""

    def __init__(self, policy: AgentPolicy, actions: Code, observations: Code) -> None:
        self._player = Player(policy)
        self._actions = actions
        self._observations = observations
        self.reset = self._player.reset

    def __call__(self, observation: Any) -> Any:
        return self._actions.decode(self._player(self._observations.encode(observation)))


def load_any_match(
    name: str,
    horizon: int | None,
    opponent: str | None = None,
    centralized: bool = False,
    **options: Any,
) -> Match | OutsideMatch:
    if finite_games.is_ours(name):
        return finite_games.load_match(name, horizon, opponent, centralized, **options)
    make = _maker(name)
    given = finite_games.given_options(**options)
    for key in given.keys() - {"reward_range", "mean_reward"}:
        raise InputError(f"--{key.replace('_', '-')} does not apply to {name}")
    if horizon is None:
        raise InputError(f"give the --horizon: how many steps of {name} count")
    saved, against = finite_games.saved_opponent(opponent, [RANDOM])
    others: Any = opponent
    if saved:
        codes = AnyEnv(make).own_codes
        actions, observations = ([code.names() for code in own] for own in zip(*codes, strict=True))
        seats = list(zip(saved.as_others(actions, observations, horizon), codes[1:], strict=True))
        others = lambda: [_Outsider(policy, *own) for policy, own in seats]  # noqa: E731
    game = AnyEnv(make, others, centralized, given.get("mean_reward", False))
    source = {"game": name, "horizon": horizon, "centralized": centralized} | given | against
    # Its code may lie anywhere, so an earlier result is never taken for this one's.
    return OutsideMatch(game, source | {"loaded_at": f"{datetime.now():%Y-%m-%d %H:%M:%S.%f}"})


def _maker(name: str) -> Callable[..., Any]:
    from agents.common.importing import import_function, names_a_function

    if name in gymnasium.registry:
        return partial(gymnasium.make, name)
    if not names_a_function(name):
        raise InputError(
            f"{name} is neither a file nor one of {', '.join(NAMED)}, a Gymnasium id or "
            f"MODULE:FUNCTION"
        )
    function = import_function(name)
    try:
        signature(function).bind()
    except TypeError:
        raise InputError(
            f"{name} must be a function that makes the environment, with no arguments"
        ) from None
    return function
