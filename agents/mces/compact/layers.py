"""Policy graphs with a layer for each step, and their improvement in a model.

A forward pass finds how often each state meets each node, and a backward pass gives each node
the best action and successors for that.
"""

from typing import NamedTuple

import numpy as np

from agents.common.jit import kernel, part
from agents.mces.compact.dynamics import Dynamics

_RARE = 1e-4  # of a layer's mass: such a node is spare
_ALIKE = 0.02  # beliefs that differ by less need no node each


class Layers(NamedTuple):
    """Each agent has `width` nodes for each layer and own context. A joint node is one of each."""

    actions: np.ndarray  # (layers, agents, own contexts, width)
    successors: np.ndarray  # (layers, agents, cues, width)
    own_nodes: np.ndarray  # (joint nodes, agents)
    mass: np.ndarray  # (layers + 1, contexts, joint nodes, states)
    values: np.ndarray  # likewise


def new_layers(model: Dynamics, width: int) -> Layers:
    layers, (agents, cues) = len(model.weights), model.cue_heard.shape
    contexts, _, states = model.rewards.shape
    own_nodes = np.indices([width] * agents).reshape(agents, -1).T.copy()
    mass = np.zeros((layers + 1, contexts, len(own_nodes), states))
    mass[0, -1, 0] = 1 / states
    actions = np.zeros((layers, agents, model.own_context.max() + 1, width), np.int32)
    successors = np.zeros((layers, agents, cues, width), np.int32)
    return Layers(actions, successors, own_nodes, mass, np.zeros_like(mass))


@kernel(allocates=True, fastmath=True)
def forward(model: Dynamics, layers: Layers, first: int, last: int) -> None:
    """The mass of the layers after the first, up to the last."""
    after = np.empty(model.matrices.shape[1])
    for layer in range(first, last):
        layers.mass[layer + 1] = 0
        for place in range(layers.mass.shape[1] * layers.mass.shape[2]):
            context, node = divmod(place, layers.mass.shape[2])
            mass = layers.mass[layer, context, node]
            if _total(mass):
                for edge in _edges(model, context, _action(model, layers, layer, context, node)):
                    _push(mass, model.matrices[edge], after)
                    following = _successor(model, layers, layer, edge, node)
                    for state in range(len(after)):
                        layers.mass[layer + 1, model.target[edge], following, state] += after[state]


@kernel(allocates=True, fastmath=True)
def backward(model: Dynamics, layers: Layers, first: int, last: int, order: np.ndarray) -> float:
    """The agents in `order` improve these layers, from the last. Returns their value."""
    contexts, width = layers.actions.shape[2:]
    scores = np.empty((model.action_counts.max(), layers.successors.shape[2], width))
    scratch = scores, np.empty(len(scores)), np.empty(model.matrices.shape[1])
    for layer in range(last - 1, first - 1, -1):
        for agent in order:
            for place in range(contexts * width):
                _improve(model, layers, layer, agent, place // width, place % width, scratch)
        _evaluate(model, layers, layer)
    return _dot(layers.mass[first].ravel(), layers.values[first].ravel())


@kernel(allocates=True, fastmath=True)
def lend_beliefs(model: Dynamics, layers: Layers, draws: np.ndarray) -> None:
    """One agent's spare nodes get beliefs that the layer before could lead to, as their mass.

    The backward pass then makes them good there, and the other nodes may come to use them.
    """
    contexts, width, states = layers.mass.shape[1:]
    after, totals = np.empty(states), np.empty((contexts, width))
    odds = np.empty((2, contexts * width))  # running sums over the nodes before: by mass, or evenly
    for layer in range(len(model.weights)):
        mass = layers.mass[layer]
        least = _RARE * _total(mass.ravel())
        for place in range(contexts * width):
            total = _total(mass[place // width, place % width])
            totals[place // width, place % width] = total * (total >= least)
        for draw in draws[layer % len(draws), : draws.shape[1] * (layer > 0 and odds[0, -1] > 0)]:
            sums, choice, luck = odds[int(2 * draw[1])], draw[2], draw[3]
            context, node = divmod(np.searchsorted(sums, draw[0] * sums[-1], "right"), width)
            action = _action(model, layers, layer - 1, context, node)
            if choice < 0.5 and layer > 1:
                action = int(2 * choice * model.action_counts[0])
            belief = layers.mass[layer - 1, context, node]
            left = luck * _total(belief)
            for edge in _edges(model, context, action):
                _push(belief, model.matrices[edge], after)
                left -= _total(after)
                if left < 0:
                    _lend(mass[model.target[edge]], totals[model.target[edge]], after)
                    break
        by_mass = evenly = 0.0
        for place, total in enumerate(totals.ravel()):
            by_mass, evenly = by_mass + total, evenly + (total > 0)
            odds[0, place], odds[1, place] = by_mass, evenly


@part
def _lend(masses: np.ndarray, totals: np.ndarray, belief: np.ndarray) -> None:
    spare, scale = -1, 1 / _total(belief)
    for node in range(len(totals)):
        if not totals[node]:
            spare = node
            continue
        distance = 0.0
        for state in range(len(belief)):
            distance += abs(masses[node, state] / totals[node] - belief[state] * scale)
        if distance < _ALIKE:
            return
    if spare >= 0:
        totals[spare] = _RARE
        for state in range(len(belief)):
            masses[spare, state] = _RARE * belief[state] * scale


@part
def _improve(
    model: Dynamics, layers: Layers, layer: int, agent: int, own: int, node: int, scratch: tuple
) -> None:
    """`scores[action, cue, successor]` is summed over all that the agent does not know."""
    scores, totals, after = scratch
    width, count = scores.shape[2], model.action_counts[agent]
    stride, step, later = 1, 1, layers.values[layer + 1]
    for each in model.action_counts[agent + 1 :]:
        stride, step = stride * width, step * each
    low, high = model.first_cue[agent, own], model.first_cue[agent, own + 1]
    met = False
    for action in range(count):
        totals[action] = 0
        for cue in range(low, high):
            scores[action, cue][:] = 0
    for context in range(len(later)):
        for joint in range(later.shape[1] if model.own_context[agent, context] == own else 0):
            if layers.own_nodes[joint, agent] != node:
                continue
            mass = layers.mass[layer, context, joint]
            if not _total(mass):
                continue
            met = True
            others = _action(model, layers, layer, context, joint)
            others -= step * layers.actions[layer, agent, own, node]
            for action in range(count if layer else 1):
                both = others + step * action
                totals[action] += model.weights[layer] * _dot(mass, model.rewards[context, both])
                for edge in _edges(model, context, both):
                    cue = model.cue[agent, edge]
                    base = _successor(model, layers, layer, edge, joint)
                    base -= stride * layers.successors[layer, agent, cue, node]
                    _push(mass, model.matrices[edge], after)
                    values = later[model.target[edge]]
                    for each in range(width):
                        scores[action, cue, each] += _dot(after, values[base + stride * each])
    if met:
        for action in range(count):
            for cue in range(low, high):
                totals[action] += scores[action, cue, _highest(scores[action, cue])]
        best = _highest(totals[:count]) if layer else 0
        layers.actions[layer, agent, own, node] = best
        for cue in range(low, high):
            layers.successors[layer, agent, cue, node] = _highest(scores[best, cue])


@part
def _evaluate(model: Dynamics, layers: Layers, layer: int) -> None:
    contexts, nodes, states = layers.values.shape[1:]
    for context in range(contexts - 1) if layer else range(contexts - 1, contexts):
        for node in range(nodes):
            values, action = (
                layers.values[layer, context, node],
                _action(model, layers, layer, context, node),
            )
            for state in range(states):
                values[state] = model.weights[layer] * model.rewards[context, action, state]
            for edge in _edges(model, context, action):
                following = _successor(model, layers, layer, edge, node)
                later = layers.values[layer + 1, model.target[edge], following]
                for state in range(states):
                    values[state] += _dot(model.matrices[edge, state], later)


@part
def _action(model: Dynamics, layers: Layers, layer: int, context: int, node: int) -> int:
    joint = 0
    for agent, count in enumerate(model.action_counts):
        own = model.own_context[agent, context], layers.own_nodes[node, agent]
        joint = joint * count + layers.actions[layer, agent, own[0], own[1]]
    return joint


@part
def _successor(model: Dynamics, layers: Layers, layer: int, edge: int, node: int) -> int:
    joint = 0
    for agent in range(len(model.action_counts)):
        own = layers.successors[layer, agent, model.cue[agent, edge], layers.own_nodes[node, agent]]
        joint = joint * layers.successors.shape[3] + own
    return joint


@part
def _edges(model: Dynamics, context: int, action: int) -> range:
    row = context * model.rewards.shape[1] + action
    return range(model.first_edge[row], model.first_edge[row + 1])


@part
def _push(mass: np.ndarray, matrix: np.ndarray, after: np.ndarray) -> None:
    after[:] = 0
    for state in range(len(mass)):
        share = mass[state]
        for following in range(len(after)):
            after[following] += share * matrix[state, following]


@part
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for state in range(len(first)):
        total += first[state] * second[state]
    return total


@part
def _highest(values: np.ndarray) -> int:
    best = 0
    for place in range(len(values)):
        best = place if values[place] > values[best] else best
    return best


@part
def _total(mass: np.ndarray) -> float:
    total = 0.0
    for each in mass:
        total += each
    return total
