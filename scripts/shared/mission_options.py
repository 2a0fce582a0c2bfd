"""The options that `study`, `simulate` and `recover` share."""

import re
from typing import Annotated, Any

import typer

from agents.behavioral.files.steps import MAX_ROWS
from agents.behavioral.models import Parameters
from agents.behavioral.trials import Protocol
from agents.common.errors import InputError
from wargus_lite import uav_mission_v0

_BIASES = {"forgetting": 0.8, "spill_over": 0.2, "weighting": 0.65}
_SECTORS = "'X,Y X,Y ...'"
Trials = Annotated[int, typer.Option(min=1, max=1000, help="Trials for each participant.")]
Size = Annotated[tuple[int, int], typer.Option(metavar="WIDTH HEIGHT", help="The grid.")]
Route = Annotated[
    str | None,
    typer.Option(metavar=_SECTORS, help="From start to goal; by default a diagonal staircase."),
]
Predator = Annotated[
    str | None,
    typer.Option(metavar=_SECTORS, help="Where it may start; on the default map, '3,0 2,2'."),
]
Opponent = Annotated[
    str, typer.Option(metavar="NAME", help="It moves as: hunter, sentry, random or mixed.")
]

Participants = Annotated[int, typer.Option(min=1, max=10_000, help="Simulated participants.")]
Noise = Annotated[float, typer.Option(help="The standard deviation of each judgment's noise.")]
LearningRate = Annotated[float, typer.Option(help="α")]
Forgetting = Annotated[
    float | None, typer.Option(help="φ, the share of the old value that is kept.  [default: 0.8]")
]
SpillOver = Annotated[
    float | None,
    typer.Option(help="ε. Even at 0, a reward shrinks the neighbours' values.  [default: 0.2]"),
]
Weighting = Annotated[float | None, typer.Option(help="β, of Prelec's curve.  [default: 0.65]")]
SpillEveryStep = Annotated[
    bool, typer.Option("--spill-every-step", help="Spill over also when the reward is zero.")
]


def open_protocol(
    trials: int, size: tuple[int, int], path: str | None, predator: str | None, opponent: str
) -> tuple[Protocol, dict[str, Any]]:
    """The study's protocol, and the settings that decide it."""
    settings: dict[str, Any] = {"width": size[0], "height": size[1], "opponent": opponent}
    settings |= {"path": _sectors("--path", path), "predator": _sectors("--predator", predator)}
    env = uav_mission_v0.gym_env(render_mode="rgb_array", show_predator=False, **settings)
    protocol = Protocol(env, uav_mission_v0.success_chances(**settings), trials)
    return protocol, settings | {"trials": trials}


def learner(
    model: str, learning_rate: float, discount: float, every_step: bool, **biases: float | None
) -> Parameters:
    """A learner of `model`. A bias that is None takes its default."""
    given = {name: value for name, value in biases.items() if value is not None}
    full = Parameters(learning_rate, discount, spill_every_step=every_step, **_BIASES | given)
    kept = full.within(model)
    if lacking := [name for name in given if name not in kept.values()]:
        raise InputError(f"the {model} model has no {' or '.join(lacking)}; see --model")
    return kept


def check_rows(protocol: Protocol, participants: int) -> None:
    if (most := participants * protocol.trials * len(protocol.path)) > MAX_ROWS:
        raise InputError(f"a data set could have {most:,} rows, and the limit is {MAX_ROWS:,}")


def _sectors(option: str, text: str | None) -> list[tuple[int, int]] | None:
    if text is None:
        return None
    pair = r"(\d{1,3})\s*,\s*(\d{1,3})"
    found = re.findall(pair, text)
    if not found or re.sub(pair, "", text).strip(" ,;()[]"):
        raise InputError(f"{option} takes sectors such as '0,0 1,0 1,1', not {text!r}")
    return [(int(x), int(y)) for x, y in found]
