"""What a user's own loss and reward are called with, and the checks of what they return."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor, nn

from agents.common.errors import InputError
from agents.ppo.custom.inputs import Inputs


class Batch(NamedTuple):
    """One minibatch, for `extra_loss`. From `hidden` to `weights`, each has a row for each agent.

    Attributes:
        network: Your module, or ours if you gave none.
        inputs: What it was called with.
        target_logits, own_logits, hidden: What it returned, with gradients.
        log_probs, entropy, values: Of the actions taken, the policy and the critic, with gradients.
        old_log_probs: Of those actions, when they were taken.
        advantages: Standardised.
        returns: The values' targets.
        weights: They sum to 1. Decisions are sampled unevenly, so take a mean as `x @ weights`.
        done: The share of training that is behind us.
    """

    network: nn.Module
    inputs: Inputs
    target_logits: Tensor
    own_logits: Tensor
    hidden: Tensor
    log_probs: Tensor
    entropy: Tensor
    values: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    weights: Tensor
    done: float


class Step(NamedTuple):
    """One step of a batch of battles, for `shape_reward`.

    Attributes:
        rewards: (rows, agents) what our trainer would pay.
        before, after: The observations, in the shared form.
        actions: (rows, agents).
        over: (rows,) whether the episode has just ended. What its next step pays is ignored.
        infos: The battle's, with `won`, `unit_rewards`, `unit_alive` and `state`.
        metadata: The battle's, which names the columns.
    """

    rewards: np.ndarray
    before: Mapping[str, np.ndarray]
    after: Mapping[str, np.ndarray]
    actions: np.ndarray
    over: np.ndarray
    infos: Mapping[str, Any]
    metadata: Mapping[str, Any]


def checked_loss(extra_loss: Callable[[Batch], Any], batch: Batch) -> Tensor:
    loss = extra_loss(batch)
    if not (isinstance(loss, Tensor) and loss.numel() == 1):
        raise InputError("your loss must be a tensor of one number; take `x @ batch.weights`")
    if not loss.isfinite():
        raise InputError(f"your loss is {loss.item()}")
    return loss.reshape(())


def checked_rewards(shape_reward: Callable[[Step], Any], step: Step) -> np.ndarray:
    rewards, shape = np.asarray(shape_reward(step)), step.rewards.shape
    if rewards.shape not in (shape, shape[:1], (shape[0], 1)) or rewards.dtype.kind not in "biuf":
        raise InputError(
            f"your rewards must be numbers of shape (rows, agents) = {shape}, or one for each row; "
            f"not {rewards.dtype} of shape {rewards.shape}"
        )
    if not np.isfinite(rewards).all():
        raise InputError("your rewards must be finite")
    return rewards.reshape(len(rewards), -1)
