"""A whole training, in stretches that each begin from plain arrays, so that it can be resumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.runs import Run
from agents.common.storage import part_of
from agents.evaluation.battles import MakeEnv, evaluate
from agents.evaluation.seeds import derive
from agents.ppo.extras import has_extras
from agents.ppo.settings import Settings, need
from agents.ppo.trained import TrainedNetwork

STEPS = 3_000_000
DEFAULTS = Settings()
CHECK_EPISODES = 200
_STRETCH = 300_000
_ROWS = 256
_MOST_PAIRS = 100_000  # of agents and units in a batch; a large battle gets fewer rows
_PAST_SELVES = 4
Stretch = Mapping[str, Any]  # arrays named weights/…, adam/… and log/…; and the steps so far


@dataclass(frozen=True)
class Plan:
    make_env: MakeEnv
    steps: int = STEPS
    settings: Settings = DEFAULTS
    self_play: bool = False
    device: str = "cpu"

    @property
    def stretches(self) -> int:
        return -(-self.steps // _STRETCH)


def train(
    make_env: MakeEnv,
    steps: int = STEPS,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    self_play: bool = False,
    device: str = "cpu",
) -> TrainedNetwork:
    """Train by MAPPO, or by IPPO with `Settings(central=False)`, as `wargus-lite train` does.

    `make_env(num_envs=, **options)` makes a vector battle. It learns best with `reward="killer"`.
    """
    plan = Plan(make_env, steps, settings, self_play, device)
    check_plan(plan)
    past: list[Stretch] = []
    for _ in range(plan.stretches):
        past.append(train_stretch(plan, seed, len(past), *_needed(plan, seed, past)))
    return network_of(past[-1], make_env(num_envs=1).metadata)


def train_seeds(
    plan: Plan, seeds: Sequence[int], run: Run, report: Callable[[int, Mapping[int, Stretch]], None]
) -> dict[int, list[Stretch]]:
    """Each seed's stretches, kept by `run`. `report` gets each new round of them, by its number."""
    past: dict[int, list[Stretch]] = {seed: [] for seed in seeds}
    for number in range(plan.stretches):
        jobs = {
            str(seed): partial(train_stretch, plan, seed, number, *_needed(plan, seed, past[seed]))
            for seed in seeds
        }
        for seed, stretch in run.map(f"stretch-{number}", jobs).items():
            past[int(seed)].append(stretch)
        report(number, {seed: past[seed][-1] for seed in seeds})
    return past


def check_plan(plan: Plan) -> None:
    need("torch")
    if plan.steps < 1:
        raise InputError("steps must be at least 1")
    metadata = plan.make_env(num_envs=1).metadata
    units = list(zip(metadata["unit_types"], metadata["unit_is_enemy"], strict=True))
    if plan.self_play and sorted(units) != sorted((kind, not enemy) for kind, enemy in units):
        raise InputError(
            f"self-play needs the same units on both sides, as on mirror; {metadata['scenario']} "
            "has others"
        )


def train_stretch(
    plan: Plan, seed: int, number: int, before: Stretch | None, rivals: Sequence[Stretch]
) -> dict[str, Any]:
    from agents.ppo.network import one_thread

    with one_thread():
        return _train_stretch(plan, seed, number, before, rivals)


def _train_stretch(
    plan: Plan, seed: int, number: int, before: Stretch | None, rivals: Sequence[Stretch]
) -> dict[str, Any]:
    import torch

    from agents.ppo.learner import Learner
    from agents.ppo.network import Network
    from agents.ppo.policy import PastSelves

    metadata = plan.make_env(num_envs=1).metadata
    settings = plan.settings
    moves = metadata["moves"]
    if before:
        network = Network.holding(part_of(before, "weights"), moves)
    else:
        with torch.random.fork_rng([]):
            torch.manual_seed(derive(seed, "weights"))
            memory = settings.memory * metadata["fog"]
            network = Network(
                settings.embedding, settings.context, memory, moves, has_extras(metadata)
            )
    pool = [network.arrays(), *(part_of(rival, "weights") for rival in rivals)]
    opponent = PastSelves(pool, moves, derive(seed, "rivals", number)) if plan.self_play else None
    pairs = len(metadata["agent_names"]) * len(metadata["unit_names"])
    rows = int(np.clip(min(_MOST_PAIRS // pairs, plan.steps // 1000), 4, _ROWS))
    make_env = partial(plan.make_env, observation="shared")
    env = make_env(num_envs=rows, info_state=True, opponent=opponent)
    learner = Learner(env, network, settings, derive(seed, "battles", number), plan.device)
    adam = learner.optimizer.state_dict()
    for name, array in part_of(before or {}, "adam").items():
        index, moment = name.split("/")
        adam["state"].setdefault(int(index), {})[moment] = torch.tensor(array)
    learner.optimizer.load_state_dict(adam)
    learner.steps = before["env_steps"] if before else 0
    log: list[dict[str, float]] = []
    while not log or learner.steps < plan.steps * (number + 1) / plan.stretches:
        log.append(learner.update(min(learner.steps / plan.steps, 1)))
    stretch: dict[str, Any] = {f"weights/{name}": each for name, each in network.arrays().items()}
    stretch |= {f"log/{name}": np.array([update[name] for update in log]) for name in log[0]}
    for index, moments in learner.optimizer.state_dict()["state"].items():
        stretch |= {f"adam/{index}/{name}": each.cpu().numpy() for name, each in moments.items()}
    fresh = make_env(num_envs=min(rows, CHECK_EPISODES))
    played = evaluate(network_of(stretch, metadata), fresh, CHECK_EPISODES, derive(seed, "check"))
    return stretch | {"env_steps": learner.steps, "check": played.won.mean()}


def network_of(stretch: Stretch, metadata: Mapping[str, Any], **options: Any) -> TrainedNetwork:
    options |= {"fog": metadata["fog"], "moves": metadata["moves"]}
    options |= {"terrain": True} if metadata["terrain"] else {}
    return TrainedNetwork(part_of(stretch, "weights"), metadata["scenario"], options)


def _needed(plan: Plan, seed: int, past: list[Stretch]) -> tuple[Stretch | None, list[Stretch]]:
    """The stretch to go on from and, for self-play, some earlier ones to play against."""
    order = np.random.default_rng(derive(seed, "pool", len(past))).permutation(len(past[:-1]))
    rivals = [past[index] for index in order[: _PAST_SELVES - 1] if plan.self_play]
    return past[-1] if past else None, rivals
