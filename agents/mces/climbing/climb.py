"""The one search loop: sample neighbours, move to a better one, stop when all are settled."""

from collections.abc import Callable, Sequence

import numpy as np

from agents.mces import bounds
from agents.mces.climbing import pruning
from agents.mces.climbing.sampler import Sampler, Schedule, samplers_for
from agents.mces.results import Agent, Move, Stage
from agents.mces.rounds import Rounds
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.verdicts import SequentialTest


class Climb:
    """A climb from one policy. It changes `policy` in place, and can be cut off anywhere."""

    def __init__(
        self,
        sampler: Sampler,
        test: SequentialTest,
        policy: np.ndarray,
        allowance: float,
        delta: float,
    ) -> None:
        self._sampler = sampler
        self._test = test
        self._tree = sampler.tree
        self.allowance = allowance
        self._delta = delta
        self._schedule = Schedule.empty(self._tree)
        self._begun = np.zeros(len(policy), bool)  # the test's samples there are of this policy
        self._settled = np.zeros(len(policy), bool)
        self._watched = np.zeros(len(policy), bool)  # kept, or tested by episodes to spare
        self._open = np.zeros(0, np.int64)  # watched and not settled
        self._confirmations = 0
        self._rarest = 0.0
        self.policy = policy
        self.moves: list[Move] = []
        self.stages: list[Stage] = []
        self.pruning = pruning.nothing_pruned(self._tree)
        self.undecided = np.zeros(0, np.int64)  # the kept sequences that are not settled

    def forget(self) -> None:
        """The game has changed, so no sample counts any more."""
        self._begun[:] = False

    def run(self, rarest: float = 0.0) -> None:
        """Leaves out sequences no commoner than the `rarest`. A later run keeps what is settled."""
        self._rarest = rarest
        self._propose_pruning()
        self._begin()
        depth = 0
        while len(self.undecided) or not self.pruning.confirmed:
            if not len(self.undecided):
                self._confirm_pruning()
                self._begin()
            elif move := self._decide():
                self._move(move)
                self._begin()
            elif len(self.undecided):
                depth = self._next_depth(depth)
                self._test.record(
                    self._sampler.explore(self.policy, self._schedule, depth, self._test.predict)
                )
        self._end_stage(self._test.samples(self._kept()).max(initial=0))

    def _decide(self) -> Move | None:
        """Name the neighbour that leads most among those shown better, or close what is settled."""
        asked = self._open
        racing = self._schedule.racing
        actions = self._tree.actions
        own = self.policy[asked, None] == np.arange(actions)
        verdict = self._test.verdict(asked)
        rivals = racing[asked] & ~own
        if (better := verdict.better & rivals).any():
            place, action = divmod(int(np.where(better, verdict.lead, -np.inf).argmax()), actions)
            return Move(int(asked[place]), action)
        rivals &= ~verdict.settled
        if self._test.thrifty:
            racing[asked] = rivals | own
        if len(closed := asked[~rivals.any(axis=1)]):
            self._settled[closed] = True
            self._reschedule()
        return None

    def _move(self, move: Move) -> None:
        tree = self._tree
        self._end_stage(self._test.samples(np.array([move.sequence]))[0, move.action])
        self.policy[move.sequence] = move.action
        self.moves.append(move)
        self._begun[tree.line(move.sequence) if self._test.thrifty else slice(None)] = False
        # A last action changes no frequency, and a pruned one cannot undo a confirmed bound.
        covered = self.pruning.confirmed and not self.pruning.kept[move.sequence]
        if tree.depth[move.sequence] + 1 < tree.horizon and not covered:
            self._propose_pruning()

    def _begin(self) -> None:
        """Start the tests that the watched sequences lack."""
        self._watched = self.pruning.kept.copy()
        if self._test.thrifty:
            self._watched[self.pruning.runners_up()] = True
        if len(sequences := np.flatnonzero(self._watched & ~self._begun)):
            self._test.begin(sequences)
            self._begun[sequences] = True
            self._settled[sequences] = False
            self._schedule.racing[sequences] = True
            self._schedule.turn[sequences] = self.policy[sequences]
        self._reschedule()

    def _reschedule(self) -> None:
        explored = self._schedule.explored
        explored[:] = self._watched & ~self._settled
        self._open = np.flatnonzero(explored)
        self.undecided = self._open[self.pruning.kept[self._open]]
        if self._test.thrifty:
            explored[self._tree.ancestors(self.undecided)] = False

    def _next_depth(self, depth: int) -> int:
        """The undecided depths take turns, unless one round can serve all that is explored."""
        depths = self._tree.depth[self.undecided]
        deeper = depths[depths > depth]
        return 0 if self._test.thrifty else int(deeper[0] if len(deeper) else depths[0])

    def _propose_pruning(self) -> None:
        episodes, _ = pruning.sample_sizes(self.allowance)
        visits, _ = self._sampler.follow(self.policy, episodes)
        self.pruning = pruning.propose(self._tree, visits, episodes, self.allowance, self._rarest)
        # Only the last policy's pruning needs confirming, but a stage must begin with all it keeps.
        if not self._test.thrifty:
            self._confirm_pruning()

    def _confirm_pruning(self) -> None:
        self._confirmations += 1
        risk = float(bounds.nth_share(self._delta, self._confirmations))
        _, episodes = pruning.sample_sizes(self.allowance)
        visits, _ = self._sampler.follow(self.policy, episodes)
        self.pruning = pruning.confirm(
            self._tree, self.pruning, visits, episodes, self.allowance, risk
        )

    def _end_stage(self, samples: int) -> None:
        kept = self._kept()
        self.stages.append(Stage(int(samples), self._test.mean_cap(kept) if len(kept) else np.nan))

    def _kept(self) -> np.ndarray:
        return np.flatnonzero(self.pruning.kept)


class TeamClimb:
    """The agents climb in turn, until none has moved since the others were settled."""

    def __init__(
        self,
        rounds: Rounds,
        trees: Sequence[Sequences],
        starts: Sequence[np.ndarray],
        test: Callable[[Sequences, float], SequentialTest],
        allowance: float,
        delta: float,
    ) -> None:
        self._trees = trees
        self._starts = starts
        self._policies = [start.copy() for start in starts]
        self._samplers = samplers_for(rounds, trees, self._policies)
        share = delta / len(trees)
        self._climbs = [
            Climb(sampler, test(sampler.tree, share), policy, allowance, share)
            for sampler, policy in zip(self._samplers, self._policies, strict=True)
        ]
        self._earlier: list[Move] = []  # the moves of the turns that are over
        self._agent = 0

    @property
    def current(self) -> Climb:
        return self._climbs[self._agent]

    @property
    def moves(self) -> list[Move]:
        return self._earlier + [move._replace(agent=self._agent) for move in self.current.moves]

    @property
    def stages(self) -> list[Stage]:
        return [stage for climb in self._climbs for stage in climb.stages]

    @property
    def afforded(self) -> bool:
        """Whether the allowance alone decided what is pruned."""
        return all(climb.pruning.regret <= climb.allowance for climb in self._climbs)

    def agents(self) -> list[Agent]:
        parts = zip(self._trees, self._starts, self._climbs, strict=True)
        return [
            Agent(tree, start, climb.policy.copy(), climb.pruning) for tree, start, climb in parts
        ]

    def run(self, rarest: float = 0.0) -> None:
        choosers = [agent for agent, tree in enumerate(self._trees) if tree.neighbours]
        waiting = list(choosers)
        while waiting:
            self._agent = waiting.pop(0)
            self.current.run(rarest)
            if self.current.moves:
                self._earlier, self.current.moves = self.moves, []
                waiting = [agent for agent in choosers if agent != self._agent]
                for agent in waiting:
                    self._climbs[agent].forget()

    def returns(self, episodes: int) -> np.ndarray:
        """Their mean and variance, in fresh episodes."""
        return self._samplers[0].follow(self._policies[0], episodes)[1]
