"""A comparison's raw results, and the statistics and tables that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from agents.common import storage
from agents.common.errors import InputError
from agents.common.runs import Run, read_table
from agents.comparison import figures, marl_eval
from agents.evaluation.aggregates import interquartile_mean, probability_of_improvement
from agents.evaluation.battles import win_rate_over_seeds
from agents.evaluation.intervals import by_battle, on_shared_battles
from agents.evaluation.tables import Report, ResultTable, markdown, percent, seed_range

EPISODES = "scenario", "method", "seed", "episode", "battle", "won", "units_lost"  # at least
POLICIES = "scenario", "method", "seed", "policy", "trained_on", "steps", "remarks"
CURVES = "method", "seed", "trained_on", "steps", "win_rate"
RAW = {"episodes": EPISODES, "policies": POLICIES, "curves": CURVES}
_MOST_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Comparison:
    """What `compare` returns. Rates lie from 0 to 1, and intervals are 95%.

    Attributes:
        episodes: A row for each episode of each seed.
        policies: For each scenario, method and seed: what was played, and how it was trained.
        curves: Each seed's win rate at its checks in training.
    """

    episodes: pd.DataFrame
    policies: pd.DataFrame
    curves: pd.DataFrame

    @classmethod
    def read(cls, *folders: str | PathLike[str]) -> Self:
        """From the folders that `compare` wrote, joined."""
        return cls.joined([cls(*(_read(Path(each), name) for name in RAW)) for each in folders])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """As one. Where several have a method on the same scenario, the last counts."""
        tables = []
        for name in RAW:
            own = [getattr(each, name).assign(part=place) for place, each in enumerate(parts)]
            table = pd.concat([each for each in own if len(each)] or own, ignore_index=True)
            keys = ["method", "trained_on" if name == "curves" else "scenario"]
            latest = table["part"] == table.groupby(keys)["part"].transform("max")
            tables.append(table[latest].drop(columns="part"))
        return cls(*tables)

    def without(self, *methods: str) -> Self:
        tables = (getattr(self, name) for name in RAW)
        return type(self)(*(table[~table["method"].isin(methods)] for table in tables))

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each scenario and method: the win rate, and the worst and the best seed."""
        rows = []
        training = self.policies.groupby(["scenario", "method"])
        for (scenario, method), own in self.episodes.groupby(["scenario", "method"], sort=False):
            won, battles = self._wins[scenario, method]
            trained, rates = training.get_group((scenario, method)), won.mean(axis=1)
            rows.append(
                {"scenario": scenario, "method": method, "seeds": len(won)}
                | {"episodes": won.shape[1], **win_rate_over_seeds(won, battles)._asdict()}
                | {"worst": rates.min(), "best": rates.max()}
                | {"units_lost": own["units_lost"].mean(), "steps": trained["steps"].mean()}
                | {"trained_on": " / ".join(trained["trained_on"].unique())}
                | {"remarks": " / ".join(trained["remarks"].unique())}
            )
        return pd.DataFrame(rows)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each scenario and ordered pair, the first's win rate less the second's."""
        rows = []
        for scenario in self.scenarios:
            present = [each for each in self.methods if (scenario, each) in self._wins]
            for pair in permutations(present, 2):
                (first, battles), (second, _) = (self._wins[scenario, each] for each in pair)
                ours, theirs = (by_battle(_as_seeds(won), battles) for won in (first, second))
                lead = np.array([*on_shared_battles(ours, theirs)])
                lead += first.mean() - second.mean() - lead[0]  # some battles may be played oftener
                rows.append([scenario, *pair, *lead.clip(-1, 1)])
        return pd.DataFrame(rows, columns=["scenario", "method", "against", "mean", "low", "high"])

    @cached_property
    def interquartile_means(self) -> pd.DataFrame:
        """Each method's, over all scenarios, with an interval over whole seeds."""
        rows = [
            [method, *interquartile_mean(self.rates(method), same_runs=True)]
            for method in self.methods
        ]
        return pd.DataFrame(rows, columns=["method", "mean", "low", "high"])

    @cached_property
    def improvements(self) -> pd.DataFrame:
        """For each ordered pair, how likely a seed of the first is to beat one of the second."""
        rows = []
        for pair in permutations(self.methods, 2):
            sides = [self.rates(each) for each in pair]
            seeds = max(map(len, sides))
            ours, theirs = [each.repeat(seeds if len(each) == 1 else 1, axis=0) for each in sides]
            rows.append([*pair, *probability_of_improvement(ours, theirs, same_runs=True)])
        return pd.DataFrame(rows, columns=["method", "against", "mean", "low", "high"])

    @property
    def methods(self) -> list[str]:
        return list(self.results["method"].unique())

    @property
    def scenarios(self) -> list[str]:
        return list(self.results["scenario"].unique())

    def rates(self, method: str) -> np.ndarray:
        """Its win rates, of shape (seeds, scenarios), as `rliable` takes them."""
        if missing := [each for each in self.scenarios if (each, method) not in self._wins]:
            raise InputError(f"{method} has no results on {missing[0]}")
        return np.transpose([self._wins[each, method][0].mean(axis=1) for each in self.scenarios])

    def tables(self) -> list[ResultTable]:
        """The methods by split, with a table for each family."""
        return [self._table(*each) for each in self._columns()]

    def report(self) -> Report:
        """All that the command prints."""
        count = len(self.scenarios)
        over = f"over {count} scenarios" if count > 1 else f"on {self.scenarios[0]}"
        pairs = set(combinations(self.methods, 2))

        def rows(table: pd.DataFrame, *names: str, signed: bool = False) -> list[list[str]]:
            return [
                [*(row[name] for name in names), percent(row, signed)]
                for row in table.to_dict("records")
                if "against" not in row or (row["method"], row["against"]) in pairs
            ]

        leads = rows(self.differences, "scenario", "method", "against", signed=True)
        means = rows(self.interquartile_means, "method")
        odds = rows(self.improvements, "method", "against")
        tables = [
            ResultTable("Differences", ["scenario", "method", "less", "points"], leads),
            ResultTable(f"Interquartile means {over}", ["method", "wins"], means),
            ResultTable(f"Probability of improvement {over}", ["method", "over", "chance"], odds),
        ]
        return [*self.tables(), *(table for table in tables if table.rows), *self._notes()]

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the command's tables and figures into a new folder."""
        digest = storage.digest(self.episodes.to_csv().encode(errors="replace"))
        with Run(Path(folder), {"command": "compare", "settings": {"episodes": digest}}) as run:
            self.write(run)

    def write(self, run: Run) -> None:
        """The same in a run that is open, which it finishes."""
        derived = "results", "differences", "interquartile_means", "improvements"
        for name in *RAW, *derived:
            run.write_table(f"{name}.csv", getattr(self, name))
        texts = {
            "results.md": markdown(self.report()),
            "results.tex": "\n\n".join(table.latex() for table in self.tables()) + "\n",
            "marl-eval.json": storage.to_json(marl_eval.content(self.episodes, self.curves)),
        }
        for name, text in texts.items():
            with run.file(name) as path:
                path.write_text(text, encoding="utf-8", errors="backslashreplace")
        drawn = {"profiles": figures.profiles({each: self.rates(each) for each in self.methods})}
        if len(self.curves):
            drawn["curves"] = figures.learning_curves(self.curves, self.results)
        for name, figure in drawn.items():
            for suffix in "png", "pdf":
                run.write_figure(f"{name}.{suffix}", figure, figures.DPI)
        run.finish({name: getattr(self, name).to_dict("records") for name in derived})

    @cached_property
    def _wins(self) -> dict[tuple[str, str], tuple[np.ndarray, Any]]:
        """By scenario and method: (seeds, episodes), and the numbers of several battles."""
        wins = {}
        for key, own in self.episodes.groupby(["scenario", "method"], sort=False):
            won = own.pivot_table("won", "seed", "episode", sort=False)
            if won.isna().any(axis=None):
                raise InputError(
                    f"the seeds of {key[1]} have not all the same episodes of {key[0]}"
                )
            battles = own.groupby("episode", sort=False)["battle"].first()
            wins[key] = won.to_numpy(), battles.to_numpy(int) if battles.nunique() > 1 else None
        return wins

    def _columns(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Each table's family, or none, and its scenarios by their headings."""
        groups: dict[str, dict[str, str]] = {}
        for scenario in self.scenarios:
            label, comma, changes = scenario.partition(", ")
            family, colon, split = label.partition(":")
            title, heading = (family + comma + changes, split) if colon else ("", scenario)
            groups.setdefault(title, {})[heading] = scenario
        for title, columns in groups.items():
            for first in range(0, len(columns), _MOST_COLUMNS):
                yield title, dict(list(columns.items())[first : first + _MOST_COLUMNS])

    def _table(self, family: str, columns: dict[str, str]) -> ResultTable:
        own = self.results[self.results["scenario"].isin(columns.values())]
        rows = []
        for method in own["method"].unique():
            found = {
                row["scenario"]: row for row in own[own["method"] == method].to_dict("records")
            }
            cells: list[Any] = [found.get(scenario) for scenario in columns.values()]
            rows.append([method, *(percent(cell) if cell else "" for cell in cells)])
            ranges = (seed_range(cell) if cell and cell["seeds"] > 1 else "" for cell in cells)
            rows.append([" / ".join(dict.fromkeys(map(_training, found.values()))), *ranges])
        episodes = " or ".join(f"{count:,}" for count in own["episodes"].unique())
        title = f"Wins{' on ' * bool(family)}{family}, in {episodes} episodes a seed: "
        title += "the mean with its 95% interval, above the worst and the best seed"
        return ResultTable(title, ["method", *columns], rows)

    def _notes(self) -> list[str]:
        trained = self.results[self.results["steps"] > 0]
        notes = [
            f"{method} has one seed, so its intervals speak of that policy and not of the method."
            for method in trained.loc[trained["seeds"] == 1, "method"].unique()
        ]
        seeds = marl_eval.seeds_kept(self.episodes, self.curves)
        if seeds < self.results["seeds"].max():
            notes.append(
                f"marl-eval needs equal numbers of seeds, so its file has the first {seeds}."
            )
        return notes


def _as_seeds(won: np.ndarray) -> np.ndarray:
    """A single policy has no spread over seeds, which two equal rows say."""
    return won.repeat(2, axis=0) if len(won) == 1 else won


def _training(row: Any) -> str:
    seeds, steps = f"{row['seeds']} seed{'s' * (row['seeds'] > 1)}", row["steps"]
    if not steps > 0:
        told = row["trained_on"] + ", steps unknown" * bool(np.isnan(steps))
        return f"{seeds}, " * (row["seeds"] > 1) + told
    length = f"{steps / 1e6:.1f}M" if steps >= 1e6 else f"{steps:,.0f}"
    return f"{seeds}, {length} steps on {row['trained_on']}, {row['remarks']}".removesuffix(", ")


def _read(folder: Path, name: str) -> pd.DataFrame:
    files = [file for end in ("csv", "csv.gz") if (file := folder / f"{name}.{end}").is_file()]
    if not files:
        raise InputError(f"{folder} has no {name}.csv; give a folder that `compare` wrote")
    table = read_table(files[0], ("scenario", "method", "policy", "trained_on", "remarks"))
    if missing := [column for column in RAW[name] if column not in table]:
        raise InputError(f"{files[0]} lacks the column {missing[0]}")
    return table
