"""What a comparison of the models found."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.chance import against_chance, chance_summary
from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.report import comparison_report
from agents.evaluation.tables import Report

STANDARD_ERRORS = 2


@dataclass(frozen=True)
class ModelFit:
    """One model's loss, estimates, 95% intervals and predictions.

    Attributes:
        loss: Over all scored rows: the SSD, or for choices the negative log-likelihood.
        values: Where the search ended, with the unidentified and the fixed parameters.
        intervals: The ends of each identified parameter's interval.
        unidentified: For each of the others, the reason.
        predictions: Each step's predicted judgment, or the probability of its choice.
        space: The model, and its free and fixed parameters.
    """

    loss: float
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    unidentified: dict[str, str]
    predictions: np.ndarray
    space: ParameterSpace

    @property
    def parameters(self) -> dict[str, float | None]:
        """The estimates, with None for one that the data cannot identify."""
        return {
            name: None if name in self.unidentified else self.values[name]
            for name in self.space.scales
        }


class PairedTest(NamedTuple):
    """A two-sided paired t-test on held-out losses. A positive difference favours `second`."""

    first: str
    second: str
    difference: float  # summed over the units
    standard_error: float
    p: float
    p_holm: float  # adjusted for the tests of all pairs


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns: each model's fit, the held-out losses, and the `selected` model.

    Attributes:
        steps: The table, as it was read.
        measure: The loss: "ssd", or "nll" for choices.
        unit: What was held out and paired: "participant", or for one person something smaller.
        folds: Of the cross-validation.
        models: Each one's fit to all rows, by name.
        heldout: The held-out loss of each unit (row) under each model (column).
        notes: What was assumed or passed over, and warnings.
        preference: The models' names, in the order in which a tie goes.
        spill_every_step: The method's.
    """

    steps: Steps
    measure: str
    unit: str
    folds: int
    models: dict[str, ModelFit]
    heldout: pd.DataFrame
    notes: tuple[str, ...]
    preference: list[str]
    spill_every_step: bool

    @property
    def selected(self) -> str:
        """The simplest model that predicts held-out data about as well as the best."""
        # What one nat of likelihood is worth; for judgments, if their errors are Gaussian.
        nat = (
            1.0 if self.measure == "nll" else 2 * self.heldout.sum().min() / self.steps.scored.sum()
        )
        return select(self.heldout[self.preference], nat)

    @property
    def tests(self) -> list[PairedTest]:
        """A paired test on the held-out losses for each pair of models."""
        return paired_tests(self.heldout)

    def table(self) -> pd.DataFrame:
        """The paper's Table 1, with held-out losses and the parameters."""
        rows = []
        for name, fit in self.models.items():
            losses = {self.measure: fit.loss, f"heldout_{self.measure}": self.heldout[name].sum()}
            rows.append(row := {"model": name, **losses, "selected": name == self.selected})
            for key, estimate in fit.parameters.items():
                low, high = fit.intervals.get(key, (None, None))
                row |= {key: estimate, f"{key}_low": low, f"{key}_high": high}
        unidentified = [" ".join(fit.unidentified) for fit in self.models.values()]
        return pd.DataFrame(rows).assign(unidentified=unidentified)

    def predictions(self) -> pd.DataFrame:
        """Each model's prediction for each row, in the order of the user's table."""
        steps = self.steps
        columns = {"participant": np.array(steps.names, object)[steps.participant]}
        if steps.options is None:
            columns["judgment"] = steps.judgment
        columns |= {"scored": steps.scored} | {n: fit.predictions for n, fit in self.models.items()}
        table = pd.DataFrame(columns, index=steps.row).sort_index()
        return table.assign(row=table.index + 1) if steps.passed_over else table

    def chance(self) -> pd.DataFrame:
        """Each person's held-out lead over chance under the selected model, in nats."""
        losses = self.heldout[self.selected].to_numpy()
        return against_chance(self.steps, losses if self.unit == "participant" else losses.sum())

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that `wargus-lite fit` writes, by file name."""
        return {
            "models.csv": self.table(),
            "heldout.csv": self.heldout.reset_index(),
            "predictions.csv": self.predictions(),
            "chance.csv": self.chance(),
        }

    def report(self, each: pd.DataFrame | None = None) -> Report:
        """What `wargus-lite fit` prints; with `each`, also of that result of `compare_each`."""
        return comparison_report(self, each)

    def summary(self, each: pd.DataFrame | None = None) -> dict[str, Any]:
        summary = self.steps.summary() | {
            "heldout_unit": self.unit,
            "folds": self.folds,
            "models": {name: self._model_summary(name) for name in self.models},
            "tests": [test._asdict() for test in self.tests],
            "selected": self.selected,
            **chance_summary(self.chance()),
            "notes": self.notes,
        }
        if each is not None:
            summary["per_participant"] = [
                {key: cell for key, cell in row.items() if key != "not_fitted" or pd.notna(cell)}
                for row in each.to_dict("records")
            ]
        return summary

    def _model_summary(self, name: str) -> dict[str, Any]:
        fit = self.models[name]
        heldout = float(self.heldout[name].sum())
        losses: dict[str, float | None] = {"ssd": None, "heldout_ssd": None}
        losses |= {self.measure: fit.loss, f"heldout_{self.measure}": heldout}
        if self.steps.options is not None:
            count = int(self.steps.scored.sum())
            losses["nats_per_choice"] = fit.loss / count
            losses["heldout_nats_per_choice"] = heldout / count
        return losses | {
            "parameters": fit.parameters,
            "intervals": fit.intervals,
            "unidentified": fit.unidentified,
        }


def select(heldout: pd.DataFrame, negligible: float = 0.0) -> str:
    """The first model whose held-out loss is within two standard errors of the lowest.

    A `negligible` gap never counts, however steady it is from one participant to the next.
    """
    best = heldout.sum().idxmin()
    gaps = ((name, *_gap(heldout, name, best)) for name in heldout)
    return str(
        next(name for name, gap, error in gaps if gap <= max(STANDARD_ERRORS * error, negligible))
    )


def paired_tests(heldout: pd.DataFrame) -> list[PairedTest]:
    pairs = list(combinations(heldout, 2))
    gaps = [_gap(heldout, *pair) for pair in pairs]
    ratios = [abs(gap) / error if error else np.inf if gap else 0 for gap, error in gaps]
    p = 2 * stats.t.sf(ratios, len(heldout) - 1)
    rows = zip(pairs, gaps, p.tolist(), holm(p).tolist(), strict=True)
    return [PairedTest(*pair, *gap, raw, adjusted) for pair, gap, raw, adjusted in rows]


def holm(p: np.ndarray) -> np.ndarray:
    """Adjusted, so that the chance of any false finding among them is held."""
    rank = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[rank] = np.maximum.accumulate(p[rank] * np.arange(len(p), 0, -1)).clip(max=1)
    return adjusted


def _gap(heldout: pd.DataFrame, first: str, second: str) -> tuple[float, float]:
    """The summed difference and its standard error."""
    differences = (heldout[first] - heldout[second]).to_numpy()
    # Models that both fit exactly differ only by where their searches stopped.
    if abs(differences.mean()) < 1e-6 and differences.std() < 1e-6:
        return 0.0, 0.0
    return float(differences.sum()), float(differences.std(ddof=1) * np.sqrt(len(differences)))
