"""From what `--scenario` says, or leaves unsaid, to the battles that are to be played."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.loading import LoadedPolicy
from agents.loading.loader import BASELINE
from wargus_lite.battle.catalogue import (
    FAMILIES,
    MAPS,
    SPLITS,
    check_variant,
    family_of,
    is_generated,
)
from wargus_lite.battle.families.splits import Variant
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.terminal import messages, printable

HELD_OUT, EVERY_FAMILY, ALL = "held-out", "families", "all"
HELP = (
    f"A map, a TOML file, {HELD_OUT}, a split such as siege:larger, all five as "
    f"siege:{ALL}, or {EVERY_FAMILY}; repeat it for several. By default the paper's maps "
    f"and {HELD_OUT}, or the family or your own battle that the policy was trained on."
)
_DEFAULT_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2", HELD_OUT)
Place = tuple[str, Any]  # a battle's label, and its `scenario` argument


def places_for(
    typed: Sequence[str] | None, policies: Sequence[LoadedPolicy | None], variant: Mapping[str, Any]
) -> dict[str, Any]:
    """The `scenario` arguments, by their labels."""
    named = [(each, each) for each in typed or ()] or _usual_places(policies, variant)
    places = _distinct([place for each in named for place in _spelled_out(*each)])
    check_variant(Variant(**variant), list(places.values()))
    return places


def leave_out(label: str, typed: Sequence[str] | None, error: ValueError) -> None:
    """A split that nobody named may clash with an option. Any other error is raised again."""
    if label in (typed or ()) or not label.endswith((":larger", ":new-enemies")):
        raise error
    messages.print(printable(f"{label} is left out: {error}"))


def _usual_places(
    policies: Sequence[LoadedPolicy | None], variant: Mapping[str, Any]
) -> list[Place]:
    """The splits of the families, and the user's own battles, that the policies were trained on."""
    homes: list[Place] = []
    for policy in policies:
        if policy is None or (home := policy.battle) is None:
            continue
        battle_options.note_an_older_battle(policy)
        if family := family_of(home.scenario):
            homes.append((f"{family}:{ALL}",) * 2)
        elif not isinstance(home.scenario, str) or _is_a_file(home.scenario):
            homes.append((home.label, home.scenario))
    names: Sequence[str] = _DEFAULT_MAPS
    if variant or any(p and (p.name == "expert" or p.kind == BASELINE) for p in policies):
        names = [f"skirmish:{ALL}" if variant.get("mirrored") else EVERY_FAMILY]
    return homes or [(name, name) for name in names]


def _is_a_file(name: str) -> bool:
    return name not in MAPS and not is_generated(name) and Path(name).is_file()


def _spelled_out(label: str, source: Any) -> list[Place]:
    families = [name for name in FAMILIES if source in (EVERY_FAMILY, f"{name}:{ALL}")]
    splits = [f"{name}:{split}" for name in families for split in SPLITS]
    own = f"generated:{HELD_OUT}" if source == HELD_OUT else source
    return [(split, split) for split in splits] or [(label, own)]


def _distinct(places: Sequence[Place]) -> dict[str, Any]:
    """Each once. Two battles from files of one name are numbered."""
    found: dict[str, Any] = {}
    for label, source in places:
        if source not in found.values():
            found[f"{label} #{len(found) + 1}" if label in found else label] = source
    return found
