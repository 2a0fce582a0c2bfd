"""The options that name a finite game, which may also be a user's own environment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Annotated, Any

import gymnasium
import typer

from agents.common.errors import InputError
from agents.common.runs import Run
from agents.mces import AnyEnv
from agents.mces.any_env import RANDOM, JointEnv, takes
from agents.mces.space_index import IndexedPlayer
from wargus_lite.finite_games import NAMED, given_options, policy_tree, saved_opponent
from wargus_lite.tabular import Controller, Names, SavedPolicy
from wargus_lite.tabular.saved_policy import ENDLESS, FILE_NAME
from wargus_lite_scripts.output import digest
from wargus_lite_scripts.terminal import console, printable

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help=f"{', '.join(NAMED)}, or a .dpomdp or .POMDP file.")
]
Discount = Annotated[
    float | None, typer.Option(help="By default the one that a model file states, or else 1.")
]
Centralized = Annotated[
    bool, typer.Option("--centralized", help="The team pools its observations.")
]
Horizon = Annotated[
    str | None,
    typer.Option(
        metavar="STEPS",
        help="Of an episode; by default the game's own, or 3. `solve` also takes inf.",
    ),
]
OpponentName = Annotated[
    str | None,
    typer.Option(
        help="The other agents' policy: one of the game's, mixed, random, or a run of "
        "solve or search."
    ),
]
Rivalry = Annotated[float | None, typer.Option(help="Tiger: the weight of the other's reward.")]
PublicGrowl = Annotated[bool, typer.Option("--public-growl", help="Tiger: both hear one growl.")]
Side = Annotated[int | None, typer.Option(help="UAV games: of the grid, in sectors.")]
_DIGESTS = {"model_text": "file_digest", "opponent_text": "opponent_digest"}


@dataclass(frozen=True)
class OwnMatch:
    """Like a `Match`, but of a user's environment, with no model to compute exact figures from."""

    make_env: AnyEnv
    source: dict[str, Any]

    @cached_property
    def names(self) -> Names:
        return _names(self.make_env)

    def env(self, render_mode: str | None = None) -> gymnasium.Env:
        shown = {"render_mode": render_mode} if render_mode else {}
        if not takes(self.make_env.make, **shown):
            raise InputError(f"to be watched, {self.source['game']} must take a render_mode")
        return JointEnv(self.make_env, self.make_env.make(**shown))

    def problem(self) -> dict[str, Any]:
        if "reward_range" not in self.source:
            raise InputError(
                "a certificate needs the lowest and the highest reward of one step; give them as "
                "--reward-range LOW HIGH, with 0 between them if an episode can end early"
            )
        low, high = self.source["reward_range"]
        known = {key: self.source[key] for key in ("horizon", "discount")}
        return known | {"lowest_reward": low, "highest_reward": high}

    def policy(self, controllers: Sequence[Controller]) -> SavedPolicy:
        return SavedPolicy(self.source, self.names, controllers, blank_start=False)


def load_own_match(
    game: str,
    horizon: Any,
    opponent: str | None = None,
    centralized: bool = False,
    discount: float | None = None,
    opponent_text: str | None = None,
    **options: Any,
) -> OwnMatch:
    """As `load_match`, for a Gymnasium id or MODULE:FUNCTION."""
    make = _maker(game)
    given = given_options(game, options, ("reward_range", "mean_reward"))
    if horizon in (None, ENDLESS):
        raise InputError(f"give the --horizon: how many steps of {game} count")
    saved, against = saved_opponent(opponent, opponent_text, [RANDOM])
    others: Any = opponent
    if saved:
        everyone = AnyEnv(make)
        policy = saved.as_others(_names(everyone), horizon)
        seats = everyone.indexes[1:]
        others = lambda: list(map(IndexedPlayer, policy.players(), seats))  # noqa: E731
    source = {"game": game, "own_environment": True, "horizon": horizon} | given | against
    source |= {"centralized": centralized, "discount": 1.0 if discount is None else discount}
    return OwnMatch(AnyEnv(make, others, centralized, given.get("mean_reward", False)), source)


def run_settings(source: Mapping[str, Any]) -> dict[str, Any]:
    """A game's part of a run's settings, with digests in place of the stored files."""
    settings = {key: own for key, own in source.items() if key not in _DIGESTS}
    for key in source.keys() & _DIGESTS:
        settings[_DIGESTS[key]] = digest(source[key].encode(errors="surrogatepass"))
    if source.get("own_environment"):
        # Its code may lie anywhere, so an earlier result is never taken for this one's.
        settings["loaded_at"] = f"{datetime.now():%Y-%m-%d %H:%M:%S.%f}"
    return settings


def horizon_of(typed: str | None) -> int | str | None:
    if typed is None or typed.lower() in (ENDLESS, "infinite", "infinity"):
        return typed and ENDLESS
    try:
        return int(typed)
    except ValueError:
        raise InputError(f"--horizon takes a whole number of steps or inf, not {typed!r}") from None


def print_policy(policy: SavedPolicy, how: str = "", marks: Sequence[Any] = ()) -> None:
    for agent, name in enumerate(policy.names.agents):
        console.print(printable(f"Policy of {name}{how}"), style="bold")
        console.print(policy_tree(policy, agent, marks[agent] if marks else None, printable))


def finish(run: Run, policy: SavedPolicy, summary: Mapping[str, Any]) -> None:
    with run.file(FILE_NAME) as path:
        path.write_text(policy.text(), encoding="utf-8")
    run.finish(summary)


def _names(env: AnyEnv) -> Names:
    agents = list(map(str, env.learners))
    actions, observations = (
        [index.names() for index in own] for own in zip(*env.indexes, strict=True)
    )
    return Names(agents if len(actions) > 1 else [" + ".join(agents)], (), actions, observations)


def _maker(name: str) -> Callable[..., Any]:
    from agents.common.importing import import_function, names_a_function

    if name in gymnasium.registry:
        return partial(gymnasium.make, name)
    if not names_a_function(name):
        raise InputError(
            f"{name} is neither a file nor one of {', '.join(NAMED)}, a Gymnasium id or "
            "MODULE:FUNCTION"
        )
    if not takes(function := import_function(name)):
        raise InputError(f"{name} must be a function that makes the environment, with no arguments")
    return function
