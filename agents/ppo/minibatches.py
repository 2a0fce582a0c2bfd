"""From a rollout to the batches that PPO takes its steps on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from agents.features.packed import Packed
from agents.ppo.network import Memory
from agents.ppo.returns import STATE
from agents.ppo.rollout import Rollout
from agents.ppo.settings import Settings

_LEAST_PRIORITY = 0.2  # beside a standardised advantage, so that every decision has a chance


class Minibatch(NamedTuple):
    """From `teams` on, each array has an entry for each living agent of `seen`."""

    seen: Packed
    memory: Memory | None
    states: np.ndarray
    teams: np.ndarray  # its row of `states`
    weights: np.ndarray  # in the loss; they sum to 1 or 0
    choices: np.ndarray
    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray


def minibatches(
    rollout: Rollout, settings: Settings, random: np.random.Generator
) -> list[Minibatch]:
    real = rollout.advantages[rollout.acting]
    if len(real) > 1:  # a single sample has no spread to scale by
        scaled = (rollout.advantages - real.mean()) / (real.std() + 1e-6)
        rollout = rollout._replace(advantages=scaled)
    if rollout.memories:
        return list(_sequences(rollout, settings.span))
    return list(_sampled(rollout, settings, random))


def _sampled(
    rollout: Rollout, settings: Settings, random: np.random.Generator
) -> Iterator[Minibatch]:
    """A share of the decisions, drawn by the size of their advantage, and so of their gradient.

    Each is weighted by one over its chance, which keeps the gradient's mean.
    """
    steps, rows, agents = rollout.acting.shape
    priorities = (np.abs(rollout.advantages) + _LEAST_PRIORITY) * rollout.acting
    chances = priorities * (settings.sample_share * rollout.acting.sum() / (priorities.sum() or 1))
    chances = chances.clip(max=1) if settings.sample_share < 1 else rollout.acting.astype("f")
    drawn = random.random(chances.shape, np.float32) < chances
    count = int(np.clip(drawn.sum() // settings.minibatch, 1, steps))
    for group in np.array_split(random.permutation(steps), count):
        parts = [rollout.inputs[step] for step in group]
        parts = [
            seen.take(drawn[step].take(seen.place).nonzero()[0])
            for step, seen in zip(group, parts, strict=True)
        ]
        seen = Packed.joined(parts, rows * agents) if len(parts) > 1 else parts[0]
        if len(seen.place):
            yield _minibatch(rollout, group, seen, None, 1 / chances[group].take(seen.place))


def _sequences(rollout: Rollout, span: int) -> Iterator[Minibatch]:
    """For a memory: several steps of a few rows, with every decision."""
    steps, rows, agents = rollout.acting.shape
    width = -(-rows // span)
    for step in range(0, steps, span):
        inputs, memories = rollout.inputs[step : step + span], rollout.memories[step : step + span]
        for row in range(0, rows, width):
            first, end = row * agents, min(row + width, rows) * agents
            parts = [
                each.take(np.arange(*each.place.searchsorted([first, end]))) for each in inputs
            ]
            parts = [each._replace(place=each.place - first) for each in parts]
            seen = Packed.joined(parts, end - first)
            kept = torch.cat([each.kept[:, first:end] for each in memories])
            memory = Memory(memories[0].start[first:end], kept)
            block = np.s_[step : step + span, row : row + width]
            weights = rollout.acting[block].take(seen.place).astype(np.float32)
            yield _minibatch(rollout, block, seen, memory, weights)


def _minibatch(
    rollout: Rollout,
    block: np.ndarray | tuple[slice, ...],
    seen: Packed,
    memory: Memory | None,
    weights: np.ndarray,
) -> Minibatch:
    """`seen.place` counts the agents within this block of the rollout's steps and rows."""
    noted = rollout.choices, rollout.log_probs, rollout.advantages, rollout.returns
    return Minibatch(
        seen,
        memory,
        rollout.states[block].reshape(-1, STATE),
        seen.place // rollout.acting.shape[-1],
        (weights / (weights.sum() or 1)).astype(np.float32),
        *(each[block].take(seen.place) for each in noted),
    )
