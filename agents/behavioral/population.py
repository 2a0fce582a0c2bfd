"""Simulated people: a model, its typical values, and how far people differ."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, logit

from agents.behavioral.definition import Parameter
from agents.behavioral.models import SHARED, Named, check_values, model_named
from agents.common.errors import InputError
from agents.evaluation.seeds import derive

MAX_SPREAD = 5


@dataclass(frozen=True)
class Population:
    """People who follow one model.

    Attributes:
        model: A `Model`, or its name.
        values: The typical person's parameters. One that is absent has its usual value.
        spread: The standard deviation between people of the logit of each parameter's position
            within its bounds, or of a logarithmic one's logarithm.
        spill_every_step: Apply Equation 2 also where the reward is zero.
    """

    model: Named
    values: Mapping[str, float] = field(default_factory=dict)
    spread: float = 0.0
    spill_every_step: bool = False

    def __post_init__(self) -> None:
        model = model_named(self.model)
        if lacking := [name for name in self.values if name not in self.scales(True)]:
            raise InputError(
                f"the {model.name} model has no {' or '.join(lacking)}; it has "
                f"{', '.join(model.parameters)}. See --model"
            )
        check_values(self.values, [model])
        if not 0 <= self.spread <= MAX_SPREAD:
            raise InputError(f"spread must lie between 0 and {MAX_SPREAD}, not {self.spread}")

    def scales(self, choices: bool) -> dict[str, Parameter]:
        shared = {name: SHARED[name] for name in SHARED if choices or name != "temperature"}
        return {**model_named(self.model).parameters, **shared}

    def typical(self, choices: bool) -> dict[str, float]:
        """The median person's values."""
        return {
            name: float(
                self.values.get(name, each.value(0.5) if each.usual is None else each.usual)
            )
            for name, each in self.scales(choices).items()
        }

    def shifted(self, name: str, deviates: Any) -> Any:
        """The values of people who lie so many standard deviations from the typical one."""
        scale, typical = self.scales(True)[name], self.typical(True)[name]
        if scale.logarithmic:
            return np.clip(typical * np.exp(self.spread * deviates), scale.low, scale.high)
        if not self.spread:
            return typical + 0 * deviates
        return scale.value(expit(logit(scale.position(typical)) + self.spread * deviates))

    def people(self, count: int, seed: int, choices: bool = False) -> dict[str, np.ndarray]:
        """The true values of those whom `simulate` draws with this seed."""
        return {
            name: self.shifted(
                name, np.random.default_rng(derive(seed, name)).standard_normal(count)
            )
            for name in self.scales(choices)
        }
