"""Training several seeds on one battle, in stretches that are kept as they finish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from agents.common.description import BattleDescription
from agents.common.runs import Progress, Run
from agents.evaluation.battles import MakeEnv, Outcomes, evaluate, rows_that_fit
from agents.evaluation.seeds import derive, in_blocks
from agents.olpomdp import Settings, SoftmaxPolicy, learn
from agents.roles.initializers import first_weights, scratch
from agents.roles.library import Library
from agents.roles.prior import RolePrior
from agents.roles.switching import PolicyLayout
from agents.roles.team import Team
from agents.roles.training import first_units, trained_team
from agents.roles.units import Initializer

# Small steps with the library's own trace decay: its teams are good already.
FROM_A_LIBRARY = Settings(step_size=0.02, trace_decay=0.9)
CHECK_EPISODES = 200
_STRETCH = 250  # episodes
_CHECKED_STRETCH = 100
_SEEDS_PER_JOB = 5


class Start(NamedTuple):
    """Where one seed's team begins."""

    initializer: Initializer
    layout: PolicyLayout

    @classmethod
    def of(cls, known: RolePrior | Library | None, env: VectorEnv) -> "Start":
        if isinstance(known, Library):
            role_set = known.role_sets[known.suited(env.metadata["battle_kinds"][0])]
            return cls(role_set.initialize_switching, role_set.layout)
        if known is None:
            return cls(scratch, PolicyLayout())
        return cls(known.draw, PolicyLayout(known.units.feature_set))


@dataclass(frozen=True)
class TrainingPlan:
    scenario: str
    starts: Mapping[int, Start]  # by seed
    episodes: int
    settings: Settings
    # OLPOMDP can unlearn a good start in a few episodes, and never find it again. So the best
    # team so far is then kept, and the learner is tried against it after every stretch.
    checked: bool


class Results(NamedTuple):
    episodes: Outcomes  # (seeds, episodes)
    teams: list[Team]
    win_rates: list[float]  # of the teams, in fresh episodes


def train_seeds(make_env: MakeEnv, plan: TrainingPlan, run: Run, progress: Progress) -> Results:
    env = make_env(num_envs=1)
    team, agents = first_units(env)[0], len(env.metadata["agent_names"])
    seeds = list(plan.starts)
    weights = {
        seed: first_weights(start.initializer, team, agents, seed)
        for seed, start in plan.starts.items()
    }
    kept = dict(weights)
    # The rows of one job share their layout.
    plain = all(start.layout.plain for start in plan.starts.values())
    blocks = in_blocks(seeds, _SEEDS_PER_JOB if plain else 1)
    stretch = _CHECKED_STRETCH if plan.checked else _STRETCH
    stretches = []
    progress(0, plan.episodes)
    for done in range(0, plan.episodes, stretch):
        length = min(stretch, plan.episodes - done)
        jobs = {
            f"{block[0]}": partial(
                _learn_stretch,
                make_env,
                np.array([weights[seed] for seed in block]),
                np.array([kept[seed] for seed in block]) if plan.checked else None,
                plan.starts[block[0]].layout,
                length,
                [derive(seed, "stretch", done) for seed in block],
                plan.settings,
            )
            for block in blocks
        }
        results = run.map(f"from-{done}", jobs).values()
        weights, kept = (
            dict(zip(seeds, np.concatenate([result[key] for result in results]), strict=True))
            for key in ("weights", "kept" if plan.checked else "weights")
        )
        stretches.append(Outcomes.joined(results)._asdict())
        progress(done + length, plan.episodes)
    teams = []
    win_rates = []
    for seed, (_, layout) in plan.starts.items():
        units = trained_team(env, kept[seed], layout, plan.scenario, seed)
        present = np.isin(env.metadata["agent_names"], units.names)
        teams.append(
            Team(units, kept[seed][present], layout.situations, BattleDescription.of(env.metadata))
        )
        win_rates.append(_wins(make_env, kept[seed], layout, derive(seed, "fresh")).mean())
    return Results(Outcomes.joined(stretches, axis=1), teams, win_rates)


def _learn_stretch(
    make_env: MakeEnv,
    weights: np.ndarray,
    kept: np.ndarray | None,
    layout: PolicyLayout,
    episodes: int,
    seeds: Sequence[int],
    settings: Settings,
) -> dict[str, Any]:
    env = make_env(num_envs=len(seeds))
    features = layout.features(env.metadata)
    history = learn(env, features, weights, episodes, seeds, settings)
    if kept is None:
        return history._asdict()
    for row, seed in enumerate(seeds):
        play = partial(_wins, make_env, layout=layout, seed=derive(seed, "check"))
        leads = play(history.weights[row]).astype(int) - play(kept[row])
        error = np.sqrt(np.count_nonzero(leads))  # the standard error of their sum
        if leads.sum() >= error:
            kept[row] = history.weights[row]
        elif leads.sum() < -2 * error:
            history.weights[row] = kept[row]
    return history._asdict() | {"kept": kept}


def _wins(make_env: MakeEnv, weights: np.ndarray, layout: PolicyLayout, seed: int) -> np.ndarray:
    env = make_env(num_envs=rows_that_fit(make_env, 25))
    policy = SoftmaxPolicy(weights, layout.features(env.metadata), seed)
    return evaluate(policy, env, CHECK_EPISODES, seed).won
