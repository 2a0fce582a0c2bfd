"""From a solver's choices at each step to a controller."""

from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller, SparseSuccessors
from wargus_lite.tabular.model import Model


class Solution(NamedTuple):
    value: float
    plans: list[Controller]  # one for each agent that decides


def controller_of(
    model: Model, agent: int, links: list[np.ndarray], rules: list[np.ndarray]
) -> Controller:
    """It lists the observations that can occur, and starts again after any other.

    At each step the agent is of some type. `rules[step]` gives each type's action, and each row of
    `links[step]` is an earlier type (0 at the first step), an observation and the type they give.
    """
    actions, earlier = ([], {}) if model.blank_start else ([0], {0: 0})
    edges = []
    restart = np.zeros((1, model.observation_counts[agent]), np.int64)
    for step, (arrivals, rule) in enumerate(zip(links, rules, strict=True)):
        nodes: dict[int, int] = {}
        for before, observation, kind in arrivals.tolist():
            if kind not in nodes:
                nodes[kind] = len(actions)
                actions.append(rule[kind])
            if earlier:
                edges.append((earlier[before], observation, nodes[kind]))
            if earlier and not step:
                restart[0, observation] = nodes[kind]
        earlier = nodes
    listed = np.array(edges, np.int64).reshape(-1, 3)
    successor = SparseSuccessors(listed, restart, np.zeros(len(actions), np.int64))
    return Controller.deterministic(0, actions, successor, model.action_counts[agent])
