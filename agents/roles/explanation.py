"""Saying what a prior's roles are: who plays each, what it attacks, which features decide."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.roles.library.shelf import Shelf
from agents.roles.model.fit import RoleFit, with_deciding
from agents.roles.model.relevance import UnitSample
from agents.roles.prior.prior import RolePrior
from agents.roles.switching import STAY, in_words
from agents.roles.units import PHASES, TARGET_KINDS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_DRAWN = 12
_PHASE_TITLES = "with walking enemies in sight", "with none in sight"
TYPE_COLOURS = ("#009e73", "#cc79a7", "#56b4e9", "#7f5f3f", "#b8b800", "#6a3d9a")
_KIND_COLOURS = ("#cccccc", "#000000", "#d55e00", "#0072b2", "#e69f00")


def role_names(prior: RolePrior) -> list[str]:
    """Such as "role 2 (ballista)", after the type that plays it most."""
    leads = [Counter(prior.members(r).types).most_common(1)[0][0] for r in range(prior.count)]
    return [f"role {number} ({lead})" for number, lead in enumerate(leads, 1)]


def choice_names(prior: RolePrior) -> list[str]:
    return ["hold or move" if prior.units.tactical else TARGET_KINDS[0], *TARGET_KINDS[1:]]


def switches(shelf: Shelf) -> dict[str, str]:
    """For each situation, who takes which role."""
    names = role_names(shelf.prior)
    found = {}
    for situation, table in zip(shelf.situations, shelf.successors, strict=True):
        taken = table.max()
        leaving = [role for role in np.flatnonzero(table != STAY) if role != taken]
        who = "every unit" if len(leaving) == len(names) - 1 else names[leaving[0]]
        found[in_words(situation)] = f"{who} switches to {names[taken]}"
    return found


def deciding(prior: RolePrior) -> RoleFit:
    """Which unit features assign the prior's roles, as far as its units can show."""
    random = np.random.default_rng(0)
    return with_deciding(prior.roles, UnitSample.of(prior.units.features, random), random)


def describe(prior: RolePrior) -> dict[str, Any]:
    roles = [
        {
            "name": name,
            "players": dict(Counter(prior.members(role).types.tolist())),
            "attention": _attention(prior.members(role).attention.sum(axis=0)),
        }
        for role, name in enumerate(role_names(prior))
    ]
    fit = deciding(prior)
    names = prior.units.feature_names
    return {
        "roles": roles,
        "relevance": dict(zip(names, fit.chances, strict=True)),
        "deciding": [names[feature] for feature in fit.deciding],
        "verdict": fit.verdict(names),
    }


def _attention(tally: np.ndarray) -> dict[str, dict[str, float]]:
    shares = tally / np.maximum(tally.sum(axis=1, keepdims=True), 1e-12)
    rows = zip(PHASES, shares, strict=True)
    return {phase: dict(zip(TARGET_KINDS, row, strict=True)) for phase, row in rows}


def roles_figure(prior: RolePrior, title: str) -> "Figure":
    from matplotlib.figure import Figure

    found = describe(prior)
    roles = found["roles"]
    largest = np.sort(np.argsort(-np.bincount(prior.roles), kind="stable")[:_MOST_DRAWN])
    roles = [roles[role] for role in largest]
    figure = Figure(figsize=(13, max(3.4, 1.6 + 0.36 * len(roles))), layout="constrained")
    who, *what, why = figure.subplots(1, 4, width_ratios=(2.3, 3, 3, 2.3))
    types = list(dict.fromkeys(prior.units.types.tolist()))
    counts = [[role["players"].get(kind, 0) for kind in types] for role in roles]
    players = stacked_bars(who, np.array(counts), TYPE_COLOURS)
    who.set_yticks(range(len(roles)), [role["name"] for role in roles], parse_math=False)
    who.set(title="Who plays each role", xlabel="units")
    who.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    for axes, phase, when in zip(what, PHASES, _PHASE_TITLES, strict=True):
        shares = np.array([list(role["attention"][phase].values()) for role in roles])
        bars = stacked_bars(axes, shares, _KIND_COLOURS)
        axes.set(title=f"Targets {when}", xlabel="share of its choices", yticks=[], xlim=(0, 1))
    names = [*types, *choice_names(prior)]
    figure.legend(players + bars, names, ncols=9, frameon=False, loc="outside lower center")
    shades = ["#555555" if name in found["deciding"] else "#cccccc" for name in found["relevance"]]
    why.barh(list(found["relevance"]), list(found["relevance"].values()), color=shades)
    heading = "Which features decide" if found["deciding"] else "None clearly decides"
    why.set(title=heading, xlabel="chance that it helps", xlim=(0, 1))
    for axes in (who, *what, why):
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    omitted = f" (the {len(roles)} largest of {prior.count})" if len(roles) < prior.count else ""
    figure.suptitle(title + omitted, parse_math=False)
    return figure


def stacked_bars(axes: "Axes", sizes: np.ndarray, colours: Any) -> list[Any]:
    starts = np.cumsum(sizes, axis=1) - sizes
    bars = [
        axes.barh(
            range(len(sizes)), sizes[:, i], left=starts[:, i], color=colours[i % len(colours)]
        )
        for i in range(sizes.shape[1])
    ]
    return bars
