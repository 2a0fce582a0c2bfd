"""wargus-lite lifelong"""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.evaluation.battles import evaluate
from agents.loading import LoadedPolicy, load_policies, load_policy
from agents.loading.loader import FUNCTION
from agents.ppo import trained
from agents.roles import LearnedRoles, explanation
from agents.roles.experiments import lifelong_report, transfer
from agents.roles.experiments.comparison import Test
from agents.roles.experiments.lifelong import LifelongPlan, run_lifelong
from agents.roles.experiments.schooling import Course
from wargus_lite.battle import FAMILIES, HELD_OUT_BATTLES, SPLITS, TRAINING_BATTLES
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.battle.environment import SeedCount, make_env, metadata_of
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import console, print_report, printable, progress_bar, run_command

GENERATED, OLPOMDP = "generated", "olpomdp"
_WITH_TRIALS = "larger", "new-units"


def _count(text: str, most: int = 100_000) -> Any:
    return typer.Option(min=1, max=most, help=text)


def main(
    family: Annotated[str, typer.Option(help=f"{GENERATED}, {', '.join(FAMILIES)}.")] = GENERATED,
    teacher: Annotated[
        str | None,
        typer.Option(
            metavar="POLICY",
            help=f"{OLPOMDP}, or any policy to learn from, such as a network's run. "
            f"By default {OLPOMDP} on {GENERATED}, and expert in a family.",
        ),
    ] = None,
    network: Annotated[
        str | None, typer.Option(metavar="RUN", help="A trained network to compare with.")
    ] = None,
    fog: Annotated[
        bool | None, typer.Option("--fog/--no-fog", help="By default as the family has it.")
    ] = None,
    seeds: SeedCount = 5,
    seed: Seed = 0,
    battles: Annotated[
        int | None, _count("Training battles that each library meets; 144, or 72 with a teacher.")
    ] = None,
    battles_at_once: Annotated[
        int | None, _count("Between two updates of the library; 12, or 24 with a teacher.", 1000)
    ] = None,
    battle_episodes: Annotated[int | None, _count("On each; 48, or 4 with a teacher.")] = None,
    switch_battles: Annotated[
        int, _count("Training battles on which switches are learned.", 2000)
    ] = 200,
    source_episodes: Annotated[
        int, _count("OLPOMDP's episodes on the first map.")
    ] = transfer.TransferPlan.source_episodes,
    held_out: Annotated[
        int, _count("How many battles of each split to test on.", len(HELD_OUT_BATTLES))
    ] = len(HELD_OUT_BATTLES),
    budget: Annotated[
        int | None,
        _count("Trial episodes on a new battle; 50, or 12 in a family's larger and new-units."),
    ] = None,
    scratch_episodes: Annotated[
        int, _count("How long scratch may try to reach the script.")
    ] = Test.scratch_episodes,
    tuning: Annotated[
        bool, typer.Option("--tuning", help="Test on training battles, not the held-out ones.")
    ] = False,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Grow a role library over many battles, and test it on battles it has never seen."""
    if family not in (GENERATED, *FAMILIES):
        raise InputError(f"--family is one of {GENERATED}, {', '.join(FAMILIES)}; not {family!r}")
    in_a_family = family != GENERATED
    teacher = teacher or ("expert" if in_a_family else OLPOMDP)
    taught = teacher.lower() != OLPOMDP
    course = Course(
        TRAINING_BATTLES,
        battles or (72 if taught else 144),
        battles_at_once or (24 if taught else 12),
        battle_episodes or (4 if taught else 48),
        switch_battles,
    )
    trials = {"budget": budget or (12 if in_a_family else 50), "scratch_episodes": scratch_episodes}
    options = battle_options.given(fog=fog)
    home = BattleDescription.of(metadata_of(family, **options))
    tests = _tests(family, held_out, tuning, trials)
    plan = LifelongPlan(
        list(range(seed, seed + seeds)),
        family,
        options,
        course,
        {home.name(split): test for split, test in tests.items()},
        "training",
        source_episodes,
        {"difficulty": "easy"} if in_a_family else {},
    )
    loaded = {"scripted": [load_policy("expert" if in_a_family else "roles")]}
    loaded |= {"teacher": _playable(teacher, plan)} if taught else {}
    loaded |= {"network": _networks(network, plan)} if network else {}
    players = {
        own: {name: each[own % len(each)] for name, each in loaded.items()} for own in plan.seeds
    }
    settings: dict[str, Any] = asdict(plan) | {"teacher": teacher, "network": network}
    settings["course"]["training_battles"] = str(TRAINING_BATTLES)
    make_home = partial(make_env, scenario=family, **options)
    settings["digests"] = {
        name: [battle_options.lasting_digest(one, make_home) for one in each]
        for name, each in loaded.items()
    }
    described = {
        split: BattleDescription.of(metadata_of(**{"scenario": family, **options, **test.options}))
        for split, test in plan.tests.items()
    }
    settings["battles"] = {split: each.stored() for split, each in described.items()}
    with open_run("lifelong", settings, out, workers, cluster) as run:
        with progress_bar("Learning") as progress:
            results = run_lifelong(make_env, plan, players, run, progress)
        summary = lifelong_report.summary(results)
        if taught and (own_steps := _training_steps(loaded["teacher"][0])):
            summary["steps"]["the teacher's own training"] = own_steps
        title = f"{home.name()}, taught by {teacher if taught else 'OLPOMDP'}"
        print_report(lifelong_report.tables(summary, title, held_out, seeds))
        for name, each in loaded.items():
            if each[0].kind == trained.KIND:
                console.print(printable(_about_network(name, each, plan)))
        library = results.libraries[plan.seeds.index(results.best)]
        run.write_table(
            "heldout.csv", lifelong_report.heldout_table(results, plan, described, teacher)
        )
        run.write_figure("lifelong.png", lifelong_report.lifelong_figure(results, title))
        title = f"The library's roles on {title} (seed {results.best})"
        run.write_figure("roles.png", explanation.roles_figure(library.role_sets[0].prior, title))
        for own, grown in zip(plan.seeds, results.libraries, strict=True):
            with run.file(f"libraries/seed-{own}.npz") as path:
                grown.save(path)
        with run.file("library.npz") as path:
            library.save(path)
        console.print(f"library.npz is seed {results.best}'s, the best on training battles.")
        for situation, switch in explanation.switches(library.role_sets[0]).items():
            console.print(printable(f"With {situation}, {switch}."))
        switches = [explanation.switches(each.role_sets[0]) for each in results.libraries]
        run.finish(summary | {"teacher": teacher, "best_seed": results.best, "switches": switches})


def _tests(family: str, count: int, tuning: bool, trials: dict[str, Any]) -> dict[str, Test]:
    """A family's `hard` split is its held-out battles at that difficulty."""
    first = "training" if tuning else "held-out"
    battles = list((TRAINING_BATTLES if tuning else HELD_OUT_BATTLES)[:count])
    if family == GENERATED:
        return {first: Test(battles, **trials)}
    tests = {first: Test(battles, repeats=2, **(trials if tuning else {}))}
    for split in [] if tuning else list(SPLITS)[1:]:
        own = trials if split in _WITH_TRIALS else {}
        tests[split] = Test(
            list(SPLITS[split][:count]), {"scenario": f"{family}:{split}"}, repeats=2, **own
        )
    return tests | {"hard": Test(battles, {"difficulty": "hard"}, repeats=2)}


def _playable(name: str, plan: LifelongPlan) -> list[LoadedPolicy]:
    """One that cannot play these battles is refused before any work starts."""
    battle_options.say_which(name)
    env = make_env(num_envs=1, scenario=plan.family, max_cycles=2, **plan.options)
    policies = [each.suited_to(env.metadata) for each in load_policies(name, by_type=True)]
    if policies[0].options.get("moves") and not env.metadata["moves"]:
        raise InputError(f"{name} was trained with moves, and {plan.family} has none")
    if policies[0].kind != FUNCTION:  # a function is tried when its digest is taken
        evaluate(policies[0], env, 1)
    return policies


def _networks(name: str, plan: LifelongPlan) -> list[LoadedPolicy]:
    policies = _playable(name, plan)
    if policies[0].kind != trained.KIND:
        raise InputError(
            f"--network takes a trained network, and {name} is a {policies[0].kind}; "
            f"`wargus-lite train {plan.family} --method mappo` makes one"
        )
    if isinstance(policies[0].content, LearnedRoles):
        raise InputError(f"--network is trained further by MAPPO, so it cannot take {name}'s roles")
    return policies


def _about_network(name: str, networks: list[LoadedPolicy], plan: LifelongPlan) -> str:
    steps = _training_steps(networks[0])
    about = (
        f"The {name} was trained on {networks[0].content.battle.name()}"
        + f", for {steps or 0:,} steps" * bool(steps)
    )
    shared = "; the seeds share its networks, so the intervals leave out how networks vary"
    return about + shared * (len(networks) < len(plan.seeds)) + "."


def _training_steps(teacher: LoadedPolicy) -> int | None:
    return teacher.content.steps if teacher.kind == trained.KIND else None


if __name__ == "__main__":
    run_command(main)
