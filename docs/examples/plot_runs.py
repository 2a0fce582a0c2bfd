"""The learning curves of network runs: a panel for each battle, and a thin line for each seed."""

from pathlib import Path

import pandas as pd
import typer
from matplotlib.figure import Figure

from wargus_lite_scripts.terminal import run_command

UPDATES = 25  # that each point is over


def main(runs: list[Path], out: Path = Path("runs.png")) -> None:
    """Draw the win rates in training of some runs of `train --method mappo`."""
    if out.exists():
        raise typer.BadParameter(f"{out} exists already")
    updates = pd.concat(pd.read_csv(run / "updates.csv").assign(run=str(run)) for run in runs)
    updates["length"] = (updates.groupby("run")["env_steps"].transform("max") / 1e6).round(1)
    colours = {length: f"C{place}" for place, length in enumerate(sorted(set(updates["length"])))}
    battles = updates.groupby(updates["scenario"].str.partition(",")[0].to_numpy(), sort=False)
    figure = Figure(figsize=(2.6 * len(battles) + 1, 3.3), layout="constrained")
    panels = figure.subplots(1, len(battles), sharey=True, squeeze=False)[0]
    for axes, (battle, own) in zip(panels, battles, strict=True):
        for (length, *_), rows in own.groupby(["length", "run", "seed"]):
            sums = rows[["wins", "episodes"]].rolling(UPDATES, center=True).sum()
            rates = 100 * sums["wins"] / sums["episodes"]
            axes.plot(rows["env_steps"], rates, color=colours[length], linewidth=1)
        axes.set(title=battle, xlabel="steps", xscale="log", ylim=(-3, 103))
        axes.grid(alpha=0.25)
    panels[0].set_ylabel("wins in training, %")
    for length, colour in colours.items():
        panels[0].plot([], [], color=colour, label=f"a run of {length:g} million steps")
    figure.legend(loc="outside lower center", ncols=len(colours))
    figure.savefig(out, dpi=120)


if __name__ == "__main__":
    run_command(main)
