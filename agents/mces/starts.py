"""Where a climb begins without exploring, and which sequences its policies list."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from agents.common.errors import InputError
from agents.evaluation.seeds import derive
from agents.mces.climbing.sampler import samplers_for
from agents.mces.playing import Policies
from agents.mces.rounds import Act, Rounds
from agents.mces.sequences import MAX_ENTRIES, Sequences

ALL_LISTED, ALL_LISTED_IN_A_TEAM = 20_000, 5000  # up to so many sequences, exploring lists them all
_EPISODES_PER_CONSTANT = 128
_SURVEY_STEPS = 200_000


class Start(NamedTuple):
    """By agent."""

    trees: list[Sequences]
    policies: list[np.ndarray]

    def playing(self, other: Policies) -> "Start":
        """The same sequences, all of which are listed, with the actions that `other` takes."""
        policies = []
        for tree, nodes, actions in zip(self.trees, *other, strict=True):
            at, (low, high) = np.arange(len(tree)), tree.below(0, tree.roots)
            while low < high:
                parents, seen = tree.split(np.arange(low, high))
                at[low:high] = nodes.children(at[parents], seen)
                low, high = tree.below(low, high)
            policies.append(actions[at])
        return Start(self.trees, policies)


def lists_all(rounds: Rounds) -> bool:
    """Whether an explored policy has an action of its own for every sequence."""
    most = ALL_LISTED if len(rounds.team) == 1 else ALL_LISTED_IN_A_TEAM
    return all(_all_fit(rounds, *own, most) for own in rounds.team)


def _all_fit(rounds: Rounds, actions: int, observations: int, most: int) -> bool:
    count = Sequences.count(observations, rounds.problem.horizon, rounds.problem.blank_start)
    return count <= min(most, MAX_ENTRIES // actions)


def trees_for(rounds: Rounds, heard: np.ndarray, most: int = MAX_ENTRIES) -> list[Sequences]:
    """For each agent all sequences, if they are no more than `most`, or else those it `heard`."""
    horizon, blank = rounds.problem.horizon, rounds.problem.blank_start
    return [
        Sequences(observations, actions, horizon, blank)
        if _all_fit(rounds, actions, observations, most)
        else Sequences.occurring(observations, actions, blank, rounds.own(agent, heard[:horizon]))
        for agent, (actions, observations) in enumerate(rounds.team)
    ]


def idle(rounds: Rounds) -> Start:
    """Always the first action."""
    trees = trees_for(rounds, np.zeros((rounds.problem.horizon, 0), np.int64))
    return Start(trees, [np.zeros(len(tree), np.int64) for tree in trees])


def given(rounds: Rounds, start: ArrayLike) -> Start:
    problem = rounds.problem
    if len(rounds.team) > 1:
        raise InputError("a start is the policy of one agent, or of a team that pools what it sees")
    tree = Sequences(rounds.observations, rounds.actions, problem.horizon, problem.blank_start)
    policy = np.asarray(start)
    whole = policy.shape == (len(tree),) and policy.dtype.kind in "iu"
    if not whole or policy.min() < 0 or policy.max() >= tree.actions:
        raise InputError(
            f"start must hold an action from 0 to {tree.actions - 1} "
            f"for each of the {len(tree):,} sequences"
        )
    return Start([tree], [policy.astype(np.int64)])


def best_constant(rounds: Rounds, seed: int) -> Start:
    """The joint action that samples best when it is always taken."""
    best = _best_action(rounds)
    trees = idle(rounds).trees
    if any(tree.listed < len(tree) for tree in trees):
        random = np.random.default_rng(derive(seed, "survey"))

        def mostly_best(step: int, heard: np.ndarray, _: np.ndarray) -> np.ndarray:
            others = random.integers(rounds.actions, size=len(heard))
            return np.where(random.random(len(heard)) < 0.5, best, others)

        trees = trees_for(rounds, _survey(rounds, mostly_best))
    return _constant(trees, best)


def or_constant(rounds: Rounds, explored: Start, steps: int) -> Start:
    """The best constant policy if that is clearly better, as it can be after too few `steps`."""
    if (rounds.actions + 2) * _EPISODES_PER_CONSTANT * rounds.problem.horizon > steps / 4:
        return explored
    constant = _constant(explored.trees, _best_action(rounds))
    (ours, spread), (theirs, other) = (
        samplers_for(rounds, *start)[0].follow(start.policies[0], _EPISODES_PER_CONSTANT)[1]
        for start in (explored, constant)
    )
    standard_error = np.sqrt((spread + other) / _EPISODES_PER_CONSTANT)
    return constant if theirs - ours > 4 * standard_error else explored


def _best_action(rounds: Rounds) -> int:
    discounts = rounds.problem.discount ** np.arange(rounds.problem.horizon)
    played = (
        rounds.play("follow", _EPISODES_PER_CONSTANT, _always(a)) for a in range(rounds.actions)
    )
    return int(np.argmax([(discounts @ each.rewards).sum() for each in played]))


def _constant(trees: list[Sequences], joint: int) -> Start:
    actions = np.unravel_index(joint, [tree.actions for tree in trees])
    return Start(trees, [np.full(len(tree), own) for tree, own in zip(trees, actions, strict=True)])


def _survey(rounds: Rounds, act: Act) -> np.ndarray:
    """What was heard in some episodes, as (steps, episodes)."""
    episodes = _SURVEY_STEPS // rounds.problem.horizon
    first = rounds.play("survey", episodes, act).heard
    rest = range(episodes // first.shape[1] - 1)
    return np.hstack([first, *(rounds.play("survey", episodes, act).heard for _ in rest)])


def _always(action: int) -> Act:
    return lambda _, heard, __: np.full(len(heard), action)
