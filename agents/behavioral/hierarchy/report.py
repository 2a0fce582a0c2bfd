"""A hierarchical fit in words and tables."""

import pandas as pd

from agents.behavioral.fitting.report import Table
from agents.behavioral.hierarchy.groups import LEVEL, Groups
from agents.behavioral.hierarchy.likelihood import ERRORS
from agents.behavioral.hierarchy.results import STRONG, Hierarchy


def tables(result: Hierarchy) -> list[Table]:
    return [_models(result), _population(result), *_groups(result.groups)]


def verdict(result: Hierarchy) -> list[str]:
    lines = [
        f"Selected: {result.selected}, the simplest model within {STRONG:g} nats of the best "
        "evidence. A bias of the paper's must beat any rival by more."
    ] * (len(result.models) > 1)
    if groups := result.groups:
        found = groups.differences[groups.differences["differs"]]
        said = "; ".join(
            f"{row.parameter} is {'higher' if row.estimate > 0 else 'lower'} in {row.second} "
            f"than in {row.first}"
            for row in found.itertuples()
        )
        lines.append(
            f"Under {groups.model}, {said or 'no difference is shown'} "
            f"(at {LEVEL:g}, adjusted for {len(groups.differences)} comparison(s))."
        )
    return lines


def _ends(estimate: float, low: float, high: float, style: str = ".3g") -> str:
    return f"{estimate:{style}} ({low:{style}} to {high:{style}})"


def _models(result: Hierarchy) -> Table:
    rows = [
        [
            row.model,
            f"{row.log_evidence:.1f}",
            f"{row.against_best:.1f}",
            _ends(row.share, row.share_low, row.share_high, ".0%"),
            "selected" * row.selected,
        ]
        for row in result.table().itertuples()
    ]
    title = f"Models, for {len(result.steps.names):,} people who may differ"
    return Table(title, ["model", "log evidence", "against the best", "share of people", ""], rows)


def _population(result: Hierarchy) -> Table:
    rows = []
    for model, fit in result.models.items():
        scales = {**fit.space.scales, **ERRORS}
        own = [
            [name, "not identified", fit.unidentified[name]]
            if name in fit.unidentified
            else [name, _ends(*typical), _ends(*spread)]
            for name, typical, spread in zip(fit.names, fit.typical, fit.spread, strict=True)
        ] + [
            [name, f"held at {value:g}", fit.unidentified.get(name, "")]
            for name, value in fit.space.fixed.items()
        ]
        for place, (name, *cells) in enumerate(own):
            rows.append([model * (place == 0), f"{scales[name].symbol} {name}".strip(), *cells])
    columns = ["model", "parameter", "the typical person", "spread between people"]
    return Table("Parameters, with 95% intervals", columns, rows)


def _groups(groups: Groups | None) -> list[Table]:
    if groups is None:
        return []
    kind = "condition" if groups.within else "group"
    typical = _rows(groups.typical, "parameter", "group", "people")
    gaps = [
        [*cells, f"{row.p:.2g}", f"{row.p_holm:.2g}", "differs" * row.differs]
        for cells, row in zip(
            _rows(groups.differences, "parameter", "second", "first"),
            groups.differences.itertuples(),
            strict=True,
        )
    ]
    return [
        Table(
            f"Each {kind}, under {groups.model}", ["parameter", kind, "people", "typical"], typical
        ),
        Table("Differences", ["parameter", kind, "less", "difference", "p", "p (Holm)", ""], gaps),
    ]


def _rows(table: pd.DataFrame, *columns: str) -> list[list[str]]:
    return [
        [*(str(row[name]) for name in columns), _ends(row["estimate"], row["low"], row["high"])]
        for row in table.to_dict("records")
    ]
