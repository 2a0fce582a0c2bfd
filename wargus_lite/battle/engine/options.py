"""The keyword arguments that all of the battle's views accept."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

from wargus_lite.battle.scenarios.scenario import MAX_STEPS
from wargus_lite.battle.scenarios.schema import BEHAVIOURS, unknown
from wargus_lite.battle.types import Credit
from wargus_lite.common.arguments import flag, one_of, whole_number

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
        if self.max_cycles is not None:
            whole_number("max_cycles", self.max_cycles, 1, MAX_STEPS)
        one_of("reward", self.reward, REWARDS)
        one_of("defenders", self.defenders, (None, *BEHAVIOURS))
        whole_number("threads", self.threads, 1, 1024)
        for name in "keep_dead", "fog", "moves", "record":
            flag(name, getattr(self, name))

    @classmethod
    def of(cls, keywords: dict[str, Any], render_mode: str | None) -> Self:
        """From a view's leftover keywords. Rendering needs a record of the events."""
        names = [field.name for field in fields(cls)]
        for name in keywords:
            if name not in names:
                known = "scenario", "render_mode", *names, *_ELSEWHERE
                raise ValueError(_ELSEWHERE.get(name) or unknown("argument", name, known))
        options = cls(**keywords)
        return replace(options, record=True) if render_mode else options
