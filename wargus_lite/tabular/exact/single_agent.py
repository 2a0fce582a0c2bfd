"""The game of one agent that a seat faces: the others become part of the state."""

import numpy as np

from wargus_lite.tabular.game import Seat, joint_observations
from wargus_lite.tabular.model import Model, Outcomes, check_size, from_arrays, spread


def single_agent_model(model: Model, seat: Seat) -> Model:
    """What the Gymnasium view plays. Its state is `state * nodes + the others' node`."""
    others = seat.others
    nodes, their_actions = others.actions.shape
    seen = joint_observations(model, slice(seat.agents))
    they_see = joint_observations(model, slice(seat.agents, None))
    successor = np.column_stack([others.successor, np.arange(nodes)])

    def outcomes(outcome: np.ndarray, node: np.ndarray, prob: np.ndarray) -> Outcomes:
        return Outcomes(
            model.outcomes.probability[outcome] * prob,
            model.outcomes.state[outcome] * nodes + successor[node, they_see[outcome]],
            seen[outcome, None],
            model.outcomes.rewards[outcome, :1],
        )

    # Pair each outcome with every node that can play the others' part of its joint action.
    state, joint = np.divmod(model.step_rows(), model.joint_actions)
    mine, theirs = np.divmod(joint, their_actions)
    played, player = np.nonzero(others.actions.T)
    counts = np.bincount(played, minlength=their_actions)
    check_size(max(int(counts[theirs].sum()), model.states * nodes * (mine.max() + 1)))
    outcome, pair = spread((np.cumsum(counts) - counts)[theirs], counts[theirs])
    node = player[pair]
    steps = outcomes(outcome, node, others.actions[node, theirs[outcome]])
    rows = (state[outcome] * nodes + node) * (model.joint_actions // their_actions) + mine[outcome]

    resets = np.arange(model.first[-2], model.first[-1])
    outcome, node = (grid.ravel() for grid in np.meshgrid(resets, np.flatnonzero(others.start)))
    start = outcomes(outcome, node, others.start[node])
    states = [name for name in model.names.states for _ in range(nodes)]
    names = model.names.of_agents(range(seat.agents)).pooled()._replace(states=states)
    return from_arrays(names, start, rows, steps, np.repeat(model.terminal, nodes))
