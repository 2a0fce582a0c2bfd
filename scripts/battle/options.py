"""The battle's options, and what else `watch` and `play` share."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agents.common.errors import InputError
from wargus_lite.battle.catalogue import MAPS, is_generated
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.scenarios.schema import BEHAVIOURS, REWARDS
from wargus_lite.battle.types import CYCLES_PER_STEP, DRAW, ENEMY, TEAM
from wargus_lite.common.files import check_new
from wargus_lite.common.window import has_display
from wargus_lite_scripts.terminal import messages, printable

if TYPE_CHECKING:
    from agents.loading import LoadedPolicy

Opponent = Annotated[
    str | None,
    typer.Option(metavar="POLICY", help="Commands the enemy in place of its AI; as for evaluate."),
]
Defenders = Annotated[
    str | None,
    typer.Option(metavar="AI", help=f"The enemy's AI: {', '.join(BEHAVIOURS)}."),
]
Fog = Annotated[
    bool | None,
    typer.Option(
        "--fog/--no-fog",
        help="Each unit sees by its own sight. "
        "By default as the scenario has it, or as a saved policy was trained.",
    ),
]
Reward = Annotated[
    str | None,
    typer.Option(help=f"{', '.join(REWARDS)}. By default as for --fog."),
]
Moves = Annotated[bool | None, typer.Option("--moves/--no-moves", help="The eight move actions.")]
Terrain = Annotated[
    bool | None, typer.Option("--terrain/--no-terrain", help="Each unit sees the ground around it.")
]
_FAMILIES: Any = {"rich_help_panel": "For the families"}
Difficulty = Annotated[
    str | None, typer.Option(metavar="LEVEL", help="easy, normal or hard.", **_FAMILIES)
]
TeamSize = Annotated[
    str | None, typer.Option(metavar="N", help="A number, or a range such as 6-9.", **_FAMILIES)
]
Mirrored = Annotated[
    bool | None,
    typer.Option("--mirrored/--no-mirrored", help="Equal armies, in skirmish.", **_FAMILIES),
]
Pad = Annotated[
    bool,
    typer.Option(
        "--pad", help="One shape on all splits, for a policy of fixed width.", **_FAMILIES
    ),
]
MaxCycles = Annotated[
    int | None, typer.Option(min=1, metavar="STEPS", help="The time limit; by default the map's.")
]
Speed = Annotated[float, typer.Option(min=0.25, max=32, help="Steps a second; the game's is 1.")]
Save = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a replay, as X.replay.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that exist.")]


def given(**options: Any) -> dict[str, Any]:
    """The battle's arguments that were typed."""
    if (size := options.get("team_size")) is not None:
        if not (
            ends := re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:[-–,:]|\.\.|to)\s*(\d{1,9}))?\s*", size)
        ):
            raise InputError(f"--team-size is a number or a range such as 6-9, not {size!r}")
        options["team_size"] = [int(ends[1]), int(ends[2])] if ends[2] else int(ends[1])
    return {name: value for name, value in options.items() if value is not None}


def refuse_for_a_finite_game(options: dict[str, Any]) -> None:
    for name in options:
        raise InputError(f"--{name.replace('_', '-')} is for a battle, and not for a finite game")


def learned_under(
    policy: "LoadedPolicy | None", scenario: Any, standard: bool = False
) -> dict[str, Any]:
    """Those of a saved policy's options that carry over to this scenario."""
    from wargus_lite.battle_v0 import gym_env

    if policy is None or not policy.options:
        return {}
    if isinstance(scenario, list):  # its own pool, which may need them to be made at all
        return policy.options
    own = policy.options_for(gym_env(scenario).metadata)
    return {name: True for name in ("moves", "terrain") if own.get(name)} if standard else own


def note_an_older_battle(policy: "LoadedPolicy") -> None:
    """Say so where the battle that it is about to play by default may not be its own."""
    battle = policy.battle
    if battle is None or battle.whole:
        return
    outside_its_run = policy.kind == "network" and policy.content.steps is None
    if outside_its_run or Path(battle.scenario).is_file():
        note = (
            f"{policy.name} is from an older release, which kept only the name {battle.scenario}. "
            "If that is not the battle that it was trained on, name its scenario file."
        )
        messages.print(printable(note))


def home_of(policy: "LoadedPolicy") -> Any:
    """The scenario that it plays unless another is named."""
    from agents.loading.loader import BASELINE

    note_an_older_battle(policy)
    return policy.scenario or ("two-fronts" if policy.kind == BASELINE else "training")


def say_which(name: str) -> None:
    """Where a name could mean a folder or the baseline that ships."""
    from agents.loading.baselines import METHODS, is_baseline

    if is_baseline(name):
        messages.print(printable(f"{name} is the baseline that ships."))
    elif name in METHODS:
        note = f"{name} is your own run of that name, not the baseline that ships; "
        messages.print(printable(note + f"{name}:FAMILY names that."))


def short_name(name: str) -> str:
    """Without its folders, nor the code that a run's own network needs."""
    from agents.loading.sources import split_code

    return Path(split_code(name)[0]).absolute().name or name


def load_one(name: str, seed: int) -> "LoadedPolicy":
    """For one battle. Of a run with several seeds it takes the first, and says so."""
    from agents.loading import load_policy
    from agents.loading.sources import LIBRARY, files_of, split_code
    from agents.scripted import SCRIPTS

    say_which(name)
    run, code = split_code(name)
    if run not in (*SCRIPTS, LIBRARY) and Path(run).is_dir() and len(files := files_of(run)) > 1:
        name = str(files[0]) + f"@{code}" * bool(code)
        messages.print(printable(f"Playing {files[0]}, the first of {len(files)} seeds."))
    return load_policy(name, seed)


def load_opponent(name: str | None, seed: int, options: dict[str, Any]) -> "LoadedPolicy | None":
    """With a seed of its own, so that equal policies do not make the same draws."""
    if name is None:
        return None
    if "defenders" in options:
        raise InputError("give --opponent or --defenders, not both")
    policy = load_one(name, seed + 1)
    return policy if policy.kind == "function" else replace(policy, name=short_name(name))


def against(opponent: "LoadedPolicy | None", scenario: Any) -> dict[str, Any]:
    """The arguments that put it in command of the enemy."""
    return {"opponent": opponent, **learned_under(opponent, scenario, True)} if opponent else {}


def lasting_digest(policy: "LoadedPolicy", make_env: Any) -> str | None:
    """For the settings of a long run, which an unchanged function can continue."""
    from agents.loading.fingerprint import fingerprint

    found = fingerprint(policy, make_env)
    if not found.repeats:
        messages.print(
            f"{printable(policy.name)} plays differently each time, even when it is seeded. A run "
            "that continues can check only its source and the weights that it holds."
        )
    return found.digest


def make_battle(scenario: Any, opponent: str | None, seed: int, **options: Any) -> Any:
    """A Gymnasium battle that records, against its AI or the named policy.

    What `options` leave open is as the opponent was trained.
    """
    from wargus_lite import battle_v0

    policy = load_opponent(opponent, seed, options)
    return battle_v0.gym_env(
        scenario, opponent=policy, record=True, **needs(policy, scenario) | options
    )


def needs(policy: "LoadedPolicy | None", scenario: Any) -> dict[str, Any]:
    """What a policy learned under and must be given, whichever side it plays."""
    unneeded = "defenders", *["reward"] * (not isinstance(scenario, list))
    own = learned_under(policy, scenario)
    return {name: value for name, value in own.items() if name not in unneeded}


def check_speed(speed: float) -> None:
    if speed != speed:  # Typer's range lets NaN through
        raise InputError("--speed must be a number from 0.25 to 32")


def check_replay_path(path: Path | None, overwrite: bool) -> None:
    if path is None:
        return
    if path.suffix.lower() in (".gif", ".mp4"):
        raise InputError(f"--save writes a replay; for a video, use watch --export {path}")
    check_output(path, overwrite)


def check_output(path: Path, overwrite: bool) -> None:
    try:
        check_new(path, overwrite)
    except FileExistsError:
        raise InputError(
            f"{path} exists already; choose another name, or add --overwrite"
        ) from None


def need_display() -> None:
    if not has_display():
        raise InputError(
            "there is no display to open a window on; "
            "`wargus-lite watch ... --export battle.gif` (or .mp4) needs none"
        )


def outcome(recording: Recording, fog: bool) -> str:
    steps = recording.cycles // CYCLES_PER_STEP
    undecided = "time ran out" if steps >= recording.scenario.max_steps else "left unfinished"
    endings = {TEAM: "the team won", ENEMY: "the team lost", DRAW: "a draw"}
    ending = endings.get(recording.winner, undecided)
    where = recording.scenario.name
    own = recording.description and isinstance(recording.description["scenario"], dict)
    where += " (your own)" * bool(own and (where in MAPS or is_generated(where)))
    return f"{where}{' under fog' * fog}: {ending} after {steps} step{'s' * (steps != 1)}"
