"""wargus-lite compare"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from agents.common.errors import InputError
from agents.comparison.playing import Contest, load_method
from agents.evaluation.battles import MAX_EPISODES
from agents.loading import LoadedPolicy
from agents.loading.sources import split_code
from wargus_lite.battle.catalogue import family_of
from wargus_lite_scripts.battle import environment, places
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.output import Cluster, Out, Seed, WorkerCount, open_run, stages
from wargus_lite_scripts.terminal import print_report, run_command


def main(
    methods: Annotated[
        list[str],
        typer.Argument(
            metavar="METHOD...",
            help="A run's folder, mappo, learned-roles, library or a script. Or "
            "NAME=POLICY,POLICY,... with a policy for each seed, or a run.",
        ),
    ],
    scenario: Annotated[list[str] | None, typer.Option(help=places.HELP)] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=MAX_EPISODES, help="Of each seed, on each scenario.")
    ] = 200,
    fog: Annotated[
        bool | None, typer.Option("--fog/--no-fog", help="By default as the scenario has it.")
    ] = None,
    moves: battle_options.Moves = None,
    terrain: battle_options.Terrain = None,
    defenders: battle_options.Defenders = None,
    opponent: battle_options.Opponent = None,
    difficulty: battle_options.Difficulty = None,
    team_size: battle_options.TeamSize = None,
    mirrored: battle_options.Mirrored = None,
    pad: battle_options.Pad = False,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Play several methods on the same battles, and write the tables and figures of a paper."""
    asked = battle_options.given(fog=fog, moves=moves, terrain=terrain, defenders=defenders)
    variant = battle_options.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    loaded = _load(methods, seed)
    rival = battle_options.load_opponent(opponent, seed, asked)
    found = places.places_for(scenario, [seeds[0] for seeds in loaded.values()], variant)
    wanted = []
    for label, source in found.items():
        options: dict[str, Any] = battle_options.against(rival, source) | asked
        options |= variant | battle_options.given(pad=pad or None) if family_of(source) else {}
        try:
            environment.metadata_of(source, **options)
            wanted.append((source, options))
        except ValueError as error:
            places.leave_out(label, scenario, error)
    contest = Contest(loaded, environment.make_env, wanted)
    digests = {
        name: [
            battle_options.lasting_digest(*contest.first_player(name, n)) for n in range(len(own))
        ]
        for name, own in loaded.items()
    }
    source, options = wanted[0]
    unopposed = {name: each for name, each in options.items() if name != "opponent"}
    trial = partial(environment.make_env, scenario=source, **unopposed)
    rival_digest = rival and battle_options.lasting_digest(rival, trial)
    names = {name: [policy.origin for policy in own] for name, own in loaded.items()}
    settings: dict[str, Any] = {"methods": list(loaded), "policies": names, "digests": digests}
    settings |= {"maps": [battle.stored() for battle in contest.battles.values()], "pad": pad}
    settings |= {"opponent": rival_digest, "episodes": episodes, "seed": seed}
    with open_run("compare", settings, out, workers, cluster) as run:
        comparison = contest.play(episodes, seed, stages(run))
        comparison.write(run)
        print_report(comparison.report())


def _load(typed: list[str], seed: int) -> dict[str, list[LoadedPolicy]]:
    loaded = {}
    for text in typed:
        name, equals, listed = text.partition("=")
        if not equals or Path(split_code(text)[0]).exists():
            name, listed = battle_options.short_name(text), text
        sources = [listed] if Path(listed).exists() else [*map(str.strip, listed.split(","))]
        if not all(sources):
            raise InputError(f"{text} lacks a policy; write NAME=POLICY,POLICY with no space")
        if name in loaded:
            raise InputError(f"two methods are called {name}; name one, as in other={listed}")
        loaded[name] = load_method(sources, seed)
        for source in sources:
            battle_options.say_which(source)
    return loaded


if __name__ == "__main__":
    run_command(main)
