"""Policies as trees of named observations and actions."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from rich.text import Text
from rich.tree import Tree

from agents.mces.results import Agent
from wargus_lite.tabular.exact.plans import Plan
from wargus_lite_scripts.terminal import printable

MAX_LINES = 120
Line = tuple[str, int | None]  # its text, and the node that continues below it


def plan_tree(plan: Plan, actions: Sequence[str], observations: Sequence[str]) -> Tree:
    def line(heard: str, node: int) -> Line:
        action = plan.actions[node]
        return heard if action is None else f"{heard} → {actions[action]}", node

    def below(node: int) -> list[Line]:
        return [line(observations[o], child) for o, child in sorted(plan.successors[node].items())]

    return _grow(line("start", 0), below)


def search_tree(agent: Agent, actions: Sequence[str], observations: Sequence[str]) -> Tree:
    """Sequences that are not certified are summed up in a line."""
    tree, start, policy, pruning = agent
    shown = pruning.kept | (policy != start)
    shown[tree.listed :] = False
    shown[tree.ancestors(np.flatnonzero(shown))] = True

    def line(heard: str, sequence: int) -> Line:
        return (
            f"{heard} → {actions[policy[sequence]]}{' (pruned)' * (not pruning.kept[sequence])}",
            sequence,
        )

    def below(sequence: int) -> list[Line]:
        if sequence >= 0 and tree.depth[sequence] + 1 == tree.horizon:
            return []
        seen = np.arange(tree.observations)
        children = seen if sequence < 0 else tree.children(np.full(len(seen), sequence), seen)
        lines = [line(observations[heard], children[heard]) for heard in seen[shown[children]]]
        if len(rest := children[~shown[children]]):
            taken = " or ".join(actions[action] for action in np.unique(policy[rest]))
            lines.append((f"{'otherwise' if lines else 'in any case'} → {taken} (pruned)", None))
        return lines

    return _grow(line("start", 0) if tree.blank_start else ("start", -1), below)


def _grow(top: Line, below: Callable[[int], Iterable[Line]]) -> Tree:
    """Breadth first, so that what a long policy loses on the screen is its last steps."""
    root = Tree(Text(printable(top[0])))
    waiting = deque([(root, top[1])])
    count = 1
    while waiting:
        branch, node = waiting.popleft()
        for text, child in below(node) if node is not None else ():
            if (count := count + 1) > MAX_LINES:
                root.add(Text("… the whole policy is in summary.json"))
                return root
            waiting.append((branch.add(Text(printable(text))), child))
    return root
