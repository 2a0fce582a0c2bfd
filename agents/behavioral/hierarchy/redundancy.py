"""Parameters and models that add nothing on some steps. A sampler crawls along their ridges."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from agents.behavioral.fitting.method import ParameterSpace
from agents.behavioral.fitting.objectives import Choices, Objective
from agents.behavioral.fitting.uncertainty import directions
from agents.behavioral.rule import weighted


def without_ridges(objective: Objective, space: ParameterSpace) -> ParameterSpace:
    """With each parameter switched off that the others can make up for, also once it is off.

    In choices, one that shows only through the bend of the weighting curve counts as such.
    """
    unweighted = replace(space.model, weigh=None)
    bent = isinstance(objective, Choices) and space.model.weigh is weighted
    plain, objective = objective.of(unweighted), objective.of(space.model)
    for name in reversed(list(space.model.parameters)):
        off = space.scales[name].off
        if name in space.free[1:] and isinstance(off, int | float):
            free = tuple(other for other in space.free if other != name)
            held = replace(space, free=free, fixed={**space.fixed, name: float(off)})
            judge = plain if bent and name != "weighting" else objective
            space = held if directions(judge, held) == directions(judge, space) else space
    return space


def equivalent_models(objective: Objective, spaces: Mapping[str, ParameterSpace]) -> dict[str, str]:
    """For each model that is then an earlier one over again, that one's name."""
    found: dict[str, str] = {}
    first: dict[tuple, list[tuple[str, np.ndarray]]] = {}
    for name, space in spaces.items():
        points = space.ordinary, 1 - space.ordinary
        outputs = np.array([objective.of(space.model).outputs(space.values(at)) for at in points])
        alike = first.setdefault(tuple((key, space.scales[key]) for key in space.free), [])
        if same := [other for other, theirs in alike if np.allclose(outputs, theirs, atol=1e-9)]:
            found[name] = same[0]
        alike.append((name, outputs))
    return found
