"""Where finite games meet the searches: the options that name a game, and one audited search."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import typer

from agents.common.errors import InputError
from agents.mces import OpponentModels, Problem, Result, Settings, search
from agents.mces.results import Progress
from wargus_lite import model_file_v0, tiger_v0, uav_mission_v0, uav_pursuit_v0
from wargus_lite.tabular import Controller, FiniteEnv, Names, SavedPolicy
from wargus_lite.tabular.disclosure import opponent_models, reward_range
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.exact.values import Table
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Game, Seat, joint_names
from wargus_lite.tabular.gym_views import FiniteVectorEnv
from wargus_lite.tabular.model import Model
from wargus_lite_scripts.output import digest
from wargus_lite_scripts.terminal import messages

NAMED: dict[str, tuple[Callable[..., Game], dict[str, Any], tuple[str, ...]]] = {
    "tiger": (tiger_v0.game, {}, ("rivalry", "public_growl")),
    "dec-tiger": (tiger_v0.game, {"cooperative": True}, ("public_growl",)),
    "uav-pursuit": (uav_pursuit_v0.game, {}, ("width", "height")),
    "uav-mission": (uav_mission_v0.game, {}, ("width", "height")),
}
GameName = Annotated[
    str, typer.Argument(metavar="GAME", help=f"{', '.join(NAMED)}, or a .dpomdp or .POMDP file.")
]
Discount = Annotated[float, typer.Option(help="Used in place of a file's own.")]
Centralized = Annotated[
    bool, typer.Option("--centralized", help="The team pools its observations.")
]
Horizon = Annotated[
    int | None, typer.Option(help="Steps in an episode; by default the game's own, or 3.")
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


@dataclass(frozen=True)
class Match:
    """A game, and who learns in it. Without an opponent, a cooperative game's whole team does."""

    game: Game
    opponent: str | None = None
    source: dict[str, Any] = field(default_factory=dict)  # what repeats it
    centralized: bool = False
    saved: Controller | None = None  # the opponent, if it is not one of the game's

    @property
    def horizon(self) -> int:
        return self.game.horizon

    @cached_property
    def seat(self) -> Seat:
        return self.game.seat(self.saved or self.opponent)

    @property
    def decentralised(self) -> bool:
        return self.seat.agents > 1 and not self.centralized

    @cached_property
    def names(self) -> Names:
        """Of those who decide. A team that pools what it sees is one."""
        names, seated = self.game.model.names, slice(self.seat.agents)
        if self.decentralised:
            return names
        pooled = ([joint_names(own[seated])] for own in (names.actions, names.observations))
        return Names([" + ".join(names.agents[seated])], (), *pooled)

    @cached_property
    def model(self) -> Model:
        """Their game, for the exact solvers only."""
        return (
            self.game.model
            if self.decentralised
            else single_agent_model(self.game.model, self.seat)
        )

    def mention_the_discount(self, used: float) -> None:
        own = read_model(self.source["game"]).discount if "file_digest" in self.source else None
        if own not in (None, used):
            messages.print(f"The file's discount is {own:g}; pass --discount {own:g} to use it.")

    def env(self, render_mode: str | None = None) -> gymnasium.Env:
        """With one number for the deciders' actions, and one for their observations."""
        return FiniteEnv(self.game, self.saved or self.opponent, render_mode)

    def search(
        self,
        settings: Settings,
        seed: int,
        progress: Callable[[Progress], None] | None = None,
        discount: float = 1.0,
    ) -> Result:
        model = self.game.model
        team = (
            list(zip(model.action_counts, model.observation_counts, strict=True))
            * self.decentralised
        )
        return search(
            lambda rows: FiniteVectorEnv(self.game, rows, self.saved or self.opponent),
            Problem(self.horizon, *reward_range(model), model.blank_start, discount, team),
            settings,
            seed=seed,
            opponents=self._candidates() if settings.method == "mces-ip" else None,
            progress=progress,
        )

    def _candidates(self) -> OpponentModels:
        """The game's own opponents if it has any: the learner is not told which it faces."""
        known = self.game.opponents
        drawn = known and (self.saved or self.opponent in (*known, "mixed"))
        candidates = list(known.values()) if drawn else [self.seat.others]
        return OpponentModels(**opponent_models(self.game, self.seat.agents, candidates))


def tables_of(result: Result, at_the_start: bool = False) -> list[Table]:
    """The search's policies, as the exact solvers take them."""
    return [
        Table(agent.start if at_the_start else agent.policy, agent.sequences.successors())
        for agent in result.agents
    ]


def is_ours(name: str) -> bool:
    return bool(_known_name(name)) or Path(name).exists()


def given_options(**options: Any) -> dict[str, Any]:
    """Those that are None or False count as not given."""
    return {
        key: value for key, value in options.items() if value is not None and value is not False
    }


def saved_opponent(
    name: str | None, own: Collection[str]
) -> tuple[SavedPolicy | None, dict[str, Any]]:
    """The policy, if that is what this names, and the opponent's part of a run's settings."""
    if name is None or name in own or not (Path(name).exists() or Path(name).suffix):
        return None, {"opponent": name}
    policy = SavedPolicy.load(name)
    return policy, {"opponent": name, "opponent_digest": digest(policy.text().encode())}


def load_match(
    name: str,
    horizon: int | None,
    opponent: str | None = None,
    centralized: bool = False,
    **options: Any,
) -> Match:
    given = given_options(**options)
    if known := _known_name(name):
        build, settings, accepted = NAMED[known]
        source: dict[str, Any] = {"game": known}
    elif Path(name).exists():
        build = model_file_v0.game
        settings = {"path": name}
        accepted = ()
        source = {"game": name}
    else:
        raise InputError(f"{name} is neither a file nor one of {', '.join(NAMED)}")
    for key in given.keys() - set(accepted):
        raise InputError(f"--{key.replace('_', '-')} does not apply to {name}")
    game = build(**settings, **given, **({} if horizon is None else {"horizon": horizon}))
    if not known:
        source["file_digest"] = digest(Path(name).read_bytes())
    if opponent is None and not game.cooperative:
        opponent = next(iter(game.opponents))
    if centralized and opponent:
        raise InputError(
            "pooling, as by --centralized or mces-mp, is for a team with no opponent: "
            "dec-tiger, or a file"
        )
    saved, against = saved_opponent(opponent, (*game.opponents, "mixed", "random"))
    if saved and len(game.model.names.agents) == 1:
        raise InputError("a game of one agent takes no opponent")
    others = saved.opponent(game) if saved else None
    game.seat(others or opponent)  # refuses an unknown one now
    source |= given | against | {"horizon": game.horizon, "centralized": centralized}
    return Match(game, opponent, source, centralized, others)


def _known_name(name: str) -> str | None:
    """Registry ids, such as wargus_lite/UavPursuit-v0, name the same games."""
    plain = re.sub(r"^wargus_lite/|[-_]v0$|[-_]", "", name.lower())
    return next((known for known in NAMED if known.replace("-", "") == plain), None)
