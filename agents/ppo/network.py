"""One network for every unit, in a battle of any size."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from agents.common.errors import InputError
from agents.common.observation.headings import HEADINGS
from agents.features.network import DIRECTION, LOG_TARGETS, ROOM, Layout
from agents.features.packed import Packed
from agents.ppo.distribution import Logits
from agents.ppo.ragged import attend, pool
from agents.ppo.returns import STATE

_ANGLES = torch.arange(HEADINGS) * (2 * torch.pi / HEADINGS)  # clockwise from north
# At first a unit mostly holds. A team that sets out at once never learns to wait.
_HOLD_LOGIT, _MOVE_LOGIT = 1.0, -2.0


class Memory(NamedTuple):
    """What the agents remember before some steps, and where it is wiped."""

    start: Tensor  # (teams × agents, width)
    kept: Tensor  # (steps, teams × agents, 1): 0 at the first step of an episode, else 1


class AnyNetwork(nn.Module):
    """What the trainer needs of a network, beside `forward` as `Network` has it."""

    headings: Tensor

    def __init__(self, layout: Layout, memory: int) -> None:
        super().__init__()
        self.layout, self.memory = layout, memory
        self.register_buffer("headings", torch.stack([_ANGLES.sin(), -_ANGLES.cos()]), False)

    def outputs(self, seen: Packed, memory: Memory | None) -> tuple[Logits, Tensor, Any, Tensor]:
        """What `forward` returns, and the hidden layer that a user's loss gets."""
        logits, hidden, last = self(seen, memory)
        return logits, hidden, last, hidden

    def values(self, hidden: Tensor, states: np.ndarray | None, teams: np.ndarray) -> Tensor:
        """Each agent's. A central critic also reads the state of its team's battle."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy(force=True).copy() for name, each in self.state_dict().items()}

    def tensor(self, array: np.ndarray) -> Tensor:
        """On the network's device."""
        return torch.from_numpy(array).to(self.headings.device)


class Network(AnyNetwork):
    """Each unit in sight is embedded, and their sum joins the agent's own row in a context.

    From the context come a query that scores each target, one by which each unit attracts or
    repels, the scores of holding and of moving, and the agent's value.
    """

    _relu = staticmethod(torch.relu_)

    def __init__(
        self,
        layout: Layout,
        embedding: int,
        context: int,
        memory: int,
        moves: bool,
        critic: int = 16,
    ) -> None:
        super().__init__(layout, memory)
        self.moves = moves
        self.embed = nn.Linear(layout.pair, embedding)
        self.combine = nn.Linear(layout.own + embedding, context)
        self.remember = nn.Linear(context, 2 * memory) if memory else None
        # One layer serves every head, since PyTorch's time goes into each call.
        walks = 1 if layout.situation else HEADINGS  # older networks score each heading apart
        self._heads = [embedding * (1 + moves), 1, walks * moves, layout.extras * moves, critic]
        self.heads = nn.Linear(context + memory, sum(self._heads))
        self.survey = nn.Linear(STATE, critic)
        self.value = nn.Linear(critic, 1)
        for layer, outputs in (self.heads, -critic), (self.value, 1):  # these start near zero
            layer.weight.data[:outputs] *= 0.1
            layer.bias.data[:outputs] = 0
        self.heads.bias.data[self._heads[0]] = _HOLD_LOGIT

    @classmethod
    def holding(cls, weights: Mapping[str, np.ndarray], layout: Layout, moves: bool) -> Self:
        try:
            sizes = len(weights["embed.bias"]), len(weights["combine.bias"])
            memory = len(weights.get("remember.bias", ())) // 2
            with torch.random.fork_rng([]):
                network = cls(layout, *sizes, memory, moves, len(weights["survey.bias"]))
            network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except (KeyError, IndexError, TypeError, RuntimeError):
            raise InputError("the saved weights do not fit this version's network") from None
        return network

    def forward(self, seen: Packed, memory: Memory | None) -> tuple[Logits, Tensor, Tensor | None]:
        """The living agents' logits, what `values` needs of them, and the memory afterwards."""
        return self.outputs(seen, memory)[:3]

    def outputs(self, seen: Packed, memory: Memory | None) -> tuple[Logits, Tensor, Any, Tensor]:
        own, pairs = self.tensor(seen.own), self.tensor(seen.pairs)
        units = self._relu(self.embed(pairs))
        sums = pool(units, seen.bounds) * self.tensor(0.3 * seen.weight)
        context = self._relu(self.combine(torch.cat([own, sums], 1)))
        last = None
        if self.remember and memory:
            recalled, last = _recall(self.remember(context), self.tensor(seen.place), memory)
            context = torch.cat([context, recalled], 1)
        heads = self.heads(context).split_with_sizes(self._heads, 1)
        queries, stay_or_go, walks, roomy, critic = heads
        targets, drift = attend(units, queries, pairs[:, DIRECTION], seen.bounds)
        if self.moves:  # moving by the drift, what is learned of one heading holds for all
            walks = torch.addmm(walks + _MOVE_LOGIT, drift, self.headings)
            walks = walks.addcmul(roomy, own[:, ROOM]) if self.layout.extras else walks
            stay_or_go = torch.cat([stay_or_go, walks], 1)
        if self.layout.situation:  # so that many targets are no more likely than one
            stay_or_go = stay_or_go + own[:, LOG_TARGETS]
        return Logits(targets, stay_or_go), critic, last, context

    def values(self, hidden: Tensor, states: np.ndarray | None, teams: np.ndarray) -> Tensor:
        if states is None:
            return self._valued(hidden, None)
        surveyed = self.survey(self.tensor(states))
        return self._valued(hidden, surveyed.index_select(0, self.tensor(teams)))

    def _valued(self, hidden: Tensor, surveyed: Tensor | None) -> Tensor:
        return self.value((hidden if surveyed is None else hidden + surveyed).relu())[:, 0]


def _recall(inputs: Tensor, place: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
    """A minimal GRU (Feng and others, 2024), whose gates depend on the present step alone."""
    steps, agents, _ = memory.kept.shape
    gate, news = inputs.chunk(2, 1)
    gate = (gate - 2).sigmoid()
    blank = inputs.new_zeros(steps * agents, gate.shape[1])
    keeps = blank.index_copy(0, place, 1 - gate).view(steps, agents, -1) * memory.kept
    adds = blank.index_copy(0, place, gate * news.tanh()).view(steps, agents, -1)
    states = [memory.start]
    for keep, add in zip(keeps, adds, strict=True):
        states.append(torch.addcmul(add, keep, states[-1]))
    return torch.cat(states[1:]).index_select(0, place), states[-1]


@contextmanager
def one_thread() -> Iterator[None]:
    """More are slower at this size, above all on a busy machine, and would change the rounding."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
