"""Probes of SMAX, MAgent2 and moba. This file stands alone, so that any interpreter can run it."""

import json
import sys
import time
from contextlib import chdir
from importlib import metadata
from tempfile import TemporaryDirectory
from typing import Any

_MOBA_WARM_UP = 2000  # calls, in which it fills a cache of paths and its creeps come out


def smax(batch: int, seconds: float, seed: int) -> dict[str, Any]:
    """Random legal actions; the step is jitted and vmapped, and returns observations and masks."""
    import jax
    import jax.numpy as jnp
    from jaxmarl import make
    from jaxmarl.environments.smax import map_name_to_scenario

    env = make("HeuristicEnemySMAX", scenario=map_name_to_scenario("10m_vs_11m"))

    def settled(state: Any) -> Any:  # weakly typed arrays would make the step compile twice
        return jax.tree.map(lambda leaf: jnp.array(leaf, jnp.asarray(leaf).dtype), state)

    def start(key: Any) -> Any:
        state = env.reset(key)[1]
        return settled(state), env.get_avail_actions(state)

    def choose(key: Any, masks: Any) -> Any:
        key, step_key, draw_key = jax.random.split(key, 3)
        legal = jnp.stack([masks[agent] for agent in env.agents])
        drawn = jax.random.categorical(draw_key, jnp.where(legal, 0.0, -jnp.inf))
        return key, step_key, dict(zip(env.agents, drawn, strict=True))

    def step(key: Any, state: Any, actions: Any) -> Any:
        observations, state, rewards, dones, _ = env.step(key, state, actions)
        return settled(state), env.get_avail_actions(state), observations, rewards, dones

    start, choose, step = (jax.jit(jax.vmap(function)) for function in (start, choose, step))
    keys = jax.random.split(jax.random.PRNGKey(seed), batch)
    state, masks = start(keys)
    finished: list[float] = []
    costs: list[float] = []
    while len(costs) < 5 or sum(costs[2:]) < seconds:  # the first two calls may compile
        keys, step_keys, actions = jax.block_until_ready(choose(keys, masks))
        began = time.process_time()
        state, masks, *_ = jax.block_until_ready(step(step_keys, state, actions))
        finished.append(time.process_time())
        costs.append(finished[-1] - began)
    steps = batch * len(costs[2:])
    return {
        "rate": steps / sum(costs[2:]),
        "with_policy": steps / (finished[-1] - finished[1]),
        "start": finished[0],
        "version": f"jaxmarl {metadata.version('jaxmarl')}, jax {metadata.version('jax')}",
    }


def magent2(seconds: float, seed: int) -> dict[str, Any]:
    """Living agents' steps under random actions, all of which are legal."""
    import numpy as np
    from magent2.environments import battle_v4

    env = battle_v4.parallel_env(map_size=25)
    random = np.random.default_rng(seed)
    env.reset(seed=seed)
    count = env.action_space(env.agents[0]).n
    steps = 0
    cost = 0.0
    while cost < seconds:
        drawn = random.integers(count, size=len(env.agents)).tolist()
        actions = dict(zip(env.agents, drawn, strict=True))
        began = time.process_time()
        env.step(actions)
        if not env.agents:
            env.reset()
        cost = cost + time.process_time() - began
        steps = steps + len(actions)
    return {"rate": steps / cost, "version": f"magent2 {metadata.version('magent2')}"}


def moba(batch: int, seconds: float, seed: int) -> dict[str, Any]:
    """PufferLib's, in C: five heroes take random actions against five scripted ones."""
    import numpy as np

    with TemporaryDirectory() as folder, chdir(folder):  # PufferLib leaves a link where it starts
        import pufferlib
        from pufferlib.ocean.moba.moba import Moba

        env = Moba(num_envs=batch, seed=seed)
        env.reset(seed)
        actions = np.random.default_rng(seed).integers(
            env.single_action_space.nvec, size=(1000, env.num_agents, 6)
        )
        calls, cost = -_MOBA_WARM_UP, 0.0
        while cost < seconds:
            began = time.process_time()
            env.step(actions[calls % len(actions)])
            calls += 1
            cost += (time.process_time() - began) * (calls > 0)
    return {"rate": batch * calls / cost, "version": f"pufferlib {pufferlib.__version__}"}


if __name__ == "__main__":
    try:
        result = globals()[sys.argv[1]](**json.loads(sys.argv[2]))
    except ModuleNotFoundError as error:
        result = {"missing": f"{error.name} is not installed"}
    print(f"\n{json.dumps(result)}")
