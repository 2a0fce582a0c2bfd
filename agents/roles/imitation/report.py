"""What was found in a watched team, in tables and a figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from agents.evaluation.figures import new_figure, stacked_bars
from agents.evaluation.tables import Report, ResultTable
from agents.features.units import START_FEATURES
from agents.roles.explanation import cast, draw_legend, draw_players, played_by
from agents.roles.imitation.choice_log import ACTION_KINDS, UnitChoices
from agents.roles.imitation.choices import fit_softmax
from agents.roles.imitation.mixture import Mixture, groups_of
from agents.roles.model.fit import RoleFit, with_deciding
from agents.roles.model.relevance import UnitSample

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEATURES = START_FEATURES[:-1]
_DECISIVE = 0.99  # the probability of a number of roles, below which it is in doubt
_FITS = "one policy for all", "a policy for each role", "a policy for each unit"
_ACTION_COLOURS = "#cccccc", "#777777", "#000000", "#d55e00", "#0072b2", "#e69f00"


@dataclass(frozen=True, eq=False)
class FoundRoles:
    """The roles of a watched team.

    Attributes:
        units: Each has a `scenario`, a `name` and a `type`.
        fit: Their roles, and the features that decide them.
        counts: The probability of each number of roles.
        differences: For two roles, the share of their choices that they would make apart.
        losses: Each unit's log-loss on held-out choices: by guessing, and under a policy for
            all, its role's and its own.
    """

    units: Sequence[UnitChoices]
    fit: RoleFit
    counts: dict[int, float]
    differences: np.ndarray
    losses: np.ndarray

    @classmethod
    def of(cls, units: Sequence[UnitChoices], mixture: Mixture, seed: int) -> Self:
        roles, counts, log_odds = mixture.posterior()
        groups, pooled = groups_of(roles), mixture.policy(tuple(range(len(units))))
        losses = []
        for train, test, role in zip(mixture.train, mixture.test, roles, strict=True):
            shared = mixture.policy(groups[role])
            policies = 0 * pooled, pooled, shared, fit_softmax(train, shared, 6)
            losses.append([test.log_losses(policy).sum() for policy in policies])
        differences = [[mixture.difference(one, other) for other in groups] for one in groups]
        random = np.random.default_rng(seed)
        sample = UnitSample.of(np.array([unit.features[: len(FEATURES)] for unit in units]), random)
        fit = with_deciding(roles, sample, random, log_odds)
        return cls(units, fit, counts, np.array(differences), np.array(losses))

    def assignments(self) -> ResultTable:
        """Each unit's role, numbered from 1."""
        pairs = zip(self.units, self.fit.roles.tolist(), strict=True)
        rows = [(unit.scenario, unit.name, role + 1) for unit, role in pairs]
        return ResultTable("Each unit's role", ("scenario", "unit", "role"), rows)

    def summary(self) -> dict[str, Any]:
        """The numbers of the report, as `summary.json` holds them."""
        fit, roles = self.fit, cast([unit.type for unit in self.units], self.fit.roles)
        for role, group in zip(roles, groups_of(fit.roles), strict=True):
            counts = np.sum([self.units[unit].action_counts for unit in group], axis=0)
            role["deeds"] = dict(zip(ACTION_KINDS, counts / counts.sum(), strict=True))
            role["explained"] = _explained(self.losses[list(group)])[1]
        return {
            "units": len(self.units),
            "roles": roles,
            "count_probabilities": {str(count): p for count, p in sorted(self.counts.items())},
            "differences": self.differences,
            "deciding": [FEATURES[feature] for feature in fit.deciding],
            "others_decide": fit.others_decide,
            "feature_chances": dict(zip(FEATURES, fit.probabilities, strict=True)),
            "explained": dict(zip(_FITS, _explained(self.losses), strict=True)),
        }

    def report(self, subject: str = "The team") -> Report:
        """The tables and sentences that the command prints."""
        summary = self.summary()
        roles = dict(enumerate(summary["roles"], 1))
        kinds = [kind for kind in ACTION_KINDS if any(r["deeds"][kind] for r in roles.values())]
        rows = []
        for number, role in roles.items():
            shares = [*(role["deeds"][kind] for kind in kinds), role["explained"]]
            rows.append([number, played_by(role), *(f"{share:z.0%}" for share in shares)])
        title = f"{self._title(subject)}, and what each chooses"
        report: list[Any] = [ResultTable(title, ["role", "played by", *kinds, "explained"], rows)]
        if len(roles) > 1:
            rows = [[n, *(f"{share:.0%}" for share in self.differences[n - 1])] for n in roles]
            title = "How often two roles would choose differently"
            report.append(ResultTable(title, ["role", *map(str, roles)], rows))
        if self.counts[len(roles)] < _DECISIVE:
            odds = (f"{n} ({p:.0%})" for n, p in sorted(self.counts.items()) if p > 0.005)
            report.append(f"There is too little play to tell how many roles: {' or '.join(odds)}.")
        fits = "; ".join(f"{share:z.0%} with {fit}" for fit, share in summary["explained"].items())
        explained = f"Of the choices that were held out, the fit explains {fits}."
        return [*report, self.fit.verdict(FEATURES), explained]

    def figure(self, subject: str = "The team") -> "Figure":
        """Who plays each role, what it chooses, and how the roles differ."""
        roles, count = self.summary()["roles"], self.fit.count
        with new_figure(11, max(3.2, 1.9 + 0.4 * count), self._title(subject)) as figure:
            who, what, apart = figure.subplots(1, 3, width_ratios=(3, 4, 2.5))
            shares = np.array([list(role["deeds"].values()) for role in roles])
            bars = dict(zip(ACTION_KINDS, stacked_bars(what, shares, _ACTION_COLOURS), strict=True))
            draw_legend(figure, [*draw_players(who, roles), *bars.items()])
            what.set(title="What it chooses", xlabel="share of its choices", yticks=[], xlim=(0, 1))
            apart.imshow(self.differences, "Blues", vmin=0, vmax=1.6, aspect="auto")
            for (row, column), share in np.ndenumerate(self.differences):
                apart.text(column, row, f"{share:.0%}", ha="center", va="center", size=9)
            apart.set_xticks(range(count), range(1, count + 1))
            apart.set(title="How often two would differ", xlabel="role", yticks=[])
            for axes in who, what:
                axes.set_ylim(count - 0.5, -0.5)
        return figure

    def _title(self, subject: str) -> str:
        count = self.fit.count
        return f"{subject}: {count} role{'s' * (count > 1)} among {len(self.units):,} units"


def _explained(losses: np.ndarray) -> np.ndarray:
    """McFadden's R² on the held-out choices: 0 for guessing, and 1 for never erring."""
    by_chance, *fitted = losses.sum(axis=0)
    return 1 - np.array(fitted) / by_chance if by_chance else np.full(len(fitted), np.nan)
