"""What a search returns, and what it may claim in plain words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

import numpy as np

from agents.mces.climbing.pruning import Pruning
from agents.mces.nodes import Nodes
from agents.mces.problem import Problem, Settings
from agents.mces.sequences import Sequences
from agents.mces.space_index import IndexedPlayer, Indexes

Ending = Literal["certified", "uncertified", "budget", "interrupted"]


class Move(NamedTuple):
    sequence: int
    action: int
    agent: int = 0


class Stage(NamedTuple):
    """The search up to a move, or from the last move to the certificate."""

    samples: int  # of the neighbour moved to; in the last stage, the most that any neighbour had
    cap: float  # k_m, as the mean over the kept sequences


class Progress(NamedTuple):
    steps: int
    climb: int
    moves: int
    undecided: int  # sequences
    kept: int
    best_return: float | None = None  # of a compact controller


class Agent(NamedTuple):
    """One agent's part of a result."""

    sequences: Any  # its `Sequences`, or a compact controller's `Nodes`
    start: np.ndarray
    policy: np.ndarray  # the action after each of `sequences`
    pruning: Pruning

    def marks(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Which sequences are worth showing, and which are kept."""
        if isinstance(self.sequences, Nodes):
            return None
        shown = self.pruning.kept | (self.policy != self.start)
        shown[self.sequences.listed :] = False
        shown[self.sequences.ancestors(np.flatnonzero(shown))] = True
        return shown, self.pruning.kept


class Player:
    """Plays one agent's policy: `reset()` before an episode, then a call with each observation."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._at: int | None = None

    def reset(self) -> None:
        self._at = None

    def __call__(self, observation: Any) -> int:
        tree, seen = self._agent.sequences, int(observation)
        self._at = tree.first(seen) if self._at is None else tree.child(self._at, seen)
        return int(self._agent.policy[self._at])


@dataclass(frozen=True, eq=False)
class Result:
    """The policy that `search` found, what is certified of it, and what it cost.

    With restarts, all but `env_steps` belongs to the climb that won.

    Attributes:
        problem: What the search was told.
        settings: How it searched.
        agents: Each one's `sequences`, `start`, `policy` and `pruning`. Only a team that cannot
            talk has several. The properties of those names are the first one's.
        moves: Each change of an action that the climb made.
        stages: The samples up to each move, and after the last.
        env_steps: Steps taken in the environment.
        ending: "certified"; "uncertified" if it finished with no useful certificate; "budget" or
            "interrupted".
        global_gap: The most that any policy earns more, if that was bounded.
        mean_return: The policy's estimated value, from fresh episodes.
        indexes: How each agent's actions and observations are numbered, in an `AnyEnv`.
        interval: The estimate's, by Student at 95%.
        episodes: How many those fresh episodes were.
        coverage: The share of their decisions that were made at sequences which the climb settled.
    """

    problem: Problem
    settings: Settings
    agents: list[Agent]
    moves: list[Move]
    stages: list[Stage]
    env_steps: int
    ending: Ending
    global_gap: float | None = None
    mean_return: float | None = None
    indexes: Sequence[Indexes] = ()
    interval: tuple[float, float] | None = None
    episodes: int = 0
    coverage: float | None = None

    @property
    def sequences(self) -> Sequences:
        return self.agents[0].sequences

    @property
    def start(self) -> np.ndarray:
        return self.agents[0].start

    @property
    def policy(self) -> np.ndarray:
        return self.agents[0].policy

    @property
    def pruning(self) -> Pruning:
        return self.agents[0].pruning

    def players(self) -> list[Any]:
        """One for each of the `agents`, which takes and gives what its environment does."""
        players = [Player(agent) for agent in self.agents]
        return list(map(IndexedPlayer, players, self.indexes)) if self.indexes else players

    def graphs(self) -> list[dict[str, Any]]:
        """Each agent's policy as plain arrays, for `wargus_lite`'s `Names.controllers`."""
        return [agent.sequences.graph(agent.policy) for agent in self.agents]

    def claims(self) -> dict[str, Any]:
        """What it claims, as plain values, for `wargus_lite`'s `Match.exact_figures`."""
        return {
            "policies": self.graphs(),
            "starts": [agent.sequences.graph(agent.start) for agent in self.agents],
            "moves": self.moves,
            "kept": [agent.pruning.kept for agent in self.agents],
            "tolerance": self.tolerance,
            "certified": self.certified,
        }

    @property
    def near_optimal(self) -> bool:
        """Whether no policy at all earns over ε more."""
        return self.global_gap is not None and self.global_gap <= self.tolerance

    @property
    def certified(self) -> bool:
        return self.ending == "certified"

    @property
    def tolerance(self) -> float:
        """ε in the game's reward units."""
        return self.settings.epsilon * self.problem.span

    @property
    def regret_bound(self) -> float:
        """The most that one agent's pruned sequences can cost, in the game's reward units."""
        horizon = self.problem.horizon
        steps = max(agent.pruning.regret for agent in self.agents) * horizon
        return min(steps, self.problem.weight_of(horizon)) * self.problem.span

    @property
    def samples_per_transform(self) -> float:
        return fmean([stage.samples for stage in self.stages] or [math.nan])

    @property
    def mean_k(self) -> float:
        return fmean([stage.cap for stage in self.stages] or [math.nan])

    @property
    def compact(self) -> bool:
        """Whether the policy is a controller, whose nodes each stand for many sequences."""
        return isinstance(self.sequences, Nodes)

    def certificate(self) -> str:
        """The policy's estimated value, and what is and is not certified, in plain words."""
        return "\n".join([self._estimate(), self._certified()])

    def _estimate(self) -> str:
        if self.interval is None:
            return "The policy's value was not estimated: no fresh episodes were played."
        low, high = self.interval
        if math.isclose(low, high):
            return (
                f"Estimated value: {self.mean_return:.5g}, {discounting(self.problem.discount)}. "
                f"All {self.episodes:,} fresh episodes returned that; an outcome rarer than about "
                f"3 in {self.episodes:,} could have gone unseen."
            )
        return (
            f"Estimated value: {self.mean_return:.5g} (95% interval {low:.5g} to {high:.5g}), "
            f"{discounting(self.problem.discount)}, from {self.episodes:,} fresh episodes."
        )

    def _certified(self) -> str:
        if self.certified:
            return "\n".join([*self._claims(), *self._exceptions()])
        if self.ending == "uncertified" and self.near_optimal:
            return self._claims()[0]
        if self.ending == "uncertified":
            why = f"The local test covers only {self.coverage or 0:.0%} of the policy's decisions."
            if self.compact:
                why = "The policy is a compact controller, and no test covers its decisions."
            return f"Nothing useful is certified. {why} A better policy may exist{self._limit()}."
        cause = "It was interrupted"
        if self.ending == "budget":
            cause = f"Its budget of {self.settings.max_steps:,} steps allowed no further round"
        return (
            f"NOT CERTIFIED: the search did not finish. {cause}. This is the best policy so far, "
            "and changing a single action may still improve it by any amount."
        )

    def _claims(self) -> list[str]:
        kept = self._kept()
        who = "no agent's other action" if len(self.agents) > 1 else "no other action"
        local = (
            f"with probability at least {self._confidence()}: every move was a true improvement, "
            f"and after {kept:,} of the {self._listed():,} {self._kind()} {who} earns over "
            f"{_rounded_up(self.tolerance)} reward units more on average."
        )
        if self.coverage is not None:
            local += f" That covers {math.floor(100 * self.coverage)}% of the policy's decisions."
        gap = _rounded_up(self.global_gap or 0)
        if self.near_optimal:
            return [
                f"Near the global optimum, with probability at least {self._confidence()}: no "
                f"policy earns over {gap} reward units more.",
                f"Also certified, {local}",
            ]
        return [
            f"Local certificate only, {local} "
            f"A policy that differs in several places may still be better{self._limit()}."
        ]

    def _limit(self) -> str:
        if self.global_gap is None:
            return ""
        return f", by at most {_rounded_up(self.global_gap)} with probability {self._confidence()}"

    def _exceptions(self) -> list[str]:
        if not any(agent.pruning.pruned for agent in self.agents):
            return []
        others = self._listed() - self._kept()
        unlisted = ", and all that were never seen" * self._partial()
        whose = "one agent's " * (len(self.agents) > 1)
        return [
            f"Not certified: the other {others:,}, which are rarer or impossible{unlisted}. With "
            f"probability at least {self._confidence()}, no choice of {whose}actions there adds "
            f"over {_rounded_up(self.regret_bound)} reward units to the policy's value."
        ]

    def _kept(self) -> int:
        return sum(int(agent.pruning.kept[: agent.sequences.listed].sum()) for agent in self.agents)

    def _listed(self) -> int:
        return sum(agent.sequences.listed for agent in self.agents)

    def _partial(self) -> bool:
        return any(agent.sequences.listed < len(agent.sequences) for agent in self.agents)

    def _kind(self) -> str:
        own = "own " * (len(self.agents) > 1)
        return f"{own}observation sequences" + " that were seen," * self._partial()

    def _confidence(self) -> str:
        delta = self.settings.delta
        return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 − {delta:g}"


def discounting(discount: float) -> str:
    """What kind of return a figure is."""
    return "undiscounted" if discount == 1 else f"discounted by {discount:g}"


def _rounded_up(bound: float) -> str:
    """Three digits, never below the bound."""
    if not bound:
        return "0"
    unit = 10.0 ** (math.floor(math.log10(bound)) - 2)
    return f"{math.ceil(round(bound / unit, 6)) * unit:g}"
