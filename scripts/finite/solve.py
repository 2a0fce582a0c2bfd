"""wargus-lite solve: the exact optimum of a finite game."""

from typing import Annotated, Any

import typer

from wargus_lite.finite_games import Match, load_match, named_nodes
from wargus_lite.tabular.exact import Bounded, solve_within_limits
from wargus_lite_scripts.finite import options as games
from wargus_lite_scripts.output import Out, open_run
from wargus_lite_scripts.terminal import print_report, run_command


def main(
    game: games.GameName,
    horizon: games.Horizon = None,
    discount: games.Discount = 1.0,
    centralized: games.Centralized = False,
    opponent: games.OpponentName = None,
    effort: Annotated[
        float, typer.Option(min=0.01, max=1e6, help="Multiplies the decentralised work limit.")
    ] = 1.0,
    rivalry: games.Rivalry = None,
    public_growl: games.PublicGrowl = False,
    width: games.Side = None,
    height: games.Side = None,
    out: Out = None,
) -> None:
    """Solve a finite game exactly: a team's optimum, or the best response to an opponent."""
    options: Any = {
        "rivalry": rivalry,
        "public_growl": public_growl,
        "width": width,
        "height": height,
    }
    match = load_match(game, horizon, opponent, centralized, discount, **options)
    games.mention_the_discount(match)
    with open_run("solve", games.run_settings(match.source) | {"effort": effort}, out) as run:
        solution = solve_within_limits(match.model, match.horizon, discount, effort)
        policy = match.policy(solution.plans)
        games.print_policy(policy)
        print_report(["", _verdict(match, solution)])
        figures = {name: getattr(solution, name) for name in ("value", "optimal", "upper_bound")}
        kind = _kind(match) if solution.optimal else "Best policy found, not shown to be optimal"
        nodes = {name: named_nodes(policy, agent) for agent, name in enumerate(match.names.agents)}
        games.finish(run, policy, figures | {"kind": kind, "policy": nodes})


def _kind(match: Match) -> str:
    if match.opponent:
        return f"Best response to {match.source['opponent']}"
    if match.seat.agents == 1:
        return "Optimum"
    return "Decentralised optimum" if match.decentralised else "Centralised optimum"


def _verdict(match: Match, solution: Bounded) -> str:
    setting = f"at horizon {match.horizon}, discount {match.discount:g}"
    if solution.optimal:
        return f"{_kind(match)} {setting}: {solution.value:.10g}"
    return (
        "NOT OPTIMAL, as far as is known: the solver reached its limit. The best policy found "
        f"earns {solution.value:.10g} {setting}, and none earns over {solution.upper_bound:.10g}. "
        f"A shorter horizon{', or more --effort,' * match.decentralised} may settle it."
    )


if __name__ == "__main__":
    run_command(main)
