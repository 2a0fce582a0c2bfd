"""Training teams on one map, and noting what their units then do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.columns import Columns, columns_of
from agents.common.forms import full_tables
from agents.evaluation.battles import play_once
from agents.evaluation.seeds import derive
from agents.olpomdp import BattleFeatures, History, Settings, SoftmaxPolicy, learn
from agents.roles.initializers import first_weights
from agents.roles.switching import NEVER, features_for
from agents.roles.units import PHASES, TARGET_KINDS, Initializer, Units, features_read, new_units_of

_WATCHED_EPISODES = 5


def first_observations(env: VectorEnv, options: Any = None) -> list[dict[str, np.ndarray]]:
    observation, _ = env.reset(seed=0, options=options)
    return [{key: rows[row] for key, rows in observation.items()} for row in range(env.num_envs)]


def train(
    env: VectorEnv,
    initializers: Sequence[Initializer],
    seeds: Sequence[int],
    episodes: int,
    settings: Settings,
) -> History:
    """One run in each row, from that row's start and seed."""
    rows = zip(initializers, first_observations(env), seeds, strict=True)
    weights = np.array(
        [first_weights(initializer, seen, env.metadata, seed) for initializer, seen, seed in rows]
    )
    features = BattleFeatures(env.metadata)
    return learn(env, features, weights, episodes, seeds, settings)


def trained_units(
    env: VectorEnv,
    weights: np.ndarray,
    scenarios: Sequence[str],
    seeds: Sequence[int],
    options: Any = None,
    situations: np.ndarray = NEVER,
) -> list[Units]:
    """Each row's team, with its units' features and what they attack in one episode a seed."""
    features = features_for(env.metadata, weights.shape[-1], situations)
    size = features.size // (1 + len(situations))
    columns = columns_of(env.metadata)
    tally = np.zeros((*weights.shape[:2], len(PHASES), len(TARGET_KINDS)))

    def watched(observation: Mapping[str, np.ndarray]) -> np.ndarray:
        actions = policy(observation)
        table = full_tables(observation, columns)
        mobile = (table[..., columns.enemy] * table[..., columns.speed]).max(axis=-1) > 0
        phase = np.stack([mobile, ~mobile], axis=-1)
        tally[:] += phase[..., None] * target_kinds(observation, actions, columns)[..., None, :]
        return actions

    for seed in seeds:
        policy = SoftmaxPolicy(weights, features, derive(seed, "attention"))
        play_once(watched, env, [derive(seed, "watched")] * env.num_envs, options)
    teams = []
    for row, view in enumerate(first_observations(env, options)):
        new_units, places = new_units_of(view, env.metadata)
        attention = tally[row, places] / tally[row, places].sum(axis=(1, 2), keepdims=True)
        names = np.array(env.metadata["agent_names"])[places]
        labels = names, np.array(new_units.types), np.full(len(places), scenarios[row])
        teams.append(
            Units(
                weights[row, places, :size],
                new_units.features[:, : features_read(size)],
                attention,
                *labels,
            )
        )
    return teams


def trained_team(
    env: VectorEnv, weights: np.ndarray, scenario: str, seed: int, situations: np.ndarray = NEVER
) -> Units:
    """The same for an environment of one row."""
    seeds = [derive(seed, episode) for episode in range(_WATCHED_EPISODES)]
    return trained_units(env, weights[None], [scenario], seeds, situations=situations)[0]


def target_kinds(
    observation: Mapping[str, np.ndarray], actions: np.ndarray, columns: Columns
) -> np.ndarray:
    """(rows, agents, TARGET_KINDS): one-hot, or zeros for a dead unit. A move counts as holding."""
    tables = full_tables(observation, columns)
    rows = np.where(actions < tables.shape[-2], actions, tables[..., columns.self].argmax(axis=-1))
    target = np.take_along_axis(tables, rows[..., None, None], -2)[..., 0, :]
    tests = [
        target[..., columns.self] > 0,
        target[..., columns.enemy] == 0,
        target[..., columns.speed] > 0,
        target[..., columns.damage] > 0,
    ]
    kinds = np.select(tests, range(len(tests)), len(tests))
    return np.eye(len(TARGET_KINDS))[kinds] * target[..., columns.alive, None]
