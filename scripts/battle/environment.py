"""The battle and the options that the learning commands share."""

from functools import partial
from typing import Annotated, Any

import gymnasium
import typer

from agents.common.description import BattleDescription
from agents.evaluation.battles import MakeEnv

# The module's name makes a worker register the environment before it builds one.
make_env: MakeEnv = partial(gymnasium.make_vec, "wargus_lite:wargus_lite/Battle-v0")

SeedCount = Annotated[int, typer.Option("--seeds", min=1, max=1000, help="How many seeds.")]
Episodes = Annotated[int, typer.Option(min=1, max=10**6, help="Episodes in each run.")]
StepSize = Annotated[float, typer.Option(help="OLPOMDP's step size, η.")]
TraceDecay = Annotated[float, typer.Option(help="OLPOMDP's trace decay, β.")]
RewardLimit = Annotated[
    float, typer.Option(help="Rewards are clipped to this before they teach; inf for none.")
]


def metadata_of(scenario: Any, **options: Any) -> dict[str, Any]:
    return make_env(num_envs=1, scenario=scenario, **options).metadata


def portable(scenario: Any, **options: Any) -> tuple[partial, dict[str, Any]]:
    """A maker of this battle that needs no file on a worker, and its part of a run's settings.

    A bad option is refused here, before any work starts.
    """
    battle = BattleDescription.of(metadata_of(scenario, **options))
    label = scenario if isinstance(scenario, str) else battle.label
    undescribed = {name: options[name] for name in ("opponent", "pad") if name in options}
    options.pop("opponent", None)
    settings = {"scenario": label, **options, "battle": battle.stored()}
    return partial(make_env, **battle.arguments, **undescribed), settings
