"""The keyword arguments that all of the battle's views accept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from wargus_lite.battle.engine.observer import FIELDS, PLAIN_FIELDS
from wargus_lite.battle.scenarios import schema
from wargus_lite.battle.scenarios.scenario import MAX_STEPS, Scenario
from wargus_lite.battle.scenarios.schema import REWARDS
from wargus_lite.common.arguments import flag, one_of, whole_number
from wargus_lite.common.errors import InputError, UnknownArgument

OBSERVATIONS = "full", "flat", "shared"
_SWITCHES = "fog", "moves", "terrain", "mana"
# What a scenario has unless it says otherwise.
STANDARD: dict[str, Any] = {**dict.fromkeys(_SWITCHES, False), "reward": "attackers"}
_ELSEWHERE = {
    "opponent": 'opponent is for the Gymnasium views; here, pass control="both"',
    "info_state": "info_state is for the Gymnasium views; here, call state()",
    "autoreset_mode": "autoreset_mode is for the vector view",
}


@dataclass(frozen=True)
class Options:
    max_cycles: int | None = None  # in steps, as PettingZoo counts; None keeps the scenario's
    reward: str | None = None  # this, fog, moves, terrain and mana are by default the scenario's
    rewards: Mapping[str, float] | None = None  # amounts, in place of the scenario's
    observation: str = "full"
    time_and_size: bool | None = None  # `elapsed` and `map_size`; by default in all forms but flat
    keep_dead: bool = False
    fog: bool | None = None
    moves: bool | None = None
    terrain: bool | None = None
    mana: bool | None = None
    defenders: str | Sequence[str] | None = None
    difficulty: str | None = None  # this and the next two are for the families
    team_size: int | Sequence[int] | None = None
    mirrored: bool = False
    pad: bool = False  # to the rows of `larger`, so that a family's splits have one shape
    weights: Sequence[float] | None = None  # of a pool's scenarios
    record: bool = False
    threads: int = 1
    fog_by_scenario = False  # only some of a pool's battles have it

    def __post_init__(self) -> None:
        if self.max_cycles is not None:
            self._set("max_cycles", whole_number("max_cycles", self.max_cycles, 1, MAX_STEPS))
        self._set("threads", whole_number("threads", self.threads, 1, 1024))
        one_of("reward", self.reward, (*REWARDS, None))
        one_of("observation", self.observation, OBSERVATIONS)
        listed = isinstance(self.defenders, list | tuple) and len(self.defenders) > 0
        for behaviour in self.defenders if listed else [self.defenders]:  # type: ignore[union-attr]
            one_of("defenders", behaviour, (*[None] * (not listed), *schema.BEHAVIOURS))
        for name in "keep_dead", "mirrored", "pad", "record":
            flag(name, getattr(self, name))
        for name in (*_SWITCHES, "time_and_size"):
            if getattr(self, name) is not None:
                flag(name, getattr(self, name))
        if self.rewards is not None:
            if not isinstance(self.rewards, Mapping):
                raise InputError('rewards takes amounts, as {"win": 10}; reward says who is paid')
            amounts = schema.parse(schema.Rewards, dict(self.rewards), "rewards")
            self._set("rewards", amounts.model_dump(exclude_unset=True))

    @property
    def fields(self) -> tuple[str, ...]:
        return FIELDS if self.mana else PLAIN_FIELDS

    def settled(self, scenarios: Sequence[Scenario]) -> Self:
        """With the scenarios' own settings for all that was left open."""
        own: dict[str, Any] = {}
        for name in _SWITCHES:
            if getattr(self, name) is None:
                own[name] = any(scenario.settings.get(name) for scenario in scenarios)
        if self.reward is None:
            rewards = sorted({str((STANDARD | each.settings)["reward"]) for each in scenarios})
            if len(rewards) > 1:
                raise InputError(f"the pool's battles pay by {' and '.join(rewards)}; set reward")
            own["reward"] = rewards[0]
        if self.time_and_size is None:
            own["time_and_size"] = self.observation != "flat"
        settled = replace(self, **own)
        settled._set("fog_by_scenario", own.get("fog", False))
        return settled

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)

    @classmethod
    def of(cls, keywords: dict[str, Any], render_mode: str | None) -> Self:
        """From a view's leftover keywords. Rendering needs a record of the events."""
        keywords = dict(keywords)
        limit = keywords.pop("max_episode_steps", None)  # Gymnasium's name, and -1 its "none"
        if limit is not None and not np.array_equal(limit, -1):
            limit = whole_number("max_episode_steps", limit, 1, MAX_STEPS)
            own = keywords.get("max_cycles")
            if own is not None and whole_number("max_cycles", own, 1, MAX_STEPS) < limit:
                raise InputError("max_cycles would end the battle before max_episode_steps does")
            keywords["max_cycles"] = limit
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                known = "scenario", "control", "render_mode", *names, *_ELSEWHERE
                advice = _ELSEWHERE.get(name) or schema.unknown("", name, known).partition("; ")[2]
                raise UnknownArgument(f"got an unexpected keyword argument {name!r}; {advice}")
        options = cls(**keywords)
        return replace(options, record=True) if render_mode else options
