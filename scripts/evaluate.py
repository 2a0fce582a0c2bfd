"""wargus-lite evaluate"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from agents.common.errors import InputError
from agents.common.workers import Job
from agents.evaluation.battles import (
    MAX_EPISODES,
    MakeEnv,
    Outcomes,
    evaluate,
    rows_that_fit,
)
from agents.evaluation.episode_table import episode_table
from agents.loading import LoadedPolicy, load_policies
from agents.loading.sources import LIBRARY
from agents.scripted import SCRIPTS
from agents.scripted.fixed_sequence import best_fixed_sequence
from wargus_lite.battle.catalogue import FAMILIES, SPLITS, check_variant, family_of
from wargus_lite.battle.families.splits import Variant
from wargus_lite.battle_v0 import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite.tabular.saved_policy import SavedPolicy
from wargus_lite_scripts.output import Out, Seed, WorkerCount, open_run
from wargus_lite_scripts.shared import battle_options, battles, evaluation_tables
from wargus_lite_scripts.terminal import messages, printable, progress_bar, run_command

HELD_OUT, FIXED_SEQUENCE = "held-out", "fixed-sequence"
EVERY_FAMILY, ALL = "families", "all"
_DEFAULT_MAPS = ("training", "transfer1", "transfer1-two-knights", "transfer2", HELD_OUT)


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
            f"and {HELD_OUT}, or the splits of the family that the policy is for. "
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
        from wargus_lite_scripts.shared import finite_policies

        battle_options.refuse_for_a_finite_game(asked | variant)
        finite_policies.evaluate(names, scenario or [None], opponent, episodes, seed, out)
        return
    if opponent is not None:
        raise InputError(
            "--opponent is for a policy of solve or search; a battle takes --defenders"
        )
    found = {name: _load(name, seed) for name in names}
    named = scenario or _usual_places([seeds[0] for seeds in found.values()], variant)
    places = list(dict.fromkeys(place for each in named for place in _spelled_out(each)))
    check_variant(Variant(**variant), places)
    jobs: dict[str, Job] = {}
    numbers: dict[tuple[str, str], list[str]] = {}
    maps = {}
    for place in places:
        source = "generated" if place == HELD_OUT else place
        typed = asked | variant if family_of(place) else asked
        players = [
            (name, loaded, battle_options.learned_under(loaded, source) | typed)
            for name, seeds in found.items()
            for loaded in seeds
        ]
        try:
            make_env, settings = battles.portable(source, **typed)
            for *_, options in players:
                make_env(num_envs=1, **options)
        except ValueError as error:
            if place in named or not place.endswith((":larger", ":new-enemies")):
                raise
            messages.print(printable(f"{place} is left out: {error}"))
            continue
        maps[place] = settings
        for name, loaded, options in players:
            number = str(len(jobs))
            jobs[number] = partial(_play, loaded, make_env, options, place, episodes, seed)
            numbers.setdefault((place, name), []).append(number)
    sources = {
        name: [loaded and [loaded.digest, loaded.options] for loaded in seeds]
        for name, seeds in found.items()
    }
    settings = {"policies": sources, "maps": maps, "episodes": episodes, "seed": seed}
    with open_run("evaluate", settings, out, workers) as run:
        with progress_bar("Evaluating") as progress:
            played = run.map("maps", jobs, progress)
        results = []
        tables = []
        for pair, own in numbers.items():
            each = [played[number] for number in own]
            outcomes = Outcomes(*(np.array([one[key] for one in each]) for key in Outcomes._fields))
            labels = [_seed_of(one["name"]) for one in each] if len(each) > 1 else [seed]
            results.append(evaluation_tables.summary(*pair, each, labels))
            lost = [one.get("lost", np.full(episodes, np.nan)) for one in each]
            tables.append(episode_table({pair: outcomes}, labels).assign(units_lost=np.ravel(lost)))
        evaluation_tables.show(results, episodes)
        run.write_table("episodes.csv", pd.concat(tables))
        run.finish({"results": results})


def _usual_places(
    policies: Sequence[LoadedPolicy | None], variant: Mapping[str, Any]
) -> Sequence[str]:
    loaded = [policy for policy in policies if policy]
    if homes := [home for policy in loaded if (home := family_of(policy.scenario))]:
        return [f"{home}:{ALL}" for home in homes]
    expert = any(policy.name == "expert" for policy in loaded)
    if variant.get("mirrored"):
        return [f"skirmish:{ALL}"]
    return [EVERY_FAMILY] if variant or expert else _DEFAULT_MAPS


def _spelled_out(place: str) -> list[str]:
    families = [name for name in FAMILIES if place in (EVERY_FAMILY, f"{name}:{ALL}")]
    return [f"{name}:{split}" for name in families for split in SPLITS] or [place]


def _load(name: str, seed: int) -> Sequence[LoadedPolicy | None]:
    """None stands for the fixed sequence, which is searched for on each map."""
    return [None] if name == FIXED_SEQUENCE else load_policies(name, seed, by_type=True)


def _seed_of(file: str) -> Any:
    label = Path(file).stem.removeprefix("seed-")
    return int(label) if label.isdecimal() else label


def _play(
    loaded: LoadedPolicy | None,
    make_env: MakeEnv,
    options: Mapping[str, Any],
    place: str,
    episodes: int,
    seed: int,
) -> dict[str, Any]:
    make_env = partial(make_env, **options)
    env = make_env(num_envs=rows_that_fit(make_env, min(episodes, 100)))
    held_out = HELD_OUT_BATTLES if place == HELD_OUT else env.metadata["battles"]
    practice = TRAINING_BATTLES if held_out else None
    if loaded is None and place.endswith((":larger", ":new-units")):
        practice = None  # no training battle has their rows
    metadata = env.metadata
    own = {"fog": metadata["fog"], "reward": metadata["reward"]}
    own |= {name: True for name in ("moves", "terrain") if metadata[name]}
    policy = loaded or best_fixed_sequence(make_env, seed, practice)
    return evaluate(policy, env, episodes, seed, held_out)._asdict() | {
        "name": loaded.name if loaded else FIXED_SEQUENCE,
        "kind": loaded.kind if loaded else "fixed sequence",
        "options": own | dict(options),
        "by_type": loaded is not None and not loaded.fits(metadata),
    }


if __name__ == "__main__":
    run_command(main)
