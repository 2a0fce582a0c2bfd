"""`evaluate`'s summary of each policy on each map, and its tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from agents.evaluation.battles import win_rate_over_seeds
from agents.evaluation.intervals import Estimate
from wargus_lite.battle.catalogue import SPLITS, family_of
from wargus_lite_scripts.terminal import console, percent, print_table

Result = Mapping[str, Any]


def summary(place: str, name: str, each: Sequence[Result], seeds: list[Any]) -> dict[str, Any]:
    """`each` has the episodes of each of the policy's seeds."""
    by_seed = [
        {"seed": seed, **_measures(Estimate(*one["win_rate"]), [one])}
        for seed, one in zip(seeds, each, strict=True)
    ]
    battles = SPLITS.get(place.rpartition(":")[2])
    return {
        "scenario": place,
        "policy": name,
        "kind": each[0]["kind"],
        "options": each[0]["options"],
        **_measures(win_rate_over_seeds(np.array([one["won"] for one in each]), battles), each),
        "carried_by_type": each[0]["by_type"],
        "by_seed": by_seed if len(each) > 1 else [],
    }


def _measures(win_rate: Estimate, each: Sequence[Result]) -> dict[str, Any]:
    means = {"mean_return": "returns", "mean_steps": "steps", "mean_units_lost": "lost"}
    return {"win_rate": win_rate._asdict()} | {
        name: np.mean([np.mean(one.get(key, np.nan)) for one in each])
        for name, key in means.items()
    }


def show(results: Sequence[Result], episodes: int) -> None:
    by_policy: dict[str, list[Result]] = {}
    others: list[Result] = []
    for row in results:
        split = family_of(row["scenario"]) and row["scenario"].partition(":")[2] in SPLITS
        (by_policy.setdefault(row["policy"], []) if split else others).append(row)
    if others:
        _show_maps(others, episodes)
    for rows in by_policy.values():
        _show_splits(rows, episodes)
    if any(row["carried_by_type"] for row in results):
        console.print("* Trained for other units: each plays the mean policy of the nearest type.")


def _show_maps(results: Sequence[Result], episodes: int) -> None:
    def figures(row: Result) -> list[str]:
        means = (
            f"{row['mean_units_lost']:.1f}",
            f"{row['mean_return']:.1f}",
            f"{row['mean_steps']:.0f}",
        )
        return [percent(row["win_rate"]), *means]

    rows = []
    for row in results:
        place = ", ".join([row["scenario"], *_settings(row["options"], {"reward": "attackers"})])
        rows.append(
            [place, row["policy"] + " *" * row["carried_by_type"], _kind(row), *figures(row)]
        )
        rows += [["", f"  seed {one['seed']}", "", *figures(one)] for one in row["by_seed"]]
    columns = ["map", "policy", "kind", "wins (95% interval)", "lost", "return", "steps"]
    print_table(f"{episodes:,} episodes on each map", columns, rows)


def _show_splits(results: Sequence[Result], episodes: int) -> None:
    cells = {tuple(row["scenario"].split(":")): row for row in results}
    families = {family: row for (family, _), row in cells.items()}
    rows = []
    for split in dict.fromkeys(split for _, split in cells):
        rows.append([split])
        for family in families:
            row = cells.get((family, split))
            rows[-1] += (
                [percent(row["win_rate"]), f"{row['mean_units_lost']:.1f}"] if row else ["", ""]
            )
    first = results[0]
    title = f"{first['policy']}{' *' * first['carried_by_type']} ({_kind(first)}): "
    title += f"wins with 95% intervals, and units lost, in {episodes:,} episodes"
    print_table(title, ["split", *(name for family in families for name in (family, "lost"))], rows)
    for family, row in families.items():
        options = {"difficulty": "normal"} | row["options"]
        console.print(f"{family}: {', '.join(_settings(options, {'reward': 'shares'}))}")


def _kind(row: Result) -> str:
    return row["kind"] + f", {len(row['by_seed'])} seeds" * bool(row["by_seed"])


def _settings(options: Mapping[str, Any], usual: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        if value and value != usual.get(name):
            shown = "–".join(map(str, value)) if isinstance(value, list) else value
            words.append(name if value is True else f"{name.replace('_', ' ')} {shown}")
    return words
