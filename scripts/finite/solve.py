"""wargus-lite solve: the optimum of a finite game, or bounds on it."""

import math
import time
from collections.abc import Callable
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.mces.results import discounting
from wargus_lite.finite_games import Match, load_match, named_nodes
from wargus_lite.tabular.exact import Bounded, Bracketed, solve_endless, solve_within_limits
from wargus_lite.tabular.exact.point_based.solver import GAP, SECONDS
from wargus_lite_scripts.finite import options as games
from wargus_lite_scripts.output import Out, open_run
from wargus_lite_scripts.terminal import messages, print_report, run_command

_SECONDS_BETWEEN_LINES = 2
_ENDLESS: Any = {"min": 0, "rich_help_panel": "With --horizon inf"}
_ENDINGS = {
    "gap": "They are within the gap.",
    "time": "The time ran out; more --seconds bring them closer.",
    "memory": "The solver reached its limit of memory.",
}


def main(
    game: games.GameName,
    horizon: games.Horizon = None,
    discount: games.Discount = None,
    centralized: games.Centralized = False,
    opponent: games.OpponentName = None,
    effort: Annotated[
        float, typer.Option(min=0.01, max=1e6, help="Multiplies the work limit.")
    ] = 1.0,
    gap: Annotated[
        float | None, typer.Option(help=f"Stop when the bounds are this close: {GAP}.", **_ENDLESS)
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help=f"Or after so long: {SECONDS:g}.", **_ENDLESS)
    ] = None,
    rivalry: games.Rivalry = None,
    public_growl: games.PublicGrowl = False,
    width: games.Side = None,
    height: games.Side = None,
    out: Out = None,
) -> None:
    """Solve a finite game: one agent's or a team's optimum, or the best response to an opponent."""
    options: Any = {
        "rivalry": rivalry,
        "public_growl": public_growl,
        "width": width,
        "height": height,
    }
    match = load_match(game, games.horizon_of(horizon), opponent, centralized, discount, **options)
    limits: dict[str, Any] = {"effort": effort}
    if match.endless:
        if effort != 1:
            raise InputError("--effort needs a horizon; with none, see --gap and --seconds")
        limits = {"gap": gap, "seconds": SECONDS if seconds is None else seconds}
    elif (gap, seconds) != (None, None):
        raise InputError("--gap and --seconds are for --horizon inf; with a horizon, see --effort")
    with open_run("solve", games.run_settings(match.source) | limits, out) as run:
        solution: Bounded | Bracketed
        if match.endless:
            progress = _reporter(discounting(match.discount))
            solution = solve_endless(match.model, match.discount, **limits, progress=progress)
            optimal = math.isclose(solution.value, solution.upper_bound)
            verdict, figures = _bracket(match, solution), {"ending": solution.ending}
        else:
            solution = solve_within_limits(match.model, match.horizon, match.discount, effort)
            optimal, verdict, figures = solution.optimal, _verdict(match, solution), {}
        policy = match.policy(solution.plans)
        games.print_policy(policy)
        print_report(["", verdict])
        bounds = {"value": solution.value, "optimal": optimal, "upper_bound": solution.upper_bound}
        kind = _kind(match) if optimal else "Best policy found, not shown to be optimal"
        nodes = {name: named_nodes(policy, agent) for agent, name in enumerate(match.names.agents)}
        games.finish(run, policy, bounds | figures | {"kind": kind, "policy": nodes})


def _reporter(kind: str) -> Callable[[float, float], None]:
    due = None

    def show(lower: float, upper: float) -> None:
        nonlocal due
        if due and time.monotonic() >= due:
            messages.print(f"The optimum lies from {lower:.6g} to {upper:.6g}, {kind}")
        if not due or time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    return show


def _bracket(match: Match, solution: Bracketed) -> str:
    return (
        f"{_kind(match)} with no horizon, {discounting(match.discount)}: from {solution.value:.8g} "
        f"to {solution.upper_bound:.8g}. The policy earns at least the first, and none earns over "
        f"the second. {_ENDINGS[solution.ending]}"
    )


def _kind(match: Match) -> str:
    if match.opponent:
        return f"Best response to {match.source['opponent']}"
    if match.seat.agents == 1:
        return "Optimum"
    return "Decentralised optimum" if match.decentralised else "Centralised optimum"


def _verdict(match: Match, solution: Bounded) -> str:
    setting = f"at horizon {match.horizon}, {discounting(match.discount)}"
    if solution.optimal:
        return f"{_kind(match)} {setting}: {solution.value:.10g}"
    return (
        "NOT OPTIMAL, as far as is known: the solver reached its limit. The best policy found "
        f"earns {solution.value:.10g} {setting}, and none earns over {solution.upper_bound:.10g}. "
        "A shorter horizon, or more --effort, may settle it."
    )


if __name__ == "__main__":
    run_command(main)
