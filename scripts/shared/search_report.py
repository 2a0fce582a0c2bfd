"""What `search` prints and stores, with the exact figures that judge it."""

from collections.abc import Sequence
from typing import Any

from agents.common.errors import InputError
from agents.mces import Result
from agents.mces.results import Agent
from wargus_lite.common.errors import InputError as TableLimit
from wargus_lite.tabular.exact import solve_decentralized
from wargus_lite.tabular.exact.audit import audit, pruning_regret
from wargus_lite.tabular.exact.values import table_value
from wargus_lite_scripts.shared.finite_games import Match, tables_of
from wargus_lite_scripts.shared.outside_games import OutsideMatch
from wargus_lite_scripts.shared.policy_trees import search_tree
from wargus_lite_scripts.terminal import console, messages, print_table, printable

_EFFORT = 0.2  # of the solver's: the optimum is only for comparison
_EXACT_LABELS = {
    "start_value": "Exact value before the climb",
    "value": "Exact value of this policy",
    "best_value": "Exact value of the best policy",
    "guarantee_held": "The local claim is true",
    "regret": "Exact cost of the sequences not certified",
}


def report(match: Match | OutsideMatch, result: Result) -> dict[str, Any]:
    """Print the result, and return its summary."""
    names = match.names
    against = f" against {match.opponent}" if match.opponent else ""
    policies = {}
    for name, agent, *own in zip(
        names.agents, result.agents, names.actions, names.observations, strict=True
    ):
        console.print(
            printable(f"Policy of {name}, by {result.settings.method}{against}"), style="bold"
        )
        console.print(search_tree(agent, *own))
        policies[name] = _listed(agent, result.certified, *own)
    console.print(f"\n{result.certificate()}\n")
    rows = [
        ("Environment steps", f"{result.env_steps:,}"),
        ("Moves of the climb", len(result.moves)),
    ]
    exact = dict.fromkeys(_EXACT_LABELS)
    title = "The search"
    if isinstance(match, Match):
        exact = _exact_figures(match, result)
        rows += [
            (label, _shown(exact[key]))
            for key, label in _EXACT_LABELS.items()
            if exact[key] is not None
        ]
        title = "Exact figures come from the model, which the search never saw"
    if result.mean_return is not None:
        rows.insert(2, ("Mean return in fresh episodes", _shown(result.mean_return)))
    print_table(title, ["Figure", "Value"], rows)
    return exact | {
        "centralized": match.source["centralized"],
        "certified": result.certified,
        "ending": result.ending,
        "certificate": result.certificate(),
        "tolerance": result.tolerance,
        "global_gap": result.global_gap,
        "regret_bound": result.regret_bound if result.certified else None,
        "mean_return": result.mean_return,
        "env_steps": result.env_steps,
        "moves": len(result.moves),
        "policy": policies if len(policies) > 1 else policies[names.agents[0]],
    }


def _listed(
    agent: Agent, certified: bool, actions: Sequence[str], observations: Sequence[str]
) -> list[dict[str, Any]]:
    return [
        {
            "after": [observations[heard] for heard in agent.sequences.spell(sequence)],
            "action": actions[action],
            "certified": bool(certified and agent.pruning.kept[sequence]),
        }
        for sequence, action in enumerate(agent.policy[: agent.sequences.listed])
    ]


def _exact_figures(match: Match, result: Result) -> dict[str, Any]:
    """None for each that is too large to compute. Ctrl-C skips the rest."""
    figures: dict[str, Any] = dict.fromkeys(_EXACT_LABELS)
    horizon, discount = match.horizon, result.problem.discount
    kept = [agent.pruning.kept for agent in result.agents]
    messages.print("Computing the exact figures; Ctrl-C skips them.")
    try:
        tables, starts = tables_of(result), tables_of(result, at_the_start=True)
        figures["value"] = table_value(match.model, tables, horizon, discount)
        figures["start_value"] = table_value(match.model, starts, horizon, discount)
        if result.certified:
            checked = audit(
                match.model, horizon, starts, result.moves, kept, result.tolerance, discount
            )
            figures["guarantee_held"] = checked.held
        figures["best_value"] = solve_decentralized(match.model, horizon, discount, _EFFORT).value
        if result.certified and len(tables) == 1:
            figures["regret"] = pruning_regret(match.model, horizon, tables[0], kept[0], discount)
    except (TableLimit, InputError, KeyboardInterrupt) as error:  # a limit of the solvers or tables
        messages.print(f"Some exact figures are left out: {str(error) or 'interrupted'}")
    return figures


def _shown(figure: float | bool) -> str:
    if isinstance(figure, bool):
        return "yes" if figure else "NO"
    return f"{figure:.6g}"
