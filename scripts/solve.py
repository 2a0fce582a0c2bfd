"""wargus-lite solve: the exact optimum of a finite game."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from wargus_lite.tabular.exact.centralized import solve_centralized
from wargus_lite.tabular.exact.decentralized import solve_decentralized
from wargus_lite.tabular.exact.plans import Plan
from wargus_lite_scripts.output import Out, open_run
from wargus_lite_scripts.shared import finite_games as games
from wargus_lite_scripts.shared.policy_trees import plan_tree
from wargus_lite_scripts.terminal import console, messages, printable, run_command


def main(
    game: games.GameName,
    horizon: games.Horizon = None,
    discount: Annotated[float, typer.Option(help="Used in place of a file's own.")] = 1.0,
    centralized: Annotated[
        bool, typer.Option("--centralized", help="The team pools its observations.")
    ] = False,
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
        rivalry=rivalry,
        public_growl=public_growl,
        width=width,
        height=height,
    )
    kind = _kind(match, centralized)
    steps = match.game.horizon
    if (own := match.file_discount) not in (None, discount):
        messages.print(f"The file's discount is {own:g}; pass --discount {own:g} to use it.")
    settings = match.source | {"discount": discount, "centralized": centralized}
    with open_run("solve", settings, out) as run:
        if centralized or match.opponent:
            model = match.single_agent
            solution = solve_centralized(match.single_agent, steps, discount)
        else:
            model = match.game.model
            solution = solve_decentralized(model, steps, discount, effort)
        policies = {}
        names = model.names
        for place, agent in enumerate(names.agents):
            parts = solution.plans[place], names.actions[place], names.observations[place]
            console.print(printable(f"Policy of {agent}"), style="bold")
            console.print(plan_tree(*parts))
            policies[agent] = _named_nodes(*parts)
        console.print(f"\n{kind} at horizon {steps}, discount {discount:g}: {solution.value:.10g}")
        run.finish({"value": solution.value, "kind": kind, "policy": policies})


def _kind(match: games.Match, centralized: bool) -> str:
    if centralized and match.opponent:
        raise InputError("--centralized is for a team with no opponent: dec-tiger, or a file")
    if match.opponent:
        return f"Best response to {match.opponent}"
    if len(match.game.model.names.agents) == 1:
        return "Optimum"
    return "Centralised optimum" if centralized else "Decentralised optimum"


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
