"""A team's problem cut into parts, by letting the agents share their types of an earlier step.

The parts' values bound the whole's, also once some types' actions are given. Each part holds only a
few types, so a choice changes few of them, and the same parts come up again and again.
"""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.tabular.exact.occupancy import Occupancy


class Part(NamedTuple):
    at: Occupancy  # with types of its own
    weight: float
    kinds: list[dict[int, int]]  # by agent: its own type for each of the whole's


class Solved(NamedTuple):
    value: float
    rules: np.ndarray  # that earn it
    fixed: np.ndarray  # the actions that were given, or -1


# These yield the search's tasks, and are sent their values.
Solve = Callable[[Occupancy, np.ndarray], Generator[Any, Any, Solved]]
Try = Callable[[np.ndarray], Generator[Any, Any, float]]


def part_of(rows: Occupancy, weight: float, projections: np.ndarray) -> Part:
    """Its types are put in an order that does not depend on the whole, so that equal ones match."""
    types = np.empty_like(rows.types)
    kinds = []
    for agent, own in enumerate(rows.types.T):
        sums = np.bincount(own, rows.probs * (1 + projections[rows.beliefs]))
        order = np.argsort(-sums, kind="stable")
        types[:, agent] = np.argsort(order)[own]
        kinds.append(
            {kind: place for place, kind in enumerate(order[: np.count_nonzero(sums)].tolist())}
        )
    table = np.column_stack([types, rows.beliefs, np.rint(rows.probs * 1e12).astype(np.int64)])
    key = hash(tuple(sorted(map(tuple, table.tolist()))))
    return Part(Occupancy(types, rows.beliefs, rows.probs, key), weight, kinds)


def try_promising(
    at: Occupancy,
    parts: Sequence[Part],
    actions: Sequence[int],
    floor: float,
    solve: Solve,
    try_: Try,
) -> Generator[Any, Any, None]:
    """Try all rules that the parts cannot rule out. `try_` returns the new floor."""
    solved = []
    for part in parts:
        free = np.full((len(actions), part.at.types.max() + 1), -1)
        solved.append((yield from solve(part.at, free)))
    choices = _commonest_first(at)
    holders = [
        [n for n, part in enumerate(parts) if kind in part.kinds[agent]] for agent, kind in choices
    ]
    rules = np.zeros((len(actions), at.types.max() + 1), np.int64)
    bound = sum(part.weight * each.value for part, each in zip(parts, solved, strict=True))
    stack = [(bound, 0, 0, solved)]
    while stack:
        bound, depth, action, solved = stack.pop()
        if bound <= floor:
            continue
        if depth:
            rules[choices[depth - 1]] = action
        if depth == len(choices):
            floor = yield from try_(rules.copy())
            continue
        agent, kind = choices[depth]
        options = []
        for action in range(actions[agent]):
            after, left = solved.copy(), bound
            for number in holders[depth]:
                part, before = parts[number], solved[number]
                own = agent, part.kinds[agent][kind]
                fixed = before.fixed.copy()
                fixed[own] = action
                if before.rules[own] == action:
                    after[number] = before._replace(fixed=fixed)
                    continue
                after[number] = yield from solve(part.at, fixed)
                if (left := left + part.weight * (after[number].value - before.value)) <= floor:
                    break
            options.append((left, depth + 1, action, after))
        stack += sorted(options, key=lambda option: (option[0], -option[2]))


def _commonest_first(at: Occupancy) -> list[tuple[int, int]]:
    masses = [np.bincount(own, at.probs) for own in at.types.T]
    choices = [(agent, kind) for agent, own in enumerate(masses) for kind in range(len(own))]
    return sorted(choices, key=lambda choice: -masses[choice[0]][choice[1]])
