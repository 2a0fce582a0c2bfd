"""A policy for people to read: a tree of named observations and actions, or a list of nodes."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from rich.text import Text
from rich.tree import Tree

from wargus_lite.tabular.saved_policy import SavedPolicy

MAX_LINES, _FOLDED_LINES = 120, 40
_UNFOLDED_STEPS = 10  # beyond these, nodes are numbered and each is opened once
Line = tuple[str, int | None]  # its text, and the node that continues below it


def policy_tree(
    policy: SavedPolicy,
    agent: int = 0,
    marks: tuple[np.ndarray, np.ndarray] | None = None,
    escape: Callable[[str], str] = str,
) -> Tree:
    """Unroll a policy breadth first, so that what a long one loses is its last steps.

    Args:
        policy: The agents' policies.
        agent: Whose to show.
        marks: From a search's `Agent.marks`: which nodes to show, and which are certified. By
            default the edges that the controller lists are shown.
        escape: Makes each line fit for the terminal.

    Returns:
        A tree that Rich prints.
    """
    graph = policy.agents[agent].sparse()
    actions, observations = policy.names.actions[agent], policy.names.observations[agent]
    start, chosen = policy.agents[agent].choices

    folded = marks is None and (policy.endless or policy.steps > _UNFOLDED_STEPS)
    opened = {start}

    def line(label: str, node: int) -> Line:
        pruned = marks is not None and not marks[1][node]
        return (
            f"{label} → {actions[chosen[node]]}{' (pruned)' * pruned}{f' [{node}]' * folded}",
            node,
        )

    def below(node: int) -> list[Line]:
        if marks is None:
            return [
                line(observations[o], to) for o, to in sorted(_edges(policy, agent, node).items())
            ]
        children = np.array([graph[node, seen] for seen in range(len(observations))])
        shown = marks[0][children]
        lines = [line(observations[o], children[o]) for o in np.flatnonzero(shown).tolist()]
        if taken := " or ".join(actions[action] for action in np.unique(chosen[children[~shown]])):
            lines.append((f"{'otherwise' if lines else 'in any case'} → {taken} (pruned)", None))
        return lines

    root = Tree(Text(escape(line("start", start)[0] if policy.blank_start else "start")))
    waiting = deque([(root, start, policy.steps - policy.blank_start)])
    count = 1
    while waiting:
        branch, node, steps_left = waiting.popleft()
        for text, child in below(node) if steps_left else ():
            if (count := count + 1) > (_FOLDED_LINES if folded else MAX_LINES):
                root.add(Text("… the whole policy is in summary.json"))
                return root
            twig = branch.add(Text(escape(text)))
            if child is not None and not (folded and child in opened):
                opened.add(child)
                waiting.append((twig, child, steps_left - 1))
    return root


def named_nodes(policy: SavedPolicy, agent: int = 0) -> list[dict[str, Any]]:
    """List a controller's nodes by the names of their actions and observations.

    Args:
        policy: The agents' policies.
        agent: Whose nodes to list.

    Returns:
        Each node's `action`, and its `next` node by observation. The first has no action if the
        reset shows something.
    """
    actions, observations = policy.names.actions[agent], policy.names.observations[agent]
    start, chosen = policy.agents[agent].choices
    return [
        {
            "action": actions[chosen[node]] if policy.blank_start or node != start else None,
            "next": {observations[seen]: to for seen, to in edges.items()},
        }
        for node, edges in enumerate(policy.agents[agent].sparse().listed)
    ]


def _edges(policy: SavedPolicy, agent: int, node: int) -> dict[int, int]:
    """Those that are listed. A search's node that waits for the first observation lists none."""
    graph = policy.agents[agent].sparse()
    if graph.listed[node] or policy.blank_start or node != policy.agents[agent].choices[0]:
        return graph.listed[node]
    return dict(enumerate(graph.defaults[graph.default_row[node]].tolist()))
