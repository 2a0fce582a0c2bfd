"""A whole training, in stretches that each begin from plain arrays, so that it can be resumed."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.importing import name_of
from agents.common.runs import Run
from agents.common.storage import part_of
from agents.evaluation.battles import MakeEnv, evaluate
from agents.evaluation.seeds import derive
from agents.features.network import FULL, Layout
from agents.ppo.coach import Coach
from agents.ppo.settings import Settings, need
from agents.ppo.trained import OwnCode, TrainedNetwork

if TYPE_CHECKING:
    from agents.ppo.network import AnyNetwork

STEPS = 5_000_000
DEFAULTS = Settings()
CHECK_EPISODES = 200
_CHECK_SHARE = 0.2  # of a stretch's steps
_STRETCH = 500_000
_ROWS = 512
_MOST_PAIRS = 200_000  # of agents and units in a batch; a large battle gets fewer rows
_STEPS_A_ROW = 1000  # so does a short run, with smaller minibatches, to make enough updates
_LEAST_MINIBATCH = 50
_EPISODES_A_ROW = 3  # that a stretch has time for, so that long battles are seen to their end
_STARTS = 12  # the most updates at which some rows begin anew
_PAST_SELVES = 4
Stretch = Mapping[str, Any]  # arrays named weights/…, momentum/… and log/…; and the steps so far


@dataclass(frozen=True)
class TrainingConfig:
    """MAPPO's or IPPO's. A method that builds on them overrides the methods here."""

    make_env: MakeEnv
    steps: int = STEPS
    settings: Settings = DEFAULTS
    self_play: bool = False
    device: str = "cpu"
    priors: Sequence[TrainedNetwork] = ()  # which the seeds start from in turn
    network: Callable[..., Any] | None = None  # this and the next two are a user's own
    extra_loss: Callable[..., Any] | None = None
    shape_reward: Callable[..., Any] | None = None

    @property
    def layout(self) -> Layout:
        return FULL

    @property
    def method(self) -> str:
        return "mappo" if self.settings.central else "ippo"

    @property
    def name(self) -> str:
        return self.method.upper()

    @property
    def own_parts(self) -> list[str]:
        """The names of the user's network, loss and reward."""
        parts = self.network, self.extra_loss, self.shape_reward
        return [name_of(each) for each in parts if each]

    @property
    def stretches(self) -> int:
        return -(-self.steps // _STRETCH)

    def prior(self, seed: int) -> TrainedNetwork | None:
        return self.priors[seed % len(self.priors)] if self.priors else None

    def coach(
        self, metadata: Mapping[str, Any], seed: int, number: int, before: Stretch | None
    ) -> Coach:
        return Coach(metadata, self.layout)

    def reviewed(self, stretch: dict[str, Any], seed: int, number: int) -> dict[str, Any]:
        """What is kept of a stretch that has just been played."""
        return stretch

    def trained(self, stretch: Stretch, metadata: Mapping[str, Any]) -> TrainedNetwork:
        battle, weights = BattleDescription.of(metadata), part_of(stretch, "weights")
        remarks = stretch.get("remarks", ())
        steps, curve = int(stretch["env_steps"]), stretch.get("curve", ())
        return TrainedNetwork(
            weights, self.layout.name, battle, steps, curve, remarks, self.own_code()
        )

    def own_code(self) -> OwnCode | None:
        if not self.network:
            return self.priors[0].own if self.priors else None
        widths = self.settings.embedding, self.settings.context
        return OwnCode(name_of(self.network), *widths, self.network)

    def test_rows(self, episodes: int) -> int:
        return min(_MOST_PAIRS // pairs_in(self.make_env(num_envs=1).metadata) + 1, episodes)


def train(
    make_env: MakeEnv,
    steps: int = STEPS,
    seed: int = 0,
    settings: Settings = DEFAULTS,
    self_play: bool = False,
    device: str = "cpu",
    prior: TrainedNetwork | None = None,
    network: Callable[..., Any] | None = None,
    extra_loss: Callable[..., Any] | None = None,
    shape_reward: Callable[..., Any] | None = None,
) -> TrainedNetwork:
    """Train by MAPPO, or by IPPO with `Settings(central=False)`, as `wargus-lite train` does.

    Args:
        make_env: `make_env(num_envs=, **options)` makes a vector battle. The network learns best
            with `reward="killer"`.
        steps: How many steps of the battle to learn from.
        seed: Decides the first weights, the battles and the actions.
        settings: The network's sizes and PPO's rates.
        self_play: Play half the battles against past selves. Both sides need the same units.
        device: PyTorch's, such as "cuda".
        prior: A network to start from, which sets the sizes.
        network: Your own `torch.nn.Module`'s class, or any function from `Sizes` to the module.
        extra_loss: From a `Batch` to a term that is added to the loss.
        shape_reward: From a `Step` to the rewards that the agents get in place of ours.

    Returns:
        The network, which knows the battle that it was trained on.
    """
    priors, own = [prior] if prior else [], (network, extra_loss, shape_reward)
    return train_one(
        TrainingConfig(make_env, steps, settings, self_play, device, priors, *own), seed
    )


def train_one(config: TrainingConfig, seed: int) -> TrainedNetwork:
    check_config(config)
    past: list[Stretch] = []
    for _ in range(config.stretches):
        past.append(train_stretch(config, seed, len(past), *_needed(config, seed, past)))
    return config.trained(past[-1], config.make_env(num_envs=1).metadata)


def train_seeds(
    config: TrainingConfig,
    seeds: Sequence[int],
    run: Run,
    report: Callable[[int, Mapping[int, Stretch]], None],
) -> dict[int, list[Stretch]]:
    """Each seed's stretches, kept by `run`. `report` gets each new round of them, by its number."""
    past: dict[int, list[Stretch]] = {seed: [] for seed in seeds}
    for number in range(config.stretches):
        jobs = {
            str(seed): partial(
                train_stretch, config, seed, number, *_needed(config, seed, past[seed])
            )
            for seed in seeds
        }
        for seed, stretch in run.map(f"stretch-{number}", jobs).items():
            past[int(seed)].append(stretch)
        report(number, {seed: past[seed][-1] for seed in seeds})
    return past


def check_config(config: TrainingConfig) -> None:
    need("torch")
    if config.steps < 1:
        raise InputError("steps must be at least 1")
    metadata = config.make_env(num_envs=1).metadata
    BattleDescription.of(metadata).refuse_to_train()
    _check_own_parts(config)
    for prior in config.priors:
        if not isinstance(prior, TrainedNetwork):
            raise InputError("the prior must be a trained network, as load_policy(RUN).content is")
        if prior.feature_set != config.layout.name:
            raise InputError(f"the prior must come from this release's --method {config.method}")
        if prior.options["moves"] != metadata["moves"]:
            raise InputError("the prior and the battle must both have moves, or both have none")
    units = list(zip(metadata["unit_types"], metadata["unit_is_enemy"], strict=True))
    if config.self_play and sorted(units) != sorted((kind, not enemy) for kind, enemy in units):
        raise InputError(
            f"self-play needs the same units on both sides, as on mirror; {metadata['scenario']} "
            "has others"
        )


def _check_own_parts(config: TrainingConfig) -> None:
    for name in "network", "extra_loss", "shape_reward":
        if (part := getattr(config, name)) is not None and not callable(part):
            raise InputError(f"{name} must be a function or a class, not {part!r}")
    if hasattr(config.network, "state_dict") and not isinstance(config.network, type):
        raise InputError("give your network's class, not an instance: each seed builds its own")
    if config.network and config.settings.memory:
        raise InputError("your own network cannot have a memory")
    if config.network and config.priors:
        raise InputError("a prior brings its own network, so give no other")


def train_stretch(
    config: TrainingConfig,
    seed: int,
    number: int,
    before: Stretch | None,
    rivals: Sequence[Stretch],
) -> dict[str, Any]:
    import torch

    from agents.ppo.network import one_thread

    with one_thread(), torch.random.fork_rng([]):
        torch.manual_seed(derive(seed, "torch", number))  # for a user's dropout or noise
        return _train_stretch(config, seed, number, before, rivals)


def _train_stretch(
    config: TrainingConfig,
    seed: int,
    number: int,
    before: Stretch | None,
    rivals: Sequence[Stretch],
) -> dict[str, Any]:
    from agents.ppo.learner import Learner
    from agents.ppo.policy import PastSelves
    from agents.ppo.rollout import Collector

    metadata = config.make_env(num_envs=1).metadata
    rows = _rows(config, pairs_in(metadata), metadata["max_cycles"])
    minibatch = min(config.settings.minibatch, max(config.steps // _STEPS_A_ROW, _LEAST_MINIBATCH))
    settings = replace(config.settings, minibatch=minibatch)
    start = config.trained(before, metadata) if before else config.prior(seed)
    network = start.network() if start else _new(config, metadata, seed)
    enemies: list[dict[str, Any]] = [{}]  # the map's AI, or any opponent of the caller's
    if config.self_play:
        pool = [deepcopy(network), *(config.trained(each, metadata).network() for each in rivals)]
        enemies.append({"opponent": PastSelves(pool, derive(seed, "rivals", number))})
    order = derive(seed, "minibatches", number)
    learner = Learner(network, settings, order, config.device, config.extra_loss)
    learner.optimizer.restore(part_of(before or {}, "momentum"))
    make_env = partial(config.make_env, observation="shared")
    envs = [make_env(num_envs=rows, info_state=True, **against) for against in enemies]
    coach = config.coach(metadata, seed, number, before)
    payers = coach, config.shape_reward
    collectors = [
        Collector(env, network, settings, derive(seed, "battles", number, place), None, *payers)
        for place, env in enumerate(envs)
    ]
    # Episodes that begin together would give each update one phase of the battle alone.
    starts = np.arange(rows) % np.clip(metadata["max_cycles"] // settings.horizon, 1, _STARTS)
    steps = before["env_steps"] if before else 0
    log: list[dict[str, float]] = []
    while not log or steps < config.steps * (number + 1) / config.stretches:
        if 0 < len(log) <= starts.max():
            for collector in collectors:
                collector.restart(starts == len(log))
        done = coach.advance(min(steps / config.steps, 1))
        rollouts = [collector.collect() for collector in collectors]
        log.append(learner.update(rollouts, done))
        steps += int(log[-1]["steps"])
    weights = network.arrays()
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise InputError("the network's weights overflowed; lower the rewards or the learning rate")
    stretch: dict[str, Any] = {f"weights/{name}": each for name, each in weights.items()}
    stretch |= {f"momentum/{name}": each for name, each in learner.optimizer.arrays().items()}
    stretch |= {f"log/{name}": np.array([update[name] for update in log]) for name in log[0]}
    remarks = before["remarks"] if before else _remarks(config, start)
    stretch |= coach.arrays() | {"env_steps": steps, "remarks": remarks}
    stretch = config.reviewed(stretch, seed, number)
    episodes = check_episodes(config, metadata)
    fresh = make_env(num_envs=config.test_rows(episodes))
    played = evaluate(config.trained(stretch, metadata), fresh, episodes, derive(seed, "check"))
    check = float(played.won.mean())
    return stretch | {"check": check, "curve": [*(before or {}).get("curve", ()), [steps, check]]}


def _remarks(config: TrainingConfig, prior: TrainedNetwork | None) -> list[str]:
    remarks = ["in self-play"] * config.self_play
    if prior:
        length = f"{prior.steps:,} steps" if prior.steps else "a run"
        remarks += [f"after {length} on {prior.battle.name_without_reward}", *prior.remarks]
    return remarks


def pairs_in(metadata: Mapping[str, Any]) -> int:
    return len(metadata["agent_names"]) * len(metadata["unit_names"])


def _rows(config: TrainingConfig, pairs: int, time_limit: int) -> int:
    """How many battles to play at once against each kind of opponent."""
    unhurried = config.steps // config.stretches // (_EPISODES_A_ROW * time_limit)
    rows = min(_MOST_PAIRS // pairs, config.steps // _STEPS_A_ROW, unhurried, _ROWS)
    return max(rows // (1 + config.self_play), 4)


def _new(config: TrainingConfig, metadata: Mapping[str, Any], seed: int) -> "AnyNetwork":
    import torch

    from agents.ppo.network import Network

    settings = config.settings
    with torch.random.fork_rng([]):
        torch.manual_seed(derive(seed, "weights"))
        if own := config.own_code():
            return own.network(config.layout, metadata["moves"])
        sizes = settings.embedding, settings.context, settings.memory * metadata["fog"]
        return Network(config.layout, *sizes, metadata["moves"])


def check_episodes(config: TrainingConfig, metadata: Mapping[str, Any]) -> int:
    """How many follow each stretch. Even if all run to the time limit, they are a small share."""
    affordable = _CHECK_SHARE * config.steps / config.stretches / metadata["max_cycles"]
    return int(np.clip(affordable, 1, CHECK_EPISODES))


def _needed(
    config: TrainingConfig, seed: int, past: list[Stretch]
) -> tuple[Stretch | None, list[Stretch]]:
    """The stretch to go on from and, for self-play, some earlier ones to play against."""
    order = np.random.default_rng(derive(seed, "pool", len(past))).permutation(len(past[:-1]))
    rivals = [past[index] for index in order[: _PAST_SELVES - 1] if config.self_play]
    return past[-1] if past else None, rivals
