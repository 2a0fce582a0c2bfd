"""Finding the policy, teams or prior that a command line names."""

import difflib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from agents.evaluation import storage
from agents.evaluation.battles import Policy
from agents.olpomdp import BattleFeatures, SoftmaxPolicy
from agents.roles.library import SHIPPED, Library
from agents.roles.policies import LibraryPolicy, PriorPolicy, StartedPolicy
from agents.roles.prior import RolePrior
from agents.roles.starts import copy_by_type
from agents.roles.team import Start, Units, load_team
from agents.scripted import SCRIPTS, Script
from wargus_lite.battle.catalogue import MAPS, is_generated
from wargus_lite_scripts.output import digest

LIBRARY = "library"
Learned = Units | RolePrior | Library
_IN_A_RUN = ("prior.npz", "library.npz", "policies/seed-*.npz", "priors/seed-*.npz")


def files_of(name: str | Path, patterns: tuple[str, ...] = _IN_A_RUN) -> list[Path]:
    """A stored file, or those in a run's folder, in the order of their seeds."""
    path = SHIPPED if name == LIBRARY else Path(name)
    if path.is_file():
        return [path]
    if not path.is_dir():
        close = difflib.get_close_matches(str(name), [*SCRIPTS, LIBRARY], n=1)
        advice = f"did you mean {close[0]!r}?" if close else f"scripts are {', '.join(SCRIPTS)}"
        raise ValueError(f"there is no file or folder {name}" + f"; {advice}" * (not path.suffix))
    for pattern in patterns:
        if found := sorted(path.glob(pattern), key=lambda file: (len(file.name), file.name)):
            return found
    raise ValueError(f"{path} holds none of {', '.join(patterns)}")


def load_start(name: str) -> tuple[str, Start]:
    """The method's name, and how a prior or a library gives new units their first policies."""
    learned = load_learned(name)
    if isinstance(learned, Units):
        raise ValueError(
            f"{name} holds a team policy, not a role prior; `wargus-lite roles {name}` makes one"
        )
    return ("library", learned.start) if isinstance(learned, Library) else ("roles", learned.draw)


def policy_digest(name: str) -> str | None:
    return None if name in SCRIPTS else digest(files_of(name)[0].read_bytes())


def load_learned(name: str) -> Learned:
    """A saved team, prior or library; from a run's folder, its first seed's."""
    path = files_of(name)[0]
    kind = storage.read(path)[0]
    if kind == "role library":
        return Library.load(path)
    return RolePrior.load(path) if kind == "role prior" else load_team(path)


def load_policy(
    name: str, metadata: Mapping[str, Any], seed: int = 0, side: str = "team"
) -> Policy:
    """A script, a prior, or a saved team whose units are this battle's."""
    learned = name if name in SCRIPTS else load_learned(name)
    if isinstance(learned, Units) and not fits(learned, metadata, side):
        raise ValueError(
            f"{name} was trained for the units of {learned.scenarios[0]}, not this battle's; "
            "`wargus-lite roles` makes a prior from it, which plays any battle"
        )
    return policy_from(learned, metadata, seed, side)


def policy_from(
    learned: str | Learned, metadata: Mapping[str, Any], seed: int, side: str = "team"
) -> Policy:
    """A saved team that does not fit the battle is carried over by unit type."""
    if isinstance(learned, str):
        return Script(learned, metadata, seed)
    if isinstance(learned, RolePrior):
        return PriorPolicy(learned, metadata, seed)
    if isinstance(learned, Library):
        return LibraryPolicy(learned, metadata, seed)
    if fits(learned, metadata, side):
        weights = learned.weights_for(_agents(metadata, side))
        return SoftmaxPolicy(weights, BattleFeatures(metadata), seed)
    return StartedPolicy(partial(copy_by_type, learned), metadata, seed)


def fits(team: Units, metadata: Mapping[str, Any], side: str = "team") -> bool:
    """Whether these are the team's own units."""
    # Generated battles all name the same agents, present or not, so the battle's name decides.
    if str(team.scenarios[0]).startswith("generated:"):
        return team.scenarios[0] == metadata["scenario"] and side == "team"
    return set(team.names) == set(_agents(metadata, side))


def stored_scenario(name: str) -> str | None:
    """The battle that a saved team was trained on."""
    learned = None if name in SCRIPTS else load_learned(name)
    if not isinstance(learned, Units):
        return None
    scenario = str(learned.scenarios[0])
    if not (is_generated(scenario) or scenario in MAPS or Path(scenario).is_file()):
        raise ValueError(
            f"{name} was trained on {scenario}, which is not here; give FILE --policy {name}"
        )
    return scenario


def _agents(metadata: Mapping[str, Any], side: str) -> list[str]:
    names = [n for n in metadata["agent_names"] if n.startswith("enemy_") == (side == "enemy")]
    return [name.removeprefix("enemy_") for name in names]
