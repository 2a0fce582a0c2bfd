"""The library beside its baselines, on battles that it has never seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from agents.evaluation.battles import MakeEnv, PolicyMaker
from agents.evaluation.seeds import derive
from agents.olpomdp import Settings
from agents.ppo.fine_tuning import fine_tuned
from agents.ppo.trained import TrainedNetwork
from agents.roles import initializers
from agents.roles.adaptation.bayes_search import BayesSearch
from agents.roles.adaptation.trials import run_trials
from agents.roles.library.battle_set import BattleSet
from agents.roles.library.growth import LEARNING
from agents.roles.library.role_set import RoleSet
from agents.roles.units import Initializer

# Each start's step size is the best of three, on training battles.
STEP_SIZES = {
    "library+olpomdp": 0.03,
    "single-map+olpomdp": 0.03,
    "scratch": 0.3,
}


class Experience(NamedTuple):
    """What one seed knows before it meets the new battles."""

    role_sets: Mapping[str, RoleSet]  # "library"; and "single-map", or with a teacher "one-role"
    players: Mapping[str, PolicyMaker]  # "scripted", and any "teacher" or "network"
    shared: np.ndarray | None  # OLPOMDP's one policy for every unit

    @property
    def at_once(self) -> list[str]:
        """The methods that do not learn on the new battle."""
        library = ["library", "library-no-switching"]
        library += ["library-by-lot"] * (not self.role_sets["library"].blended)
        others = [*list(self.role_sets)[1:], *["shared"] * (self.shared is not None), *self.players]
        return [*library, "copy-by-type", "copy-by-type-switching", *others]

    @property
    def adapting(self) -> list[str]:
        own = ["library+bayes", *(() if self.shared is None else STEP_SIZES)]
        return own + ["network+mappo"] * ("network" in self.players)


@dataclass(frozen=True)
class Test:
    battles: Sequence[int]
    options: Mapping[str, Any] = field(default_factory=dict)  # of the battle, for this test alone
    budget: int = 0  # episodes on each battle, for the methods that adapt; without any, none does
    scratch_episodes: int = 100  # scratch goes on, to see when it reaches the script
    repeats: int = 4  # fresh episodes on each battle that measure a finished team


def run_method(
    make_env: MakeEnv, method: str, experience: Experience, test: Test, seed: int
) -> dict[str, Any]:
    """`win_rate` and `episodes` used, by battle; for OLPOMDP also its `curve`, by episode."""
    make_env = partial(make_env, **test.options)
    battles = BattleSet(make_env, test.battles)
    seeds = [derive(seed, "measure", repeat) for repeat in range(test.repeats)]
    used = np.zeros(len(test.battles))
    player: Any = experience.players.get(method.partition("+")[0])
    if player is not None:
        if method == "network+mappo":
            network: TrainedNetwork = player.content
            player, played = fine_tuned(network, make_env, test.battles, test.budget, seed)
            used += played / len(used)
        policy = player.for_battle(battles.env.metadata)
        wins = [battles.played_by(policy, own).won for own in seeds]
        return {"win_rate": np.mean(wins, axis=0), "episodes": used}
    initializer, role_set = _start_of(method, experience)
    weights = role_set.with_switches(battles.first_weights(initializer, seed))
    result: dict[str, Any] = {}
    if method == "library+bayes":
        rows = zip(battles.new_units, battles.seeds(derive(seed, "search")), strict=True)
        searches = [
            BayesSearch(role_set, new_units, np.random.default_rng(own))
            for (new_units, _), own in rows
        ]
        chosen, used = run_trials(battles, searches, test.budget, seed, role_set)
        weights = role_set.with_switches(chosen)
    elif method in STEP_SIZES:
        settings = Settings(STEP_SIZES[method], LEARNING.trace_decay)
        learn = partial(battles.learn, settings=settings, layout=role_set.layout)
        history = learn(weights, test.budget, derive(seed, "adapt"))
        weights = history.weights
        used += test.budget
        won = history.won
        if method == "scratch" and test.scratch_episodes > test.budget:
            more = test.scratch_episodes - test.budget
            won = np.hstack([won, learn(weights, more, derive(seed, "more")).won])
        result["curve"] = won.mean(axis=0)
    wins = []
    for own in seeds:
        if method == "library-by-lot":
            weights = role_set.with_switches(battles.first_weights(initializer, own))
        wins.append(battles.play(weights, own, role_set.layout).won)
    return result | {"win_rate": np.mean(wins, axis=0), "episodes": used}


def _start_of(method: str, experience: Experience) -> tuple[Initializer, RoleSet]:
    """Where the method's units begin, and whose switches they have."""
    library = experience.role_sets["library"]
    plain = library.without_switching()
    by_type = partial(initializers.copy_by_type, library.prior.units, weight=library.recency)
    known: dict[str, tuple[Initializer, RoleSet]] = {
        "library-no-switching": (library.initialize, plain),
        "library-by-lot": (library.initialize_by_lot, library),
        "copy-by-type": (by_type, plain),
        "copy-by-type-switching": (by_type, library),
        "shared": (partial(initializers.all_alike, np.asarray(experience.shared)), plain),
        "scratch": (partial(initializers.scratch, size=library.means.shape[1]), plain),
    }
    known |= {
        name: (role_set.initialize, role_set) for name, role_set in experience.role_sets.items()
    }
    return known[method.partition("+")[0]]
