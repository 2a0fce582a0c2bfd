"""A user's own module as the trainer's network, and ours as a module to build on."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.common.errors import InputError
from agents.features.network import LAYOUTS, Layout
from agents.features.packed import Packed
from agents.ppo.custom.inputs import Inputs, Sizes
from agents.ppo.distribution import Logits
from agents.ppo.network import AnyNetwork, Memory, Network


class MappoNetwork(Network):
    """MAPPO's own network, to subclass. Its layers are `embed`, `combine`, `heads`, `survey` and
    `value`; replace one by any module of the same widths.

    Args:
        sizes: What the trainer gives every network.
    """

    _relu = staticmethod(torch.relu)  # a user's layer may need its own output for its gradient

    def __init__(self, sizes: Sizes) -> None:
        moves = sizes.own_actions > 1
        super().__init__(LAYOUTS[sizes.feature_set], sizes.embedding, sizes.context, 0, moves)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        """Its `hidden` is the context."""
        logits, *_, context = self.outputs(inputs.packed, None)
        return *logits, context

    def critic(self, hidden: Tensor, state: Tensor | None) -> Tensor:
        own = self.heads(hidden)[:, -self._heads[-1] :]
        return self._valued(own, None if state is None else self.survey(state))


class OwnNetwork(AnyNetwork):
    """Calls the user's module, and checks what it returns."""

    def __init__(self, build: Callable[[Sizes], Any], sizes: Sizes, layout: Layout) -> None:
        super().__init__(layout, 0)
        self.own, self._own_actions = build(sizes), sizes.own_actions
        if not (isinstance(self.own, nn.Module) and hasattr(self.own, "critic")):
            raise InputError("your network must be a torch.nn.Module that has a method `critic`")

    def forward(self, seen: Packed, memory: Memory | None) -> tuple[Logits, Tensor, Tensor | None]:
        outputs = self.own(Inputs(seen, self.headings.device))
        if not (isinstance(outputs, tuple) and len(outputs) == 3):
            raise InputError("your network must return target logits, own logits and hidden")
        targets, own, hidden = outputs
        _check("target logits", targets, "(pairs,)", len(seen.pairs))
        wanted = "(agents, sizes.own_actions)", len(seen.own), self._own_actions
        _check("own logits", own, *wanted)
        return Logits(targets, own), hidden, None

    def values(self, hidden: Tensor, states: np.ndarray | None, teams: np.ndarray) -> Tensor:
        values = self.own.critic(hidden, None if states is None else self.tensor(states[teams]))
        _check("values", values, "(agents,)", len(teams))
        return values


def as_users_see(network: AnyNetwork) -> nn.Module:
    """Their own module, or ours with the same weights and the same `forward` as theirs."""
    if isinstance(network, OwnNetwork):
        return network.own
    shown = MappoNetwork.__new__(MappoNetwork)
    vars(shown).update(vars(network))
    return shown


def _check(name: str, found: Any, meaning: str, *shape: int) -> None:
    if not isinstance(found, Tensor) or found.shape != shape:
        got = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
        raise InputError(f"your network's {name} must be a tensor {meaning} = {shape}, not {got}")
