"""The library beside its baselines, on battles that it has never seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.evaluation.battles import MakeEnv, play_once
from agents.evaluation.seeds import derive
from agents.olpomdp import Settings
from agents.roles import starts
from agents.roles.arena import Arena
from agents.roles.bayes_search import BayesSearch
from agents.roles.growth import LEARNING
from agents.roles.joint import JointRoles
from agents.roles.library import Library
from agents.roles.team import Recruits, Start
from agents.roles.trials import Search, run_trials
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
SEARCHES: dict[str, Callable[[Library, Recruits, np.random.Generator], Search]] = {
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
    arena, (start, switching) = Arena(make_env, test.battles), _start_of(method, experience)
    weights, used = arena.first_weights(start, seed), np.zeros(len(test.battles), int)
    result: dict[str, Any] = {}
    if method in SEARCHES:
        rows = zip(arena.recruits, arena.seeds(derive(seed, "search")), strict=True)
        searches = [
            SEARCHES[method](experience.library, recruits, np.random.default_rng(own))
            for (recruits, _), own in rows
        ]
        weights, used = run_trials(arena, searches, test.budget, seed, experience.library)
    elif method in STEP_SIZES:
        settings = Settings(STEP_SIZES[method], LEARNING.trace_decay)
        history = arena.learn(weights, test.budget, derive(seed, "adapt"), settings, switching)
        weights, used, won = history.weights, used + test.budget, history.won
        if method == "scratch" and test.scratch_episodes > test.budget:
            more = test.scratch_episodes - test.budget
            won = np.hstack([won, arena.learn(weights, more, derive(seed, "more"), settings).won])
        result["curve"] = won.mean(axis=0)
    wins = []
    for repeat in range(test.repeats):
        own = derive(seed, "measure", repeat)
        if method == "scripted":
            script = Script("roles", arena.env.metadata)
            wins.append(play_once(script, arena.env, arena.seeds(own), arena.options).won)
            continue
        if method in AT_ONCE:
            weights = arena.first_weights(start, own)
        wins.append(arena.play(weights, own, switching).won)
    return result | {"win_rate": np.mean(wins, axis=0), "episodes": used}


def _start_of(method: str, experience: Experience) -> tuple[Start, Library | None]:
    """Where the method's units begin, and whose table they switch by."""
    library = experience.library
    name = method.partition("+")[0]
    by_type = partial(starts.copy_by_type, library.prior.units, say=library.standing)
    known: dict[str, Start] = {
        "library": library.start,
        "library-no-switching": library.start,
        "copy-by-type": by_type,
        "copy-by-type-switching": by_type,
        "single-map": experience.founding.start,
        "shared": partial(starts.all_alike, experience.shared),
    }
    return known.get(name, starts.scratch), library if name in _SWITCHING else None
