"""Policy graphs with a layer for each step, and their improvement in a model.

After Pajarinen and Peltonen (2011): a forward pass finds how often each state meets each node, and
a backward pass gives each node the best action and successors for that.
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
        for context, node in np.ndindex(layers.mass.shape[1:3]):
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
    width = layers.actions.shape[3]
    scores = np.empty((model.action_counts.max(), layers.successors.shape[2], width))
    for layer in range(last - 1, first - 1, -1):
        for agent in order:
            for context, node in np.ndindex(layers.actions.shape[2:]):
                _improve(model, layers, layer, agent, context, node, scores)
        _evaluate(model, layers, layer)
    return np.sum(layers.mass[first] * layers.values[first])


@kernel(allocates=True, fastmath=True)
def lend_beliefs(model: Dynamics, layers: Layers, draws: np.ndarray) -> None:
    """One agent's spare nodes get beliefs that the layer before could lead to, as their mass.

    The backward pass then makes them good there, and the other nodes may come to use them.
    """
    width, states = layers.mass.shape[2:]
    after, totals = np.empty(states), layers.mass.sum(axis=3)
    for layer in range(1, len(model.weights)):
        mass, own = layers.mass[layer], totals[layer]
        own[:] = np.where(own < _RARE * own.sum(), 0, own)
        earlier = totals[layer - 1].ravel()
        by_mass, evenly = np.cumsum(earlier), np.cumsum(np.sign(earlier))
        for place, kind, choice, luck in draws[layer % len(draws)] if by_mass[-1] else draws[0, :0]:
            odds = by_mass if kind < 0.5 else evenly
            context, node = divmod(np.searchsorted(odds, place * odds[-1], "right"), width)
            action = _action(model, layers, layer - 1, context, node)
            if choice < 0.5 and layer > 1:
                action = int(2 * choice * model.action_counts[0])
            belief = layers.mass[layer - 1, context, node]
            left = luck * _total(belief)
            for edge in _edges(model, context, action):
                _push(belief, model.matrices[edge], after)
                left -= _total(after)
                if left < 0:
                    _lend(mass[model.target[edge]], own[model.target[edge]], after)
                    break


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


@kernel(allocates=True, fastmath=True)
def _improve(
    model: Dynamics, layers: Layers, layer: int, agent: int, own: int, node: int, scores: np.ndarray
) -> None:
    """`scores[action, cue, successor]` is summed over all that the agent does not know."""
    width, count = scores.shape[2], model.action_counts[agent]
    stride, later = width ** (len(model.action_counts) - 1 - agent), layers.values[layer + 1]
    step = model.action_counts[agent + 1 :].prod()
    low, high = model.first_cue[agent, own], model.first_cue[agent, own + 1]
    totals, after, met = np.zeros(count), np.empty(later.shape[2]), False
    scores[:, low:high] = 0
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
                totals[action] += scores[action, cue].max()
        best = totals.argmax() if layer else 0
        layers.actions[layer, agent, own, node] = best
        for cue in range(low, high):
            layers.successors[layer, agent, cue, node] = scores[best, cue].argmax()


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


@kernel(fastmath=True)
def _push(mass: np.ndarray, matrix: np.ndarray, after: np.ndarray) -> None:
    after[:] = 0
    for state in range(len(mass)):
        share = mass[state]
        for following in range(len(after)):
            after[following] += share * matrix[state, following]


@kernel(fastmath=True)
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for state in range(len(first)):
        total += first[state] * second[state]
    return total


@part
def _total(mass: np.ndarray) -> float:
    total = 0.0
    for each in mass:
        total += each
    return total
