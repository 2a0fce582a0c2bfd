"""The record of what each unit chose."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common import autoreset
from agents.common.observation.reader import Reader, View
from agents.common.policy import Observation, Policy
from agents.evaluation.battles import begin_episodes
from agents.features.linear import Active
from agents.features.units import start_features
from agents.roles.imitation.choices import Choices
from agents.roles.training import target_kinds

ACTION_KINDS = "hold", "move", "friend", "mobile enemy", "tower", "other building"
_MOST_CHOICES = 750  # that are kept of a unit
_BATCH_OPTIONS = 10_000_000  # past so many, half of a batch's choices are dropped
_STRETCH = 5  # steps; every third stretch is held out

Key = tuple[str, str]  # a battle's name and a unit's
Step = tuple[Observation, np.ndarray, np.ndarray]  # with the actions, and the rows that still play
MakeFeatures = Callable[[Mapping[str, Any]], Callable[[View], Active]]


@dataclass(eq=False)
class UnitChoices:
    """One unit of one battle, over all its episodes."""

    scenario: str
    name: str
    type: str
    features: np.ndarray  # START_FEATURES
    action_counts: np.ndarray  # of each of ACTION_KINDS
    choices: Choices


class ChoiceLog:
    """A sample of each unit's choices, in the features that `make_features(metadata)` computes.

    It records a `share` of all choices, and keeps about `most_options` options of each unit.
    """

    def __init__(
        self, make_features: MakeFeatures, seed: int, most_options: int, share: float = 1.0
    ) -> None:
        self.units: dict[Key, UnitChoices] = {}
        self._make_features = make_features
        self._random = np.random.default_rng(seed)
        self._most_options = most_options
        self._share = share

    def choosers(self) -> list[UnitChoices]:
        return [unit for unit in self.units.values() if len(unit.choices.sizes)]

    def keep(self, units: Iterable[UnitChoices]) -> list[UnitChoices]:
        """Forget all but its own units of these names, and return those."""
        keys = ((unit.scenario, unit.name) for unit in units)
        self.units = {key: self.units[key] for key in keys}
        return list(self.units.values())

    def recording(
        self, metadata: Mapping[str, Any], battles: Sequence[str], steps: Iterable[Step]
    ) -> Iterator[Step]:
        """Pass on the steps of a batch, which has one of these battles in each row."""
        features, read = self._make_features(metadata), Reader(metadata)
        holds = np.array(metadata["agent_rows"])
        offsets = self._random.integers(3 * _STRETCH, size=len(battles))
        share = self._share
        parts: list[tuple[Choices, np.ndarray, np.ndarray]] = []
        options = 0
        for number, step in enumerate(steps):
            observation, actions, playing = step
            view = read(observation)
            if number == 0:
                first_features = start_features(view, len(holds)).reshape(*actions.shape, -1)
            wanted = playing[:, None] & (observation["action_mask"].sum(axis=-1) > 1)
            wanted &= (self._random.random(wanted.shape) < share) | (number == 0)
            if wanted.any():
                rows, agents = np.nonzero(wanted)
                own = view.only(wanted.ravel())
                legal, every = own.masks > 0, np.arange(len(rows))
                # A masked action holds.
                taken = np.where(legal[every, actions[wanted]], actions[wanted], holds[agents])
                aims = target_kinds(own, taken)
                kinds = np.where(aims, aims + 1, taken != holds[agents])
                chosen = legal.cumsum(axis=1)[every, taken] - 1
                held_out = (number + offsets[rows]) // _STRETCH % 3 == 0
                choices = Choices(features(own).indices[legal], legal.sum(axis=1), chosen, held_out)
                parts.append((choices, np.flatnonzero(wanted), kinds))
                options += len(choices.options)
            if options > _BATCH_OPTIONS:
                parts, share, options = parts[::2], share / 2, options // 2
            yield step
        if parts:
            self._file(metadata, battles, first_features, *zip(*parts, strict=True))

    def _file(
        self, metadata: Mapping[str, Any], battles: Sequence[str], features: np.ndarray, *parts: Any
    ) -> None:
        """`parts` are each step's choices, their places in the flat batch, and their kinds."""
        choices, places, kinds = Choices.joined(parts[0]), *map(np.concatenate, parts[1:])
        names, starts = metadata["agent_names"], choices.starts
        rows_of = defaultdict(list)
        for row, battle in enumerate(battles):
            rows_of[battle].append(row)
        for battle, rows in rows_of.items():
            in_battle = np.flatnonzero(np.isin(places // len(names), rows))
            for agent, name in enumerate(names):
                which = in_battle[places[in_battle] % len(names) == agent]
                own = choices.take(which, starts)
                counts = np.bincount(kinds[which], minlength=len(ACTION_KINDS))
                kind = metadata["unit_types"][metadata["agent_rows"][agent]]
                new = UnitChoices(battle, name, kind, features[rows[0], agent], counts, own)
                if (unit := self.units.setdefault((battle, name), new)) is not new:
                    unit.action_counts += counts
                    own = Choices.joined([unit.choices, own])
                most = -(-self._most_options * len(own.sizes) // max(len(own.options), 1))
                unit.choices = own.at_most(min(most, _MOST_CHOICES), self._random)


def rollout(
    policy: Policy,
    env: VectorEnv,
    seeds: Sequence[int],
    options: dict[str, Any] | None,
    rows: Any = True,
    actor: Policy | None = None,
) -> Iterator[Step]:
    """The policy's actions in one episode of all or some `rows`. An `actor` may play instead."""
    observation = begin_episodes(policy, env, seeds, options)
    playing = np.full(len(seeds), rows)
    while playing.any():
        actions = np.asarray(policy(observation))
        played = actions if actor is None else actor(observation)
        following, _, ended, _ = autoreset.step(env, autoreset.mode_of(env), played)
        yield observation, actions.astype(np.int64), playing  # which the step has checked
        observation, playing = following, playing & ~ended
