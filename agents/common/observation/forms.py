"""Turning a battle's full observations into shared ones and back, or into flat ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import Reader
from agents.common.policy import NO_MASK, with_team_table

Arrays = dict[str, np.ndarray]
_BY_OBSERVER = "distance", "attackers", "allies_near"  # the last two only under fog
_ONE_FORM_ONLY = "observation", "units", "own_row", "target", *_BY_OBSERVER


def full_form(observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> Arrays:
    """Convert a shared observation to the full form.

    Args:
        observation: An agent's, a team's or a batch's, in the shared or the full form.
        metadata: Its environment's.

    Returns:
        The same, as `observation="full"` gives it.
    """
    view = Reader(metadata)(observation)
    if "units" not in observation:
        return dict(observation)
    column = list(metadata["observation_fields"]).index
    units = np.asarray(observation["units"], np.float32)
    sight = view.sight()
    tables = units.reshape(-1, *units.shape[-2:])
    tables = (tables if len(tables) == len(sight) else tables[view.table]) * sight[..., None]
    for name in filter(observation.__contains__, _BY_OBSERVER):
        tables[..., column(name)] = np.reshape(observation[name], sight.shape)
    observers = np.arange(len(tables))
    tables[observers, view.target, column("target")] = view.target != view.own_row
    tables[observers, view.own_row, column("self")] = view.alive
    tables = tables.reshape(*np.shape(observation["own_row"]), *units.shape[-2:])
    return {"observation": tables, **_in_both_forms(observation)}


def flat_form(observation: Mapping[str, Any]) -> np.ndarray:
    """Convert a full observation to the flat form, which outside trainers' networks read.

    Args:
        observation: An agent's, a team's or a batch's, in the full form.

    Returns:
        The same, as `observation="flat"` gives it by default: without the time and the map's size.
    """
    if isinstance(observation, np.ndarray) or "observation" not in observation:
        raise InputError("this takes the full form; full_form makes that from the shared one")
    each = np.shape(observation["action_mask"])[:-1]
    parts = (observation[name] for name in ("observation", "terrain") if name in observation)
    return np.concatenate([np.reshape(part, (*each, -1)) for part in parts], -1, dtype=np.float32)


def shared_form(observation: Mapping[str, Any], metadata: Mapping[str, Any]) -> Arrays:
    """Convert a full observation to the shared form.

    Args:
        observation: One side's, for a team or a batch, in the full or the shared form. The
            agents' own tables, if they are stacked, become one for the team.
        metadata: Its environment's.

    Returns:
        The same, as `observation="shared"` gives it.
    """
    if isinstance(observation, np.ndarray):
        raise InputError(NO_MASK)
    if "units" in observation:
        view = Reader(metadata)(observation)
        by_agent = 2 < np.ndim(observation["units"]) == np.ndim(observation["own_row"]) + 2
        one_side = len(set(np.take(metadata["unit_is_enemy"], view.own_row[view.alive]))) < 2
        return with_team_table(observation) if by_agent and one_side else dict(observation)
    tables = np.asarray(observation["observation"], np.float32)
    if tables.ndim < 3:
        raise InputError(
            "this takes a whole team's observation; "
            "with PettingZoo, call a policy through agents.common.parallel_actions"
        )
    column = list(metadata["observation_fields"]).index
    names = _BY_OBSERVER if metadata["fog"] else _BY_OBSERVER[:1]
    own: Arrays = {name: np.ascontiguousarray(tables[..., column(name)]) for name in names}
    units = tables.max(axis=-3)
    units[..., [column(name) for name in ("self", "target", *names)]] = 0
    # A dead agent's table is empty, and its mask has only its own row.
    named = observation["action_mask"][..., : tables.shape[-2]]
    own["own_row"] = me = (named + tables[..., column("self")]).argmax(-1).astype(np.int16)
    aimed = tables[..., column("target")]
    own["target"] = np.where(aimed.any(-1), aimed.argmax(-1), me).astype(np.int16)
    return {"units": units, **own, **_in_both_forms(observation)}


def _in_both_forms(observation: Mapping[str, Any]) -> Arrays:
    return {key: each for key, each in observation.items() if key not in _ONE_FORM_ONLY}
