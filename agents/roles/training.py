"""Training teams on one map, and noting what their units then do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.observation.reader import Reader, View
from agents.evaluation.battles import play_once
from agents.evaluation.seeds import derive
from agents.features.sets import TARGETS, feature_set
from agents.olpomdp import History, Settings, SoftmaxPolicy, learn
from agents.roles.initializers import first_weights
from agents.roles.switching import PolicyLayout
from agents.roles.units import PHASES, TARGET_KINDS, Initializer, NewUnits, Units, new_units_of

_WATCHED_EPISODES = 5


def first_units(env: VectorEnv, options: Any = None) -> list[tuple[NewUnits, np.ndarray]]:
    """Each row's living units at its start, and their places among the agents."""
    return new_units_of(env.reset(seed=0, options=options)[0], env.metadata)


def train(
    env: VectorEnv,
    initializers: Sequence[Initializer],
    seeds: Sequence[int],
    episodes: int,
    settings: Settings,
) -> History:
    """One run in each row, from that row's start and seed."""
    agents = len(env.metadata["agent_names"])
    rows = zip(initializers, first_units(env), seeds, strict=True)
    weights = np.array([first_weights(start, team, agents, seed) for start, team, seed in rows])
    return learn(env, TARGETS.for_battle(env.metadata), weights, episodes, seeds, settings)


def trained_units(
    env: VectorEnv,
    weights: np.ndarray,
    layout: PolicyLayout,
    scenarios: Sequence[str],
    seeds: Sequence[int],
    options: Any = None,
) -> list[Units]:
    """Each row's team, with its units' features and what they attack in one episode a seed."""
    features, read = layout.features(env.metadata), Reader(env.metadata)
    tally = np.zeros((*weights.shape[:2], len(PHASES), len(TARGET_KINDS)))

    def watched(observation: Mapping[str, np.ndarray]) -> np.ndarray:
        actions = policy(observation)
        view = read(observation)
        later = ~(view.by_observer("enemy") & (view.by_observer("speed") > 0)).any(axis=-1)
        cells = later * len(TARGET_KINDS) + target_kinds(view, actions.ravel())
        tally.reshape(len(cells), -1)[np.arange(len(cells)), cells] += view.alive
        return actions

    for seed in seeds:
        policy = SoftmaxPolicy(weights, features, derive(seed, "attention"))
        play_once(watched, env, [derive(seed, "watched")] * env.num_envs, options)
    own = feature_set(layout.feature_set)
    teams = []
    for row, (new_units, places) in enumerate(first_units(env, options)):
        attention = tally[row, places] / tally[row, places].sum(axis=(1, 2), keepdims=True)
        names = np.array(env.metadata["agent_names"])[places]
        labels = names, np.array(new_units.types), np.full(len(places), scenarios[row])
        known = new_units.features[:, : len(own.unit_features)]
        teams.append(Units(weights[row, places, : own.size], known, attention, *labels, own.name))
    return teams


def trained_team(
    env: VectorEnv, weights: np.ndarray, layout: PolicyLayout, scenario: str, seed: int
) -> Units:
    """The same for an environment of one row."""
    seeds = [derive(seed, episode) for episode in range(_WATCHED_EPISODES)]
    return trained_units(env, weights[None], layout, [scenario], seeds)[0]


def target_kinds(view: View, actions: np.ndarray) -> np.ndarray:
    """Each observer's place in TARGET_KINDS. A move counts as holding."""
    rows = np.where(actions < view.units.shape[1], actions, view.own_row)
    target = view.units[view.table, rows]
    tests = [rows == view.own_row, ~target["enemy"], target["speed"] > 0, target["damage"] > 0]
    return np.select(tests, range(len(tests)), len(tests))
