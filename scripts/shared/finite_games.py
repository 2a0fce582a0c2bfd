"""Where finite games meet the searches: the options that name a game, and one audited search."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.mces import OpponentModels, Problem, Result, Settings, search
from agents.mces.results import Progress
from wargus_lite import model_file_v0, tiger_v0, uav_mission_v0, uav_pursuit_v0
from wargus_lite.tabular.disclosure import opponent_models, reward_range
from wargus_lite.tabular.exact.single_agent import single_agent_model
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Game, Seat
from wargus_lite.tabular.gym_views import FiniteVectorEnv
from wargus_lite.tabular.model import Model
from wargus_lite_scripts.output import digest

_NAMED: dict[str, tuple[Callable[..., Game], dict[str, Any], tuple[str, ...]]] = {
    "tiger": (tiger_v0.game, {}, ("rivalry", "public_growl")),
    "dec-tiger": (tiger_v0.game, {"cooperative": True}, ("public_growl",)),
    "uav-pursuit": (uav_pursuit_v0.game, {}, ("width", "height")),
    "uav-mission": (uav_mission_v0.game, {}, ("width", "height")),
}
GameName = Annotated[
    str, typer.Argument(metavar="GAME", help=f"{', '.join(_NAMED)}, or a .dpomdp or .POMDP file.")
]
Horizon = Annotated[
    int | None, typer.Option(help="Steps in an episode; by default the game's own, or 3.")
]
OpponentName = Annotated[
    str | None,
    typer.Option(help="The other agents' policy: one of the game's, 'mixed' or 'random'."),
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

    @cached_property
    def seat(self) -> Seat:
        return self.game.seat(self.opponent)

    @cached_property
    def single_agent(self) -> Model:
        """For the exact solvers only."""
        return single_agent_model(self.game.model, self.seat)

    @property
    def file_discount(self) -> float | None:
        """What a model file declares. Its environment does not apply it."""
        return read_model(self.source["game"]).discount if "file_digest" in self.source else None

    def search(
        self, settings: Settings, seed: int, progress: Callable[[Progress], None] | None = None
    ) -> Result:
        model = self.game.model
        return search(
            lambda rows: FiniteVectorEnv(self.game, rows, self.opponent),
            Problem(self.game.horizon, *reward_range(model), model.blank_start),
            settings,
            seed=seed,
            opponents=self._candidates() if settings.method == "mces-ip" else None,
            progress=progress,
        )

    def _candidates(self) -> OpponentModels:
        """The game's whole set if the opponent comes from it: the learner is not told which."""
        known = self.game.opponents
        drawn = self.opponent in (*known, "mixed")
        candidates = list(known.values()) if drawn else [self.seat.others]
        return OpponentModels(**opponent_models(self.game, self.seat.agents, candidates))


def load_match(
    name: str, horizon: int | None, opponent: str | None = None, **options: Any
) -> Match:
    """Options that are None or False count as not given."""
    given = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    if known := _known_name(name):
        build, settings, accepted = _NAMED[known]
        source = {"game": known}
    elif Path(name).exists():
        build = model_file_v0.game
        settings = {"path": name}
        accepted = ()
        source = {"game": name}
    else:
        raise InputError(f"{name} is neither a file nor one of {', '.join(_NAMED)}")
    for key in given.keys() - set(accepted):
        raise InputError(f"--{key.replace('_', '-')} does not apply to {name}")
    game = build(**settings, **given, **({} if horizon is None else {"horizon": horizon}))
    if not known:
        source["file_digest"] = digest(Path(name).read_bytes())
    if opponent is None and not game.cooperative:
        opponent = next(iter(game.opponents))
    game.seat(opponent)  # refuses an unknown one now
    return Match(game, opponent, source | given | {"horizon": game.horizon, "opponent": opponent})


def _known_name(name: str) -> str | None:
    """Registry ids, such as wargus_lite/UavPursuit-v0, name the same games."""
    plain = re.sub(r"^wargus_lite/|[-_]v0$|[-_]", "", name.lower())
    return next((known for known in _NAMED if known.replace("-", "") == plain), None)
