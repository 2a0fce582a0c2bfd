"""Meeting battles one after another: start from the library, learn, and add what worked."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from agents.evaluation.seeds import derive
from agents.olpomdp import Settings
from agents.roles.initializers import all_alike
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.role_set import RoleSet
from agents.roles.switching import PolicyLayout
from agents.roles.training import trained_units
from agents.roles.units import Units

# Bold steps: a role is the mean of many policies, which averages their noise away.
LEARNING = Settings(step_size=0.12, trace_decay=0.9)
ADMISSION = 0.4  # a team joins if it won this share of the last third of its episodes
_SHARING_EPISODES = 12


def meet(
    battles: BattleSet, role_set: RoleSet, episodes: int, seed: int
) -> tuple[list[Units], int]:
    """Learn each of these battles. Returns the teams that succeeded, and the steps taken."""
    layout = role_set.own_layout
    weights = battles.first_weights(role_set.initialize, seed)
    history = battles.learn(weights, episodes, seed, LEARNING, layout)
    played = battles.names, [seed], battles.options
    teams = trained_units(battles.env, history.weights, layout, *played)
    return admitted(teams, history.won), int(history.steps.sum())


def admitted(teams: Sequence[Units], won: np.ndarray) -> list[Units]:
    """A failed team has mostly learned to hide, and would teach every later team the same."""
    late = won[:, -max(won.shape[1] // 3, 1) :].mean(axis=1)
    return [team for team, rate in zip(teams, late, strict=True) if rate >= ADMISSION]


def learn_shared(
    battles: BattleSet, policy: np.ndarray, layout: PolicyLayout, episodes: int, seed: int
) -> np.ndarray:
    """The baseline of one policy for all: units learn apart briefly, then take their mean."""
    present = np.array([np.isin(range(battles.agents), places) for _, places in battles.new_units])
    for done in range(0, episodes, _SHARING_EPISODES):
        weights = battles.first_weights(partial(all_alike, policy), seed)
        count = min(_SHARING_EPISODES, episodes - done)
        history = battles.learn(weights, count, derive(seed, done), LEARNING, layout)
        policy = history.weights[present].mean(axis=0)
    return policy


def best_shared(
    battles: BattleSet, policies: Sequence[np.ndarray], layout: PolicyLayout, seed: int
) -> np.ndarray:
    """The one that wins most of these battles when every unit plays it."""
    teams = (battles.first_weights(partial(all_alike, policy), seed) for policy in policies)
    return policies[int(np.argmax([battles.play(team, seed, layout).won.sum() for team in teams]))]
