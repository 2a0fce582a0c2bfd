"""The form in which the solvers return policies."""

from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.controller import Controller


class Plan(NamedTuple):
    """Node 0 comes before the first observation, and has no action unless the start is blank."""

    actions: list[int | None]
    successors: list[dict[int, int]]  # by node, for the observations that can occur there

    def add(self, action: int | None) -> int:
        self.actions.append(action)
        self.successors.append({})
        return len(self.actions) - 1

    def controller(self, actions: int, observations: int) -> Controller:
        successor = np.zeros((len(self.actions), observations), np.int64)
        for node, following in enumerate(self.successors):
            successor[node, list(following)] = list(following.values())
        chosen = np.eye(actions)[[action or 0 for action in self.actions]]
        return Controller(np.eye(1, len(chosen))[0], chosen, successor)


class Solution(NamedTuple):
    value: float
    plans: list[Plan]  # one for each agent that decides


def build_plan(links: list[np.ndarray], rules: list[np.ndarray], blank_start: bool) -> Plan:
    """Join one agent's steps into a plan.

    At each step the agent is of some type. `rules[step]` gives each type's action, and each row of
    `links[step]` is an earlier type (0 at the first step), an observation and the type they give.
    """
    plan = Plan([], [])
    earlier = {} if blank_start else {0: plan.add(None)}
    for arrivals, rule in zip(links, rules, strict=True):
        nodes: dict[int, int] = {}
        for before, observation, kind in arrivals.tolist():
            if kind not in nodes:
                nodes[kind] = plan.add(int(rule[kind]))
            if earlier:
                plan.successors[earlier[before]][observation] = nodes[kind]
        earlier = nodes
    return plan
