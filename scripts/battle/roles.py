"""wargus-lite roles"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.runs import Run
from agents.evaluation.battles import rows_that_fit
from agents.loading import LoadedPolicy
from agents.loading.sources import EVERY_SEED, TEAMS, files_of, is_named
from agents.roles import FoundRoles, Team, explanation, find_recorded_roles, find_roles, team
from agents.roles.imitation.finding import BATTLES, EPISODES, battles_to_watch
from agents.roles.model.partitions import SWEEPS
from agents.roles.prior.prior import fit_prior
from agents.roles.units import Units
from wargus_lite.battle.envs.restaging import restage
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.battle.environment import portable
from wargus_lite_scripts.output import Out, Seed, digest, open_run
from wargus_lite_scripts.terminal import console, print_report, printable, progress_bar, run_command


def _for_any_team(text: str, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="From behaviour", **more)


def main(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY | REPLAY... | RUN...",
            help="Any policy, as for evaluate; replays, or a folder of them; or OLPOMDP's teams.",
        ),
    ],
    scenario: Annotated[
        list[str] | None, _for_any_team("Where the policy plays; repeat it for several.")
    ] = None,
    battles: Annotated[
        int, _for_any_team("How many battles of a family, or of generated.", min=1, max=5000)
    ] = BATTLES,
    episodes: Annotated[int, _for_any_team("Of each battle.", min=1, max=1000)] = EPISODES,
    fog: battle_options.Fog = None,
    moves: battle_options.Moves = None,
    terrain: battle_options.Terrain = None,
    defenders: battle_options.Defenders = None,
    difficulty: battle_options.Difficulty = None,
    team_size: battle_options.TeamSize = None,
    mirrored: battle_options.Mirrored = None,
    pad: battle_options.Pad = False,
    sweeps: Annotated[
        int, typer.Option(min=1, max=10**5, help="Of each of a prior's chains.")
    ] = SWEEPS,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Find the roles of any team from its choices.

    Given OLPOMDP's teams and no --scenario, it fits a role prior to their weights and saves that.
    """
    asked = battle_options.given(fog=fog, moves=moves, terrain=terrain, defenders=defenders)
    asked |= battle_options.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    asked |= battle_options.given(pad=pad or None)
    replays = [_replays(Path(source)) for source in sources]
    if all(replays):
        if scenario or asked:
            raise InputError(
                "a replay shows a battle as it was played, so no option of one applies"
            )
        files = {file.resolve(): file for each in replays for file in each}
        _watch_replays(list(files.values()), seed, out)
    elif not (scenario or asked or any(replays)) and all(map(_holds_teams, sources)):
        _fit_prior(sources, sweeps, seed, out)
    elif len(sources) > 1:
        raise InputError("give one policy, or only replays, or only OLPOMDP's teams")
    else:
        policy = battle_options.load_one(sources[0], seed)
        _watch_policy(policy, scenario or [], asked, battles, episodes, seed, out)


def _watch_policy(
    policy: LoadedPolicy,
    scenarios: list[str],
    asked: dict[str, Any],
    battles: int,
    episodes: int,
    seed: int,
    out: Path | None,
) -> None:
    envs, maps = {}, []
    sources = ["generated:held-out" if each == "held-out" else each for each in scenarios]
    for source in list(dict.fromkeys(sources)) or [battle_options.home_of(policy)]:
        make_env, settings = portable(
            source, **battle_options.learned_under(policy, source) | asked
        )
        label = settings["scenario"]
        [numbers] = battles_to_watch({label: make_env(num_envs=1)}, battles)
        rows = rows_that_fit(make_env, min(len(numbers or [0]) * episodes, 40))
        envs[label] = make_env(num_envs=rows)
        policy.for_battle(envs[label].metadata)  # a misfit is refused here
        maps.append(settings)
    settings = {"policy": policy.name, "policy_digest": policy.digest, "episodes": episodes}
    with open_run("roles", settings | {"battles": battles, "seed": seed, "maps": maps}, out) as run:
        with progress_bar("Watching") as progress:
            found = find_roles(policy, envs, battles, episodes, seed, progress)
        names = (BattleDescription.of(env.metadata).name(label) for label, env in envs.items())
        _write(run, found, f"{Path(policy.name).name} on {'; '.join(names)}")


def _watch_replays(files: list[Path], seed: int, out: Path | None) -> None:
    found = find_recorded_roles(restage(files), seed)
    digests = {str(file): digest(file.read_bytes()) for file in files}
    with open_run("roles", {"replays": digests, "seed": seed}, out) as run:
        _write(run, found, f"{len(files)} replay{'s' * (len(files) > 1)}")


def _write(run: Run, found: FoundRoles, subject: str) -> None:
    print_report(found.report(subject))
    _, columns, rows = found.assignments()
    run.write_table("assignments.csv", pd.DataFrame(rows, columns=columns))
    run.write_figure("roles.png", found.figure(subject))
    run.finish(found.summary())


def _replays(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.suffix.lower() == ".replay")
    return [path] * (
        path.suffix.lower() == ".replay"
        or (path.suffix == ".npz" and path.is_file() and storage.kind_of(path) == "replay")
    )


def _holds_teams(source: str) -> bool:
    if is_named(source) and not Path(source).exists():
        return False
    return storage.kind_of(files_of(source, (*TEAMS, *EVERY_SEED))[0]) == team.KIND


def _fit_prior(runs: list[str], sweeps: int, seed: int, out: Path | None) -> None:
    files = [file for run in runs for file in files_of(run, TEAMS)]
    files = list({file.resolve(): file for file in files}.values())  # each team counts once
    teams = [Team.load(file) for file in files]
    units = Units.joined([each.units for each in teams])
    digests = {str(file): digest(file.read_bytes()) for file in files}
    with open_run("roles", {"policies": digests, "sweeps": sweeps, "seed": seed}, out) as run:
        prior = fit_prior(units, seed, sweeps)
        fog = all(each.options.get("fog") for each in teams)
        homes = {repr(each.battle): each.battle for each in teams if each.battle}
        prior = replace(prior, options={"fog": fog}, battles=list(homes.values()))
        print_report(explanation.prior_report(prior))
        with run.file("prior.npz") as path:
            prior.save(path)
        console.print(f"The prior is {printable(run.folder / 'prior.npz')}", soft_wrap=True)
        run.write_figure("roles.png", explanation.roles_figure(prior, "The roles found"))
        run.finish(explanation.describe(prior))


if __name__ == "__main__":
    run_command(main)
