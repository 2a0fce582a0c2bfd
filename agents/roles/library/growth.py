"""Meeting battles one after another: start from the library, learn, and add what worked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from agents.evaluation.seeds import derive
from agents.olpomdp import Settings
from agents.roles.initializers import all_alike
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.library import Library
from agents.roles.library.switching import SITUATIONS
from agents.roles.training import trained_units
from agents.roles.units import Initializer, Units

# Bold steps: a role is the mean of many policies, which averages their noise away.
LEARNING = Settings(step_size=0.12, trace_decay=0.9)
ADMISSION = 0.4  # a team joins if it won this share of the last third of its episodes
_SHARING_EPISODES = 12
_CANDIDATES = 3  # roles that are tried in each situation


def meet(battles: BattleSet, initializer: Initializer, episodes: int, seed: int) -> list[Units]:
    """Learn each of these battles, and return the teams that succeeded."""
    history = battles.learn(battles.first_weights(initializer, seed), episodes, seed, LEARNING)
    teams = trained_units(battles.env, history.weights, battles.names, [seed], battles.options)
    return admitted(teams, history.won)


def admitted(teams: Sequence[Units], won: np.ndarray) -> list[Units]:
    """A failed team has mostly learned to hide, and would teach every later team the same."""
    late = won[:, -max(won.shape[1] // 3, 1) :].mean(axis=1)
    return [team for team, rate in zip(teams, late, strict=True) if rate >= ADMISSION]


def learn_switches(library: Library, battles: BattleSet, seed: int) -> Library:
    """For each situation in turn, adopt the role that wins clearly more of these battles."""
    library = library.without_switching()
    seed = derive(seed, "switches")
    weights = battles.first_weights(library.initialize, seed)
    won = battles.play_switching(weights, seed, library).won
    for situation in range(len(SITUATIONS)):
        trials = []
        for role in _distinct_roles(library):
            successors = np.where(np.arange(len(SITUATIONS)) == situation, role, library.successors)
            rival = replace(library, successors=successors)
            trials.append((battles.play_switching(weights, seed, rival).won, rival))
        rival_won, rival = max(trials, key=lambda trial: trial[0].sum())
        # Paired by battle and seed; as in McNemar's test, only the battles that differ count.
        if rival_won.sum() - won.sum() > 1.5 * np.sqrt(np.sum(rival_won != won)):
            won = rival_won
            library = rival
    return library


def learn_shared(battles: BattleSet, policy: np.ndarray, episodes: int, seed: int) -> np.ndarray:
    """The baseline of one policy for all: units learn apart briefly, then take their mean."""
    present = np.array([view["action_mask"].sum(axis=1) > 1 for view in battles.first_views])
    for done in range(0, episodes, _SHARING_EPISODES):
        weights = battles.first_weights(partial(all_alike, policy), seed)
        count = min(_SHARING_EPISODES, episodes - done)
        policy = (
            battles.learn(weights, count, derive(seed, done), LEARNING).weights[present].mean(0)
        )
    return policy


def best_shared(battles: BattleSet, policies: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """The one that wins most of these battles when every unit plays it."""
    teams = (battles.first_weights(partial(all_alike, policy), seed) for policy in policies)
    return policies[int(np.argmax([battles.play(team, seed).won.sum() for team in teams]))]


def _distinct_roles(library: Library) -> list[int]:
    """The most played role, then each time the one that is both well played and most unlike."""
    means = library.means
    shares = library.shares
    chosen = [int(shares.argmax())]
    while len(chosen) < min(_CANDIDATES, len(means)):
        gaps = ((means[:, None] - means[chosen]) ** 2).sum(axis=-1).min(axis=1)
        chosen.append(int(np.argmax(shares * gaps)))
    return chosen
