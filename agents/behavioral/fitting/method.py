"""How to fit: which models, and which of their parameters are free."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from agents.behavioral.definition import Model, Parameter
from agents.behavioral.files.steps import Steps
from agents.behavioral.models import MODELS, SHARED, Named, check_values, model_named, models_for
from agents.common.errors import InputError

MAX_MODELS = 30
_COLDEST = 2e-4  # of the rewards' mean deviation: choices there are as good as greedy


@dataclass(frozen=True)
class ParameterSpace:
    """One model's free parameters, each as a position between its bounds, 0 and 1."""

    model: Model
    free: tuple[str, ...]
    fixed: Mapping[str, float]
    scales: Mapping[str, Parameter]

    def values(self, positions: np.ndarray) -> dict[str, float]:
        pairs = zip(self.free, positions.tolist(), strict=True)
        return {name: float(self.scales[name].value(at)) for name, at in pairs} | dict(self.fixed)

    def positions(self, values: Mapping[str, float]) -> np.ndarray:
        """A parameter that is not among a smaller model's `values` is switched off, or midway."""

        def position(name: str) -> float:
            scale = self.scales[name]
            off = values.get(scale.off) if isinstance(scale.off, str) else scale.off
            value = values.get(name, off)
            return 0.5 if value is None else scale.position(min(max(value, scale.low), scale.high))

        return np.array([position(name) for name in self.free])

    @property
    def ordinary(self) -> np.ndarray:
        """Positions of no special meaning, at which a parameter shows what it can do."""

        def position(place: int, scale: Parameter) -> float:
            if isinstance(scale.off, int | float):
                return 0.66 * scale.position(scale.off) + 0.13 + 0.003 * place
            return 0.31 + 0.043 * place

        positions = [position(place, self.scales[name]) for place, name in enumerate(self.free)]
        if "temperature" in self.free:
            scale = self.scales["temperature"]
            positions[self.free.index("temperature")] = scale.position(2000 * scale.low)
        return np.array(positions)


@dataclass(frozen=True)
class Method:
    """How to fit: the folds, the starts of the search, the models, and what is free in them.

    Attributes:
        folds: Of the cross-validation.
        starts: Of Nelder-Mead, for each fit.
        seed: Deals the participants into folds, and drives a hierarchical fit's sampler.
        fit_discount: Fit γ, which is otherwise 1.
        spill_every_step: Apply Equation 2 also where the reward is zero.
        fixed: Values at which parameters are held, in the models that have them.
        models: Names or `Model`s. If none of them is built in, they join the usual ones.
        effort: Multiplies the length of a hierarchical fit's chains.
        only: The usual models never join those that are named.
    """

    folds: int = 5
    starts: int = 3
    seed: int = 0
    fit_discount: bool = False
    spill_every_step: bool = False
    fixed: Mapping[str, float] = field(default_factory=dict)
    models: Sequence[Named] = ()
    effort: int = 1
    only: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.models, Named):
            object.__setattr__(self, "models", [self.models])
        if len(self.models) > MAX_MODELS:
            raise InputError(f"{len(self.models)} models are too many; the limit is {MAX_MODELS}")
        check_values(self.fixed, [*MODELS.values(), *map(model_named, self.models)])
        if self.folds < 2 or self.starts < 1:
            raise InputError("a fit needs at least two folds and one start")
        if not (isinstance(self.effort, int) and self.effort >= 1):
            raise InputError(f"effort must be a whole number from 1 up, not {self.effort!r}")
        if self.fit_discount and "discount" in self.fixed:
            raise InputError("the discount cannot be both fitted and fixed")

    def spaces(self, steps: Steps) -> dict[str, ParameterSpace]:
        """Of each model to compare, by its name."""
        models = models_for(self.models, steps.options is not None, self.only)
        check_values(self.fixed, models)
        return {model.name: self.space(model, steps) for model in models}

    def space(self, model: Model, steps: Steps) -> ParameterSpace:
        scales = dict(model.parameters)
        if self.fit_discount or "discount" in self.fixed:
            scales["discount"] = SHARED["discount"]
        if steps.options is not None:
            # Its floor follows the rewards themselves, whatever range they were given.
            deviation = np.nanmean(abs(steps.reward - np.nanmean(steps.reward)))
            coldest = _COLDEST * (deviation / np.ptp(steps.reward_range) or 1)
            scales["temperature"] = SHARED["temperature"]._replace(low=float(coldest))
        elif "temperature" in self.fixed:
            raise InputError("only a fit of choices has a temperature")
        fixed = {name: float(self.fixed[name]) for name in scales if name in self.fixed}
        return ParameterSpace(
            model, tuple(name for name in scales if name not in fixed), fixed, scales
        )
