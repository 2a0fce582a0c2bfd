"""`roles` for any team, and the same for `watch --tint`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from agents.common.errors import InputError
from agents.common.runs import Run
from agents.loading import LoadedPolicy
from agents.roles.behaviour import report
from agents.roles.behaviour.finding import Found, check_count, find_roles
from agents.roles.behaviour.watching import DEEDS, FEATURES, Notebook
from wargus_lite.battle.catalogue import Variant, is_generated, supply
from wargus_lite.battle.envs.restaging import Restaged
from wargus_lite.battle.replay import Replay, load_replay
from wargus_lite.battle.types import CYCLES_PER_STEP, TEAM
from wargus_lite_scripts.output import digest, open_run
from wargus_lite_scripts.shared import battle_options, battles
from wargus_lite_scripts.terminal import console, print_table, printable, progress_bar

BATTLES, EPISODES = 10, 8


def roles_of_a_policy(
    policy: LoadedPolicy,
    scenarios: Sequence[str],
    asked: Mapping[str, Any],
    count: int,
    episodes: int,
    seed: int,
    out: Path | None,
) -> None:
    places = {}
    units = 0
    for scenario in dict.fromkeys(scenarios or [policy.scenario or "training"]):
        source = "generated:held-out" if scenario == "held-out" else scenario
        options = battle_options.learned_under(policy, source) | dict(asked)
        make_env, settings = battles.portable(source, **options)
        metadata = make_env(num_envs=1).metadata
        policy.for_battle(metadata)  # a misfit is refused here
        numbers = list(supply(source, Variant()).numbers[:count]) if is_generated(source) else None
        name = source.partition(":")[0] if numbers else source
        places[scenario] = make_env, name, numbers, settings
        units += len(metadata["agent_names"]) * len(numbers or [0])
    check_count(units)
    settings = {"policy": policy.name, "policy_digest": policy.digest, "episodes": episodes}
    settings |= {"battles": count, "seed": seed, "maps": [place[-1] for place in places.values()]}
    with open_run("roles", settings, out) as run:
        notebook = Notebook(seed)
        with progress_bar("Watching") as progress:
            for done, (make_env, name, numbers, _) in enumerate(places.values(), 1):
                notebook.watch(policy, make_env, name, numbers, episodes, seed)
                progress(done, len(places))
        _report(
            run,
            find_roles(notebook.units, seed),
            f"{Path(policy.name).name} on {', '.join(places)}",
        )


def roles_of_replays(files: Sequence[Path], seed: int, out: Path | None) -> None:
    notebook = Notebook(seed)
    seen: dict[str, tuple[bytes, Path]] = {}
    for file in files:
        replay = load_replay(file)
        scenario = replay.recording.scenario
        layout = (
            scenario.ground.tobytes() + np.ascontiguousarray(scenario.units["post_x"]).tobytes()
        )
        if seen.setdefault(scenario.name, (layout, file))[0] != layout:
            raise InputError(
                f"{file} and {seen[scenario.name][1]} show different battles "
                f"that are both called {scenario.name}"
            )
        _note(notebook, replay)
    digests = {str(file): digest(file.read_bytes()) for file in files}
    with open_run("roles", {"replays": digests, "seed": seed}, out) as run:
        _report(
            run, find_roles(notebook.units, seed), f"{len(files)} replay{'s' * (len(files) > 1)}"
        )


def tinted(
    replay: Replay, policy: LoadedPolicy | None = None, make_env: Any = None, seed: int = 0
) -> Replay:
    """With each agent's role, found from more of the policy's episodes or from the replay alone."""
    notebook = Notebook(seed)
    scenario = replay.recording.scenario
    if policy:
        notebook.watch(policy, make_env, scenario.name, None, EPISODES, seed)
    else:
        _note(notebook, replay)
    if not notebook.units:
        return replay
    found = find_roles(notebook.units, seed)
    names = report.role_names(found)
    roles = {
        unit.name: names[role] for unit, role in zip(found.units, found.fit.roles, strict=True)
    }
    labels = [roles.get(scenario.unit_names[row], "") for row in scenario.agents(TEAM)]
    return replace(
        replay, labels=np.tile(labels, (-(-replay.recording.cycles // CYCLES_PER_STEP), 1))
    )


def _note(notebook: Notebook, replay: Replay) -> None:
    restaged = Restaged(replay)
    steps = ((*step, np.ones(1, bool)) for step in restaged)
    notebook.note(restaged.metadata, [replay.recording.scenario.name], steps)


def _report(run: Run, found: Found, subject: str) -> None:
    described = report.describe(found)
    roles = described["roles"]
    deeds = [deed for deed in DEEDS if any(role["deeds"][deed] for role in roles)]
    rows = [
        [
            number,
            ", ".join(f"{count} {kind}" for kind, count in role["players"].items()),
            *(f"{role['deeds'][deed]:.0%}" for deed in deeds),
            f"{role['explained']:.0%}",
        ]
        for number, role in enumerate(roles, 1)
    ]
    title = f"{subject}: {len(roles)} role{'s' * (len(roles) > 1)} among {len(found.units):,} units"
    print_table(f"{title}, and what each chooses", ["role", "played by", *deeds, "explained"], rows)
    if len(roles) > 1:
        numbers = [str(number) for number in range(1, len(roles) + 1)]
        shares = (
            [number, *(f"{share:.0%}" for share in row)]
            for number, row in zip(numbers, found.differences, strict=True)
        )
        print_table("How often two roles would choose differently", ["role", *numbers], shares)
    console.print(printable(found.fit.verdict(FEATURES)))
    explained = "; ".join(
        f"{share:.0%} with {fit}" for fit, share in described["explained"].items()
    )
    console.print(f"Of the choices that were kept back, the fit explains {explained}.")
    assignments = [
        (unit.scenario, unit.name, role + 1)
        for unit, role in zip(found.units, found.fit.roles, strict=True)
    ]
    run.write_table(
        "assignments.csv", pd.DataFrame(assignments, columns=["scenario", "unit", "role"])
    )
    run.write_figure("roles.png", report.figure(found, title))
    run.finish(described)
