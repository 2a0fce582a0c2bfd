"""The keyword arguments that all of the battle's views accept."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from wargus_lite.battle.scenarios.scenario import MAX_STEPS
from wargus_lite.battle.scenarios.schema import BEHAVIOURS, unknown
from wargus_lite.battle.types import Credit
from wargus_lite.common.arguments import flag, one_of, whole_number
from wargus_lite.common.errors import InputError

REWARDS = tuple(credit.name.lower() for credit in Credit)
_ELSEWHERE = {
    "control": "control is for the PettingZoo views; here, pass an opponent policy",
    "opponent": 'opponent is for the Gymnasium views; here, pass control="both"',
}


@dataclass(frozen=True)
class Options:
    max_cycles: int | None = None  # in steps, as PettingZoo counts; None keeps the scenario's
    reward: str = "attackers"
    keep_dead: bool = False
    fog: bool = False
    moves: bool = False
    defenders: str | None = None
    record: bool = False
    threads: int = 1

    def __post_init__(self) -> None:
        for name, most in ("max_cycles", MAX_STEPS), ("threads", 1024):
            if (value := getattr(self, name)) is not None or name == "threads":
                object.__setattr__(self, name, whole_number(name, value, 1, most))
        one_of("reward", self.reward, REWARDS)
        one_of("defenders", self.defenders, (None, *BEHAVIOURS))
        for name in "keep_dead", "fog", "moves", "record":
            flag(name, getattr(self, name))

    @classmethod
    def of(cls, keywords: dict[str, Any], render_mode: str | None) -> Self:
        """From a view's leftover keywords. Rendering needs a record of the events."""
        keywords = dict(keywords)
        if (limit := keywords.pop("max_episode_steps", None)) not in (None, -1):  # Gymnasium's name
            limit = whole_number("max_episode_steps", limit, 1, MAX_STEPS)
            own = keywords.get("max_cycles")
            if own is not None and whole_number("max_cycles", own, 1, MAX_STEPS) < limit:
                raise InputError("max_cycles would end the battle before max_episode_steps does")
            keywords["max_cycles"] = limit
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                known = "scenario", "render_mode", *names, *_ELSEWHERE
                raise InputError(_ELSEWHERE.get(name) or unknown("argument", name, known))
        options = cls(**keywords)
        return replace(options, record=True) if render_mode else options
