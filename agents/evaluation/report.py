"""What evaluations found: rows of episodes, a summary for each policy and battle, and tables."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.common.description import BattleDescription
from agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
from agents.evaluation.battles import Outcomes, win_rate_over_seeds
from agents.evaluation.intervals import by_battle, on_shared_battles, over_seeds
from agents.evaluation.tables import Report, ResultTable, percent, seed_range

if TYPE_CHECKING:
    import pandas as pd

Result = Mapping[str, Any]


def episode_rows(
    name: str,
    battle: BattleDescription,
    method: str,
    seeds: Sequence[Any],
    outcomes: Outcomes,
    numbers: Any = None,
) -> "pd.DataFrame":
    """The rows of episodes.csv, from arrays of (seeds, episodes). `numbers` are of the battles."""
    import pandas as pd

    episodes = outcomes.won.shape[1]
    columns = {
        "scenario": name,
        "method": method,
        "seed": np.repeat(seeds, episodes),
        "episode": np.tile(np.arange(1, episodes + 1), len(seeds)),
        "won": outcomes.won.ravel().astype(int),
        "return": outcomes.returns.ravel(),
        "steps": outcomes.steps.ravel(),
        "battle": battle.numbers and (battle.numbers[0] if numbers is None else np.ravel(numbers)),
        "difficulty": battle.settings.get("difficulty"),
    }
    return pd.DataFrame(columns).astype({"battle": "Int64"})


def summary(name: str, policy: str, each: Sequence[Result], seeds: list[Any]) -> dict[str, Any]:
    """`each` has the evaluation of each of the policy's seeds, with its `kind` and `by_type`."""
    battle = BattleDescription.from_stored(each[0]["description"])
    by_seed = [{"seed": seed, **_measures([one])} for seed, one in zip(seeds, each, strict=True)]
    return {
        "scenario": name,
        "policy": policy,
        "kind": each[0]["kind"],
        "options": {key: value for key, value in battle.settings.items() if value or key == "fog"},
        **_measures(each),
        "carried_by_type": each[0]["by_type"],
        "by_seed": by_seed if len(each) > 1 else [],
        "battle": battle.stored(),
    }


def _measures(each: Sequence[Result]) -> dict[str, Any]:
    won = np.array([one["won"] for one in each])
    battles = each[0]["battle"] if each[0]["description"]["split"] else None
    means = {"mean_return": "returns", "mean_steps": "steps", "mean_units_lost": "lost"}
    estimate = win_rate_over_seeds(won, battles)
    wins = over_seeds(won.mean(axis=1), estimate) if len(each) > 1 else estimate._asdict()
    return {"win_rate": wins} | {
        name: np.mean([one[key] for one in each]) for name, key in means.items()
    }


def across_seeds(results: Sequence[Result], each: Sequence[Sequence[Result]]) -> dict[str, Any]:
    """For the policies that have several seeds: how they differ, and what holds across battles.

    `each` has the evaluations that each of the `results` sums up.
    """
    wins: dict[str, dict[str, np.ndarray]] = {}  # by policy and name: (seeds, battles)
    rates: dict[str, dict[str, np.ndarray]] = {}
    for row, seeds in zip(results, each, strict=True):
        if len(seeds) > 1:
            won = np.array([one["won"] for one in seeds])
            battles = seeds[0]["battle"] if row["battle"]["split"] else None
            wins.setdefault(row["policy"], {})[row["scenario"]] = by_battle(won, battles)
            rates.setdefault(row["policy"], {})[row["scenario"]] = won.mean(axis=1)
    differences = [
        {"scenario": name, "policy": first, "against": second}
        | on_shared_battles(own, wins[second][name])._asdict()
        for first, second in combinations(wins, 2)
        for name, own in wins[first].items()
        if name in wins[second]
    ]
    return {"differences": differences} | across_tasks(rates, list(combinations(rates, 2)))


def across_tasks(
    rates: Mapping[str, Mapping[str, Any]], pairs: Sequence[tuple[str, str]]
) -> dict[str, Any]:
    """`rates` has each method's win rates over seeds, by task. It takes two tasks and two seeds."""

    def table(method: str, tasks: Any) -> np.ndarray | None:
        columns = [rates[method][task] for task in tasks]
        even = len({len(column) for column in columns}) == 1
        return np.transpose(columns) if even and min(len(columns), len(columns[0])) > 1 else None

    def both_ways(measure: Any, *tables: np.ndarray) -> dict[str, Any]:
        whole_seeds = measure(*tables, same_runs=True)._asdict()
        return whole_seeds | {"stratified": measure(*tables)._asdict()}

    means = {
        method: both_ways(interquartile_mean, own)
        | {"worst": own.mean(axis=1).min(), "best": own.mean(axis=1).max(), "tasks": list(tasks)}
        for method, tasks in rates.items()
        if (own := table(method, tasks)) is not None
    }
    improvements = []
    for first, second in pairs:
        common = [task for task in rates[first] if task in rates[second]]
        ours, theirs = table(first, common), table(second, common)
        if ours is not None and theirs is not None:
            found = both_ways(probability_of_improvement, ours, theirs)
            improvements.append({"policy": first, "against": second, **found, "tasks": common})
    return {"interquartile_means": means, "probabilities_of_improvement": improvements}


def comparison_tables(found: Mapping[str, Any]) -> Report:
    """Of what `across_seeds` or `across_tasks` gives."""
    leads = [
        [row["scenario"], row["policy"], row["against"], percent(row, signed=True)]
        for row in found.get("differences", ())
    ]
    means = [
        [name, len(row["tasks"]), percent(row), seed_range(row), percent(row["stratified"])]
        for name, row in found["interquartile_means"].items()
    ]
    odds = [
        [row["policy"], row["against"], len(row["tasks"]), percent(row), percent(row["stratified"])]
        for row in found["probabilities_of_improvement"]
    ]
    tasks, whole, apart = "maps or splits", "over whole seeds", "by stratified bootstrap"
    tables = [
        ResultTable("Differences, by Welch's method", ["map", "policy", "less", "points"], leads),
        ResultTable("Interquartile means", ["policy", tasks, whole, "seeds' means", apart], means),
        ResultTable("Probability of improvement", ["policy", "over", tasks, whole, apart], odds),
    ]
    return [table for table in tables if table.rows]


def tables(results: Sequence[Result], episodes: int) -> Report:
    """One for the maps, and one for each policy on the families' splits."""
    by_policy: dict[str, list[Result]] = {}
    others: list[Result] = []
    for row in results:
        split = row["battle"]["family"] and row["battle"]["split"]
        (by_policy.setdefault(row["policy"], []) if split else others).append(row)
    report: list[Any] = [_on_maps(others, episodes)] if others else []
    report += [_on_splits(rows, episodes) for rows in by_policy.values()]
    if any(row["carried_by_type"] for row in results):
        report.append("* Trained for other units: each plays the mean policy of the nearest type.")
    return report


def _on_maps(results: Sequence[Result], episodes: int) -> ResultTable:
    def figures(row: Result) -> list[str]:
        lost, earned, steps = row["mean_units_lost"], row["mean_return"], row["mean_steps"]
        return [percent(row["win_rate"]), f"{lost:.1f}", f"{earned:.1f}", f"{steps:.0f}"]

    rows = []
    for row in results:
        policy = row["policy"] + " *" * row["carried_by_type"]
        rows.append([row["scenario"], policy, _kind(row), *figures(row)])
        rows += [["", f"  seed {one['seed']}", "", *figures(one)] for one in row["by_seed"]]
    columns = ["map", "policy", "kind", "wins (95% interval)", "lost", "return", "steps"]
    return ResultTable(f"{episodes:,} episodes on each map", columns, rows)


def _on_splits(results: Sequence[Result], episodes: int) -> ResultTable:
    cells = {}
    for row in results:
        battle = BattleDescription.from_stored(row["battle"])
        cells[battle.name(battle.split), battle.family] = row
    families = list(dict.fromkeys(family for _, family in cells))
    parts = ["seeds"] * bool(results[0]["by_seed"]) + ["lost"]
    rows = []
    for split in dict.fromkeys(split for split, _ in cells):
        rows.append([split])
        for family in families:
            found = cells.get((split, family))
            rows[-1] += _cell(found) if found else [""] * (1 + len(parts))
    first = results[0]
    title = f"{first['policy']}{' *' * first['carried_by_type']} ({_kind(first)}): "
    title += "wins with 95% intervals, " + "the worst and best seed, " * (len(parts) > 1)
    title += f"and units lost, in {episodes:,} episodes"
    columns = ["split", *(name for family in families for name in (str(family), *parts))]
    return ResultTable(title, columns, rows)


def _cell(row: Result) -> list[str]:
    seeds = [seed_range(row["win_rate"])] if row["by_seed"] else []
    return [percent(row["win_rate"]), *seeds, f"{row['mean_units_lost']:.1f}"]


def _kind(row: Result) -> str:
    return row["kind"] + f", {len(row['by_seed'])} seeds" * bool(row["by_seed"])
