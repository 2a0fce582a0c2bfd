"""From a model to a controller for each agent."""

from collections.abc import Sequence

import numpy as np

from agents.mces.compact.dynamics import Dynamics
from agents.mces.compact.layers import Layers, backward, forward, lend_beliefs, new_layers
from agents.mces.nodes import Nodes
from agents.mces.playing import Policies

_WIDEST, _WIDEST_IN_A_TEAM = 128, 4
_MOST_NUMBERS = 10_000_000
_SWEEPS, _STALE = 30, 3
_SWEEP_SHARE, _TEAM_SWEEP_SHARE = 0.1, 0.002  # the most of the work that one pass may take
_LONGEST_WINDOW, _WINDOW_SWEEPS, _TEAM_TRIALS = 6, 3, 8000


def plan(
    model: Dynamics, team: Sequence[tuple[int, int]], work: float, random: np.random.Generator
) -> Policies:
    """`work` is about the multiplications that it may take."""
    alone = len(team) == 1
    width = _WIDEST if alone else _WIDEST_IN_A_TEAM
    contexts, _, states = model.rewards.shape
    width = 1 if alone and states == 1 else width // 4 if alone and contexts > 2 else width
    while width > 1 and (
        _cost(model, width) > work * (_SWEEP_SHARE if alone else _TEAM_SWEEP_SHARE)
        or len(model.weights) * contexts * width ** len(team) * states > _MOST_NUMBERS
    ):
        width -= 1
    layers, passes = new_layers(model, width), work / _cost(model, width)
    (_for_one if alone else _for_a_team)(model, layers, passes, random)
    made = [_nodes(model, layers, agent, *own) for agent, own in enumerate(team)]
    return Policies(*map(list, zip(*made, strict=True)))


def _cost(model: Dynamics, width: int) -> float:
    """Of one backward pass."""
    edges, states, _ = model.matrices.shape
    share = model.action_counts.sum() / model.action_counts.prod()
    each = (states + 8) * (states + width) + 100
    return float(len(model.weights) * width ** len(model.action_counts) * edges * share * each)


def _for_one(model: Dynamics, layers: Layers, passes: float, random: np.random.Generator) -> None:
    last, stale = len(model.weights), 0
    best, kept = -np.inf, (layers.actions, layers.successors)
    contexts, width = layers.mass.shape[1:3]
    for _ in range(int(np.clip(passes, 4, _SWEEPS))):
        forward(model, layers, 0, last)
        if width > 1:
            lend_beliefs(model, layers, random.random((16, 3 * width * (contexts - 1), 4)))
        else:
            layers.mass[1:, :-1] += 1e-9  # so that a context that is not reached yet gets an action
        value = backward(model, layers, 0, last, np.zeros(1, np.int64))
        stale = 0 if value > best + 1e-4 * abs(value) else stale + 1
        if value > best:
            best, kept = value, (layers.actions.copy(), layers.successors.copy())
        if stale == _STALE:
            break
    layers.actions[:], layers.successors[:] = kept


def _for_a_team(
    model: Dynamics, layers: Layers, passes: float, random: np.random.Generator
) -> None:
    """A few layers at a time begin anew, since one agent alone can seldom change a convention."""
    last, agents = len(model.weights), len(model.action_counts)
    _scramble(model, layers, 0, last, random)
    for _ in range(int(np.clip(passes / 30, 2, _TEAM_TRIALS / last))):
        forward(model, layers, 0, last)
        for first in range(last - 1, -1, -1):
            end = min(first + int(random.integers(_LONGEST_WINDOW)) + 1, last)
            value = backward(model, layers, first, first + 1, random.permutation(agents))
            changed = (layers.actions, layers.successors, layers.values, layers.mass)
            kept = [each[first:end].copy() for each in changed]
            _scramble(model, layers, first, end, random)
            for _ in range(_WINDOW_SWEEPS):
                forward(model, layers, first, end - 1)
                tried = backward(model, layers, first, end, random.permutation(agents))
            if tried < value:
                for each, old in zip(changed, kept, strict=True):
                    each[first:end] = old


def _scramble(
    model: Dynamics, layers: Layers, first: int, end: int, random: np.random.Generator
) -> None:
    """At random. Half the time, all of an agent's nodes in a layer take the same action."""
    actions, successors = layers.actions[max(first, 1) : end], layers.successors[first:end]
    shape = (*actions.shape[:2], 1, 1) if random.random() < 0.5 else actions.shape
    actions[:] = random.random(shape) * model.action_counts[:, None, None]
    successors[:] = random.integers(successors.shape[3], size=successors.shape)


def _nodes(
    model: Dynamics, layers: Layers, agent: int, actions: int, observations: int
) -> tuple[Nodes, np.ndarray]:
    """An agent's nodes that can be reached. After a cue that was never seen it takes the first."""
    width, first_cue = layers.actions.shape[3], model.first_cue[agent]
    heard, root = model.cue_heard[agent, : first_cue[-1]], model.own_context[agent, -1]
    owner = np.repeat(np.arange(len(first_cue) - 1), np.diff(first_cue))
    fallback = np.arange(observations) * (root == observations) * width  # context × width + node
    firsts = fallback.copy()
    firsts[heard[owner == root]] += layers.successors[0, agent, : len(heard), 0][owner == root]
    own = firsts[:1] if model.blank_start else firsts
    policy, edges, defaults, offset = [], [], [], 0
    for layer in range(1, len(model.weights)):
        context, node = np.divmod(own, width)
        policy.append(layers.actions[layer, agent, context, node])
        if layer + 1 < len(model.weights):
            counts = np.diff(first_cue)[context]
            source = np.repeat(np.arange(len(own)), counts)
            cue = np.arange(len(source)) + (first_cue[context] - counts.cumsum() + counts)[source]
            targets = fallback[heard[cue]] + layers.successors[layer, agent, cue, node[source]]
            own, later = np.union1d(targets, fallback), offset + len(own)
            edges.append(
                np.column_stack([offset + source, heard[cue], later + own.searchsorted(targets)])
            )
            defaults.append(later + own.searchsorted(fallback))
            offset = later
    depth = np.repeat(np.arange(len(policy)), list(map(len, policy)))
    nodes = Nodes(actions, model.blank_start, depth, np.concatenate(edges), np.array(defaults))
    return nodes, np.concatenate(policy).astype(np.int64)
