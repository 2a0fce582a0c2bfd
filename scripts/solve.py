"""wargus-lite solve: the exact optimum of a finite game."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from wargus_lite.tabular.exact import Bounded, solve_within_limits
from wargus_lite.tabular.exact.plans import Plan
from wargus_lite.tabular.saved_policy import Node
from wargus_lite_scripts.output import Out, open_run
from wargus_lite_scripts.shared import finite_games as games
from wargus_lite_scripts.shared import finite_policies
from wargus_lite_scripts.shared.policy_trees import plan_tree
from wargus_lite_scripts.terminal import console, printable, run_command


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
    match = games.load_match(
        game,
        horizon,
        opponent,
        centralized,
        rivalry=rivalry,
        public_growl=public_growl,
        width=width,
        height=height,
    )
    match.mention_the_discount(discount)
    source = match.source | {"discount": discount}
    with open_run("solve", source | {"effort": effort}, out) as run:
        solution = solve_within_limits(match.model, match.horizon, discount, effort)
        policies = {}
        names = match.names
        for place, agent in enumerate(names.agents):
            parts = solution.plans[place], names.actions[place], names.observations[place]
            console.print(printable(f"Policy of {agent}"), style="bold")
            console.print(plan_tree(*parts))
            policies[agent] = _named_nodes(*parts)
        kind = _kind(match)
        console.print()
        console.print(
            printable(
                _verdict(solution, kind, f"at horizon {match.horizon}, discount {discount:g}")
            )
        )
        nodes = [list(map(Node, *plan)) for plan in solution.plans]
        finite_policies.save(run, source, names, nodes)
        figures = {name: getattr(solution, name) for name in ("value", "optimal", "upper_bound")}
        kind = kind if solution.optimal else "Best policy found, not shown to be optimal"
        run.finish(figures | {"kind": kind, "policy": policies})


def _kind(match: games.Match) -> str:
    if match.opponent:
        return f"Best response to {match.opponent}"
    if match.seat.agents == 1:
        return "Optimum"
    return "Decentralised optimum" if match.decentralised else "Centralised optimum"


def _verdict(solution: Bounded, kind: str, setting: str) -> str:
    if solution.optimal:
        return f"{kind} {setting}: {solution.value:.10g}"
    advice = "A shorter horizon" + ", or more --effort," * kind.startswith("Decentralised")
    return (
        f"NOT OPTIMAL, as far as is known: the solver reached its limit. The best policy "
        f"found earns "
        f"{solution.value:.10g} {setting}, and none earns over {solution.upper_bound:.10g}. "
        f"{advice} may settle it."
    )


def _named_nodes(
    plan: Plan, actions: Sequence[str], observations: Sequence[str]
) -> list[dict[str, Any]]:
    return [
        {
            "action": None if action is None else actions[action],
            "next": {observations[heard]: node for heard, node in successors.items()},
        }
        for action, successors in zip(plan.actions, plan.successors, strict=True)
    ]


if __name__ == "__main__":
    run_command(main)
