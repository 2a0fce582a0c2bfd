"""Saying what roles are: who plays each, what it attacks, which features decide."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.evaluation.figures import new_figure, stacked_bars
from agents.evaluation.tables import Report, ResultTable
from agents.roles.library.role_set import RoleSet
from agents.roles.model.fit import with_deciding
from agents.roles.model.relevance import UnitSample
from agents.roles.prior.prior import RolePrior
from agents.roles.switching import STAY, in_words
from agents.roles.units import PHASES, TARGET_KINDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_DRAWN, _MOST_NAMED = 12, 3  # roles in a figure, and types in a name
_PHASE_TITLES = "with walking enemies in sight", "with none in sight"
_TYPE_COLOURS = ("#009e73", "#cc79a7", "#56b4e9", "#7f5f3f", "#b8b800", "#6a3d9a")
_KIND_COLOURS = ("#cccccc", "#000000", "#d55e00", "#0072b2", "#e69f00")


def cast(types: Sequence[str], roles: np.ndarray) -> list[dict[str, Any]]:
    """Each role's `players` by type, and its `name`, such as "role 1 (archer, footman)"."""
    entries = []
    for role in range(roles.max() + 1):
        players = dict(Counter(np.asarray(types)[roles == role].tolist()).most_common())
        who = ", ".join(players) if len(players) <= _MOST_NAMED else f"{len(players)} types"
        entries.append({"name": f"role {role + 1} ({who})", "players": players})
    return entries


def played_by(role: Mapping[str, Any]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in role["players"].items())


def role_names(prior: RolePrior) -> list[str]:
    return [role["name"] for role in cast(prior.units.types.tolist(), prior.roles)]


def choice_names(prior: RolePrior) -> list[str]:
    return ["hold or move" if prior.units.tactical else TARGET_KINDS[0], *TARGET_KINDS[1:]]


def switches(role_set: RoleSet) -> dict[str, str]:
    """For each situation, who takes which role."""
    names = role_names(role_set.prior)
    found = {}
    for situation, table in zip(role_set.situations, role_set.successors, strict=True):
        taken = table.max()
        leaving = [role for role in np.flatnonzero(table != STAY) if role != taken]
        who = "every unit" if len(leaving) == len(names) - 1 else names[leaving[0]]
        found[in_words(situation)] = f"{who} switches to {names[taken]}"
    return found


def describe(prior: RolePrior) -> dict[str, Any]:
    roles = cast(prior.units.types.tolist(), prior.roles)
    for number, role in enumerate(roles):
        role["attention"] = _attention(prior.members(number).attention.sum(axis=0))
    random = np.random.default_rng(0)
    fit = with_deciding(prior.roles, UnitSample.of(prior.units.features, random), random)
    names = prior.units.feature_names
    return {
        "roles": roles,
        "relevance": dict(zip(names, fit.probabilities, strict=True)),
        "deciding": [names[feature] for feature in fit.deciding],
        "verdict": fit.verdict(names),
    }


def _attention(tally: np.ndarray) -> dict[str, dict[str, float]]:
    shares = tally / np.maximum(tally.sum(axis=1, keepdims=True), 1e-12)
    rows = zip(PHASES, shares, strict=True)
    return {phase: dict(zip(TARGET_KINDS, row, strict=True)) for phase, row in rows}


def prior_report(prior: RolePrior) -> Report:
    found = describe(prior)
    rows = [
        [role["name"], played_by(role), phase, *(f"{share:.0%}" for share in shares.values())]
        for role in found["roles"]
        for phase, shares in role["attention"].items()
    ]
    title = f"The roles among {len(prior.units)} policies, and what each chooses"
    columns = ["role", "played by", "when", *choice_names(prior)]
    return [ResultTable(title, columns, rows), found["verdict"]]


def roles_figure(prior: RolePrior, title: str) -> "Figure":
    found = describe(prior)
    largest = np.sort(np.argsort(-np.bincount(prior.roles), kind="stable")[:_MOST_DRAWN])
    roles = [found["roles"][role] for role in largest]
    title += f" (the {len(roles)} largest of {prior.count})" * (len(roles) < prior.count)
    with new_figure(15, max(3.6, 1.8 + 0.36 * len(roles)), title) as figure:
        who, *what, why = figure.subplots(1, 4, width_ratios=(2.3, 3, 3, 2.3))
        for axes, phase, when in zip(what, PHASES, _PHASE_TITLES, strict=True):
            shares = np.array([list(role["attention"][phase].values()) for role in roles])
            bars = stacked_bars(axes, shares, _KIND_COLOURS)
            axes.set(title=f"Targets\n{when}", xlabel="share of choices", yticks=[], xlim=(0, 1))
        kinds = zip(choice_names(prior), bars, strict=True)
        draw_legend(figure, [*draw_players(who, roles), *kinds])
        relevance, deciding = found["relevance"], found["deciding"]
        shades = ["#555555" if name in deciding else "#cccccc" for name in relevance]
        why.barh(list(relevance), list(relevance.values()), color=shades)
        heading = "Which features decide" if deciding else "None clearly decides"
        why.set(title=heading, xlabel="chance that it helps", xlim=(0, 1))
        for axes in figure.axes:
            axes.invert_yaxis()
    return figure


def draw_players(axes: "Axes", roles: Sequence[Mapping[str, Any]]) -> list[tuple[str, Any]]:
    """A bar for each role of a `cast`. Returns each type with its handle for a legend."""
    types = list(dict.fromkeys(kind for role in roles for kind in role["players"]))
    counts = np.array([[role["players"].get(kind, 0) for kind in types] for role in roles])
    axes.set_yticks(range(len(roles)), [role["name"] for role in roles])
    axes.set(title="Who plays each role", xlabel="units")
    axes.locator_params(axis="x", integer=True)
    return list(zip(types, stacked_bars(axes, counts, _TYPE_COLOURS), strict=True))


def draw_legend(figure: "Figure", entries: Sequence[tuple[str, Any]]) -> None:
    """Below the panels, in as many rows as its width needs."""
    labels, handles = zip(*entries, strict=True)
    inches = 0.9 + 0.085 * max(map(len, labels))  # of an entry, at most
    columns = max(int(figure.get_figwidth() / inches), 1)
    figure.legend(handles, labels, ncols=columns, frameon=False, loc="outside lower center")
