"""What a comparison of the models found."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.method import Space

STANDARD_ERRORS = 2


@dataclass(frozen=True)
class ModelFit:
    """One model's loss, estimates, 95% intervals and predictions."""

    loss: float  # over all scored rows: the SSD, or for choices the negative log-likelihood
    values: dict[str, float]  # where the search ended, with unidentified and fixed parameters
    intervals: dict[str, tuple[float, float]]
    unidentified: dict[str, str]  # name: reason
    predictions: np.ndarray  # for each of the steps' rows
    space: Space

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
    """What `compare` returns: each model's fit, the held-out losses, and the `selected` model."""

    steps: Steps
    measure: str  # "ssd", or "nll" for choices
    unit: str  # what was held out and paired: "participant", or for one person something smaller
    folds: int
    models: dict[str, ModelFit]
    heldout: pd.DataFrame  # the held-out loss of each unit (row) under each model (column)
    notes: tuple[str, ...]
    preference: list[str]  # the models' names, in the order in which a tie goes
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
        rows = [
            {"model": name, self.measure: fit.loss}
            | {
                f"heldout_{self.measure}": self.heldout[name].sum(),
                "selected": name == self.selected,
            }
            | {
                key: value
                for parameter, estimate in fit.parameters.items()
                for key, value in zip(
                    (parameter, f"{parameter}_low", f"{parameter}_high"),
                    (estimate, *fit.intervals.get(parameter, (None, None))),
                    strict=True,
                )
            }
            for name, fit in self.models.items()
        ]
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

    def summary(self) -> dict[str, Any]:
        return self.steps.summary() | {
            "heldout_unit": self.unit,
            "folds": self.folds,
            "models": {name: self._model_summary(name) for name in self.models},
            "tests": [test._asdict() for test in self.tests],
            "selected": self.selected,
            "notes": self.notes,
        }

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
