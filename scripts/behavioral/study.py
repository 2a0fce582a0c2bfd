"""Collect one person's judgments in a window."""

import time
from typing import Annotated

import pandas as pd
import typer

from agents.behavioral.files.folders import STUDY_FILE
from agents.behavioral.study.answers import Answers
from agents.behavioral.study.session import Session
from agents.common.errors import InputError, shell_word
from wargus_lite.common.window import has_display
from wargus_lite_scripts.behavioral import options as options
from wargus_lite_scripts.output import Out, Seed, open_run
from wargus_lite_scripts.terminal import print_report, run_command


@options.with_option_groups
def main(
    mission: options.MissionOptions,
    participant: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The person's code; by default the date and time."),
    ] = None,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Run the UAV study for one person, and write judgments.csv, which `fit` reads.

    Each answer is saved as it is given. The same command, with the same --participant, continues
    where the window was closed. Each person needs a folder of their own; `fit` takes several.
    """
    name = time.strftime("p-%Y%m%d-%H%M%S") if participant is None else participant.strip()
    if not name or not name.isprintable():
        raise InputError("--participant needs a name of printable characters")
    protocol, settings = mission.protocol()
    if not has_display():
        raise InputError("the study needs a display; `wargus-lite simulate` needs none")
    from agents.behavioral.study import window

    settings |= {"participant": name, "seed": seed}
    with open_run("study", settings, out, any_version=True) as run:
        answers = Answers(run)
        session = Session(protocol, name, seed, answers.save, answers.earlier())
        answers.check(pd.DataFrame(session.rows))
        if not session.complete and (run.folder / "summary.json").exists():
            raise InputError(f"{run.folder} holds a finished study; choose another with --out")
        try:
            if not session.complete:
                window.run(session)
        finally:
            if session.rows:
                answers.write_table(pd.DataFrame(session.rows))
            again = f"repeat the command with --participant {shell_word(name)}"
            if not answers.table_is_current:
                advice = f"Another program holds {answers.file} open. Close it, and {again}"
            elif session.complete:
                run.finish({"file": STUDY_FILE, "rows": len(session.rows)})
                advice = f"The study is complete. Next: wargus-lite fit {shell_word(answers.file)}"
            else:
                advice = f"To go on, {again}"
            print_report([f"{len(session.rows)} answers saved. {advice}"])


if __name__ == "__main__":
    run_command(main)
