"""One step of a team's problem: each agent picks an action for each type that it may be of.

A branch and bound over those choices, the last agent's last. Until an agent has chosen for a type,
the bound lets it act as suits each joint type best.
"""

from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, rare_rule
from wargus_lite.tabular.exact.in_place import largest, sort_by

_DEPTH, WORK = range(2)


class StageGame(NamedTuple):
    """A choice is an agent times the most types that any has, plus a type."""

    types: np.ndarray  # (rows, agents)
    probs: np.ndarray  # (rows,)
    rows: np.ndarray  # (rows,) of the table of values, which may fall between two calls
    actions: np.ndarray  # (joint actions, agents)
    fixed: np.ndarray  # (agents, types) the actions that are given, or -1
    rules: np.ndarray  # like fixed, with what is chosen so far
    best: np.ndarray  # like rules: the last that were found
    order: np.ndarray  # (choices,)
    members: np.ndarray  # (2, agents × rows + choices + 1) rows by choice; where each's begin
    ranked: np.ndarray  # (choices, most actions + 1) the actions, worst first; how many are left
    sums: np.ndarray  # (depths, types, most actions) the last agent's bounds
    scratch: np.ndarray
    state: np.ndarray  # _DEPTH, or -1 before the first call; and the WORK done


def stage_game(
    types: np.ndarray,
    probs: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
    most: int,
    fixed: np.ndarray | None = None,
) -> StageGame:
    """`most` is the most actions that an agent has."""
    agents = types.shape[1]
    kinds = int(types.max()) + 1
    choices = agents * kinds
    return StageGame(
        types,
        probs,
        rows,
        actions,
        np.full((agents, kinds), -1) if fixed is None else fixed,
        np.empty((agents, kinds), np.int64),
        np.zeros((agents, kinds), np.int64),
        np.empty(choices, np.int64),
        np.zeros((2, types.size + choices + 1), np.int64),
        np.empty((choices, most + 1), np.int64),
        np.empty((choices - kinds + 1, kinds, most)),
        np.empty((agents + 1, max(most, kinds))),
        np.array([-1, 0]),
    )


@kernel
def search(game: StageGame, values: np.ndarray, floor: float, tie: float, most_work: int) -> float:
    """Find the next rules that are worth more than `floor`, and return their worth, or else -inf.

    With a `tie` from 0 up it starts anew, and finds the best, to within that. Past `most_work` it
    stops at the best so far.
    """
    if game.state[_DEPTH] < 0 or tie >= 0:
        _prepare(game, values)
    kinds = game.rules.shape[1]
    others = len(game.order) - kinds
    resumed = game.state[_DEPTH]
    depth = 0
    found = -np.inf
    # The values may have fallen, so the way to the last rules is walked again.
    for choice in game.order:
        _undo(game, choice)
    _add_all(game, values)
    for depth in range(resumed):
        choice = game.order[depth]
        _open(game, values, depth)
        _choose(game, values, depth, game.best[choice // kinds, choice % kinds])
    depth = max(resumed, 0)
    if resumed < 0:
        _rank(game, values, 0)
    while depth >= 0:
        choice = game.order[depth]
        game.ranked[depth, -1] -= 1
        if game.ranked[depth, -1] < 0:
            _undo(game, choice)
            depth -= 1
            continue
        bound = _choose(game, values, depth, game.ranked[depth, game.ranked[depth, -1]])
        if bound <= floor:
            continue
        if depth + 1 < len(game.order):
            depth += 1
            _rank(game, values, depth)
            if game.state[WORK] > most_work and (found > -np.inf or floor > -np.inf):
                break
            continue
        found = bound
        for agent in range(len(game.rules)):
            for kind in range(kinds):
                game.best[agent, kind] = game.rules[agent, kind]
        if tie < 0:
            game.state[_DEPTH] = depth
            return found
        floor = bound + tie
        while depth >= others:  # the last agent's answer was its best
            _undo(game, game.order[depth])
            depth -= 1
    game.state[_DEPTH] = -1
    return found


@rare_rule
def _prepare(game: StageGame, values: np.ndarray) -> None:
    """Each agent's types are taken in the order of how much is at stake there."""
    agents, kinds = game.rules.shape
    rows, starts = game.members[0], game.members[1]
    starts[:] = 0
    for row in range(len(game.types)):
        for agent in range(agents):
            starts[agent * kinds + game.types[row, agent]] += 1
    for choice in range(agents * kinds):
        starts[choice + 1] += starts[choice]
    stakes = game.scratch
    stakes[:] = 0
    for row in range(len(game.types)):
        own = values[game.rows[row]]
        for agent in range(agents):
            kind = game.types[row, agent]
            starts[agent * kinds + kind] -= 1
            rows[starts[agent * kinds + kind]] = row
            stakes[agent, kind] -= game.probs[row] * (largest(own) + largest(own, -1.0))
    for agent in range(agents):
        order = game.order[agent * kinds : (agent + 1) * kinds]
        for kind in range(kinds):
            order[kind] = kind
        sort_by(order, stakes[agent])
        for kind in range(kinds):
            order[kind] += agent * kinds
    game.state[_DEPTH] = -1


@rare_rule
def _undo(game: StageGame, choice: int) -> None:
    agent, kind = divmod(choice, game.rules.shape[1])
    game.rules[agent, kind] = game.fixed[agent, kind]


@rare_rule
def _add_all(game: StageGame, values: np.ndarray) -> None:
    game.sums[0] = 0
    for row in range(len(game.types)):
        _add(game, values, row, 1.0, game.sums[0])


@rare_rule
def _add(game: StageGame, values: np.ndarray, row: int, sign: float, sums: np.ndarray) -> None:
    """A joint type's bound for each action of the last agent, given what the others have chosen."""
    last = game.types.shape[1] - 1
    count = game.actions[-1, last] + 1
    own = values[game.rows[row]]
    best = game.scratch[0]
    best[:count] = -np.inf
    for first in range(0, len(own), count):
        open_ = True
        for agent in range(last):
            chosen = game.rules[agent, game.types[row, agent]]
            open_ &= chosen < 0 or chosen == game.actions[first, agent]
        for action in range(count if open_ else 0):
            best[action] = max(best[action], own[first + action])
    for action in range(count):
        sums[game.types[row, last], action] += sign * game.probs[row] * best[action]
    game.state[WORK] += len(own)


@rare_rule
def _add_choice(
    game: StageGame, values: np.ndarray, choice: int, sign: float, sums: np.ndarray
) -> None:
    for place in range(game.members[1, choice], game.members[1, choice + 1]):
        _add(game, values, game.members[0, place], sign, sums)


@rare_rule
def _open(game: StageGame, values: np.ndarray, depth: int) -> None:
    """Before the choice at this depth, take out what it will replace."""
    if depth < len(game.order) - game.rules.shape[1]:
        _add_choice(game, values, game.order[depth], -1.0, game.sums[depth])


@rare_rule
def _choose(game: StageGame, values: np.ndarray, depth: int, action: int) -> float:
    """Make the choice at this depth, and return the bound."""
    kinds = game.rules.shape[1]
    others = len(game.order) - kinds
    count = game.actions[-1, -1] + 1
    choice = game.order[depth]
    agent, kind = choice // kinds, choice % kinds
    sums = game.sums[min(depth + 1, others)]
    game.rules[agent, kind] = action
    if depth < others:
        for own in range(kinds):
            for answer in range(count):
                sums[own, answer] = game.sums[depth, own, answer]
        _add_choice(game, values, choice, 1.0, sums)
    total = 0.0
    for own in range(kinds):
        chosen = game.rules[-1, own]
        total += sums[own, chosen] if chosen >= 0 else largest(sums[own, :count])
    game.state[WORK] += kinds * count
    return total


@rare_rule
def _rank(game: StageGame, values: np.ndarray, depth: int) -> None:
    """A type that cannot occur gets one action only."""
    choice = game.order[depth]
    agent, kind = divmod(choice, game.rules.shape[1])
    free = game.members[1, choice] < game.members[1, choice + 1] and game.fixed[agent, kind] < 0
    count = game.actions[-1, agent] + 1 if free else 1
    bounds = game.scratch[1]
    _open(game, values, depth)
    game.ranked[depth, 0] = max(game.fixed[agent, kind], 0)
    for action in range(count if free else 0):
        bounds[action] = _choose(game, values, depth, action)
        game.ranked[depth, count - 1 - action] = action  # of equals, the first is tried first
    sort_by(game.ranked[depth, :count], bounds)
    game.ranked[depth, -1] = count
