"""The options that `study`, `simulate` and `recover` share."""

import re
from dataclasses import asdict
from typing import Annotated, Any

import typer

from agents.behavioral.files.steps import MAX_ROWS
from agents.behavioral.trials import MAX_ARMS, BanditTask, Protocol
from agents.common.errors import InputError
from wargus_lite import uav_mission_v0
from wargus_lite_scripts.shared.behavioral_models import assignments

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
Spread = Annotated[
    float,
    typer.Option(help="How far people differ: the standard deviation of each logit, such as 0.5."),
]
Arms = Annotated[
    int | None,
    typer.Option(min=2, max=MAX_ARMS, help="Choices in a bandit, in place of the mission."),
]
Blocks = Annotated[
    int | None, typer.Option(min=1, max=1000, help="Of --trials each, in a bandit.  [default: 5]")
]
Assigned = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any parameter's typical value. Repeatable."),
]
LearningRate = Annotated[float | None, typer.Option(help="α  [default: 0.3]")]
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


def open_task(
    participants: int, arms: int | None, blocks: int | None, trials: int, *mission: Any
) -> tuple[Protocol | BanditTask, dict[str, Any]]:
    """A bandit if it has `arms`, or else the mission as `open_protocol` takes it."""
    task: Protocol | BanditTask
    if arms:
        task = BanditTask(arms, trials, blocks or BanditTask.blocks)
        settings, rows = asdict(task), task.blocks
    elif blocks:
        raise InputError("only a bandit has --blocks; add --arms")
    else:
        task, settings = open_protocol(trials, *mission)
        rows = len(task.path)
    if (most := participants * trials * rows) > MAX_ROWS:
        raise InputError(f"a data set could have {most:,} rows, and the limit is {MAX_ROWS:,}")
    return task, settings | {"participants": participants}


def values(assigned: list[str] | None, arms: int | None, **named: float | None) -> dict[str, float]:
    """Those that were given, by their own options or by --set."""
    given = {name: value for name, value in named.items() if value is not None}
    given |= assignments("--set", assigned)
    if "temperature" in given and not arms:
        raise InputError("only choices have a temperature; add --arms")
    return given


def _sectors(option: str, text: str | None) -> list[tuple[int, int]] | None:
    if text is None:
        return None
    pair = r"(\d{1,3})\s*,\s*(\d{1,3})"
    found = re.findall(pair, text)
    if not found or re.sub(pair, "", text).strip(" ,;()[]"):
        raise InputError(f"{option} takes sectors such as '0,0 1,0 1,1', not {text!r}")
    return [(int(x), int(y)) for x, y in found]
