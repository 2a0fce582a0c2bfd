"""wargus-lite search: certified policy search on a finite game."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.mces import METHODS, Result, Settings, report, search_match, summary
from agents.mces.problem import EXPLORE, PRUNE, SLOW_EXPLORE
from agents.mces.results import Progress, discounting
from wargus_lite.common.errors import InputError as SolverLimit
from wargus_lite.finite_games import NAMED, Match, is_known, load_match
from wargus_lite.tabular.saved_policy import ENDLESS
from wargus_lite_scripts.finite import options as games
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.terminal import messages, print_report, progress_bar, run_command

_TEAM_PRUNE, _TEAM_RESTARTS = 0.0, 3
_SECONDS_BETWEEN_LINES = 2
_QUIET_STEPS = 20_000
_OWN: Any = {"rich_help_panel": "For an environment of your own"}


def main(
    game: Annotated[
        str,
        typer.Argument(
            metavar="GAME",
            help=f"{', '.join(NAMED)}; a .dpomdp or .POMDP file; a Gymnasium id; or "
            "MODULE:FUNCTION that makes a Gymnasium or PettingZoo parallel environment.",
        ),
    ],
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = Settings.method,
    horizon: games.Horizon = None,
    discount: games.Discount = None,
    centralized: games.Centralized = False,
    opponent: games.OpponentName = None,
    explore: Annotated[
        int | None,
        typer.Option(
            metavar="STEPS",
            help=f"Before the climb: {EXPLORE:,}, or {SLOW_EXPLORE:,} in your own environment; "
            "none for the paper's methods. It also scales the search for a compact controller.",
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
    options: Any = {
        "rivalry": rivalry,
        "public_growl": public_growl,
        "width": width,
        "height": height,
    }
    options |= {"reward_range": reward_range, "mean_reward": mean_reward}
    if (steps := games.horizon_of(horizon)) == ENDLESS:
        raise InputError(
            "a search plays whole episodes, so give a --horizon after which the discount leaves "
            "little, such as 100 for 0.95. With a model, `solve --horizon inf` needs none"
        )
    arguments = game, steps, opponent, centralized or pooling, discount
    match = (load_match if is_known(game) else games.load_own_match)(*arguments, **options)
    if method == "mces-ip" and len(match.names.agents) > 1:
        raise InputError(
            "mces-ip is for one agent or a pooled team; add --opponent or --centralized"
        )
    identity = games.run_settings(match.source) | asdict(settings) | {"seed": seed}
    how = f", by {method}" + (f" against {name}" if (name := match.source["opponent"]) else "")
    found = None
    try:
        with open_run("search", identity, out) as run:
            with progress_bar("Sequences settled") as bar:
                reporter = _reporter(bar, discounting(match.source["discount"]))
                result = search_match(match, settings, seed, reporter)
            policy = match.policy(match.names.controllers(result.graphs()))
            games.print_policy(policy, how, [agent.marks() for agent in result.agents])
            exact = _exact_figures(match, result) if isinstance(match, Match) else {}
            print_report(report(result, exact))
            found = summary(result, exact, match.names) | {"centralized": centralized or pooling}
            if result.ending == "interrupted":
                raise KeyboardInterrupt
            games.finish(run, policy, found)
    except KeyboardInterrupt:
        # As a run of its own, so that it can never stand in for the finished one.
        if found is not None:
            with open_run("search", identity | {"interrupted_at": result.env_steps}, out) as run:
                games.finish(run, policy, found)
        raise


def _exact_figures(match: Match, result: Result) -> dict[str, float | bool]:
    figures = {}
    messages.print("Computing the exact figures; Ctrl-C skips them.")
    try:
        for name, figure in match.exact_figures(result.claims()):
            figures[name] = figure
    except (SolverLimit, KeyboardInterrupt) as error:
        messages.print(f"Some exact figures are left out: {str(error) or 'interrupted'}")
    return figures


def _reporter(bar: Callable[[int, int], None], kind: str) -> Callable[[Progress], None]:
    due = 0.0

    def show(now: Progress) -> None:
        nonlocal due
        bar(now.kept - now.undecided, now.kept)
        busy = now.undecided or (not now.climb and now.steps > _QUIET_STEPS)
        if busy and time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            best = (
                "" if now.best_return is None else f", best return {now.best_return:.4g} ({kind})"
            )
            messages.print(
                f"climb {now.climb}: {now.steps:,} steps, {now.moves} moves, "
                f"{now.undecided:,} of {now.kept:,} sequences undecided"
                if now.climb
                else f"exploring: {now.steps:,} steps{best}"
            )

    return show


if __name__ == "__main__":
    run_command(main)
