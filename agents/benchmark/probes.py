"""Probes of the battle. `env_id` is "MODULE:ID", as `gymnasium.make` takes it.

Times are the process's CPU time, but for the threads, which need the clock on the wall.
"""

import hashlib
import json
import sys
import time
import tracemalloc
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import islice
from typing import Any

import gymnasium
import numpy as np

_WARM_UP = 300  # calls, after which the rows are at different points of their episodes
_MOST_EPISODES = 2_000  # more than a run could finish in a second
_Stream = Iterator[tuple[int, float]]  # for each call: the steps that count, and what it cost


def start(env_id: str, scenario: str) -> dict[str, Any]:
    env = gymnasium.make_vec(env_id, 64, scenario=scenario)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    return {"start": time.process_time()}


def vector(
    env_id: str, batch: int, script: str, seconds: float, seed: int, **options: Any
) -> dict[str, Any]:
    return _rates(
        _vector_steps(gymnasium.make_vec(env_id, batch, **options), script, seed), seconds
    )


def parallel(env_id: str, scenario: str, script: str, seconds: float, seed: int) -> dict[str, Any]:
    return _rates(_parallel_steps(env_id, scenario, script, seed), seconds)


def olpomdp(env_id: str, scenario: str, seconds: float, seed: int) -> dict[str, Any]:
    """Ten runs from scratch, all still learning when the time is up."""
    from agents.olpomdp import BattleFeatures, learn

    env = gymnasium.make_vec(env_id, 10, scenario=scenario, observation="shared")
    seeds = range(seed, seed + 10)
    features = BattleFeatures(env.metadata)
    weights = np.zeros((10, len(env.metadata["agent_names"]), features.size))
    learn(env, features, weights, 2, range(seed + 10, seed + 20))
    timed = _Stopwatch(env, seconds)
    with suppress(TimeoutError):
        learn(
            timed,
            features,
            weights,
            100 + int(seconds * _MOST_EPISODES),
            seeds,
            progress=timed.check,
        )
    return {"rate": timed.rate}


def mappo(env_id: str, scenario: str, held_out: list[int], steps: int, seed: int) -> dict[str, Any]:
    """A default training. After each stretch the clock stops for the held-out battles."""
    from agents.evaluation import evaluate
    from agents.ppo import training
    from agents.scripted import Script

    if find_spec("torch") is None:
        return {"missing": "PyTorch is not installed"}
    make_env = partial(gymnasium.make_vec, env_id, scenario=scenario, reward="killer")
    training.train(make_env, 1)  # compiles
    env = make_env(num_envs=len(held_out), observation="shared")
    wins = partial(evaluate, env=env, episodes=10 * len(held_out), seed=seed, battles=held_out)
    level = wins(Script("roles", env.metadata)).won.mean()
    config = training.TrainingConfig(make_env, steps)
    stretch: Any = None
    passed = None
    total = 0.0
    for number in range(config.stretches):
        began = time.process_time()
        stretch = training.train_stretch(config, seed, number, stretch, ())
        total += time.process_time() - began
        if passed is None and wins(config.trained(stretch, env.metadata)).won.mean() > level:
            passed = total
    final = wins(config.trained(stretch, env.metadata)).won.mean()
    times = {"rate": stretch["env_steps"] / total, "passed": passed, "seconds": total}
    return times | {"level": level, "final": final}


def threads(env_id: str, scenario: str, batch: int, calls: int, seed: int) -> dict[str, Any]:
    """One thread and two take turns, so that both meet the same load on the machine."""
    envs = [gymnasium.make_vec(env_id, batch, scenario=scenario, threads=count) for count in (1, 2)]
    streams = [_vector_steps(env, "roles", seed, time.perf_counter) for env in envs]
    costs = [[cost for _, cost in pair] for pair in islice(zip(*streams, strict=True), calls)]
    one, two = np.sum(costs, axis=0)
    ends = [env.step(np.zeros(env.action_space.shape or (), int))[0] for env in envs]
    digests = {hashlib.sha256(end["observation"]).digest() for end in ends}
    return {"gain": one / two, "identical": len(digests) == 1, "control": _control_gain(calls)}


def _control_gain(calls: int) -> float:
    """What this machine gives two threads that share nothing: each compresses some bytes."""
    noise = np.random.default_rng(0).integers(16, size=50_000, dtype=np.uint8).tobytes()
    squeeze = partial(zlib.compress, noise)
    alone = 0.0
    together = 0.0
    with ThreadPoolExecutor(1) as pool:
        for _ in range(calls):
            began = time.perf_counter()
            squeeze()
            between = time.perf_counter()
            other = pool.submit(squeeze)
            squeeze()
            other.result()
            alone = alone + between - began
            together = together + time.perf_counter() - between
    return 2 * alone / together


def scale(
    env_id: str, batch: int, seconds: float, seed: int, script: str = "random", **options: Any
) -> dict[str, Any]:
    """The time of a call, the peak of memory, and the observations' size."""

    def steps(rows: int) -> _Stream:
        return _vector_steps(gymnasium.make_vec(env_id, rows, **options), script, seed)

    next(steps(1))  # loads the compiled code
    tracemalloc.start()
    stream = steps(batch)
    list(islice(stream, 3))
    memory = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    observation = gymnasium.make_vec(env_id, 1, **options).reset()[0]
    size = batch * sum(each.nbytes for each in observation.values())
    rate = _rates(stream, seconds, warm_up=30 if script == "random" else _WARM_UP)["rate"]
    return {"rate": rate, "time": batch / rate, "memory": memory, "observations": size}


def leak(env_id: str, scenario: str, steps: int, seed: int) -> dict[str, Any]:
    """How far the process's peak memory rises, once the path cache is full."""
    env = gymnasium.make_vec(env_id, 16, scenario=scenario)
    streams = _vector_steps(env, "random", seed), _parallel_steps(env_id, scenario, "random", seed)
    peaks = []
    for share in 0.25, 1:
        for stream, calls in zip(streams, (steps / 16, steps / 50), strict=True):
            sum(cost for _, cost in islice(stream, int(share * calls)))
        peaks.append(_peak_memory())
    return {"growth": peaks[1] - peaks[0]}


def _peak_memory() -> int:
    """The process's, in bytes. On Windows, of what Python and NumPy took since the first call."""
    try:
        import resource
    except ImportError:
        tracemalloc.start()
        return tracemalloc.get_traced_memory()[0]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


class _Stopwatch(gymnasium.vector.VectorWrapper):
    """Counts a learner's steps, and stops it at the first end of an episode after the time."""

    def __init__(self, env: gymnasium.vector.VectorEnv, seconds: float) -> None:
        super().__init__(env)
        self._seconds = seconds
        self._began = time.process_time()
        self._calls = 0
        self.rate = 0.0

    def step(self, actions: Any) -> Any:
        self._calls += 1
        return self.env.step(actions)

    def check(self, episodes: int, _: int) -> None:
        if (elapsed := time.process_time() - self._began) > self._seconds:
            self.rate = (self._calls * self.num_envs - episodes) / elapsed  # resets are no steps
            raise TimeoutError


def _vector_steps(
    env: Any, script: str, seed: int, clock: Callable[[], float] = time.process_time
) -> _Stream:
    """A row's reset costs time, but is not counted as a step."""
    from agents.scripted import Script

    policy = Script(script, env.metadata, seed)
    observation, _ = env.reset(seed=seed)
    resetting = 0
    while True:
        actions = policy(observation)
        began = clock()
        observation, _, terminated, truncated, _ = env.step(actions)
        yield env.num_envs - resetting, clock() - began
        resetting = int(np.count_nonzero(terminated | truncated))


def _parallel_steps(env_id: str, scenario: str, script: str, seed: int) -> _Stream:
    """Counts the living agents' steps."""
    from agents.scripted import Script

    module, name = env_id.split(":")
    import_module(module)
    home = str(gymnasium.spec(name).entry_point).partition(":")[0]
    env = import_module(home).parallel_env(scenario)
    policy = Script(script, env.metadata, seed)
    observations, _ = env.reset(seed=seed)
    while True:
        seen = [observations[agent] for agent in env.agents]
        chosen = policy({key: np.array([each[key] for each in seen]) for key in seen[0]})
        actions = dict(zip(env.agents, chosen.tolist(), strict=True))
        began = time.process_time()
        observations = env.step(actions)[0]
        if not env.agents:
            observations = env.reset()[0]
        yield len(actions), time.process_time() - began


def _rates(stream: _Stream, seconds: float, warm_up: int = _WARM_UP) -> dict[str, Any]:
    list(islice(stream, warm_up))
    began = time.process_time()
    steps = 0
    total = 0.0
    while total < seconds:
        count, cost = next(stream)
        steps = steps + count
        total = total + cost
    return {"rate": steps / total, "with_policy": steps / (time.process_time() - began)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](**json.loads(sys.argv[2]))))
