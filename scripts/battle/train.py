"""wargus-lite train"""

from dataclasses import asdict, replace
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any

import typer

from agents import ppo
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.importing import NamedCode
from agents.evaluation import curves
from agents.evaluation.report import episode_rows
from agents.evaluation.tables import seed_range
from agents.loading import LoadedPolicy, load_policies
from agents.loading.reach import source_digest
from agents.olpomdp import Settings
from agents.ppo import trained, training
from agents.ppo.report import train_in_run
from agents.ppo.settings import need
from agents.roles import Library, RolePrior, RoleSettings
from agents.roles.experiments.single_map import (
    CHECK_EPISODES,
    FROM_A_LIBRARY,
    Start,
    TrainingPlan,
    train_seeds,
)
from agents.roles.learned.report import explain_roles
from agents.roles.learned.settings import PPO_DEFAULTS
from agents.roles.learned.training import STEPS, RoleConfig, usual_steps
from agents.roles.library.battle_set import CREDIT
from wargus_lite.battle.scenarios.schema import REWARDS
from wargus_lite_scripts.battle import environment
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import (
    console,
    percent,
    print_report,
    print_table,
    progress_bar,
    run_command,
)

EPISODES = 3000
_NETWORKS = "mappo, ippo or roles"


def _for_olpomdp(text: str, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="OLPOMDP", **more)


def _by_start(what: str, name: str) -> Any:
    usual = f"{getattr(Settings, name)}, or {getattr(FROM_A_LIBRARY, name)} from a library"
    return _for_olpomdp(f"The {what}; {usual}.")


class Method(StrEnum):
    olpomdp = "olpomdp"
    mappo = "mappo"
    ippo = "ippo"
    roles = "roles"


def _for_networks(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="MAPPO, IPPO and roles", **more)


def _own(text: str) -> Any:
    return typer.Option(help=text, metavar="FILE.py:NAME", rich_help_panel="Your own method")


def main(
    scenario: Annotated[
        str,
        typer.Argument(
            help="A map, a battle such as siege:7, or a file. A network takes a family too."
        ),
    ],
    method: Annotated[
        Method | None,
        typer.Option(
            help="By default olpomdp, or mappo with code of your own. All but olpomdp need PyTorch."
        ),
    ] = None,
    seeds: environment.SeedCount = 1,
    seed: Seed = 0,
    reward: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(REWARDS)}; {CREDIT} for a network or from a library."),
    ] = None,
    fog: battle_options.Fog = None,
    difficulty: battle_options.Difficulty = None,
    team_size: battle_options.TeamSize = None,
    mirrored: battle_options.Mirrored = None,
    prior: Annotated[
        str | None,
        typer.Option(
            help="Start from this run; OLPOMDP from a role prior or library.", metavar="RUN"
        ),
    ] = None,
    episodes: Annotated[
        int | None, _for_olpomdp(f"Episodes in each run; {EPISODES:,}.", min=1, max=10**6)
    ] = None,
    step_size: Annotated[float | None, _by_start("step size, η", "step_size")] = None,
    trace_decay: Annotated[float | None, _by_start("trace decay, β", "trace_decay")] = None,
    reward_limit: Annotated[
        float | None,
        _for_olpomdp(f"Rewards are clipped to this; {Settings.reward_limit}, or inf for none."),
    ] = None,
    steps: Annotated[
        int | None,
        _for_networks(
            f"Steps in each run; {training.STEPS:,}, or up to {STEPS:,} with roles.",
            min=1,
            max=10**9,
        ),
    ] = None,
    learning_rate: Annotated[
        float | None, _for_networks(f"Muon's, at the start; {ppo.Settings.learning_rate}.")
    ] = None,
    moves: Annotated[
        bool | None, _for_networks("The eight move actions.", "--moves/--no-moves")
    ] = None,
    terrain: Annotated[
        bool | None, _for_networks("Each unit sees the ground.", "--terrain/--no-terrain")
    ] = None,
    defenders: Annotated[
        str | None, _for_networks("The enemy's AI, in place of the map's.", metavar="AI")
    ] = None,
    self_play: Annotated[
        bool, _for_networks("Also play past selves, on mirror or skirmish.", "--self-play")
    ] = False,
    tensorboard: Annotated[
        bool, _for_networks("Also write logs for TensorBoard.", "--tensorboard")
    ] = False,
    device: Annotated[str | None, _for_networks("Such as cuda; cpu.", metavar="NAME")] = None,
    own_sight: Annotated[
        bool, _for_networks("With roles: the gate does not pool the team's sight.", "--own-sight")
    ] = False,
    network: Annotated[str | None, _own("Your torch.nn.Module, in place of ours.")] = None,
    extra_loss: Annotated[str | None, _own("From a minibatch to a term of the loss.")] = None,
    shape_reward: Annotated[str | None, _own("From a step to the agents' rewards.")] = None,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Train a team by OLPOMDP, MAPPO, IPPO or the role learner, and save each seed's policy."""
    standard = BattleDescription.of(environment.metadata_of(scenario))
    standard.refuse_to_train()
    own = list(range(seed, seed + seeds))
    variant = battle_options.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    where = out, workers, cluster
    rates = {"step_size": step_size, "trace_decay": trace_decay, "reward_limit": reward_limit}
    parts = battle_options.given(network=network, extra_loss=extra_loss, shape_reward=shape_reward)
    method = method or (Method.mappo if parts else Method.olpomdp)
    if method in (Method.olpomdp, Method.roles):
        _refuse("mappo or ippo", self_play=self_play or None)
    if method is not Method.roles:
        _refuse("roles", own_sight=own_sight or None)
    if method is Method.olpomdp:
        _refuse(_NETWORKS, steps=steps, learning_rate=learning_rate, device=device)
        _refuse(_NETWORKS, defenders=defenders, moves=moves, terrain=terrain)
        _refuse(_NETWORKS, tensorboard=tensorboard or None, **parts)
        typed = battle_options.given(reward=reward, fog=fog) | variant
        _train_teams(scenario, standard, prior, episodes or EPISODES, own, typed, rates, *where)
        return
    _refuse("olpomdp", episodes=episodes, **rates)
    if self_play and defenders:
        raise InputError("give --self-play or --defenders, not both")
    if self_play and standard.family == "skirmish":
        variant = {"mirrored": True} | variant
    options = {"reward": reward or CREDIT, "fog": standard.settings["fog"]} | variant
    options |= battle_options.given(fog=fog, moves=moves, terrain=terrain, defenders=defenders)
    make_env, settings = environment.portable(scenario, **options)
    learning = ppo.Settings(central=method is not Method.ippo)
    if method is Method.roles:
        learning, steps = PPO_DEFAULTS, steps or usual_steps(make_env)
    if learning_rate is not None:
        learning = replace(learning, learning_rate=learning_rate)
    priors = load_policies(prior) if prior else []
    priors = [each.suited_to(make_env(num_envs=1).metadata) for each in priors]
    if priors and priors[0].kind != trained.KIND:
        raise InputError(f"{prior} is a {priors[0].kind}, and --method {method} needs a network")
    given = battle_options.given(steps=steps, device=device)
    given |= {"settings": learning, "priors": [each.content for each in priors]}
    code = {part: NamedCode.of(name) for part, name in parts.items()}
    given |= code
    settings |= {part: [each.name, source_digest(each)] for part, each in code.items()}
    config, explain = training.TrainingConfig(make_env, self_play=self_play, **given), None
    if method is Method.roles:
        config = RoleConfig(make_env, roles=RoleSettings(pooled=not own_sight), **given)
        explain = partial(explain_roles, config)
        settings["roles"] = asdict(config.roles)
    if priors:
        battle_options.say_which(str(prior))
        settings |= {"prior": prior, "prior_digest": _digest(priors)}
    training.check_config(config)
    if tensorboard:
        need("tensorboard")
    settings |= {"method": method.value, "seeds": own, "steps": config.steps}
    settings |= {"learning": asdict(learning), "device": config.device, "self_play": self_play}
    with open_run("train", settings | {"torch": version("torch")}, *where) as run:
        with progress_bar("Steps") as progress:
            report = train_in_run(config, own, run, progress, tensorboard, explain)
        print_report(report)


def _digest(priors: list[LoadedPolicy]) -> str | None:
    return " ".join(str(each.digest) for each in priors) or None


def _refuse(method: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} is for --method {method}")


def _train_teams(
    scenario: str,
    standard: BattleDescription,
    prior: str | None,
    episodes: int,
    own: list[int],
    typed: dict[str, Any],
    rates: dict[str, float | None],
    out: Path | None,
    workers: int | None,
    cluster: str | None,
) -> None:
    if standard.numbers and len(range(*standard.numbers)) > 1:
        example = scenario.partition(":")[0] + ":7"
        raise InputError(f"OLPOMDP takes one battle, such as {example}; --method mappo takes all")
    priors = load_policies(prior) if prior else []
    method = _method(priors)
    usual = FROM_A_LIBRARY if method == "library" else Settings()
    learning = replace(usual, **{name: rate for name, rate in rates.items() if rate is not None})
    options = {"reward": "attackers", "fog": any(each.options.get("fog") for each in priors)}
    options |= {name: each for name, each in standard.defaults.items() if name in options}
    options |= ({"reward": CREDIT} if method == "library" else {}) | typed
    make_env, settings = environment.portable(scenario, **options)
    known = [each.content for each in priors] or [None]
    env = make_env(num_envs=1)
    battle = BattleDescription.of(env.metadata)
    name = battle.name(scenario)
    starts = {number: Start.of(each, env) for number, each in zip(own, cycle(known))}
    plan = TrainingPlan(scenario, starts, episodes, learning, checked=bool(priors))
    settings |= {"seeds": own, "episodes": episodes, "learning": asdict(learning), "prior": prior}
    settings["prior_digest"] = _digest(priors)
    with open_run("train", settings, out, workers, cluster) as run:
        with progress_bar("Episodes") as progress:
            outcomes, teams, fresh = train_seeds(make_env, plan, run, progress)
        first = outcomes.won[:, : curves.WINDOW].mean(axis=1)
        last = outcomes.won[:, -curves.FINAL_WINDOW :].mean(axis=1)
        rows = []
        for number, team, *shares in zip(own, teams, first, last, fresh, strict=True):
            with run.file(file := f"policies/seed-{number}.npz") as path:
                team.save(path)
            rows.append([number, *(f"{rate:.0%}" for rate in shares), run.folder / file])
        columns = ["seed", *curves.window_names(episodes), f"saved, in {CHECK_EPISODES} more"]
        title = f"Win rates on {name}"
        print_table(title, [*columns, "policy"], rows)
        measures = curves.transfer_measures(outcomes.won)
        if len(priors) > 1:
            used = min(len(own), len(priors))
            console.print(
                f"The seeds started in turn from {used} of the run's {len(priors)} priors."
            )
        if len(own) > 1:
            final = f"{percent(measures['final'])}; seeds {seed_range(measures['final'])}"
            console.print(f"At the end, with a 95% interval: {final}.")
        run.write_table("episodes.csv", episode_rows(name, battle, method, own, outcomes))
        run.write_figure("curve.png", curves.curve_figure(outcomes.won, name))
        run.finish({"measures": measures, "saved_win_rates": fresh})


def _method(priors: list[LoadedPolicy]) -> str:
    if not priors:
        return "scratch"
    if not isinstance(priors[0].content, Library | RolePrior):
        raise InputError(
            f"{priors[0].name} is a {priors[0].kind}, not a role prior; "
            "`wargus-lite roles RUN` makes one from a trained team"
        )
    return "library" if isinstance(priors[0].content, Library) else "roles"


if __name__ == "__main__":
    run_command(main)
