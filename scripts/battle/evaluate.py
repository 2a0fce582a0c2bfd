"""wargus-lite evaluate"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.workers import Job
from agents.evaluation import report
from agents.evaluation.battles import (
    MAX_EPISODES,
    MakeEnv,
    Outcomes,
    evaluate,
    rows_that_fit,
)
from agents.loading import LoadedPolicy, load_policies
from agents.loading.sources import LIBRARY
from agents.scripted import SCRIPTS
from agents.scripted.fixed_sequence import best_fixed_sequence
from wargus_lite.battle.catalogue import (
    FAMILIES,
    MAPS,
    SPLITS,
    check_variant,
    family_of,
    is_generated,
)
from wargus_lite.battle.families.splits import Variant
from wargus_lite.battle_v0 import TRAINING_BATTLES
from wargus_lite.tabular.saved_policy import SavedPolicy
from wargus_lite_scripts.battle import environment
from wargus_lite_scripts.battle import options as battle_options
from wargus_lite_scripts.battle.options import learned_under
from wargus_lite_scripts.output import Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.terminal import (
    messages,
    print_report,
    printable,
    progress_bar,
    run_command,
)

HELD_OUT, FIXED_SEQUENCE = "held-out", "fixed-sequence"
EVERY_FAMILY, ALL = "families", "all"
_DEFAULT_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2", HELD_OUT)
Place = tuple[str, Any]  # a battle's label, and its `scenario` argument


def main(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY...",
            help=f"A script ({', '.join(SCRIPTS)}), {FIXED_SEQUENCE}, library, a saved policy or "
            "prior, a run's folder, or MODULE:FUNCTION from a team's observation to its actions; "
            "or a run of solve or search.",
        ),
    ],
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            help=f"A map, a TOML file, {HELD_OUT}, a split such as siege:larger, all five as "
            f"siege:{ALL}, or {EVERY_FAMILY}; repeat it for several. By default the paper's maps "
            f"and {HELD_OUT}, or the family or your own battle that the policy was trained on. "
            "For a run of solve or search, a game in place of its own."
        ),
    ] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=MAX_EPISODES, help="Episodes on each map.")
    ] = 200,
    fog: battle_options.Fog = None,
    reward: battle_options.Reward = None,
    moves: battle_options.Moves = None,
    terrain: battle_options.Terrain = None,
    difficulty: battle_options.Difficulty = None,
    team_size: battle_options.TeamSize = None,
    mirrored: battle_options.Mirrored = None,
    defenders: battle_options.Defenders = None,
    standard: Annotated[
        bool,
        typer.Option(
            "--standard",
            help="Play the standard battles, and not under what a saved policy was trained with. "
            "It keeps the moves and terrain that it needs.",
        ),
    ] = False,
    opponent: Annotated[
        str | None, typer.Option(help="For a policy of solve or search: in place of its own.")
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    workers: WorkerCount = 1,
) -> None:
    """Measure win rates with 95% intervals, on any maps and on battles held out from training."""
    asked = battle_options.given(
        fog=fog, reward=reward, moves=moves, terrain=terrain, defenders=defenders
    )
    variant = battle_options.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    if any(name not in (*SCRIPTS, LIBRARY) and SavedPolicy.file_at(name) for name in names):
        from wargus_lite_scripts.finite import saved_policies

        battle_options.refuse_for_a_finite_game(asked | variant)
        saved_policies.evaluate(names, scenario or [None], opponent, episodes, seed, out)
        return
    if opponent is not None:
        raise InputError(
            "--opponent is for a policy of solve or search; a battle takes --defenders"
        )
    found = {name: _load(name, seed) for name in names}
    named = [(each, each) for each in scenario or ()]
    named = named or _usual_places([seeds[0] for seeds in found.values()], variant)
    places = _distinct([place for each in named for place in _spelled_out(*each)])
    check_variant(Variant(**variant), list(places.values()))
    jobs: dict[str, Job] = {}
    numbers: dict[
        tuple[str, str], list[str]
    ] = {}  # of the jobs, by the row's name and the policy's
    maps = {}
    for label, source in places.items():
        typed = asked | variant if family_of(source) else asked
        try:
            players = [
                (
                    name,
                    loaded,
                    *environment.portable(
                        source, **learned_under(loaded, source, standard) | typed
                    ),
                )
                for name, seeds in found.items()
                for loaded in seeds
            ]
        except ValueError as error:
            if label in (scenario or ()) or not label.endswith((":larger", ":new-enemies")):
                raise
            messages.print(printable(f"{label} is left out: {error}"))
            continue
        for name, loaded, make_env, settings in players:
            number = str(len(jobs))
            jobs[number] = partial(_play, loaded, make_env, episodes, seed)
            row = BattleDescription.from_stored(settings["battle"]).name(label)
            maps[row] = settings
            numbers.setdefault((row, name), []).append(number)
    sources = {
        name: [loaded and loaded.digest for loaded in seeds] for name, seeds in found.items()
    }
    settings = {"policies": sources, "maps": maps, "episodes": episodes, "seed": seed}
    with open_run("evaluate", settings, out, workers) as run:
        with progress_bar("Evaluating") as progress:
            played = run.map("maps", jobs, progress)
        results = []
        tables = []
        for (row, name), own in numbers.items():
            each = [played[number] for number in own]
            labels = [_seed_of(one["name"]) for one in each] if len(each) > 1 else [seed]
            results.append(report.summary(row, name, each, labels))
            *outcomes, battle, lost = (
                np.array([one[key] for one in each])
                for key in (*Outcomes._fields, "battle", "lost")
            )
            described = BattleDescription.from_stored(each[0]["description"])
            rows = report.episode_rows(row, described, name, labels, Outcomes(*outcomes), battle)
            rows.insert(rows.columns.get_loc("battle"), "units_lost", lost.ravel())
            tables.append(rows)
        compared = report.across_seeds(
            results, [[played[n] for n in own] for own in numbers.values()]
        )
        print_report([*report.tables(results, episodes), *report.comparison_tables(compared)])
        run.write_table("episodes.csv", pd.concat(tables))
        run.finish({"results": results} | compared)


def _usual_places(
    policies: Sequence[LoadedPolicy | None], variant: Mapping[str, Any]
) -> list[Place]:
    """The splits of the families, and the user's own battles, that the policies were trained on."""
    homes: list[Place] = []
    for policy in policies:
        if policy is None or (home := policy.battle) is None:
            continue
        battle_options.note_an_older_battle(policy)
        if family := family_of(home.scenario):
            homes.append((f"{family}:{ALL}",) * 2)
        elif not isinstance(home.scenario, str) or _is_a_file(home.scenario):
            homes.append((home.label, home.scenario))
    names: Sequence[str] = _DEFAULT_MAPS
    if variant or any(policy and policy.name == "expert" for policy in policies):
        names = [f"skirmish:{ALL}" if variant.get("mirrored") else EVERY_FAMILY]
    return homes or [(name, name) for name in names]


def _is_a_file(name: str) -> bool:
    return name not in MAPS and not is_generated(name) and Path(name).is_file()


def _spelled_out(label: str, source: Any) -> list[Place]:
    families = [name for name in FAMILIES if source in (EVERY_FAMILY, f"{name}:{ALL}")]
    splits = [f"{name}:{split}" for name in families for split in SPLITS]
    own = f"generated:{HELD_OUT}" if source == HELD_OUT else source
    return [(split, split) for split in splits] or [(label, own)]


def _distinct(places: Sequence[Place]) -> dict[str, Any]:
    """Each once. Two battles from files of one name are numbered."""
    found: dict[str, Any] = {}
    for label, source in places:
        if source not in found.values():
            found[f"{label} #{len(found) + 1}" if label in found else label] = source
    return found


def _load(name: str, seed: int) -> Sequence[LoadedPolicy | None]:
    """None stands for the fixed sequence, which is searched for on each map."""
    return [None] if name == FIXED_SEQUENCE else load_policies(name, seed, by_type=True)


def _seed_of(file: str) -> Any:
    label = Path(file).stem.removeprefix("seed-")
    return int(label) if label.isdecimal() else label


def _play(
    loaded: LoadedPolicy | None, make_env: MakeEnv, episodes: int, seed: int
) -> dict[str, Any]:
    env = make_env(num_envs=rows_that_fit(make_env, min(episodes, 100)))
    battle = BattleDescription.of(env.metadata)
    # No training battle has the rows of these two splits.
    elsewhere = battle.split not in (None, "larger", "new-units")
    policy = loaded or best_fixed_sequence(make_env, seed, TRAINING_BATTLES if elsewhere else None)
    return evaluate(policy, env, episodes, seed)._asdict() | {
        "description": battle.stored(),
        "name": loaded.name if loaded else FIXED_SEQUENCE,
        "kind": loaded.kind if loaded else "fixed sequence",
        "by_type": loaded is not None and not loaded.fits(env.metadata),
    }


if __name__ == "__main__":
    run_command(main)
