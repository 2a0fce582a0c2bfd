"""The battle and the options that the learning commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import typer

from agents.evaluation.battles import MakeEnv
from wargus_lite.battle import catalogue
from wargus_lite_scripts.output import digest

# The module's name makes a worker register the environment before it builds one.
make_env: MakeEnv = partial(gymnasium.make_vec, "wargus_lite:wargus_lite/Battle-v0")

SeedCount = Annotated[int, typer.Option("--seeds", min=1, max=1000, help="How many seeds.")]
Episodes = Annotated[int, typer.Option(min=1, max=10**6, help="Episodes in each run.")]
StepSize = Annotated[float, typer.Option(help="OLPOMDP's step size, η.")]
TraceDecay = Annotated[float, typer.Option(help="OLPOMDP's trace decay, β.")]
RewardLimit = Annotated[
    float, typer.Option(help="Rewards are clipped to this before they teach; inf for none.")
]


def portable(scenario: str, **options: Any) -> tuple[partial, dict[str, Any]]:
    """A maker of this battle that needs no file on a worker, and its part of a run's settings."""
    settings = {"scenario": scenario, **options}
    source: catalogue.Source = scenario
    if not (catalogue.is_generated(scenario) or scenario in catalogue.MAPS):
        source = catalogue.load_scenario(scenario)
        settings["scenario_digest"] = digest(Path(scenario).read_bytes())
    maker = partial(make_env, scenario=source, **options)
    maker(num_envs=1)  # a bad option is refused here, before any work starts
    return maker, settings
