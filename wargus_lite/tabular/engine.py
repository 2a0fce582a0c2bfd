"""The one sampler behind every view: a batch of episodes over plain arrays."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wargus_lite.common.jit import kernel, pasted_rule
from wargus_lite.common.rng import seed_word, uniform, unpredictable_words
from wargus_lite.tabular.game import Game, Scene, Seat, joint_observations

# The opponent draws from its own stream, so the game's draws are the same in every view.
_OPPONENT_STREAM = 0xD1B54A32D192ED03
Index = np.uint32  # unsigned, so that compiled look-ups skip the test for negative indices


class AliasTables(NamedTuple):
    """Walker's alias tables: table i draws among entries `first[i]` to `first[i + 1]`."""

    first: np.ndarray
    keep: np.ndarray  # the chance of keeping an entry that is hit
    winner: np.ndarray  # (entries, 2): the entry itself, and its alias that is taken otherwise


class Rules(NamedTuple):
    """The model, by outcome, as one seat sees it."""

    state: np.ndarray
    ends: np.ndarray
    observation: np.ndarray
    reward: np.ndarray
    others_observation: np.ndarray
    successor: np.ndarray  # the others' controller: (nodes, observations + 1)
    others_actions: int
    joint_actions: int
    horizon: int
    truncates: bool


class Rows(NamedTuple):
    """The state of each episode in the batch."""

    rng_states: np.ndarray
    others_rng_states: np.ndarray
    outcome: np.ndarray  # the latest, which holds the state
    start: np.ndarray  # the outcome of the reset
    origin: np.ndarray  # the model's row that gave the latest outcome
    step: np.ndarray
    node: np.ndarray
    over: np.ndarray


class Results(NamedTuple):
    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Engine:
    """`step` restarts the rows whose episode is over. It trusts its actions to be in range."""

    def __init__(self, game: Game, seat: Seat, size: int) -> None:
        model = game.model
        others = seat.others
        nodes, others_actions = others.actions.shape
        self.game = game
        self._outcomes = _alias_tables(model.first, model.outcomes.probability)
        # One table for each node's action, then one for the first node.
        self._choices = _alias_tables(
            np.append(np.arange(nodes + 1) * others_actions, nodes * (others_actions + 1)),
            np.append(others.actions, others.start).astype(np.float64),
        )
        self._rules = Rules(
            state=model.outcomes.state.astype(Index),
            ends=model.terminal[model.outcomes.state],
            observation=joint_observations(model, slice(seat.agents)),
            reward=model.outcomes.rewards[:, 0].copy(),
            others_observation=joint_observations(model, slice(seat.agents, None)).astype(Index),
            successor=np.column_stack([others.successor, np.arange(nodes)]).astype(Index),
            others_actions=others_actions,
            joint_actions=model.joint_actions,
            horizon=int(game.horizon),
            truncates=bool(game.truncates),
        )
        rng_states, others_rng_states = np.zeros((2, size), np.uint64)
        self._unseeded = True
        outcome, start, origin, step, node = (np.zeros(size, Index) for _ in range(5))
        # Until its reset, a row holds a start outcome, so that it is always safe to read.
        outcome[:] = start[:] = model.first[-2]
        self.rows = Rows(
            rng_states, others_rng_states, outcome, start, origin, step, node, np.ones(size, bool)
        )

    def seed(self, seeds: Mapping[int, int | None]) -> None:
        """Call before every reset. A row that is given no seed continues its stream."""
        rng_states = {row: seed_word(seed) for row, seed in seeds.items() if seed is not None}
        if self._unseeded:  # only now, so that copies of an unseeded environment differ
            self._unseeded = False
            for stream in self.rows.rng_states, self.rows.others_rng_states:
                stream[:] = unpredictable_words(len(stream))
        for row, rng_state in rng_states.items():
            self.rows.rng_states[row] = rng_state
            self.rows.others_rng_states[row] = rng_state ^ _OPPONENT_STREAM

    def reset(self, chosen: np.ndarray) -> np.ndarray:
        """Restart the chosen rows, and return what every row now observes."""
        _reset(self._rules, self._outcomes, self._choices, self.rows, chosen)
        return self._rules.observation[self.rows.outcome]

    def step(self, actions: np.ndarray) -> Results:
        results = Results(*(np.empty(len(actions), kind) for kind in (np.int64, float, bool, bool)))
        _step(self._rules, self._outcomes, self._choices, self.rows, actions, results)
        return results

    def states(self) -> np.ndarray:
        return self._rules.state[self.rows.outcome]

    def scene(self, row: int) -> Scene:
        model = self.game.model
        rows = self.rows
        outcomes = model.outcomes
        latest = rows.outcome[row]
        step = int(rows.step[row])
        state = int(outcomes.state[latest])
        previous, joint = divmod(int(rows.origin[row]), model.joint_actions)
        return Scene(
            step=step,
            state=state,
            start_state=int(outcomes.state[rows.start[row]]),
            previous_state=previous if step else state,
            actions=tuple(map(int, np.unravel_index(joint, model.action_counts))) if step else None,
            observations=tuple(outcomes.observations[latest].tolist()),
            rewards=tuple(outcomes.rewards[latest].tolist()),
        )


def _alias_tables(first: np.ndarray, probability: np.ndarray) -> AliasTables:
    keep = probability.copy()
    alias = np.arange(len(probability))
    _balance(first, keep, alias, np.empty(np.diff(first).max(), np.int64))
    winner = np.column_stack([np.arange(len(alias)), alias])
    return AliasTables(first.astype(Index), keep, winner.astype(Index))


@kernel
def _balance(first: np.ndarray, keep: np.ndarray, alias: np.ndarray, stack: np.ndarray) -> None:
    """Vose's method. Light entries pile up from the bottom of `stack`, heavy ones from its top."""
    for table in range(len(first) - 1):
        size = first[table + 1] - first[table]
        light = 0
        heavy = size
        for entry in range(first[table], first[table + 1]):
            keep[entry] *= size
            if keep[entry] < 1:
                stack[light] = entry
                light += 1
            else:
                heavy -= 1
                stack[heavy] = entry
        while light > 0 and heavy < size:
            taker = stack[light - 1]
            giver = stack[heavy]
            alias[taker] = giver
            keep[giver] -= 1 - keep[taker]
            if keep[giver] < 1:
                stack[light - 1] = giver
                heavy += 1
            else:
                light -= 1


@pasted_rule
def _draw(tables: AliasTables, table: int, uniform_draw: float) -> int:
    low = tables.first[Index(table)]
    spot = uniform_draw * Index(tables.first[Index(table + 1)] - low)
    entry = Index(low + Index(spot))
    # A look-up, where a branch would be mispredicted at every other draw.
    return tables.winner[entry, Index(spot - Index(spot) >= tables.keep[entry])]


@pasted_rule
def _restart(
    rules: Rules, outcomes: AliasTables, choices: AliasTables, rows: Rows, row: int
) -> None:
    outcome = _draw(outcomes, len(outcomes.first) - 2, uniform(rows.rng_states, row))
    nodes = len(rules.successor)
    node = _draw(choices, nodes, uniform(rows.others_rng_states, row)) - choices.first[nodes]
    rows.node[row] = rules.successor[node, rules.others_observation[outcome]]
    rows.outcome[row] = rows.start[row] = outcome
    rows.step[row] = 0
    rows.over[row] = False


@pasted_rule
def _advance(
    rules: Rules, outcomes: AliasTables, choices: AliasTables, rows: Rows, row: int, action: int
) -> None:
    node = rows.node[row]
    theirs = _draw(choices, node, uniform(rows.others_rng_states, row)) - choices.first[node]
    joint = action * rules.others_actions + Index(theirs)
    origin = rules.state[rows.outcome[row]] * rules.joint_actions + joint
    outcome = _draw(outcomes, origin, uniform(rows.rng_states, row))
    rows.node[row] = rules.successor[node, rules.others_observation[outcome]]
    rows.origin[row] = origin
    rows.outcome[row] = outcome
    rows.step[row] += 1
    rows.over[row] = rules.ends[outcome] | (rows.step[row] == rules.horizon)


@kernel
def _reset(
    rules: Rules, outcomes: AliasTables, choices: AliasTables, rows: Rows, chosen: np.ndarray
) -> None:
    for row in range(len(chosen)):
        if chosen[row]:
            _restart(rules, outcomes, choices, rows, row)


@kernel
def _step(
    rules: Rules,
    outcomes: AliasTables,
    choices: AliasTables,
    rows: Rows,
    actions: np.ndarray,
    results: Results,
) -> None:
    for row in range(len(actions)):
        if rows.over[row]:
            _restart(rules, outcomes, choices, rows, row)
        else:
            _advance(rules, outcomes, choices, rows, row, actions[row])
        outcome = rows.outcome[row]
        cut_short = rules.truncates & (not rules.ends[outcome])
        results.observations[row] = rules.observation[outcome]
        results.rewards[row] = rules.reward[outcome]
        results.terminated[row] = rows.over[row] & (not cut_short)
        results.truncated[row] = rows.over[row] & cut_short
