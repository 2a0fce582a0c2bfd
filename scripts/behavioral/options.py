"""The options that `study`, `simulate`, `recover` and `fit` share."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from agents.behavioral.files.steps import MAX_ROWS
from agents.behavioral.models import MODELS
from agents.behavioral.trials import MAX_ARMS, BanditTask, Protocol
from agents.common.errors import InputError

_SECTORS = "'X,Y X,Y ...'"
NAMES = f"{', '.join(MODELS)}; your own MODULE:NAME; or parts joined by +."
_SEVERAL = f"{NAMES} Repeatable. Your own join the usual ones, unless one of those is named."
Models = Annotated[list[str] | None, Option("--model", metavar="NAME", help=_SEVERAL)]
Hierarchical = Annotated[
    bool, Option("--hierarchical", help="Fit each person, under a group that is learned too.")
]
SpillEveryStep = Annotated[
    bool, Option("--spill-every-step", help="Spill over also when the reward is zero.")
]


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """For Typer, each field of a parameter that is a dataclass becomes an option of its own."""
    own = signature(command).parameters
    groups: dict[str, Any] = {
        name: own[name].annotation for name in own if is_dataclass(own[name].annotation)
    }
    flat: dict[str, Parameter] = {}
    for name, each in own.items():
        flat |= signature(each.annotation).parameters if name in groups else {name: each}

    @wraps(command)
    def run(**options: Any) -> None:
        for name, group in groups.items():
            options[name] = group(*map(options.pop, signature(group).parameters))
        command(**options)

    keywords = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat.values()]
    run.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in flat.items()}
    return run


@dataclass
class MissionOptions:
    trials: Annotated[int, Option(min=1, max=1000, help="Trials for each participant.")] = 20
    size: Annotated[tuple[int, int], Option(metavar="WIDTH HEIGHT", help="The grid.")] = (4, 4)
    path: Annotated[
        str | None,
        Option(metavar=_SECTORS, help="From start to goal; by default a diagonal staircase."),
    ] = None
    predator: Annotated[
        str | None,
        Option(metavar=_SECTORS, help="Where it may start; on the default map, '3,0 2,2'."),
    ] = None
    opponent: Annotated[
        str, Option(metavar="NAME", help="It moves as: hunter, sentry, random or mixed.")
    ] = "hunter"

    def protocol(self) -> tuple[Protocol, dict[str, Any]]:
        """The study's protocol, and the settings that decide it."""
        from wargus_lite import uav_mission_v0  # `fit` starts without it

        width, height = self.size
        settings: dict[str, Any] = {"width": width, "height": height, "opponent": self.opponent}
        settings["path"] = _sectors("--path", self.path)
        settings["predator"] = _sectors("--predator", self.predator)
        env = uav_mission_v0.gym_env(render_mode="rgb_array", show_predator=False, **settings)
        protocol = Protocol(env, uav_mission_v0.success_chances(**settings), self.trials)
        return protocol, settings | {"trials": self.trials}


@dataclass
class SimulationOptions(MissionOptions):
    arms: Annotated[
        int | None,
        Option(min=2, max=MAX_ARMS, help="Choices in a bandit, in place of the mission."),
    ] = None
    blocks: Annotated[
        int | None, Option(min=1, max=1000, help="Of --trials each, in a bandit.  [default: 5]")
    ] = None
    offered: Annotated[
        int | None, Option(help="How many of the arms a trial shows. Each block has new ones.")
    ] = None
    cues: Annotated[
        int | None, Option(help="Each has chances of its own.  [default: 1, or 4 in go/no-go]")
    ] = None
    go_no_go: Annotated[
        bool, Option("--go-no-go", help="Cues for going or not going, to win or to avoid a loss.")
    ] = False
    participants: Annotated[int, Option(min=1, max=10_000, help="Simulated participants.")] = 43
    noise: Annotated[float, Option(help="The standard deviation of each judgment's noise.")] = 0.1
    spread: Annotated[
        float,
        Option(help="How far people differ: the standard deviation of each logit, such as 0.5."),
    ] = 0.0
    learning_rate: Annotated[float | None, Option(help="α  [default: 0.3]")] = None
    discount: Annotated[float, Option(help="γ; if not 1, `fit` needs --fit-discount.")] = 1.0
    forgetting: Annotated[
        float | None, Option(help="φ, the share of the old value that is kept.  [default: 0.8]")
    ] = None
    spill_over: Annotated[
        float | None,
        Option(help="ε. Even at 0, a reward shrinks the neighbours' values.  [default: 0.2]"),
    ] = None
    weighting: Annotated[float | None, Option(help="β, of Prelec's curve.  [default: 0.65]")] = None
    assigned: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Any parameter's typical value. Repeatable."),
    ] = None
    spill_every_step: SpillEveryStep = False

    def __post_init__(self) -> None:
        if self.cues is not None or self.go_no_go:
            self.arms = self.arms or 2

    def task(self) -> tuple[Protocol | BanditTask, dict[str, Any]]:
        """A bandit if it has `arms`, or else the mission; and the simulation's settings."""
        task: Protocol | BanditTask
        if self.arms:
            cues = (4 if self.go_no_go else 1) if self.cues is None else self.cues
            design = self.blocks or BanditTask.blocks, self.offered, cues, self.go_no_go
            task = BanditTask(self.arms, self.trials, *design)
            settings, rows = asdict(task), task.blocks
        elif self.blocks or self.offered:
            raise InputError("only a bandit has --blocks or --offered; add --arms")
        else:
            task, settings = self.protocol()
            rows = len(task.path)
        if (most := self.participants * self.trials * rows) > MAX_ROWS:
            raise InputError(f"a data set could have {most:,} rows, and the limit is {MAX_ROWS:,}")
        people = "participants", "noise", "spread", "spill_every_step"
        return task, settings | {name: getattr(self, name) for name in people}

    def values(self) -> dict[str, float]:
        """Those that were given, by their own options or by --set."""
        names = "learning_rate", "discount", "forgetting", "spill_over", "weighting"
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        given |= assignments("--set", self.assigned)
        if "temperature" in given and not self.arms:
            raise InputError("only choices have a temperature; add --arms")
        return given


def assignments(option: str, texts: Iterable[str] | None) -> dict[str, float]:
    found = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        try:
            found[name.strip().replace("-", "_")] = float(value)
        except ValueError:
            advice = f"{option} takes NAME=VALUE, like forgetting=1, not {text!r}"
            raise InputError(advice) from None
    return found


def _sectors(option: str, text: str | None) -> list[tuple[int, int]] | None:
    if text is None:
        return None
    pair = r"(\d{1,3})\s*,\s*(\d{1,3})"
    found = re.findall(pair, text)
    if not found or re.sub(pair, "", text).strip(" ,;()[]"):
        raise InputError(f"{option} takes sectors such as '0,0 1,0 1,1', not {text!r}")
    return [(int(x), int(y)) for x, y in found]
