"""What a hierarchical fit found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from agents.behavioral.compiled import Values
from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.chance import against_chance, chance_summary
from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.hierarchy.estimates import interval
from agents.behavioral.hierarchy.groups import ENDS, Groups
from agents.behavioral.hierarchy.report import hierarchy_report
from agents.behavioral.hierarchy.sampling.posterior import settled
from agents.evaluation.tables import Report


@dataclass(frozen=True)
class PeopleFit:
    """One model. A last axis of 3 holds an estimate and the ends of its 95% interval."""

    space: ParameterSpace
    names: list[str]  # of the free parameters, with those of the judgments' errors
    individuals: np.ndarray  # (people, parameters, 3)
    typical: np.ndarray  # (parameters, 3) of the group's median person
    spread: np.ndarray  # likewise: half the distance between its 16th and 84th percentiles
    evidence: np.ndarray  # (people,) their parts of the log evidence
    doubt: float  # the range of their sum over the chains' halves
    unidentified: Mapping[str, str]  # name: reason
    effective: float
    r_hat: float
    modes: int  # that the chains met
    draws: np.ndarray  # (a few, people, parameters) from the posterior

    @property
    def settled(self) -> bool:
        return settled(self.effective, self.r_hat)

    def known(self, ends: np.ndarray) -> np.ndarray:
        """With NaN for the parameters that are not identified."""
        return np.where([[name in self.unidentified] for name in self.names], np.nan, ends)

    def drawn_values(self) -> list[Values]:
        return [
            dict(zip(self.names, own.T, strict=True)) | {**self.space.fixed} for own in self.draws
        ]


@dataclass(frozen=True)
class Hierarchy:
    """What `fit_hierarchical` returns: `table()`, `population()`, `individuals()` and more.

    Attributes:
        steps: The table, as it was read.
        models: Each one's fit, by name.
        selected: The leading model, or None if a sampler that matters to that did not settle.
        leading: The simplest model whose evidence is about as good as the best.
        shares: Posterior draws of the share of people that each explains: (draws, models).
        chances: The probability that each person follows each: (people, models).
        groups: The comparison of groups or conditions, if the table had them.
        notes: What was assumed or passed over, and warnings.
        spill_every_step: The method's.
    """

    steps: Steps
    models: dict[str, PeopleFit]
    selected: str | None
    leading: str
    shares: np.ndarray
    chances: np.ndarray
    groups: Groups | None
    notes: tuple[str, ...]
    spill_every_step: bool

    def table(self) -> pd.DataFrame:
        """Each model's evidence and share, and the chance that it is the commonest."""
        evidence = np.array([fit.evidence.sum() for fit in self.models.values()])
        commonest = np.bincount(self.shares.argmax(axis=1), minlength=len(evidence))
        share, low, high = interval(self.shares).T
        return pd.DataFrame({
            "model": list(self.models),
            "log_evidence": evidence,
            "against_best": evidence - evidence.max(),
            "share": share,
            "share_low": low,
            "share_high": high,
            "commonest": commonest / len(self.shares),
            "selected": [name == self.selected for name in self.models],
            "effective_draws": [round(fit.effective) for fit in self.models.values()],
            "r_hat": [fit.r_hat for fit in self.models.values()],
            "settled": [fit.settled for fit in self.models.values()],
        })  # fmt: skip

    def population(self) -> pd.DataFrame:
        """The typical person's value of each parameter, and how far people spread around it."""
        rows = [
            (model, name, *typical, *spread, fit.unidentified.get(name, ""))
            for model, fit in self.models.items()
            for name, typical, spread in zip(
                fit.names, fit.known(fit.typical), fit.known(fit.spread), strict=True
            )
        ]
        spreads = ["spread", "spread_low", "spread_high"]
        return pd.DataFrame(rows, columns=["model", "parameter", *ENDS, *spreads, "unidentified"])

    def individuals(self) -> pd.DataFrame:
        """Each person's estimates under each model; empty where a parameter is not identified."""
        rows = [
            (person, model, name, *ends)
            for model, fit in self.models.items()
            for person, own in zip(self.steps.names, fit.known(fit.individuals), strict=True)
            for name, ends in zip(fit.names, own, strict=True)
        ]
        return pd.DataFrame(rows, columns=["participant", "model", "parameter", *ENDS])

    def evidence(self) -> pd.DataFrame:
        """Each person's log evidence for each model, and their chance of following it."""
        rows = [
            (person, model, evidence, chance)
            for (model, fit), chances in zip(self.models.items(), self.chances.T, strict=True)
            for person, evidence, chance in zip(
                self.steps.names, fit.evidence, chances, strict=True
            )
        ]
        return pd.DataFrame(rows, columns=["participant", "model", "log_evidence", "chance"])

    def chance(self) -> pd.DataFrame:
        """Each person's lead over chance under the leading model, in nats."""
        steps, fit = self.steps, self.models[self.leading]
        losses = -fit.evidence
        if steps.options is None:
            objective = objective_for(steps, self.spill_every_step)
            objective = objective.of(fit.space.model, steps.participant)
            by_row = np.mean([objective.losses(each) for each in fit.drawn_values()], axis=0)
            losses = np.bincount(steps.participant, by_row * steps.scored)
        return against_chance(steps, losses[np.unique(steps.participant[steps.scored])])

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that `wargus-lite fit --hierarchical` writes, by file name."""
        tables = {"models.csv": self.table(), "population.csv": self.population()}
        tables |= {"individuals.csv": self.individuals(), "evidence.csv": self.evidence()}
        tables["chance.csv"] = self.chance()
        if groups := self.groups:
            tables |= {"groups.csv": groups.typical, "differences.csv": groups.differences}
            tables["individuals-by-group.csv"] = groups.individuals
        return tables

    def report(self) -> Report:
        """What that command prints."""
        return hierarchy_report(self)

    def summary(self) -> dict[str, Any]:
        models = self.table().set_index("model").to_dict("index")
        for model, fit in self.models.items():
            typical, spread = (
                dict(zip(fit.names, fit.known(ends), strict=True))
                for ends in (fit.typical, fit.spread)
            )
            known = [name for name in fit.names if name not in fit.unidentified]
            models[model] |= {
                "parameters": {name: ends[0] for name, ends in typical.items()}
                | {**fit.space.fixed}
                | dict.fromkeys(fit.unidentified),
                "intervals": {name: typical[name][1:] for name in known},
                "spreads": {name: spread[name][0] for name in known},
                "unidentified": fit.unidentified,
            }
        found: dict[str, Any] = {"hierarchical": True, "models": models, "selected": self.selected}
        if groups := self.groups:
            differences = groups.differences.to_dict("records")
            found["groups"] = {"model": groups.model, "within": groups.within}
            found["groups"]["differences"] = differences
        return self.steps.summary() | found | chance_summary(self.chance()) | {"notes": self.notes}
