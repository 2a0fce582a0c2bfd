"""Watch a policy's battle or a replay, in a window, as a video or as a picture."""

import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from agents.common import storage
from agents.common.errors import InputError
from wargus_lite.battle.catalogue import MAPS, is_generated, load_scenario
from wargus_lite.battle.replay import Replay, load_replay, record_battle, save_replay
from wargus_lite.battle.replay.file import KIND
from wargus_lite.battle.types import CYCLES_PER_STEP, TEAM
from wargus_lite_scripts.battle import options as shared
from wargus_lite_scripts.terminal import console, messages, printable, progress_bar, run_command


def main(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SCENARIO | REPLAY | POLICY",
            help="By default the map that the policy was trained on, or else training.",
        ),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            metavar="POLICY",
            help="A script, library, mappo, learned-roles, a file, a run, or MODULE:FUNCTION.",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**62, help="Decides the battle; by default 0.")
    ] = None,
    fog: shared.Fog = None,
    moves: shared.Moves = None,
    terrain: shared.Terrain = None,
    difficulty: shared.Difficulty = None,
    team_size: shared.TeamSize = None,
    mirrored: shared.Mirrored = None,
    pad: shared.Pad = False,
    opponent: shared.Opponent = None,
    defenders: shared.Defenders = None,
    max_cycles: shared.MaxCycles = None,
    tint: Annotated[bool, typer.Option("--tint", help="Colour the units by role.")] = False,
    speed: shared.Speed = 4,
    save: shared.Save = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a video, as X.gif or X.mp4, or a picture, X.png."),
    ] = None,
    step: Annotated[
        int | None,
        typer.Option(
            min=0,
            help="The step that a picture shows. By default that with the most attacks, "
            "or a finite game's last.",
        ),
    ] = None,
    tile: Annotated[
        int | None,
        typer.Option(min=2, max=128, metavar="PIXELS", help="A tile's size in what is exported."),
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Watch a battle or a replay. With --save or --export, no window opens."""
    shared.check_speed(speed)
    shared.check_replay_path(save, overwrite)
    if export:
        if export.suffix.lower() not in (".gif", ".mp4", ".png"):
            raise InputError(f"{export}: the name must end in .gif or .mp4, or .png for a picture")
        shared.check_output(export, overwrite)
    picture = export if export and export.suffix.lower() == ".png" else None
    if step is not None and not picture:
        raise InputError("--step chooses the moment of a picture; add --export X.png")
    options = shared.given(
        fog=fog, moves=moves, terrain=terrain, defenders=defenders, max_cycles=max_cycles
    )
    options |= shared.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    options |= shared.given(pad=pad or None)
    if finite := _finite_policy(source, policy):
        from wargus_lite_scripts.finite import saved_policies

        shared.refuse_for_a_finite_game(
            options | shared.given(save=save, tile=tile, tint=tint or None)
        )
        if not export:
            shared.need_display()
        game = source if policy else None
        if picture:
            saved_policies.picture(finite, game, opponent, seed or 0, step, picture, overwrite)
        else:
            saved_policies.watch(finite, game, opponent, seed or 0, speed, export, overwrite)
        return
    kind = _kind_of(source)
    if kind == KIND:
        _refuse_for_a_replay(options | {"policy": policy, "seed": seed, "opponent": opponent})
    elif kind == "policy":
        if policy is not None:
            raise InputError(f"{source} is a policy, and so is --policy {policy}; give one")
        source, policy = None, source
    if not (save or export):
        shared.need_display()
    if kind == KIND:
        replay = load_replay(str(source))
        replay = _tinted(replay) if tint and not replay.label_names else replay
    else:
        replay = _fight(source, policy, opponent, seed or 0, options, tint)
    if picture:  # first, so that nothing is written if the battle has no such step
        _export_picture(picture, replay, step, tint, tile, overwrite)
    if save:
        save_replay(save, replay, overwrite)
        messages.print(f"The replay is in {printable(save)}")
    if export and not picture:
        _export_video(export, replay, tint, speed, tile, overwrite)
    if not (save or export):
        from wargus_lite.battle.windows import Watching, run

        run(Watching(replay, speed, tint), "wargus-lite watch")
    console.print(printable(shared.outcome(replay.recording, replay.fog)))


def _finite_policy(source: str | None, policy: str | None) -> str | None:
    """The one that is to be watched, if it comes from `solve` or `search`."""
    from wargus_lite.tabular.saved_policy import SavedPolicy

    name = policy or source
    return name if name and name not in MAPS and SavedPolicy.file_at(name) else None


def _kind_of(source: str | None) -> str:
    """One of "scenario", "replay" and "policy". A stock map's name wins over a path."""
    if source is None:
        return "scenario"
    path = Path(source)
    stored = path.suffix.lower() in (".replay", ".npz")
    if stored and not path.exists():
        raise InputError(f"there is no file {source}")
    if path.is_file() and (stored or zipfile.is_zipfile(path)):
        return (
            KIND if path.suffix.lower() == ".replay" or storage.kind_of(path) == KIND else "policy"
        )
    from agents.loading.sources import is_named

    if source in MAPS or is_generated(source):
        return "scenario"
    return "policy" if is_named(source) or path.is_dir() else "scenario"


def _refuse_for_a_replay(options: dict[str, Any]) -> None:
    for name, value in options.items():
        if value is not None:
            flag = "no-" * (value is False) + name.replace("_", "-")
            raise InputError(
                f"a replay shows a battle as it was played, so --{flag} does not apply"
            )


def _fight(
    scenario: Any,
    name: str | None,
    opponent: str | None,
    seed: int,
    options: dict[str, Any],
    tint: bool,
) -> Replay:
    from wargus_lite.battle_v0 import vector_env

    if name is None:
        name = _usual_policy(scenario or "training")
    policy = shared.load_one(name, seed)
    if scenario is None:
        scenario = shared.home_of(policy)
        older = isinstance(scenario, str) and not (is_generated(scenario) or scenario in MAPS)
        if older and not Path(scenario).is_file():
            raise InputError(
                f"{name} was trained on {scenario}, which is not here; give FILE --policy {name}"
            )
    options = shared.needs(policy, scenario) | options
    if opponent is None:
        options = (
            shared.given(defenders=shared.learned_under(policy, scenario).get("defenders"))
            | options
        )
    env = shared.make_battle(scenario, opponent, seed, **options)
    policy = policy.suited_to(env.metadata)
    # Names only: a replay gets passed around, and should not tell where its maker keeps files.
    against = f", against {shared.short_name(opponent)}" if opponent else ""
    replay = record_battle(
        env, policy, seed, about=f"policy {shared.short_name(name)}{against}, seed {seed}"
    )
    if not tint or replay.label_names:
        return replay
    same: dict[str, Any] = {
        "fog": replay.fog,
        "moves": env.metadata["moves"],
        "terrain": bool(env.metadata["terrain"]),
    }
    same |= shared.given(
        defenders=options.get("defenders"),
        opponent=opponent and shared.load_one(opponent, seed + 1).suited_to(env.metadata),
    )
    return _tinted(
        replay, policy, partial(vector_env, scenario=replay.recording.scenario, **same), seed
    )


def _tinted(replay: Replay, policy: Any = None, make_env: Any = None, seed: int = 0) -> Replay:
    """With each agent's role, found from more of the policy's episodes or from the replay alone."""
    from agents.evaluation.battles import rows_that_fit
    from agents.roles.imitation import finding
    from wargus_lite.battle.envs.restaging import Restaged

    messages.print("Finding the team's roles from its choices.")
    try:
        if policy:
            env = make_env(num_envs=rows_that_fit(make_env, finding.EPISODES))
            found = finding.find_roles(policy, env, seed=seed)
        else:
            found = finding.find_recorded_roles([Restaged(replay)], seed)
    except finding.NoChoices:
        return replay
    roles, scenario = found.summary()["roles"], replay.recording.scenario
    pairs = zip(found.units, found.fit.roles, strict=True)
    names = {unit.name: roles[role]["name"] for unit, role in pairs}
    labels = [names.get(scenario.unit_names[row], "") for row in scenario.agents(TEAM)]
    steps = -(-replay.recording.cycles // CYCLES_PER_STEP)
    return replace(replay, labels=np.tile(labels, (steps, 1)))


def _usual_policy(scenario: str) -> str:
    settings = load_scenario(scenario).settings
    return "expert" if settings.get("moves") or settings.get("mana") else "library"


def _export_picture(
    path: Path, replay: Replay, step: int | None, tint: bool, tile: int | None, overwrite: bool
) -> None:
    from wargus_lite.battle.drawing.picture import busiest_step, replay_picture, write_picture

    step = busiest_step(replay.recording) if step is None else step
    write_picture(path, replay_picture(replay, step, tint, tile), overwrite)
    messages.print(f"The picture of step {step} is in {printable(path)}")


def _export_video(
    path: Path, replay: Replay, tint: bool, speed: float, tile: int | None, overwrite: bool
) -> None:
    from wargus_lite.battle.drawing import replay_frames, write_video

    with progress_bar("Drawing") as progress:
        frames = replay_frames(replay, tint, speed=speed, tile=tile, progress=progress)
        write_video(path, frames, overwrite=overwrite)
    messages.print(f"The video is in {printable(path)}")


if __name__ == "__main__":
    run_command(main)
