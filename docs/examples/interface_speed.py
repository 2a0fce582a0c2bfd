"""What a step of the battle costs through each interface, on a small battle and a large one."""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Annotated, Any

import numpy as np
import typer

from agents.evaluation import evaluate
from agents.scripted import Script
from wargus_lite import battle_v0
from wargus_lite.smac import SmacBattle
from wargus_lite_scripts.terminal import print_table, run_command

ROWS = 64
RANDOM = np.random.default_rng(0)
Step = Callable[[], tuple[int, float]]  # plays, and returns its steps and their CPU seconds


def legal(masks: Any) -> np.ndarray:
    return (np.asarray(masks) * RANDOM.random(np.shape(masks))).argmax(axis=-1)


def timed(steps: int, call: Callable[[], Any]) -> tuple[int, float]:
    began = time.process_time()
    call()
    return steps, time.process_time() - began


def vector(scenario: Any, **options: Any) -> Step:
    env = battle_v0.vector_env(ROWS, scenario, **{"observation": "shared"} | options)
    env.reset(seed=0)
    shape = *env.action_space.shape, -1
    return lambda: timed(ROWS, partial(env.step, legal(env.action_masks().reshape(shape))))


def single(scenario: str, drawn: bool = False) -> Step:
    env = battle_v0.gym_env(scenario, render_mode="rgb_array" if drawn else None)
    env.reset(seed=0)

    def step(actions: np.ndarray) -> None:
        if any(env.step(actions)[2:4]):
            env.reset()
        if drawn:
            env.render()

    shape = *env.action_space.shape, -1
    return lambda: timed(1, partial(step, legal(env.action_masks().reshape(shape))))


def parallel(scenario: str) -> Step:
    env = battle_v0.parallel_env(scenario)
    seen = env.reset(seed=0)[0]

    def step(actions: dict) -> None:
        seen.update(env.step(actions)[0])
        seen.update(() if env.agents else env.reset()[0])

    return lambda: timed(1, partial(step, {a: legal(seen[a]["action_mask"]) for a in env.agents}))


def in_turn(scenario: str) -> Step:
    env = battle_v0.env(scenario=scenario)
    env.reset(seed=0)

    def step() -> None:
        """Each agent holds or acts once; the draws are timed too."""
        for _ in range(len(env.agents)):
            seen, _, *ended, _ = env.last()
            env.step(None if any(ended) else legal(seen["action_mask"]))
        if not env.agents:
            env.reset()

    return partial(timed, 1, step)


def smac(scenario: str) -> Step:
    env = SmacBattle(scenario, seed=0)

    def step(actions: np.ndarray) -> None:
        if env.step(actions)[1]:
            env.reset()
        env.get_state(), env.get_obs(), env.get_avail_actions()

    return lambda: timed(1, partial(step, legal(env.get_avail_actions())))


def torchrl(scenario: str) -> Step:
    import torch

    from wargus_lite.torchrl import TorchrlBattle

    torch.set_num_threads(1)
    env = TorchrlBattle(ROWS, scenario)
    now = [env.reset()]

    def step() -> None:
        now[0] = env.step_and_maybe_reset(now[0])[1]

    def choose_and_step() -> tuple[int, float]:
        now[0]["agents", "action"] = legal(now[0]["agents", "action_mask"].numpy())
        return timed(ROWS, step)

    return choose_and_step


def saving(scenario: str, restoring: bool = False) -> Step:
    env = battle_v0.vector_env(ROWS, scenario, observation="shared")
    env.reset(seed=0)
    call = partial(env.restore_state, env.save_state()) if restoring else env.save_state
    return partial(timed, ROWS, call)


def evaluating(scenario: str) -> Step:
    env = battle_v0.vector_env(ROWS, scenario, observation="shared")
    policy = Script("expert", env.metadata)
    steps = evaluate(policy, env, 2 * ROWS).steps.sum()
    return partial(timed, steps, partial(evaluate, policy, env, 2 * ROWS))


INTERFACES: dict[str, Callable[[str], Step]] = {
    "Vector, shared": vector,
    "Vector, full": partial(vector, observation="full"),
    "Vector, flat": partial(vector, observation="flat"),
    "Vector, a pool with generated": lambda name: vector([name, "generated"], reward="shares"),
    "Vector, both sides": partial(vector, control="both"),
    "Vector, recording": partial(vector, record=True),
    "Vector, same-step resets": partial(vector, autoreset_mode="SameStep"),
    "save_state, a row": saving,
    "restore_state, a row": partial(saving, restoring=True),
    "evaluate, with expert": evaluating,
    "Gymnasium, single": single,
    "PettingZoo, parallel": parallel,
    "PettingZoo, AEC": in_turn,
    "SMAC's interface": smac,
    **({"TorchRL": torchrl} if find_spec("torchrl") else {}),
    "Gymnasium, with a picture": partial(single, drawn=True),
}


def microseconds(step: Step, seconds: float) -> str:
    for limit in seconds / 3, seconds:  # the first is a warm-up
        step()
        total = np.zeros(2)
        while total[1] < limit:
            total += step()
    return f"{1e6 * total[1] / total[0]:,.1f}"


def main(scenarios: list[str], seconds: Annotated[float, typer.Option(min=0.001)] = 0.5) -> None:
    """Under random legal actions, with resets, in batches of 64 where there are batches."""
    rows = [
        [name, *(microseconds(make(scenario), seconds) for scenario in scenarios)]
        for name, make in INTERFACES.items()
    ]
    print_table("CPU microseconds a step of one battle", ["Interface", *scenarios], rows)


if __name__ == "__main__":
    run_command(main)
