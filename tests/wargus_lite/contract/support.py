"""What the contract's tests share. Nothing here knows a particular game."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
from gymnasium.utils.env_checker import data_equivalence

import wargus_lite  # noqa: F401


@dataclass(frozen=True)
class Case:
    env_id: str
    settings: dict  # for every view
    trajectory: str  # the stored hash
    gym: dict = field(default_factory=dict)  # further settings of the Gymnasium views
    zoo: dict = field(default_factory=dict)  # further settings of the PettingZoo views
    masked_count: str = "masked_actions"  # the info that counts masked actions, if there are masks

    def __str__(self):
        settings = self.settings | self.zoo | self.gym
        shown = {key: getattr(value, "__name__", value) for key, value in settings.items()}
        shown = {key: Path(str(value)).name for key, value in shown.items()}
        return ",".join([self.env_id, *(f"{key}={value}" for key, value in shown.items())])

    def parallel(self, **more):
        return pettingzoo.make("parallel", self._id, **self.settings, **self.zoo, **more)

    def aec(self, **more):
        return pettingzoo.make("aec", self._id, **self.settings, **self.zoo, **more)

    def single(self, **more):
        return gymnasium.make(self._id, **self.settings, **self.gym, **more).unwrapped

    def vector(self, rows, mode=None, **more):
        return gymnasium.make_vec(self._id, rows, mode, **self.settings, **self.gym, **more)

    @property
    def _id(self):
        return f"wargus_lite/{self.env_id}"


def assert_same(first, second):
    assert data_equivalence(first, second, exact=True), f"{first}\ndiffers from\n{second}"


def mask_of(observation):
    return observation.get("action_mask") if isinstance(observation, dict) else None


def legal_actions(env, observations, rng):
    """A random legal action for each live agent of a parallel environment."""
    actions = {}
    for agent in env.agents:
        mask = mask_of(observations[agent])
        legal = np.arange(env.action_space(agent).n) if mask is None else np.flatnonzero(mask)
        actions[agent] = int(legal[int(rng.random() * len(legal))])
    return actions


def last_legal_action(observation):
    """An opponent without a memory, so that copies and batches of it agree."""
    return observation["action_mask"].cumsum(axis=-1).argmax(axis=-1)


def any_action(space, rng):
    """A random action of a Gymnasium view, masked or not."""
    if isinstance(space, gymnasium.spaces.Discrete):
        return int(rng.random() * space.n)
    return (rng.random(space.shape) * action_counts(space)).astype(np.int64)


def action_counts(space):
    """Gymnasium batches a MultiDiscrete space as a Box."""
    return space.high + 1 if isinstance(space, gymnasium.spaces.Box) else space.nvec


def play(env, seed, rng=None):
    """One episode of a parallel environment: the reset's result, then (actions, result) pairs."""
    rng = rng or np.random.default_rng(seed)
    start = env.reset(seed=seed)
    return start, play_on(env, start[0], rng)


def play_on(env, observations, rng):
    steps = []
    while env.agents:
        actions = legal_actions(env, observations, rng)
        steps.append((actions, env.step(dict(actions))))
        observations = steps[-1][1][0]
    return steps


def play_gym(env, steps, rng):
    """Step a Gymnasium or vector environment at random, through the ends of episodes."""
    results = []
    for _ in range(steps):
        results.append(env.step(any_action(env.action_space, rng)))
        if isinstance(env, gymnasium.Env) and (results[-1][2] or results[-1][3]):
            results.append(env.reset())
    return results


def leaves(value):
    """The arrays and numbers in nested results, in a fixed order."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [leaf for part in value for leaf in leaves(part)]
    return [value]


def spoil(value):
    """Write over all that a caller can write over, and return what was there."""
    before = copy.deepcopy(value)
    for leaf in leaves(value):
        if isinstance(leaf, np.ndarray) and leaf.flags.writeable:
            leaf[...] = 1
    _empty(value)
    return before


def _empty(value):
    if isinstance(value, dict):
        _empty(tuple(value.values()))
        value.clear()
    elif isinstance(value, tuple):
        for part in value:
            _empty(part)
