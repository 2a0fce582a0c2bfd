"""The nodes of a controller, which stand in for the sequences where those are too many."""

from functools import cached_property

import numpy as np

from agents.common.jit import kernel
from agents.mces.sequences import Memories


class Nodes(Memories):
    """Numbered by their step. Many observation sequences may lead to the same node."""

    def __init__(
        self,
        actions: int,
        blank_start: bool,
        depth: np.ndarray,
        edges: np.ndarray,
        defaults: np.ndarray,
    ) -> None:
        """`edges` has sorted rows of a node, an observation and the next node. After any other
        observation the node is `defaults[step, observation]`.
        """
        super().__init__(defaults.shape[1], actions, len(defaults) + 1, blank_start)
        self.depth, self.listed = depth, len(depth)
        self._edges, self._defaults = edges, defaults
        self._first = edges[:, 0].searchsorted(np.arange(len(depth) + 1))

    def spell(self, node: int) -> tuple[int, ...] | None:
        """One sequence that leads there, unless only those that were never seen do."""
        return self._examples.get(node)

    @cached_property
    def _examples(self) -> dict[int, tuple[int, ...]]:
        examples = {root: (root,) * (not self.blank_start) for root in range(self.roots)}
        for node, seen, following in self._edges.tolist():
            if node in examples and following not in examples:
                examples[following] = (*examples[node], seen)
        return examples

    def _follow(self, nodes: np.ndarray, observations: np.ndarray) -> None:
        _follow(self._first, self._edges, self._defaults, self.depth, observations, nodes)

    def _links(self) -> tuple[np.ndarray, np.ndarray]:
        return self._edges, self._defaults


@kernel
def _follow(
    first: np.ndarray,
    edges: np.ndarray,
    defaults: np.ndarray,
    depth: np.ndarray,
    seen: np.ndarray,
    nodes: np.ndarray,
) -> None:
    for row, node in enumerate(nodes):
        if depth[node] < len(defaults):
            edge = min(first[node] + seen[row], first[node + 1] - 1)  # right if all are listed
            while edge >= first[node] and edges[edge, 1] > seen[row]:
                edge -= 1
            listed = edge >= first[node] and edges[edge, 1] == seen[row]
            nodes[row] = edges[edge, 2] if listed else defaults[depth[node], seen[row]]
