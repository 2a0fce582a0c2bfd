"""The parameters, their bounds, and the paper's four models."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

from agents.behavioral.rule import Rule
from agents.common.errors import InputError


class Scale(NamedTuple):
    """A parameter's symbol and bounds, and the map between its values and [0, 1]."""

    symbol: str
    low: float
    high: float
    logarithmic: bool = False

    def value(self, position: float) -> float:
        if self.logarithmic:
            return float(self.low * (self.high / self.low) ** position)
        return float(self.low + position * (self.high - self.low))

    def position(self, value: float) -> float:
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


SCALES = {
    "learning_rate": Scale("α", 0, 1),
    "discount": Scale("γ", 0, 1),
    "forgetting": Scale("φ", 0, 1),
    "spill_over": Scale("ε", 0, 1),
    "weighting": Scale("β", 0.1, 10, logarithmic=True),
    "temperature": Scale("τ", 1e-12, 50, logarithmic=True),  # a fit searches less far down
}

# Simplest first. The discount and the temperature belong to the fit, not to a model.
MODELS = {
    "default": ("learning_rate",),
    "default+weighting": ("learning_rate", "weighting"),
    "behavioral": ("learning_rate", "forgetting", "spill_over"),
    "behavioral+weighting": ("learning_rate", "forgetting", "spill_over", "weighting"),
}


def check_values(values: Mapping[str, float | None]) -> None:
    for name, value in values.items():
        if name not in SCALES:
            raise InputError(f"no parameter is named {name!r}; choose from {', '.join(SCALES)}")
        scale = SCALES[name]
        if value is not None and not scale.low <= value <= scale.high:
            raise InputError(f"{name} must lie between {scale.low} and {scale.high}, not {value}")


def make_rule(values: Mapping[str, float], spill_every_step: bool = False) -> Rule:
    """The rule for these values. A bias that is not among them is switched off."""
    return Rule(
        learning_rate=float(values["learning_rate"]),
        discount=float(values.get("discount", 1)),
        forgetting=float(values.get("forgetting", 1)),
        spill_over=float(values.get("spill_over", 0)),
        weighting=float(values.get("weighting", 1)),
        spills="spill_over" in values,
        spill_every_step=bool(spill_every_step),
    )


@dataclass(frozen=True)
class Parameters:
    """The learning rate and the biases of one learner. A bias that is None is switched off."""

    learning_rate: float = 0.3  # α
    discount: float = 1.0  # γ
    forgetting: float | None = None  # φ: 1 forgets nothing
    spill_over: float | None = None  # ε: 0 still shrinks the neighbours, as Equation 2 does
    weighting: float | None = None  # β: 1 is no distortion
    spill_every_step: bool = False  # Equation 2 also where the reward is zero

    def __post_init__(self) -> None:
        check_values(self.values())

    def values(self) -> dict[str, float]:
        fields = asdict(self).items()
        return {name: value for name, value in fields if name in SCALES and value is not None}

    def rule(self) -> Rule:
        return make_rule(self.values(), self.spill_every_step)

    def within(self, model: str) -> "Parameters":
        """This learner without the biases that `model` lacks."""
        if model not in MODELS:
            raise InputError(f"no model is named {model!r}; choose from {', '.join(MODELS)}")
        kept = {name: getattr(self, name) for name in MODELS[model]}
        return Parameters(**kept, discount=self.discount, spill_every_step=self.spill_every_step)
