"""One network for every unit, in a battle of any size."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from agents.common.errors import InputError
from agents.common.observation.headings import HEADINGS
from agents.features.network import DIRECTION, Layout, Packed
from agents.ppo.ragged import Pool, Score
from agents.ppo.returns import STATE

_FORBIDDEN = -1e9
_ANGLES = torch.arange(HEADINGS) * (2 * torch.pi / HEADINGS)  # clockwise from north
_CRITIC_WIDTH = 32
_PARTS = "weight", "bias"


class Memory(NamedTuple):
    """What the agents remember before some steps, and where it is wiped."""

    start: Tensor  # (teams × agents, width)
    kept: Tensor  # (steps, teams × agents, 1): 0 at the first step of an episode, else 1


class Network(nn.Module):
    """Each enemy in sight is embedded, and their sum joins the agent's own row in a context.

    From the context come a query that scores each enemy as a target, and the agent's value.
    """

    headings: Tensor

    def __init__(
        self, layout: Layout, embedding: int, context: int, memory: int, moves: bool
    ) -> None:
        super().__init__()
        self.memory = memory
        self.layout = layout
        self.extras = extras = layout.extras
        self.embed = nn.Linear(layout.pair, embedding)
        self.combine = nn.Linear(layout.own + embedding, context)
        self.remember = nn.Linear(context, 2 * memory) if memory else None
        self.query = _quiet(context + memory, embedding)
        self.hold = _quiet(context + memory, 1)
        self.walk = _quiet(context + memory, embedding + HEADINGS + extras) if moves else None
        self.critic = nn.Linear(context + memory, _CRITIC_WIDTH)
        self.survey = nn.Linear(STATE, _CRITIC_WIDTH, bias=False)
        self.value = _quiet(_CRITIC_WIDTH, 1)
        self._head_sizes = [
            embedding,
            1,
            _CRITIC_WIDTH,
            *[embedding, HEADINGS, int(extras)] * moves,
        ]
        self.register_buffer("headings", torch.stack([_ANGLES.sin(), -_ANGLES.cos()]), False)

    @classmethod
    def holding(cls, weights: Mapping[str, np.ndarray], layout: Layout, moves: bool) -> Self:
        try:
            sizes = len(weights["embed.bias"]), len(weights["combine.bias"])
            memory = len(weights.get("remember.bias", ())) // 2
            with torch.random.fork_rng([]):
                network = cls(layout, *sizes, memory, moves)
            network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except (KeyError, IndexError, TypeError, RuntimeError):
            raise InputError("the saved weights do not fit this version's network") from None
        return network

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each.numpy(force=True).copy() for name, each in self.state_dict().items()}

    def forward(self, seen: Packed, memory: Memory) -> tuple[Tensor, Tensor, Tensor]:
        """The living agents' logits, what `values` needs of them, and the memory afterwards."""
        enemies = self.embed(seen.pairs).relu_()
        around = Pool.apply(enemies, seen.owner, seen.firsts)
        context = self.combine(torch.cat([seen.own, around * 0.3], 1)).relu_()
        last = memory.start
        if self.remember:
            recalled, last = _recall(self.remember(context), seen.place, memory)
            context = torch.cat([context, recalled], 1)
        # One product serves every head, since PyTorch's time goes into each call.
        heads = [self.query, self.hold, self.critic, *([self.walk] if self.walk else [])]
        weight, bias = (torch.cat([getattr(each, part) for each in heads]) for part in _PARTS)
        query, hold, critic, *walk = linear(context, weight, bias).split(self._head_sizes, 1)
        logits = context.new_full(seen.masks.shape, _FORBIDDEN)
        logits[seen.owner, seen.target_row] = Score.apply(enemies, query, seen.owner, seen.firsts)
        logits.scatter_(1, seen.own_row[:, None], hold)
        if walk:
            # Each enemy attracts or repels, so what is learned of one heading holds for all.
            query, walks, roomy = walk
            walks = walks.addcmul(roomy, seen.own[:, -HEADINGS:]) if self.extras else walks
            pulls = Score.apply(enemies, query, seen.owner, seen.firsts)[:, None]
            drift = Pool.apply(pulls * seen.pairs[:, DIRECTION], seen.owner, seen.firsts)
            walks = torch.addmm(walks - 2, drift, self.headings)
            logits[:, -HEADINGS:] = walks.where(seen.masks[:, -HEADINGS:] > 0, _FORBIDDEN)
        return logits, critic, last

    def values(self, hidden: Tensor, states: Tensor | None, teams: Tensor) -> Tensor:
        """Each agent's. A central critic also reads the state of its team's battle."""
        if states is not None:
            hidden = hidden + self.survey(states).index_select(0, teams)
        return self.value(hidden.relu())[:, 0]


def _quiet(inputs: int, outputs: int) -> nn.Linear:
    """A last layer, which starts near zero."""
    layer = nn.Linear(inputs, outputs)
    layer.weight.data *= 0.1
    layer.bias.data *= 0
    return layer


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


def as_tensors(packed: Packed, device: torch.device) -> Packed:
    return Packed(*(torch.from_numpy(each).to(device) for each in packed))
