"""The roles of any team, from watching it."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.observation.reader import View
from agents.common.policy import Policy
from agents.evaluation.battles import PolicyMaker
from agents.evaluation.seeds import derive
from agents.features.choices import ChoiceFeatures
from agents.features.linear import Active
from agents.roles.imitation.choice_log import ChoiceLog, UnitChoices, rollout
from agents.roles.imitation.mixture import Mixture
from agents.roles.imitation.report import FoundRoles
from agents.roles.model.fit import MAX_UNITS

BATTLES, EPISODES = 10, 8
_MOST_OPTIONS = 18_000  # that are kept of a unit


def find_roles(
    policy: Policy | PolicyMaker,
    env: VectorEnv | Mapping[str, VectorEnv],
    battles: int | Sequence[int] | None = None,
    episodes: int = EPISODES,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> FoundRoles:
    """Watch a policy play, and find the roles among its units, as `wargus-lite roles` does.

    Args:
        policy: Any policy of a batch, or what `load_policy` returns.
        env: A vector environment of one map, family or split; or several, by their names.
        battles: The numbers of the generated battles to play, or how many of the first. By
            default 10. A count means nothing to a single map.
        episodes: Of each battle.
        seed: For the episodes and the fits.
        progress: Called with the episodes played and their total.

    Returns:
        Each unit's role, and the tables and the figure that describe them.
    """
    envs = env if isinstance(env, Mapping) else {"": env}
    if not envs or not all(isinstance(each, VectorEnv) for each in envs.values()):
        raise InputError("find_roles needs a vector environment, as gymnasium.make_vec gives")
    if not (callable(policy) or hasattr(policy, "for_battle")):
        raise InputError(f"{policy!r} is not a policy; agents.loading.load_policy loads one")
    if not (isinstance(episodes, int | np.integer) and episodes >= 1):
        raise InputError(f"episodes must be a whole number of at least 1, not {episodes!r}")
    chosen = battles_to_watch(envs, battles)
    log, played = role_log(seed), 0
    for (name, each), numbers in zip(envs.items(), chosen, strict=True):
        metadata, battle = each.metadata, BattleDescription.of(each.metadata)
        name = name or battle.label
        actor: Any = policy.for_battle(metadata) if hasattr(policy, "for_battle") else policy
        queue = np.repeat(numbers or [0], episodes)
        for first in range(0, len(queue), each.num_envs):
            rows = np.arange(first, first + each.num_envs)
            own, wanted = queue.take(rows, mode="clip").tolist(), rows < len(queue)
            seeds = [derive(seed, "episode", row) for row in rows.tolist()]
            names = [battle.name(f"{name.partition(':')[0]}:{n}" if numbers else name) for n in own]
            steps = rollout(actor, each, seeds, {"battle": own} if numbers else None, wanted)
            deque(log.recording(metadata, names, steps), 0)
            played += int(wanted.sum())
            if progress:
                progress(played, episodes * sum(len(numbers or [0]) for numbers in chosen))
    return _found(log.choosers(), seed)


def find_recorded_roles(recordings: Iterable[Any], seed: int = 0) -> FoundRoles:
    """The same from episodes that were played before, as `wargus-lite roles REPLAY...` does.

    Args:
        recordings: Each has a battle's `metadata`, and yields an (observation, actions) for each
            step, as a batch of one. `wargus_lite.battle.envs.restaging.restage` makes these of
            replay files.
        seed: For the fits.

    Returns:
        What `find_roles` does.
    """
    log = role_log(seed)
    for recording in recordings:
        steps = ((observation, actions, np.ones(1, bool)) for observation, actions in recording)
        name = recording.metadata["scenario"]
        if recording.metadata.get("description"):
            name = BattleDescription.of(recording.metadata).name_of_episode(name)
        deque(log.recording(recording.metadata, [name], steps), 0)
    return _found(log.choosers(), seed)


def battles_to_watch(
    envs: Mapping[str, VectorEnv], battles: int | Sequence[int] | None
) -> list[Sequence[int]]:
    """Each environment's numbers, or none if it has one battle. Refuses too many units."""
    count = BATTLES if battles is None else battles
    if not (count >= 1 if isinstance(count, int | np.integer) else np.ndim(count) and len(count)):
        raise InputError(f"battles must be a count of at least 1, or their numbers: {battles!r}")
    chosen: list[Sequence[int]] = []
    units = 0
    for metadata in (env.metadata for env in envs.values()):
        numbers = range(*metadata["description"]["numbers"] or [0])
        if not isinstance(count, int | np.integer):
            chosen.append(list(count))
        else:
            chosen.append(numbers[:count] if len(numbers) > 1 else [])
        units += len(metadata["agent_names"]) * len(chosen[-1] or [0])
    _check_count(units)
    return chosen


def role_log(seed: int) -> ChoiceLog:
    return ChoiceLog(_MemorylessFeatures, derive(seed, "choices"), _MOST_OPTIONS)


def mixture_of(units: Sequence[UnitChoices], seed: int) -> Mixture:
    """For the units of a `role_log`."""
    return Mixture(units, ChoiceFeatures.size, seed)


def _found(units: Sequence[UnitChoices], seed: int) -> FoundRoles:
    if not units:
        raise NoChoices("no unit was seen to make a choice")
    _check_count(len(units))
    return FoundRoles.of(units, mixture_of(units, seed), seed)


class NoChoices(InputError):
    """There is nothing to find roles in."""


def _check_count(units: int) -> None:
    if units > MAX_UNITS:
        raise InputError(f"{units:,} units are too many; the limit is {MAX_UNITS:,}")


class _MemorylessFeatures:
    """Without a unit's last order, which would predict its next, and hide why it gave either."""

    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._features = ChoiceFeatures(metadata)

    def __call__(self, view: View) -> Active:
        relations = view.relations.copy()
        aiming = np.flatnonzero(view.target != view.own_row)
        aimed = aiming, view.target[aiming]
        relations["attackers"][aimed] = np.maximum(relations["attackers"][aimed] - 1, 0)
        return self._features(view._replace(target=view.own_row, relations=relations))
