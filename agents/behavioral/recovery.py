"""Whether fits to simulated participants find the model and the parameters that made them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agents.behavioral.definition import Model
from agents.behavioral.files.preparing import prepare
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.comparison import compare, fit_model
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.optimize import minimise
from agents.behavioral.hierarchy import fit_hierarchical
from agents.behavioral.hierarchy.groups import ENDS, MIN_PEOPLE
from agents.behavioral.models import (
    MODELS,
    Named,
    check_values,
    is_built_in,
    model_named,
    models_for,
)
from agents.behavioral.population import Population
from agents.behavioral.trials import BanditTask, Protocol, simulate
from agents.common.workers import Jobs, in_turn
from agents.evaluation.seeds import derive
from agents.evaluation.tables import ResultTable

__all__ = ["Recovery"]

# True values are drawn evenly from these ranges, or else from the middle of a parameter's own.
RANGES = {
    "learning_rate": (0.1, 0.7),
    "discount": (0.7, 1.0),
    "forgetting": (0.5, 1.0),
    "spill_over": (0.0, 0.5),
    "weighting": (0.4, 1.4),
    "perseveration": (-0.5, 2.0),
    "temperature": (0.08, 0.4),
}
_MIDDLE = 0.2, 0.8
_UNSETTLED = "unsettled"
# Each kind of estimate: its table's title, its file, and its key in the summary.
_KINDS = {
    "typical": ("Parameter recovery", "estimates.csv", "parameters"),
    "spreads": ("The spreads between people", "spreads.csv", "spreads"),
    "individuals": ("Each person's values", "individuals.csv", "individuals"),
}


class RecoveryResult(NamedTuple):
    """What `wargus-lite recover` prints, its CSV files by name, and its summary."""

    report: list[ResultTable | str]
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]


@dataclass(frozen=True)
class Recovery:
    """A check of a study's design on simulated data sets, which `run` carries out.

    Attributes:
        protocol: The design.
        participants: In each data set.
        noise: The standard deviation of each judgment's noise.
        named: The models, as in `Method.models`. Their parameters are also recovered.
        values: Typical values, in the models that have them. A discount other than 1 is fitted.
        spread: How far people differ, as in `Population`.
        spill_every_step: Apply Equation 2 also where the reward is zero.
        hierarchical: Check `fit_hierarchical`, and not `compare`.
    """

    protocol: Protocol | BanditTask
    participants: int = 43
    noise: float = 0.1
    named: Sequence[Named] = ()
    values: Mapping[str, float] = field(default_factory=dict)
    spread: float = 0.0
    spill_every_step: bool = False
    hierarchical: bool = False

    def __post_init__(self) -> None:
        check_values(self.values, self.models.values())
        self._population(next(iter(self.models)), {})

    @property
    def choices(self) -> bool:
        return isinstance(self.protocol, BanditTask)

    @property
    def models(self) -> dict[str, Model]:
        """A bandit's arms have no neighbours, so there the behavioral models come only by name."""
        models = models_for(self.named, self.choices)
        if self.choices and not any(is_built_in(model_named(name)) for name in self.named):
            models = [m for m in models if not (is_built_in(m) and "spill_over" in m.parameters)]
        return {model.name: model for model in models}

    @property
    def estimated(self) -> list[str]:
        """The models whose parameters are recovered: those that are named, or a usual one."""
        usual = "perseveration" if self.choices else "behavioral+weighting"
        return list(dict.fromkeys(model_named(name).name for name in self.named)) or [usual]

    @property
    def description(self) -> str:
        task = self.protocol
        text = f"{self.participants} simulated participants × {task.trials} trials"
        text += (
            f" × {task.blocks} blocks"
            if isinstance(task, BanditTask)
            else f", noise {self.noise:g}"
        )
        return text + f", spread {self.spread:g}" * bool(self.spread)

    def run(self, seeds: Sequence[int], run: Jobs = in_turn) -> RecoveryResult:
        """Simulate and fit a data set for each seed and model. `run` is as for a fit."""

        def results(stage: str, work: Any, models: list[str]) -> list[Mapping[str, Any]]:
            jobs = {f"{n}-{s}": partial(work, m, s) for n, m in enumerate(models) for s in seeds}
            return list(run(stage, jobs).values())

        report, tables, summary = result = RecoveryResult([], {}, {"simulated": True})
        if len(models := list(self.models)) > 1:
            selections = pd.DataFrame(results("selections", self.selection, models))
            tables["selections.csv"] = selections
            best = "greatest evidence" if self.hierarchical else "lowest held-out loss"
            titles = {
                "selected": "Selected",
                "lowest": f"For comparison: the model with the {best}",
            }
            for rule, title in titles.items():
                counts = pd.crosstab(selections["generating"], selections[rule])
                columns = models + [_UNSETTLED] * (_UNSETTLED in counts)
                counts = counts.reindex(index=models, columns=columns, fill_value=0)
                report.append(_shown(f"{title} ({self.description})", "generating", counts))
                summary.setdefault("confusion", {})[rule] = counts.to_dict("index")
        estimates = results("estimates", self.estimates, self.estimated)
        for kind, (title, file, key) in _KINDS.items():
            if len(table := estimates_table(estimates, kind)):
                errors = accuracy(table)
                report.append(_shown(title, "parameter", errors.round(4)))
                tables[file], summary[key] = table, errors.to_dict("index")
        if len(halves := estimates_table(estimates, "halves")):
            summary["false_differences"] = count = int(halves["differs"].sum())
            among = f"{count} of {len(halves)} data sets"
            report.append(f"Two halves that do not differ were said to in {among}.")
        return result

    def selection(self, model: str, seed: int) -> dict[str, Any]:
        """Which model is selected for one data set from `model`, and which fits best."""
        steps = self._steps(self._population(model, self.values), derive(seed, model))
        method = self._method(*self.models.values())
        found = {"generating": model, "seed": seed}
        if self.hierarchical:
            people = fit_hierarchical(steps, method)
            table = people.table().set_index("model")
            best, share = table["log_evidence"].idxmax(), table["share"].get(model)
            return found | {
                "selected": people.selected or _UNSETTLED,
                "lowest": best,
                "share": share,
            }
        result = compare(steps, method)
        return found | {"selected": result.selected, "lowest": result.heldout.sum().idxmin()}

    def estimates(self, model: str, seed: int) -> dict[str, Any]:
        """One model's estimates for one data set, whose typical values are drawn."""
        method = self._method(self.models[model])
        scales = Population(self.models[model]).scales(self.choices)
        random = np.random.default_rng(derive(seed, "truth"))
        truth = {
            name: random.uniform(*RANGES[name])
            if name in RANGES and scales[name] == _built_in(name, scales[name])
            else scales[name].value(random.uniform(*_MIDDLE))
            for name in dict.fromkeys([*RANGES, *scales])
            if name in scales and (name != "discount" or method.fit_discount)
        }
        population, own = self._population(model, truth), derive(seed, "estimates")
        steps = self._steps(population, own)
        known = {"seed": seed, "model": model}
        if self.hierarchical:
            found = _people(steps, method, population, own)
            return {key: [known | row for row in rows] for key, rows in found.items()}
        fit = fit_model(steps, self.models[model], method)
        rows = []
        for name, value in truth.items():
            low, high = fit.intervals.get(name, (None, None))
            rows.append(known | _row(name, value, (fit.parameters[name], low, high)))
        return {"typical": rows}

    def _method(self, *models: Model) -> Method:
        discounted = self.values.get("discount", 1) != 1
        return Method(
            fit_discount=discounted,
            spill_every_step=self.spill_every_step,
            models=models,
            only=True,
        )

    def _population(self, model: str, values: Mapping[str, float]) -> Population:
        scales = Population(self.models[model]).scales(self.choices)
        own = {name: value for name, value in values.items() if name in scales}
        return Population(self.models[model], own, self.spread, self.spill_every_step)

    def _steps(self, population: Population, seed: int) -> Steps:
        table = simulate(self.protocol, population, self.participants, self.noise, seed)
        known: dict[str, Any]
        if isinstance(self.protocol, BanditTask):
            known = {"real": table["state"].unique(), "reward_range": self.protocol.reward_range}
        else:
            known = {"judged": "before", "reward_range": self.protocol.env.metadata["reward_range"]}
        return replace(prepare(table, **known), unused=None)  # the task needs no check


def _row(name: str, true: float, ends: Iterable[float | None]) -> dict[str, Any]:
    return {"parameter": name, "true": true, **dict(zip(ENDS, ends, strict=True))}


def _built_in(name: str, otherwise: Any) -> Any:
    return next((m.parameters[name] for m in MODELS.values() if name in m.parameters), otherwise)


def _people(
    steps: Steps, method: Method, population: Population, seed: int
) -> dict[str, list[dict]]:
    """The group's and each person's estimates, and whether two like halves are said to differ."""
    count = len(steps.names)
    columns = steps.columns | {"group": "half"}
    halved = replace(steps, group=steps.participant % 2, groups=("odd", "even"), columns=columns)
    result = fit_hierarchical(halved if count >= 2 * MIN_PEOPLE else steps, method)
    [fit] = result.models.values()
    truth, typical = population.people(count, seed, True), population.typical(True)
    separate = []
    for person in range(count):
        objective = objective_for(steps.of(person), method.spill_every_step)
        separate.append(
            fit.space.values(minimise(objective, fit.space, objective.scored, method.starts))
        )
    found: dict[str, list[dict]] = {kind: [] for kind in _KINDS}
    for place, name in enumerate(fit.space.free):
        found["typical"].append(_row(name, typical[name], fit.known(fit.typical)[place]))
        if population.spread:
            spread = (population.shifted(name, 1) - population.shifted(name, -1)) / 2
            found["spreads"].append(_row(name, spread, fit.known(fit.spread)[place]))
        for person, ends in enumerate(fit.known(fit.individuals)[:, place]):
            alone = {"participant": person + 1, "separate": separate[person][name]}
            found["individuals"].append(_row(name, truth[name][person], ends) | alone)
    differs = [{"differs": result.groups.differences["differs"].any()}] if result.groups else []
    return found | {"halves": differs}


def _shown(title: str, index: str, table: pd.DataFrame) -> ResultTable:
    return ResultTable(title, [index, *table], list(table.itertuples()))


def estimates_table(results: Iterable[Mapping[str, Any]], kind: str = "typical") -> pd.DataFrame:
    table = pd.DataFrame([row for result in results for row in result.get(kind, ())])
    return table.astype({name: float for name in ENDS if name in table})


def accuracy(estimates: pd.DataFrame) -> pd.DataFrame:
    """For each parameter: its errors, and the share of its intervals that hold the true value."""
    rows = {}
    for (model, name), found in estimates.groupby(["model", "parameter"], sort=False):
        errors = (found["estimate"] - found["true"]).dropna()
        pairs = found[["true", "estimate"]]
        if "participant" in found:  # within a data set, whose typical values are all known better
            pairs = (pairs - pairs.groupby(found["seed"]).transform("mean")).round(12)
        rows[name if estimates["model"].nunique() == 1 else f"{model}: {name}"] = row = {
            "identified": len(errors),
            "correlation": pairs["estimate"].corr(pairs["true"])
            if pairs.nunique().min() > 2
            else np.nan,
            "bias": errors.mean(),
            "rms_error": np.sqrt((errors**2).mean()),
            "coverage": found["true"].between(found["low"], found["high"])[errors.index].mean(),
        }
        if "separate" in found:
            row["separate_rms_error"] = np.sqrt(((found["separate"] - found["true"]) ** 2).mean())
    return pd.DataFrame.from_dict(rows, orient="index")
