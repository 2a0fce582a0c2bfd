"""What `search` prints and stores of a result, beside the exact figures that judge it."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.evaluation.tables import Report, ResultTable
from agents.mces.results import Result, discounting

_EXACT_LABELS = {
    "start_value": "Exact value before the climb",
    "value": "Exact value of this policy",
    "best_value": "Exact value of the best policy",
    "upper_bound": "The most that any policy earns",
    "guarantee_held": "The local claim is true",
    "regret": "Exact cost of the sequences not certified",
}


def report(result: Result, exact: Mapping[str, float | bool]) -> Report:
    """Describe a search for people to read.

    Args:
        result: The search's.
        exact: Those of `Match.exact_figures` that are known.

    Returns:
        The certificate, and a table of figures.
    """
    figures = {label: exact.get(key) for key, label in _EXACT_LABELS.items()}
    rows: list[tuple[str, Any]] = [("Environment steps", f"{result.env_steps:,}")]
    if result.compact:
        del figures[_EXACT_LABELS["start_value"]]
        rows.append(("Nodes", f"{sum(len(agent.policy) for agent in result.agents):,}"))
    else:
        rows.append(("Moves of the climb", len(result.moves)))
    rows += [(label, _shown(figure)) for label, figure in figures.items() if figure is not None]
    title = (
        "Exact figures come from the model, which the search never saw" if exact else "The search"
    )
    estimate, *claims = result.certificate().splitlines()
    verdict = "\n".join([estimate, *_distance(exact), *claims])
    columns = ["Figure", f"Value, {discounting(result.problem.discount)}"]
    return [f"\n{verdict}\n", ResultTable(title, columns, rows)]


def _distance(exact: Mapping[str, float | bool]) -> list[str]:
    bound = exact.get("best_value", exact.get("upper_bound"))
    if bound is None or "value" not in exact:
        return []
    gap = max(0, round(bound - exact["value"], 9))
    what = "the optimum" if "best_value" in exact else "the best known upper bound"
    return [f"By the model it earns {exact['value']:.6g}: {gap:.3g} under {what}, {bound:.6g}."]


def summary(result: Result, exact: Mapping[str, float | bool], names: Any) -> dict[str, Any]:
    """Describe a search in plain values.

    Args:
        result: The search's.
        exact: Those of `Match.exact_figures` that are known.
        names: Has the `agents`, and each one's `actions` and `observations`, as `Match.names`.

    Returns:
        The results of the command's `summary.json`.
    """
    policies = {
        name: _listed(result, agent, names.actions[agent], names.observations[agent])
        for agent, name in enumerate(names.agents)
    }
    return {key: exact.get(key) for key in _EXACT_LABELS} | {
        "certified": result.certified,
        "ending": result.ending,
        "certificate": result.certificate(),
        "tolerance": result.tolerance,
        "global_gap": result.global_gap,
        "regret_bound": result.regret_bound if result.certified else None,
        "mean_return": result.mean_return,
        "interval": result.interval,
        "coverage": result.coverage,
        "compact": result.compact,
        "env_steps": result.env_steps,
        "moves": len(result.moves),
        "policy": policies if len(policies) > 1 else policies[names.agents[0]],
    }


def _listed(
    result: Result, agent: int, actions: Sequence[str], observations: Sequence[str]
) -> list[dict[str, Any]]:
    sequences, _, policy, pruning = result.agents[agent]
    return [
        {
            "after": None if heard is None else [observations[seen] for seen in heard],
            "action": actions[action],
            "certified": bool(result.certified and pruning.kept[sequence]),
        }
        for sequence, action in enumerate(policy[: sequences.listed])
        for heard in [sequences.spell(sequence)]
    ]


def _shown(figure: float | bool) -> str:
    if isinstance(figure, bool):
        return "yes" if figure else "NO"
    return f"{figure:.6g}"
