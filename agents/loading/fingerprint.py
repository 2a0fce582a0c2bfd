"""Telling whether a user's function is the one that began a run, and seeding its draws."""

import hashlib
import logging
import random
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from inspect import getmodule
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from agents.common import storage
from agents.common.importing import NamedCode, import_function
from agents.common.workers import Job
from agents.evaluation.battles import MakeEnv
from agents.evaluation.seeds import derive
from agents.loading.loader import FUNCTION, LoadedPolicy

_TRIAL_EPISODES, _TRIAL_STEPS = 4, 200
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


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
        own = getattr(policy.content, "own", None)
        return Fingerprint(f"{policy.digest}, {source_digest(own.build)}" if own else policy.digest)
    held = _held_by(policy.content)
    digest = f"source {source_digest(policy.content)}, weights {_weights_digest(held)}"
    first, second = (seeded(policy, 0, partial(_trial, policy, make_env)) for _ in range(2))
    if first != second:
        return Fingerprint(digest, repeats=False)
    arrays = [each for each in _held_by(policy.content) if not isinstance(each, float)]
    late = _weights_digest(arrays)  # it may load them in its first call
    return Fingerprint(f"{digest}, play {storage.digest(first['actions'] + late.encode())}")


def source_digest(code: Any) -> str:
    """Of the user's own files that a function or class can reach."""
    code = import_function(code.source) if isinstance(code, NamedCode) else code
    files = {Path(each.__file__ or "") for each in _held_by(code) if isinstance(each, ModuleType)}
    return storage.digest(b"".join(sorted(file.read_bytes() for file in files if file.is_file())))


def seeded(policy: LoadedPolicy, seed: int, job: Job) -> Mapping[str, Any]:
    """Run a job in which the policy plays, having seeded the generators that a function may use.

    Those are the global ones of Python, NumPy and PyTorch, and any that the function holds.
    """
    if policy.kind == FUNCTION:
        torch = sys.modules.get("torch")
        shared = [random, np.random, *([torch.default_generator] if torch else [])]
        own = [each for each in _held_by(policy.content) if _is_generator(each)]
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


def _held_by(function: Any) -> list[Any]:
    """All that it can reach, in a fixed order. Of modules, only the user's own are entered."""
    home = str(getattr(function, "__module__", "")).partition(".")[0]
    found: dict[int, Any] = {}
    held, waiting = [], deque([function])
    while waiting:
        thing = waiting.popleft()
        if isinstance(thing, float | np.floating):  # equal numbers may or may not be one object
            held.append(thing)
        elif id(thing) not in found and not isinstance(thing, logging.Logger):
            found[id(thing)] = thing
            if not isinstance(thing, ModuleType) or _is_own(vars(thing), home):
                held.append(thing)
                waiting.extend(_parts(thing, home))
    return held


def _parts(thing: Any, home: str) -> Iterator[Any]:
    if isinstance(thing, dict):
        yield from thing.values()
    elif isinstance(thing, list | tuple | deque):
        yield from thing
    elif isinstance(thing, MethodType):
        yield from (thing.__self__, thing.__func__)
    elif isinstance(thing, partial):
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, FunctionType):
        yield from (thing.__defaults__, thing.__kwdefaults__, vars(thing))
        for cell in thing.__closure__ or ():
            with suppress(ValueError):  # it is empty
                yield cell.cell_contents
        if _is_own(thing.__globals__, home):
            yield from (thing.__globals__.get(name) for name in _names(thing.__code__))
            yield getmodule(thing)
    elif isinstance(thing, ModuleType):
        yield from (each for name, each in vars(thing).items() if not name.startswith("__"))
    elif isinstance(thing, type):
        if (module := getmodule(thing)) and _is_own(vars(module), home):
            yield from (*vars(thing).values(), *thing.__bases__, module)
    else:
        yield from (getattr(thing, "__dict__", None), type(thing))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_own(module: dict[str, Any], home: str) -> bool:
    """Whether a module, given by its globals, is in the function's package or is not installed."""
    package = str(module.get("__name__")).partition(".")[0]
    if package in ("agents", "wargus_lite", "torch", *sys.stdlib_module_names):
        return False
    folders = Path(module.get("__file__") or "").parts
    return package == home or (bool(folders) and _LIBRARY_FOLDERS.isdisjoint(folders))
