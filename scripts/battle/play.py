"""Command the team with the mouse."""

from pathlib import Path
from typing import Annotated

import typer

from wargus_lite.battle.replay import Replay, save_replay
from wargus_lite_scripts.battle import options as shared
from wargus_lite_scripts.terminal import console, messages, printable, run_command


def main(
    scenario: Annotated[
        str, typer.Argument(help="A map, a family or a scenario file.")
    ] = "training",
    opponent: shared.Opponent = None,
    defenders: shared.Defenders = None,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="Decides the dice.")] = 0,
    fog: shared.Fog = None,
    moves: Annotated[
        bool, typer.Option(help="Whether units can be sent to a place, besides at an enemy.")
    ] = True,
    difficulty: shared.Difficulty = None,
    team_size: shared.TeamSize = None,
    mirrored: shared.Mirrored = None,
    max_cycles: shared.MaxCycles = None,
    speed: shared.Speed = 1,
    save: shared.Save = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Command the team with the mouse, against the map's AI or a policy."""
    from wargus_lite.battle.windows import Playing, run

    shared.check_speed(speed)
    shared.check_replay_path(save, overwrite)
    shared.need_display()
    options = shared.given(fog=fog, moves=moves, defenders=defenders, max_cycles=max_cycles)
    options |= shared.given(difficulty=difficulty, team_size=team_size, mirrored=mirrored)
    env = shared.make_battle(scenario, opponent, seed, **options)
    fog = bool(env.metadata["fog"])
    game = Playing(env, seed, speed)
    try:
        run(game, "wargus-lite play")
    finally:  # an interrupted battle is worth keeping too
        if save and game.recording.cycles:
            against = f", against {Path(opponent).name}" if opponent else ""
            about = f"played by a person{against}, seed {seed}"
            save_replay(save, Replay(game.recording, about, fog), overwrite)
            messages.print(f"The replay is in {printable(save)}")
        elif save:
            messages.print("No step was played, so there is no replay.")
        console.print(printable(shared.outcome(game.recording, fog)))


if __name__ == "__main__":
    run_command(main)
