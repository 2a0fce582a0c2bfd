"""The learning curves of network runs: a panel for each battle, and a thin line for each seed."""

from itertools import cycle
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from agents.evaluation.figures import COLOURS, legend_below, new_figure, rate_axis
from wargus_lite_scripts.terminal import run_command

UPDATES = 25  # that each point is over


def main(runs: list[Path], out: Annotated[Path, typer.Option()] = Path("runs.png")) -> None:
    if out.exists():
        raise typer.BadParameter(f"{out} exists already")
    updates = pd.concat(pd.read_csv(run / "updates.csv").assign(run=str(run)) for run in runs)
    updates["battle"] = updates["scenario"].str.partition(",")[0]
    updates["length"] = (updates.groupby("run")["env_steps"].transform("max") / 1e6).round(1)
    colours = dict(zip(sorted(set(updates["length"])), cycle(COLOURS)))
    battles = updates.groupby("battle", sort=False)
    with new_figure(3 * len(battles), 3.3) as figure:
        panels = figure.subplots(1, len(battles), sharey=True, squeeze=False)[0]
        for axes, (battle, own) in zip(panels, battles, strict=True):
            for (length, *_), rows in own.groupby(["length", "run", "seed"]):
                sums = rows[["wins", "episodes"]].rolling(UPDATES, center=True).sum()
                style = {"color": colours[length], "linewidth": 1}
                axes.plot(rows["env_steps"], sums["wins"] / sums["episodes"], **style)
            axes.set(title=battle, xlabel="steps", xscale="log")
            axes.grid(alpha=0.25)
            rate_axis(axes)
        panels[0].set_ylabel("win rate in training")
        for length, colour in colours.items():
            panels[0].plot([], [], color=colour, label=f"a run of {length:g} million steps")
        legend_below(figure)
    figure.savefig(out, dpi=130)


if __name__ == "__main__":
    run_command(main)
