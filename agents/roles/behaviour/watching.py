"""Noting what each unit chooses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from agents.common.columns import columns_of
from agents.common.policy import Observation
from agents.evaluation.battles import MakeEnv, PolicyMaker, rows_that_fit
from agents.evaluation.seeds import derive
from agents.roles.behaviour.choices import Choices
from agents.roles.behaviour.features import ChoiceFeatures
from agents.roles.unit_features import START_FEATURES, start_features

FEATURES = START_FEATURES[:-1]
DEEDS = "hold", "move", "friend", "mobile enemy", "tower", "other building"
_MOST_CHOICES, _MOST_OPTIONS = 500, 12_000  # that are kept of a unit
_NOTED_OPTIONS = 10_000_000  # past so many in a batch, only every other step is noted
_STRETCH = 5  # steps; every third stretch is kept back, to test the fits


@dataclass(eq=False)
class Unit:
    """One unit of one battle, over all its episodes."""

    scenario: str
    name: str
    type: str
    features: np.ndarray  # FEATURES, when it is first seen
    deeds: np.ndarray = field(default_factory=lambda: np.zeros(len(DEEDS)))
    parts: tuple[list[Choices], list[Choices]] = field(default_factory=lambda: ([], []))

    @property
    def to_fit(self) -> Choices:
        return self.parts[0][0]

    @property
    def to_test(self) -> Choices:
        return self.parts[1][0]


class Notebook:
    """Gathers units by their battle's and their own name."""

    def __init__(self, seed: int) -> None:
        self._units: dict[tuple[str, str], Unit] = {}
        self._random = np.random.default_rng(derive(seed, "choices"))

    @property
    def units(self) -> list[Unit]:
        return [unit for unit in self._units.values() if len(unit.to_fit.sizes)]

    def only(self, keys: Iterable[tuple[str, str]]) -> dict[tuple[str, str], Unit]:
        """Forget all but these. Returns those of them that were seen to choose."""
        self._units = {key: self._units[key] for key in keys if key in self._units}
        return {key: unit for key, unit in self._units.items() if len(unit.to_fit.sizes)}

    def watch(
        self,
        maker: PolicyMaker,
        make_env: MakeEnv,
        name: str,
        battles: Sequence[int] | None,
        episodes: int,
        seed: int,
    ) -> None:
        """Play `episodes` episodes of each of these battles, or of the one that there is."""
        numbers = np.repeat(battles or [0], episodes).tolist()
        rows = rows_that_fit(make_env, min(len(numbers), 64))
        for first in range(0, len(numbers), rows):
            own = numbers[first : first + rows]
            env = make_env(num_envs=len(own))
            seeds = [derive(seed, "episode", first + row) for row in range(len(own))]
            names = [f"{name}:{number}" if battles else name for number in own]
            steps = played(
                maker.for_battle(env.metadata), env, seeds, {"battle": own} if battles else None
            )
            self.note(env.metadata, names, steps)

    def note(
        self,
        metadata: Mapping[str, Any],
        names: Sequence[str],
        steps: Iterable[tuple[Observation, np.ndarray, np.ndarray]],
    ) -> None:
        """Each step is a batch's full observation, its actions, and the rows that still play."""
        reader = _Reader(metadata)
        agents = len(metadata["agent_names"])
        offsets = self._random.integers(3 * _STRETCH, size=len(names))
        units: dict[int, Unit] = {}
        noted: list[tuple[Choices, np.ndarray]] = []
        stride = 1
        for step, (observation, actions, playing) in enumerate(steps):
            if step % stride:
                continue
            choices, places, deeds = reader(observation, actions, playing)
            if new := set(places.tolist()) - units.keys():
                features = reader.features(observation)
                for place in sorted(new):
                    row, agent = divmod(place, agents)
                    key = names[row], metadata["agent_names"][agent]
                    kind = metadata["unit_types"][metadata["agent_rows"][agent]]
                    units[place] = self._units.setdefault(
                        key, Unit(*key, kind, features[row, agent])
                    )
            testing = (step + offsets[places // agents]) // _STRETCH % 3 == 0
            noted.append((choices, np.stack([places, testing, deeds], axis=1)))
            if sum(len(each.options) for each, _ in noted) > _NOTED_OPTIONS:
                noted = noted[::2]
                stride *= 2
        if noted:
            self._file(units, *zip(*noted, strict=True))

    def _file(
        self, units: Mapping[int, Unit], parts: Sequence[Choices], notes: Sequence[np.ndarray]
    ) -> None:
        choices = Choices.joined(parts)
        places, testing, deeds = np.concatenate(notes).T
        starts = choices.starts
        for unit in dict.fromkeys(units.values()):
            own = np.isin(places, [place for place, each in units.items() if each is unit])
            unit.deeds += np.bincount(deeds[own], minlength=len(DEEDS))
            for tests, kept in enumerate(unit.parts):
                which = np.flatnonzero(own & (testing == tests))
                every = Choices.joined([*kept, choices.taken(which, starts)])
                most = min(_MOST_CHOICES, _MOST_OPTIONS // every.sizes.max(initial=1))
                kept[:] = [every.at_most(most // (1 + tests), self._random)]


def played(
    policy: Any,
    env: Any,
    seeds: Sequence[int],
    options: dict[str, Any] | None,
    stand_in: Any = None,
) -> Iterator[tuple[Observation, np.ndarray, np.ndarray]]:
    """One episode in each row, as `Notebook.note` takes it. A `stand_in` may act instead."""
    if hasattr(policy, "reset"):
        policy.reset()
    observation, _ = env.reset(seed=seeds, options=options)
    playing = np.ones(len(seeds), bool)
    while playing.any():
        actions = np.asarray(policy(observation))
        done = actions if stand_in is None else stand_in(observation)
        following, _, terminated, truncated, _ = env.step(done)  # which checks the actions
        yield observation, actions.astype(np.int64), playing
        observation = following
        playing = playing & ~(terminated | truncated)


class _Reader:
    def __init__(self, metadata: Mapping[str, Any]) -> None:
        self._columns = columns_of(metadata)
        self._features = ChoiceFeatures(metadata)
        self._half = metadata["observation_halves"]["attackers"]

    def features(self, observation: Observation) -> np.ndarray:
        return start_features(observation, self._columns)[..., : len(FEATURES)]

    def __call__(
        self, observation: Observation, actions: np.ndarray, playing: np.ndarray
    ) -> tuple[Choices, np.ndarray, np.ndarray]:
        """The choices of those who have one, their places in the flat batch, and their deeds."""
        columns = self._columns
        acting = (observation["action_mask"].sum(axis=-1) > 1) & playing[:, None]
        own = {key: each[acting] for key, each in observation.items()}
        tables, legal = own["observation"], own["action_mask"] > 0
        # Its last order would predict its next, and hide why it gave either.
        aimed = tables[..., columns.target] > 0
        shown = tables[aimed, columns.attackers]
        others = np.maximum(np.rint(self._half * shown / (1 - shown)) - 1, 0)
        tables[aimed, columns.attackers] = others / (others + self._half)
        tables[..., columns.target] = 0
        every = np.arange(len(tables))
        me = tables[..., columns.self].argmax(axis=-1)
        taken = np.where(legal[every, actions[acting]], actions[acting], me)  # a masked one holds
        options = (
            self._features(own).indices[legal]
            if len(tables)
            else np.zeros((0, ChoiceFeatures.active), np.uint8)
        )
        choices = Choices(options, legal.sum(axis=1), legal.cumsum(axis=1)[every, taken] - 1)
        target = tables[every, np.minimum(taken, tables.shape[1] - 1)]
        signs = [taken == me, taken >= tables.shape[1], target[:, columns.enemy] == 0]
        signs += [target[:, columns.speed] > 0, target[:, columns.damage] > 0, every >= 0]
        return choices, np.flatnonzero(acting), np.argmax(signs, axis=0)
