"""Whether fits to simulated participants find the model and the parameters that made them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.files.steps import Steps, prepare
from agents.behavioral.fitting.comparison import Method, compare, fit_model
from agents.behavioral.models import MODELS, Parameters
from agents.behavioral.trials import Protocol, simulate
from agents.evaluation.seeds import derive

# The true values for parameter recovery are drawn evenly from these ranges.
RANGES = {
    "learning_rate": (0.1, 0.7),
    "discount": (0.7, 1.0),
    "forgetting": (0.5, 1.0),
    "spill_over": (0.0, 0.5),
    "weighting": (0.4, 1.4),
}


@dataclass(frozen=True)
class Recovery:
    """The discount is fitted, and drawn, only if the learner's is not 1."""

    protocol: Protocol
    learner: Parameters
    participants: int
    noise: float

    @property
    def method(self) -> Method:
        every_step = self.learner.spill_every_step
        return Method(fit_discount=self.learner.discount != 1, spill_every_step=every_step)

    def selection(self, model: str, seed: int) -> dict[str, Any]:
        """Which model is selected for one data set from `model`."""
        result = compare(self._steps(self.learner.within(model), derive(seed, model)), self.method)
        lowest = result.heldout.sum().idxmin()
        return {"generating": model, "seed": seed, "selected": result.selected, "lowest": lowest}

    def estimates(self, seed: int) -> dict[str, Any]:
        """The full model's estimates for one data set, whose true values are drawn."""
        names = [name for name in RANGES if name != "discount" or self.method.fit_discount]
        random = np.random.default_rng(derive(seed, "truth"))
        truth: dict[str, Any] = {name: random.uniform(*RANGES[name]) for name in names}
        steps = self._steps(replace(self.learner, **truth), derive(seed, "estimates"))
        fit = fit_model(steps, "behavioral+weighting", self.method)
        rows = [
            {"seed": seed, "parameter": name, "true": value, "estimate": fit.parameters[name]}
            | dict(zip(("low", "high"), fit.intervals.get(name, (None, None)), strict=True))
            for name, value in truth.items()
        ]
        return {"rows": rows}

    def _steps(self, learner: Parameters, seed: int) -> Steps:
        table = simulate(self.protocol, learner, self.participants, self.noise, seed)
        return prepare(table, reward_range=self.protocol.env.metadata["reward_range"])


def confusion(selections: pd.DataFrame, rule: str = "selected") -> pd.DataFrame:
    """How often each generating model (row) led to each model (column)."""
    counts = pd.crosstab(selections["generating"], selections[rule])
    return counts.reindex(index=list(MODELS), columns=list(MODELS), fill_value=0)


def estimates_table(results: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame([row for result in results for row in result["rows"]])
    return table.astype(dict.fromkeys(("estimate", "low", "high"), float))


def accuracy(estimates: pd.DataFrame) -> pd.DataFrame:
    """For each parameter: its errors, and the share of its intervals that hold the true value."""
    rows = {}
    for name, found in estimates.groupby("parameter", sort=False):
        errors = (found["estimate"] - found["true"]).dropna()
        rows[name] = {
            "identified": len(errors),
            "correlation": found["estimate"].corr(found["true"], min_periods=3),
            "bias": errors.mean(),
            "rms_error": np.sqrt((errors**2).mean()),
            "coverage": found["true"].between(found["low"], found["high"]).mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
