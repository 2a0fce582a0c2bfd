"""PPO with one network for all units. With the state in its critic it is MAPPO, and else IPPO."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from agents.common.errors import InputError
from agents.ppo.custom.hooks import Batch, checked_loss
from agents.ppo.custom.inputs import Inputs
from agents.ppo.custom.networks import as_users_see
from agents.ppo.distribution import Distribution
from agents.ppo.minibatches import Minibatch, minibatches
from agents.ppo.muon import Muon
from agents.ppo.network import AnyNetwork
from agents.ppo.rollout import Rollout
from agents.ppo.settings import Settings


class Learner:
    def __init__(
        self,
        network: AnyNetwork,
        settings: Settings,
        seed: int,
        device: str = "cpu",
        extra_loss: Callable[[Batch], Tensor] | None = None,
    ) -> None:
        self._settings, self._extra_loss = settings, extra_loss
        self.network = network.to(_usable(device))
        self.optimizer = Muon(network, settings.weight_decay)
        self._random = np.random.default_rng(seed)

    def update(self, rollouts: Sequence[Rollout], done: float) -> dict[str, float]:
        """One pass over what was just played. `done` is the share of training behind us."""
        settings = self._settings
        rate = settings.learning_rate * (1 - done * (1 - settings.last_rate))
        bonus = settings.entropy * (1 - done * (1 - settings.last_entropy))
        batches = [b for each in rollouts for b in minibatches(each, settings, self._random)]
        measures = []
        for index in self._random.permutation(len(batches)):
            loss, measured = self.loss(batches[index], bonus, done)
            self.optimizer.descend(loss, rate)
            measures.append(measured)
        entropy, error = torch.stack(measures).mean(0).tolist() if measures else (0.0, 0.0)
        counts = {name: sum(each.counts[name] for each in rollouts) for name in rollouts[0].counts}
        return {**counts, "entropy": entropy, "value_error": error}

    def loss(
        self, batch: Minibatch, entropy_bonus: float, done: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """Also the mean entropy and the values' mean squared error."""
        settings, network = self._settings, self.network
        noted = batch.weights, batch.log_probs, batch.advantages, batch.returns
        weights, old_log_probs, advantages, returns = map(network.tensor, noted)
        logits, hidden, _, context = network.outputs(batch.seen, batch.memory)
        log_probs, entropy = Distribution(logits, batch.seen).log_prob_and_entropy(batch.choices)
        values = network.values(hidden, batch.states if settings.central else None, batch.teams)
        ratio = (log_probs - old_log_probs).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_gain = torch.minimum(ratio * advantages, clipped * advantages)
        value_loss = (values - returns).square()
        loss = (value_loss - policy_gain - entropy_bonus * entropy) @ weights
        if self._extra_loss:
            called = as_users_see(network), Inputs(batch.seen, weights.device)
            fresh = *logits, context, log_probs, entropy, values
            given = Batch(*called, *fresh, old_log_probs, advantages, returns, weights, done)
            loss = loss + checked_loss(self._extra_loss, given)
        return loss, torch.stack([entropy.detach(), value_loss.detach()]) @ weights


def _usable(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0][:100]
        raise InputError(f"PyTorch cannot use the device {name!r} here: {reason}") from None
    return torch.device(name)
