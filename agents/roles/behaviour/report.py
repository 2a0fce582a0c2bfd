"""Saying what the roles of a team are."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.roles.behaviour.finding import Found
from agents.roles.behaviour.watching import DEEDS, FEATURES
from agents.roles.explanation import TYPE_COLOURS, stacked_bars

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEED_COLOURS = "#cccccc", "#777777", "#000000", "#d55e00", "#0072b2", "#e69f00"
FITS = "one policy for all", "a policy for each role", "a policy for each unit"


def role_names(found: Found) -> list[str]:
    """Such as "role 2 (ballista)", after the type that plays it most."""
    leads = (players.most_common(1)[0][0] for players in _players(found))
    return [f"role {number} ({lead})" for number, lead in enumerate(leads, 1)]


def describe(found: Found) -> dict[str, Any]:
    fit = found.fit
    deeds = np.array([unit.deeds for unit in found.units])
    roles = []
    for role, (name, players) in enumerate(zip(role_names(found), _players(found), strict=True)):
        own = fit.roles == role
        shares = dict(zip(DEEDS, deeds[own].sum(axis=0) / deeds[own].sum(), strict=True))
        explained = _explained(found.losses[own])[1]
        roles.append(
            {"name": name, "players": dict(players), "deeds": shares, "explained": explained}
        )
    return {
        "units": len(found.units),
        "roles": roles,
        "differences": found.differences,
        "deciding": [FEATURES[feature] for feature in fit.deciding],
        "others_decide": fit.others_decide,
        "feature_chances": dict(zip(FEATURES, fit.chances, strict=True)),
        "explained": dict(zip(FITS, _explained(found.losses), strict=True)),
    }


def figure(found: Found, title: str) -> "Figure":
    from matplotlib.figure import Figure

    roles = describe(found)["roles"]
    count = len(roles)
    drawn = Figure(figsize=(11, max(3, 1.7 + 0.4 * count)), layout="constrained")
    who, what, apart = drawn.subplots(1, 3, width_ratios=(3, 4, 2.5))
    types = list(dict.fromkeys(unit.type for unit in found.units))
    counts = np.array([[role["players"].get(kind, 0) for kind in types] for role in roles])
    bars = stacked_bars(who, counts, TYPE_COLOURS)
    who.set_yticks(range(count), [role["name"] for role in roles], parse_math=False)
    who.set(title="Who plays each role", xlabel="units")
    who.xaxis.get_major_locator().set_params(integer=True)
    bars += stacked_bars(
        what, np.array([list(role["deeds"].values()) for role in roles]), _DEED_COLOURS
    )
    what.set(title="What it chooses", xlabel="share of its choices", yticks=[], xlim=(0, 1))
    apart.imshow(found.differences, "Blues", vmin=0, vmax=1.6, aspect="auto")
    for (row, column), share in np.ndenumerate(
        found.differences if count <= 8 else np.zeros((0, 0))
    ):
        apart.text(column, row, f"{share:.0%}", ha="center", va="center")
    apart.set_xticks(range(count), range(1, count + 1))
    apart.set(title="How often two would differ", xlabel="role", yticks=[])
    for axes in who, what:
        axes.set_ylim(count - 0.5, -0.5)
        axes.spines[["top", "right"]].set_visible(False)
    drawn.legend(bars, [*types, *DEEDS], ncols=10, frameon=False, loc="outside lower center")
    drawn.suptitle(title, parse_math=False)
    return drawn


def _players(found: Found) -> list[Counter[str]]:
    players: list[Counter[str]] = [Counter() for _ in range(found.fit.count)]
    for unit, role in zip(found.units, found.fit.roles, strict=True):
        players[role][unit.type] += 1
    return players


def _explained(losses: np.ndarray) -> np.ndarray:
    """McFadden's R² on the choices that were kept back: 0 for guessing, and 1 for never erring."""
    by_chance, *fitted = losses.sum(axis=0)
    return 1 - np.array(fitted) / by_chance if by_chance else np.full(len(fitted), np.nan)
