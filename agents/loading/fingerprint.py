"""Telling whether a user's function is the one that began a run, and seeding its draws."""

import hashlib
import random
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.common import storage
from agents.common.workers import Job
from agents.evaluation.battles import MakeEnv
from agents.evaluation.seeds import derive
from agents.loading.loader import FUNCTION, LoadedPolicy
from agents.loading.reach import held_by, source_digest

_TRIAL_EPISODES, _TRIAL_STEPS = 4, 200


class Fingerprint(NamedTuple):
    """What stands for a policy in the settings of a run that can be continued.

    Attributes:
        digest: Equal in two processes if the policy is unchanged.
        repeats: False for a function that plays differently each time, even when it is seeded.
            Its digest then covers only its source and the weights that it holds.
    """

    digest: str | None
    repeats: bool = True


def fingerprint(policy: LoadedPolicy, make_env: MakeEnv) -> Fingerprint:
    """Identify a policy that has just been loaded.

    A function is known by its own source files, by the arrays, tensors and real numbers that it
    holds, and by its actions in a few episodes, which also depend on weights that lie elsewhere.

    Args:
        policy: Any kind. All but a function are known by their `digest`.
        make_env: Makes the battle that it is to play, given `num_envs`.

    Returns:
        Its fingerprint.
    """
    if policy.kind != FUNCTION:
        return Fingerprint(policy.digest)
    held = held_by(policy.content)
    digest = f"source {source_digest(policy.content)}, weights {_weights_digest(held)}"
    first, second = (seeded(policy, 0, partial(_trial, policy, make_env)) for _ in range(2))
    if first != second:
        return Fingerprint(digest, repeats=False)
    arrays = [each for each in held_by(policy.content) if not isinstance(each, float)]
    late = _weights_digest(arrays)  # it may load them in its first call
    return Fingerprint(f"{digest}, play {storage.digest(first['actions'] + late.encode())}")


def seeded(policy: LoadedPolicy, seed: int, job: Job) -> Mapping[str, Any]:
    """Run a job in which the policy plays, having seeded the generators that a function may use.

    Those are the global ones of Python, NumPy and PyTorch, and any that the function holds.
    """
    if policy.kind == FUNCTION:
        torch = sys.modules.get("torch")
        shared = [random, np.random, *([torch.default_generator] if torch else [])]
        own = [each for each in held_by(policy.content) if _is_generator(each)]
        for number, generator in enumerate(shared):
            _seed(generator, derive(seed, "global", number))
        for number, generator in enumerate(own):
            _seed(generator, derive(seed, "own", number))
        if hasattr(policy.content, "reseed"):
            policy.content.reseed([seed])
    return job()


def _trial(policy: LoadedPolicy, make_env: MakeEnv) -> dict[str, Any]:
    env = make_env(num_envs=_TRIAL_EPISODES)
    player = policy.for_battle(env.metadata)
    observation, _ = env.reset(seed=0)
    ended = np.zeros(_TRIAL_EPISODES, bool)
    actions: list[Any] = []
    while len(actions) < _TRIAL_STEPS and not ended.all():
        actions.append(player(observation))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        ended |= terminated | truncated
    return {"actions": np.array(actions, np.int64).tobytes()}


def _is_generator(thing: Any) -> bool:
    torch = sys.modules.get("torch")
    kinds = np.random.Generator, np.random.RandomState, random.Random
    return isinstance(thing, kinds + ((torch.Generator,) if torch else ()))


def _seed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(seed)
    else:
        generator.seed(seed % 2**32)


def _weights_digest(held: list[Any]) -> str:
    torch = sys.modules.get("torch")
    digest = hashlib.sha256()
    for each in held:
        if torch and isinstance(each, torch.Tensor):
            with suppress(RuntimeError, TypeError, ValueError):  # a lazy layer's has no values yet
                digest.update(each.detach().cpu().double().numpy().tobytes())
        elif isinstance(each, float | np.floating | np.ndarray):
            array = np.asarray(each)
            digest.update(b"" if array.dtype.hasobject else array.tobytes())
    return digest.hexdigest()[:16]
