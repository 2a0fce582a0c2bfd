"""The library beside its baselines, on battles that it has never seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.evaluation.battles import MakeEnv, play_once
from agents.evaluation.seeds import derive
from agents.olpomdp import Settings
from agents.roles import initializers
from agents.roles.adaptation.bayes_search import BayesSearch
from agents.roles.adaptation.joint import JointRoles
from agents.roles.adaptation.trials import Search, run_trials
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.growth import LEARNING
from agents.roles.library.library import Library
from agents.roles.units import Initializer, NewUnits
from agents.scripted import Script

AT_ONCE = (
    "library",
    "library-no-switching",
    "copy-by-type",
    "copy-by-type-switching",
    "single-map",
    "shared",
    "scripted",
)
SEARCHES: dict[str, Callable[[Library, NewUnits, np.random.Generator], Search]] = {
    "library+joint": JointRoles,
    "library+bayes": BayesSearch,
}
# Each start's step size is the best of three, on training battles.
STEP_SIZES = {
    "library+olpomdp": 0.03,
    "single-map+olpomdp": 0.03,
    "scratch": 0.3,
}
_SWITCHING = ("library", "copy-by-type-switching")
METHODS = (*AT_ONCE, *SEARCHES, *STEP_SIZES)


class Experience(NamedTuple):
    """What one seed knows before it meets the new battles."""

    founding: Library  # the single-map prior
    library: Library
    shared: np.ndarray  # (180,) one policy for every unit


@dataclass(frozen=True)
class Test:
    battles: Sequence[int]
    budget: int = 50  # episodes on each battle, for the methods that adapt
    scratch_episodes: int = 100  # scratch goes on, to see when it reaches the script
    repeats: int = 4  # fresh episodes on each battle that measure a finished team


def run_method(
    make_env: MakeEnv, method: str, experience: Experience, test: Test, seed: int
) -> dict[str, Any]:
    """`win_rate` and `episodes` used, by battle; for a learner also its `curve`, by episode."""
    battles = BattleSet(make_env, test.battles)
    initializer, switching = _start_of(method, experience)
    successors = switching.successors if switching else None

    def ready(own_weights: np.ndarray) -> np.ndarray:
        return switching.with_switches(own_weights) if switching else own_weights

    weights = ready(battles.first_weights(initializer, seed))
    used = np.zeros(len(test.battles), int)
    result: dict[str, Any] = {}
    if method in SEARCHES:
        rows = zip(battles.new_units, battles.seeds(derive(seed, "search")), strict=True)
        searches = [
            SEARCHES[method](experience.library, new_units, np.random.default_rng(own))
            for (new_units, _), own in rows
        ]
        chosen, used = run_trials(battles, searches, test.budget, seed, experience.library)
        weights = ready(chosen)
    elif method in STEP_SIZES:
        settings = Settings(STEP_SIZES[method], LEARNING.trace_decay)
        history = battles.learn(weights, test.budget, derive(seed, "adapt"), settings, successors)
        weights = history.weights
        used += test.budget
        won = history.won
        if method == "scratch" and test.scratch_episodes > test.budget:
            more = test.scratch_episodes - test.budget
            won = np.hstack([won, battles.learn(weights, more, derive(seed, "more"), settings).won])
        result["curve"] = won.mean(axis=0)
    wins = []
    for repeat in range(test.repeats):
        own = derive(seed, "measure", repeat)
        if method == "scripted":
            script = Script("roles", battles.env.metadata)
            wins.append(play_once(script, battles.env, battles.seeds(own), battles.options).won)
            continue
        if method in AT_ONCE:
            weights = ready(battles.first_weights(initializer, own))
        wins.append(battles.play(weights, own, successors).won)
    return result | {"win_rate": np.mean(wins, axis=0), "episodes": used}


def _start_of(method: str, experience: Experience) -> tuple[Initializer, Library | None]:
    """Where the method's units begin, and whose table they switch by."""
    library = experience.library
    name = method.partition("+")[0]
    by_type = partial(initializers.copy_by_type, library.prior.units, weight=library.recency)
    known: dict[str, Initializer] = {
        "library": library.initialize,
        "library-no-switching": library.initialize,
        "copy-by-type": by_type,
        "copy-by-type-switching": by_type,
        "single-map": experience.founding.initialize,
        "shared": partial(initializers.all_alike, experience.shared),
    }
    return known.get(name, initializers.scratch), library if name in _SWITCHING else None
