"""A finite game as one sparse table: what can follow each state and joint action."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller

MAX_OUTCOMES = 10_000_000
BLANK = "start"  # the name of the observation at reset, before anything is heard


class Names(NamedTuple):
    """The names in a game. Their order numbers what they name.

    Attributes:
        agents: Of the agents.
        states: Of the states.
        actions: Of each agent's actions.
        observations: Of each agent's observations, without the blank one.
    """

    agents: Sequence[str]
    states: Sequence[str]
    actions: Sequence[Sequence[str]]
    observations: Sequence[Sequence[str]]

    def of_agents(self, places: Sequence[int]) -> "Names":
        """Of these agents only."""
        own = ([names[place] for place in places] for names in (self.actions, self.observations))
        return Names([self.agents[place] for place in places], self.states, *own)

    def pooled(self) -> "Names":
        """Of one agent that stands for all."""
        joint = [joint_names(self.actions)], [joint_names(self.observations)]
        return Names([" + ".join(self.agents)], self.states, *joint)

    def controllers(self, graphs: Sequence[Mapping[str, Any]]) -> list[Controller]:
        """Each agent's, from the plain arrays of `Controller.graph`."""
        parts = zip(graphs, self.agents, self.actions, self.observations, strict=True)
        return [Controller.from_graph(graph, *map(len, own)) for graph, _, *own in parts]


class Outcome(NamedTuple):
    """One way for a step, or a reset, to turn out.

    Attributes:
        probability: Of this outcome.
        state: The state that it leads to.
        observations: By agent; None at a reset that shows nothing.
        rewards: By agent; None pays nothing.
    """

    probability: float
    state: int
    observations: Sequence[int] | None = None
    rewards: Sequence[float] | None = None


class Outcomes(NamedTuple):
    """Many outcomes, as columns."""

    probability: np.ndarray  # (outcomes,)
    state: np.ndarray  # (outcomes,)
    observations: np.ndarray  # (outcomes, agents)
    rewards: np.ndarray  # (outcomes, agents)

    def take(self, chosen: np.ndarray | slice) -> "Outcomes":
        return Outcomes(*(column[chosen] for column in self))


@dataclass(frozen=True, eq=False)
class Model:
    """A finite game as a sparse table of outcomes. `from_rules` and `read_model` make one.

    Joint actions and joint observations count the last agent's fastest.

    Attributes:
        names: Of the agents, states, actions and observations.
        first: Row `state * joint_actions + action` owns the outcomes `first[row]` to
            `first[row + 1]`. One more row, the last, holds the outcomes of a reset.
        outcomes: Those of all rows, as columns.
        terminal: (states,) Whether a state ends the episode. It then has no outcomes.
    """

    names: Names
    first: np.ndarray
    outcomes: Outcomes
    terminal: np.ndarray

    @property
    def states(self) -> int:
        return len(self.names.states)

    @property
    def action_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self.names.actions))

    @property
    def observation_counts(self) -> tuple[int, ...]:
        """By agent, without the blank observation, whose index this count is."""
        return tuple(map(len, self.names.observations))

    @property
    def joint_actions(self) -> int:
        return math.prod(self.action_counts)

    @property
    def start(self) -> Outcomes:
        return self.outcomes.take(slice(self.first[-2], None))

    @property
    def blank_start(self) -> bool:
        """Whether a reset shows nothing: every agent then observes one extra, last index."""
        return bool(self.outcomes.observations[-1, 0] == self.observation_counts[0])

    @property
    def steps(self) -> Outcomes:
        """The outcomes of all rows but the reset's."""
        return self.outcomes.take(slice(self.first[-2]))

    def step_rows(self) -> np.ndarray:
        """The row of each of `steps`."""
        return np.repeat(np.arange(len(self.first) - 2), np.diff(self.first[:-1]))

    def after(self, state: int, actions: Sequence[int]) -> Outcomes:
        row = state * self.joint_actions + np.ravel_multi_index(tuple(actions), self.action_counts)
        return self.outcomes.take(slice(self.first[row], self.first[row + 1]))


def from_rules(
    names: Names,
    start: Iterable[Outcome],
    step: Callable[[int, tuple[int, ...]], Iterable[Outcome]],
    terminal: Iterable[int] = (),
) -> Model:
    """Tabulate a game's rules, and check that their probabilities sum to 1.

    Args:
        names: Of the agents, states, actions and observations.
        start: The outcomes of a reset.
        step: Yields the outcomes of a state and the agents' actions.
        terminal: The states that end an episode. `step` is never asked about them.

    Returns:
        The table, of at most 10 million outcomes.
    """
    ends = np.zeros(len(names.states), bool)
    ends[list(terminal)] = True
    joint_actions = list(itertools.product(*(range(len(own)) for own in names.actions)))
    check_size(len(ends) * len(joint_actions))
    rows = []
    outcomes = []
    for state in np.flatnonzero(~ends).tolist():
        for row, actions in enumerate(joint_actions, state * len(joint_actions)):
            for outcome in step(state, actions):
                rows.append(row)
                outcomes.append(outcome)
        check_size(len(rows))
    return from_arrays(
        names, as_columns(names, start), np.array(rows), as_columns(names, outcomes), ends
    )


def joint_names(names: Sequence[Sequence[str]]) -> list[str]:
    return [" + ".join(parts) for parts in itertools.product(*names)]


def as_columns(names: Names, outcomes: Iterable[Outcome]) -> Outcomes:
    blank = [len(own) for own in names.observations]
    unpaid = [0.0] * len(names.agents)
    probability, state, observations, rewards = zip(*outcomes, strict=True)
    return Outcomes(
        np.array(probability, np.float64),
        np.array(state, np.int64),
        np.array([blank if seen is None else seen for seen in observations], np.int64),
        np.array([unpaid if paid is None else paid for paid in rewards], np.float64),
    )


def from_arrays(
    names: Names, start: Outcomes, rows: np.ndarray, steps: Outcomes, terminal: np.ndarray
) -> Model:
    """Check and sort outcomes, given in any order beside the row of each."""
    start_row = len(names.states) * math.prod(map(len, names.actions))
    rows = np.concatenate([rows, np.full(len(start.state), start_row)])
    outcomes = Outcomes(*map(np.concatenate, zip(steps, start, strict=True)))
    if not (outcomes.probability >= 0).all():
        raise InputError("a probability is negative or not a number")
    possible = np.flatnonzero(outcomes.probability)
    order = possible[np.argsort(rows[possible], kind="stable")]
    rows = rows[order]
    model = Model(
        names, np.searchsorted(rows, np.arange(start_row + 2)), outcomes.take(order), terminal
    )
    _check_sums(model, np.bincount(rows, model.outcomes.probability, start_row + 1))
    _check_values(model)
    return model


def spread(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All indices of the ranges `start` to `start + length`, after the number of each's range."""
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - (np.cumsum(lengths) - lengths))[owner]


def check_size(outcomes: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise InputError(
            f"the model needs a table of {outcomes:,} entries or more; "
            f"the limit is {MAX_OUTCOMES:,}"
        )


def _check_sums(model: Model, sums: np.ndarray) -> None:
    expected = np.append(np.repeat(~model.terminal, model.joint_actions), True)
    for row in np.flatnonzero(abs(sums - expected) > 1e-9)[:1]:
        state, action = divmod(row, model.joint_actions)
        place = "the start"
        if state < model.states:
            place = f"joint action {action} in state {model.names.states[state]}"
        raise InputError(f"the outcomes of {place} sum to {sums[row]:g}, not {expected[row]:d}")


def _check_values(model: Model) -> None:
    # Compiled code indexes with these unchecked.
    outcomes = model.outcomes
    counts = np.array(model.observation_counts)
    if not outcomes.observations.shape[1:] == outcomes.rewards.shape[1:] == counts.shape:
        raise InputError("an outcome needs one observation and one reward for each agent")
    if outcomes.state.min() < 0 or outcomes.state.max() >= model.states:
        raise InputError("an outcome leads to a state that does not exist")
    blank = (model.start.observations == counts).all()
    heard = model.steps.observations if blank else outcomes.observations
    if (heard < 0).any() or (heard >= counts).any():
        raise InputError("an outcome has an observation that does not exist")
    if not (abs(outcomes.rewards) <= 1e30).all():  # sums and squares of them must stay finite
        raise InputError("a reward is not a finite number of at most 1e30")
    if model.terminal[model.start.state].any():
        raise InputError("an episode cannot start in a terminal state")
