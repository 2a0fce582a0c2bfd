"""Training several seeds on one battle, in stretches that are kept as they finish."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from agents.common.runs import Progress, Run
from agents.evaluation.battles import MakeEnv, Outcomes
from agents.evaluation.seeds import derive, in_blocks
from agents.olpomdp import BattleFeatures, Settings, learn
from agents.roles.initializers import first_weights
from agents.roles.training import first_observations
from agents.roles.units import Initializer

STRETCH = 250  # episodes
_SEEDS_PER_JOB = 5


def train_seeds(
    make_env: MakeEnv,
    initializer: Initializer,
    seeds: Sequence[int],
    episodes: int,
    settings: Settings,
    run: Run,
    progress: Progress,
) -> tuple[Outcomes, np.ndarray]:
    """The episodes as (seeds, episodes), and the weights as (seeds, agents, 180)."""
    env = make_env(num_envs=1)
    seen = first_observations(env)[0]
    weights = {seed: first_weights(initializer, seen, env.metadata, seed) for seed in seeds}
    stretches = []
    progress(0, episodes)
    for done in range(0, episodes, STRETCH):
        length = min(STRETCH, episodes - done)
        jobs = {
            f"{block[0]}": partial(
                _stretch,
                make_env,
                np.array([weights[seed] for seed in block]),
                length,
                [derive(seed, "stretch", done) for seed in block],
                settings,
            )
            for block in in_blocks(seeds, _SEEDS_PER_JOB)
        }
        results = run.map(f"from-{done}", jobs).values()
        learned = np.concatenate([result["weights"] for result in results])
        weights = dict(zip(seeds, learned, strict=True))
        stretches.append(Outcomes.joined(results)._asdict())
        progress(done + length, episodes)
    return Outcomes.joined(stretches, axis=1), learned


def _stretch(
    make_env: MakeEnv, weights: np.ndarray, episodes: int, seeds: list[int], settings: Settings
) -> dict[str, Any]:
    env = make_env(num_envs=len(seeds))
    return learn(env, BattleFeatures(env.metadata), weights, episodes, seeds, settings)._asdict()
