"""Playing every seed of every method on the same battles."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.workers import Job, Jobs, in_turn
from agents.comparison.results import CURVES, POLICIES, Comparison
from agents.comparison.training import training_of
from agents.evaluation.battles import MakeEnv, Outcomes, evaluate, rows_that_fit
from agents.evaluation.report import episode_rows
from agents.loading.fingerprint import seeded
from agents.loading.loader import FUNCTION, LoadedPolicy, load_policies, load_policy
from agents.loading.sources import seed_in

_ROWS = 100
_FOR_FUNCTIONS = "pad"  # it changes the spaces and not the battle, and our policies take any


def compare(
    methods: Mapping[str, Any],
    make_env: MakeEnv,
    scenarios: Sequence[Any],
    episodes: int = 200,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Play several methods on the same battles, as `wargus-lite compare` does.

    Args:
        methods: By name: a run's folder, a shipped name, or a list of policies, one for each seed.
            A policy is whatever `load_policy` takes or `ppo.train` returns.
        make_env: Makes a vector battle from `num_envs`, `scenario` and options.
        scenarios: Such as `["siege:held-out", "siege:larger"]`.
        episodes: For each seed, on each scenario.
        seed: Decides the battles and the dice.
        **options: More arguments of the battle, such as `difficulty`.

    Returns:
        The results.
    """
    listed = [scenarios] if isinstance(scenarios, str | PathLike) else scenarios
    loaded = {name: load_method(sources, seed) for name, sources in methods.items()}
    return Contest(loaded, make_env, [(each, options) for each in listed]).play(episodes, seed)


def load_method(sources: Any, seed: int) -> list[LoadedPolicy]:
    """One policy for each of its seeds."""
    policies: list[LoadedPolicy] = []
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        named = isinstance(source, str | PathLike)
        policies += load_policies(source, seed, True) if named else [load_policy(source, seed)]
    return policies


class Contest:
    """Checks that every policy can play every place, which is a scenario and its options.

    Attributes:
        battles: By the name of their rows.
    """

    def __init__(
        self,
        methods: Mapping[str, Sequence[LoadedPolicy]],
        make_env: MakeEnv,
        places: Sequence[tuple[Any, Mapping[str, Any]]],
    ) -> None:
        _check_names(methods)
        if not places:
            raise InputError("name at least one scenario")
        self.battles: dict[str, BattleDescription] = {}
        self._players: dict[tuple[str, str], list[tuple[LoadedPolicy, partial]]] = {}
        everyone = [policy for policies in methods.values() for policy in policies]
        for scenario, options in places:
            metadata = make_env(num_envs=1, scenario=scenario, **options).metadata
            # All get what one needs. Our policies ignore what they never learned with.
            needed = {name for each in everyone for name in _needs(each, metadata)}
            options = dict.fromkeys(sorted(needed), True) | dict(options)
            metadata = make_env(num_envs=1, scenario=scenario, **options).metadata
            battle = BattleDescription.of(metadata)
            if self.battles.setdefault(battle.name(), battle) != battle:
                raise InputError(f"two battles are called {battle.name()}; rename one's file")
            for name, policies in methods.items():
                suited = [policy.suited_to(metadata) for policy in policies]
                makers = [_maker(make_env, battle, options, policy) for policy in suited]
                suited[0].for_battle(metadata)
                self._players[battle.name(), name] = list(zip(suited, makers, strict=True))

    def first_player(self, method: str, place: int) -> tuple[LoadedPolicy, MakeEnv]:
        """A method's policy at this place among its seeds, with a battle that it plays."""
        return self._players[next(iter(self.battles)), method][place]

    def play(
        self, episodes: int, seed: int, jobs: Jobs = in_turn, stage: str = "Playing"
    ) -> Comparison:
        work: dict[str, Job] = {}
        for policy, make_env in (each for own in self._players.values() for each in own):
            job: Job = partial(_play, policy, make_env, episodes, seed)
            if isinstance(rival := make_env.keywords.get("opponent"), LoadedPolicy):
                job = partial(seeded, rival, seed + 1, job)
            work[str(len(work))] = partial(seeded, policy, seed, job)
        played = iter(jobs(stage, work).values())
        tables, training, curves = [], [], []
        for (row, name), players in self._players.items():
            policies = [policy for policy, _ in players]
            seeds, each = _labels(policies), [next(played) for _ in players]
            *outcomes, numbers, lost = (
                np.array([one[key] for one in each])
                for key in (*Outcomes._fields, "battle", "lost")
            )
            table = episode_rows(row, self.battles[row], name, seeds, Outcomes(*outcomes), numbers)
            tables.append(table.assign(units_lost=lost.ravel()))
            for label, policy in zip(seeds, policies, strict=True):
                steps, battle, remarks, curve = training_of(policy)
                training.append((row, name, label, policy.origin, battle, steps, remarks))
                curves += [(name, label, battle, *point) for point in curve.tolist()]
        return Comparison(
            pd.concat(tables, ignore_index=True),
            pd.DataFrame(training, columns=POLICIES),
            pd.DataFrame(list(dict.fromkeys(curves)), columns=CURVES),
        )


def _check_names(methods: Mapping[str, Sequence[LoadedPolicy]]) -> None:
    if not methods:
        raise InputError("name at least one method")
    for name, count in Counter(str(name).lower() for name in methods).items():
        if count > 1:  # marl-eval could not tell them apart
            raise InputError(f"two methods are called {name}, but for their letters' case")
    for name, policies in methods.items():
        if not (isinstance(name, str) and name.strip() and policies):
            raise InputError(f"a method needs a name and a policy, and {name!r} lacks one")
        files = [each.digest for each in policies if each.kind != FUNCTION and each.digest]
        if len(set(files)) < len(files):
            raise InputError(f"{name} has one policy twice, which would narrow its intervals")


def _needs(policy: LoadedPolicy, metadata: Mapping[str, Any]) -> list[str]:
    own = policy.options_for(metadata)
    return [name for name in ("moves", "terrain") if own.get(name)]


def _maker(
    make_env: MakeEnv, battle: BattleDescription, options: Mapping[str, Any], policy: LoadedPolicy
) -> partial:
    """It needs no file."""
    own = {k: v for k, v in options.items() if k != _FOR_FUNCTIONS or policy.kind == FUNCTION}
    return partial(make_env, scenario=battle.scenario, **own)


def _labels(policies: Sequence[LoadedPolicy]) -> list[Any]:
    """Their seeds, or their places in the list if those do not tell them apart."""
    seeds = [seed_in(policy.name) for policy in policies]
    numbers = {seed for seed in seeds if isinstance(seed, int)}
    return seeds if len(numbers) == len(seeds) else [*range(len(seeds))]


def _play(policy: LoadedPolicy, make_env: MakeEnv, episodes: int, seed: int) -> dict[str, Any]:
    env = make_env(num_envs=rows_that_fit(make_env, min(max(episodes, 1), _ROWS)))
    played = evaluate(policy, env, episodes, seed)._asdict()
    return {key: played[key] for key in (*Outcomes._fields, "battle", "lost")}
