"""wargus-lite search: certified policy search on a finite game."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.common.runs import Run
from agents.mces import METHODS, Settings
from agents.mces.problem import EXPLORE, PRUNE, SLOW_EXPLORE
from agents.mces.results import Progress
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.shared import finite_games as games
from wargus_lite_scripts.shared import finite_policies
from wargus_lite_scripts.shared.outside_games import load_any_match
from wargus_lite_scripts.shared.search_report import report
from wargus_lite_scripts.terminal import messages, progress_bar, run_command

_TEAM_PRUNE, _TEAM_RESTARTS = 0.0, 3
_SECONDS_BETWEEN_LINES = 2
_QUIET_STEPS = 20_000
_OWN: Any = {"rich_help_panel": "For an environment of your own"}


def main(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help=f"{', '.join(games.NAMED)}; a .dpomdp or .POMDP file; a Gymnasium id; or "
            "MODULE:FUNCTION that makes a Gymnasium or PettingZoo parallel environment.",
        ),
    ],
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = Settings.method,
    horizon: games.Horizon = None,
    discount: games.Discount = 1.0,
    centralized: games.Centralized = False,
    opponent: games.OpponentName = None,
    explore: Annotated[
        int | None,
        typer.Option(
            metavar="STEPS",
            help=f"Before the climb: {EXPLORE:,}, or {SLOW_EXPLORE:,} in your own environment; "
            "none for the paper's methods.",
        ),
    ] = None,
    epsilon: Annotated[
        float, typer.Option(help="The tolerance, as a share of one step's reward range.")
    ] = Settings.epsilon,
    delta: Annotated[
        float, typer.Option(help="The chance that each claim of the certificate fails.")
    ] = Settings.delta,
    prune: Annotated[
        float | None,
        typer.Option(
            help=f"Regret allowed to pruning: {PRUNE} if that is affordable; none for mces-mp."
        ),
    ] = None,
    restarts: Annotated[
        int | None,
        typer.Option(help=f"Climbs from random policies: none, or {_TEAM_RESTARTS} for mces-mp."),
    ] = None,
    max_steps: Annotated[int, typer.Option(help="The step budget.")] = Settings.max_steps,
    rivalry: games.Rivalry = None,
    public_growl: games.PublicGrowl = False,
    width: games.Side = None,
    height: games.Side = None,
    reward_range: Annotated[
        tuple[float, float] | None, typer.Option(metavar="LOW HIGH", help="Of one step.", **_OWN)
    ] = None,
    mean_reward: Annotated[
        bool, typer.Option("--mean-reward", help="Agents whose rewards differ are a team.", **_OWN)
    ] = False,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Learn a policy by sampling, and say what is certified of it. Ctrl-C keeps the best so far."""
    pooling = method == "mces-mp"
    if prune is None and pooling:
        prune = _TEAM_PRUNE
    if restarts is None:
        restarts = _TEAM_RESTARTS if pooling else Settings.restarts
    settings = Settings(method, epsilon, delta, prune, restarts, max_steps, explore)
    options = {"rivalry": rivalry, "public_growl": public_growl, "width": width, "height": height}
    own = {"reward_range": reward_range, "mean_reward": mean_reward}
    match = load_any_match(game, horizon, opponent, centralized or pooling, **options, **own)
    if method == "mces-ip" and len(match.names.agents) > 1:
        raise InputError(
            "mces-ip is for one agent or a pooled team; add --opponent or --centralized"
        )
    if isinstance(match, games.Match):
        match.mention_the_discount(discount)
    source = match.source | {"discount": discount}
    identity = source | asdict(settings) | {"seed": seed}
    summary: Any = None

    def finish(run: Run) -> None:
        nodes = [finite_policies.nodes_of(agent) for agent in result.agents]
        finite_policies.save(run, source, match.names, nodes)
        run.finish(summary)

    try:
        with open_run("search", identity, out) as run:
            with progress_bar("Sequences settled") as bar:
                result = match.search(settings, seed, _reporter(bar), discount)
            summary = report(match, result)
            if result.ending == "interrupted":
                raise KeyboardInterrupt
            finish(run)
    except KeyboardInterrupt:
        # As a run of its own, so that it can never stand in for the finished one.
        if summary is not None:
            with open_run(
                "search", identity | {"interrupted_at": summary["env_steps"]}, out
            ) as run:
                finish(run)
        raise


def _reporter(bar: Callable[[int, int], None]) -> Callable[[Progress], None]:
    due = 0.0

    def report(now: Progress) -> None:
        nonlocal due
        bar(now.kept - now.undecided, now.kept)
        if (
            now.undecided or (not now.climb and now.steps > _QUIET_STEPS)
        ) and time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            messages.print(
                f"climb {now.climb}: {now.steps:,} steps, {now.moves} moves, "
                f"{now.undecided:,} of {now.kept:,} sequences undecided"
                if now.climb
                else f"exploring: {now.steps:,} steps"
            )

    return report


if __name__ == "__main__":
    run_command(main)
