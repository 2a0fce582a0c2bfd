"""`train` by IPPO or MAPPO: its run, tables, curves and logs."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from agents.common.storage import part_of
from agents.evaluation import curves
from agents.ppo.settings import need
from agents.ppo.training import (
    CHECK_EPISODES,
    Plan,
    Stretch,
    check_plan,
    network_of,
    train_seeds,
)
from wargus_lite_scripts.output import open_run
from wargus_lite_scripts.terminal import console, percent, print_table, progress_bar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAVED_OPTIONS = "defenders", "terrain", "difficulty", "team_size", "mirrored"
_POINTS = 30  # of a curve


def train_networks(
    plan: Plan,
    settings: dict[str, Any],
    tensorboard: bool,
    out: Path | None,
    workers: int | None,
    cluster: str | None,
) -> None:
    """`settings` are the run's so far, with its scenario, method and seeds."""
    check_plan(plan)
    if tensorboard:
        need("tensorboard")
    seeds = settings["seeds"]
    settings |= {"steps": plan.steps, "learning": asdict(plan.settings), "device": plan.device}
    settings |= {"self_play": plan.self_play, "torch": _torch_version()}
    with open_run("train", settings, out, workers, cluster) as run:
        with progress_bar("Steps") as progress, ExitStack() as stack:
            boards: dict[int, Any] = {}

            def report(number: int, latest: Mapping[int, Stretch]) -> None:
                progress(plan.steps * (number + 1) // plan.stretches, plan.steps)
                for seed, stretch in latest.items() if tensorboard else ():
                    if seed not in boards:
                        boards[seed] = stack.enter_context(_board(run.folder, seed))
                    _log(boards[seed], stretch)

            progress(0, plan.steps)
            past = train_seeds(plan, seeds, run, report)
        metadata = plan.make_env(num_envs=1).metadata
        own = {name: settings[name] for name in _SAVED_OPTIONS if name in settings}
        rows = []
        for seed, (*_, last) in past.items():
            with run.file(name := f"policies/seed-{seed}.npz") as path:
                network_of(last, metadata, **own).save(path)
            rows.append([seed, f"{last['env_steps']:,}", f"{last['check']:.0%}", run.folder / name])
        title = f"{settings['method'].upper()} on {settings['scenario']}"
        title += f" ({settings['difficulty']})" if "difficulty" in settings else ""
        title += " under fog" * settings["fog"] + ", in self-play" * plan.self_play
        print_table(title, ["seed", "steps", f"wins in {CHECK_EPISODES} more", "policy"], rows)
        if plan.self_play:
            console.print("Those wins are against the map's own AI, which it never met.")
        final = np.array([stretches[-1]["check"] for stretches in past.values()])
        if len(seeds) > 1:
            console.print(f"With a 95% interval over seeds: {percent(curves.over_seeds(final))}")
        updates = pd.concat(_updates(each, seed) for seed in seeds for each in past[seed])
        checks = pd.DataFrame(
            [(seed, each["env_steps"], each["check"]) for seed in seeds for each in past[seed]],
            columns=["seed", "env_steps", "win_rate"],
        )
        run.write_table("updates.csv", updates)
        run.write_table("checks.csv", checks)
        run.write_figure("curve.png", _figure(updates, checks, seeds, title, plan))
        by_seed = [stretches[-1]["env_steps"] for stretches in past.values()]
        summary = {"env_steps": sum(by_seed), "env_steps_by_seed": by_seed}
        run.finish(summary | {"saved_win_rates": final, "final": curves.over_seeds(final)})


def _torch_version() -> str:
    from importlib.metadata import version

    return version("torch")


def _updates(stretch: Stretch, seed: int = 0) -> pd.DataFrame:
    table = pd.DataFrame(part_of(stretch, "log"))
    steps = table.pop("steps")
    table.insert(0, "env_steps", stretch["env_steps"] - steps.sum() + steps.cumsum())
    table.insert(0, "seed", seed)
    return table


def _board(folder: Path, seed: int) -> Any:
    from torch.utils.tensorboard import SummaryWriter

    # A continued run logs all again, so TensorBoard is told to drop what it has.
    return SummaryWriter(str(folder / "tensorboard" / f"seed-{seed}"), purge_step=0)


def _log(board: Any, stretch: Stretch) -> None:
    for update in _updates(stretch).to_dict("records"):
        for name in "entropy", "value_error":
            board.add_scalar(f"training/{name}", update[name], update["env_steps"])
        if update["episodes"]:
            rate = update["wins"] / update["episodes"]
            board.add_scalar("training/win_rate", rate, update["env_steps"])
    board.add_scalar("check/win_rate", stretch["check"], stretch["env_steps"])
    board.flush()


def _figure(
    updates: pd.DataFrame, checks: pd.DataFrame, seeds: Sequence[int], title: str, plan: Plan
) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    point = np.minimum(updates["env_steps"] * _POINTS // plan.steps, _POINTS - 1)
    sums = updates.groupby(["seed", point])[["wins", "episodes"]].sum()
    rates = (sums["wins"] / sums["episodes"]).unstack().dropna(axis="columns")
    names = ["in training" + ", against past selves" * plan.self_play, "in fresh episodes"]
    names[1] += ", against the map's AI" * plan.self_play
    middles = (rates.columns.to_numpy() + 0.5) * plan.steps / _POINTS
    curves.draw_curves(axes, middles, {names[0]: rates.to_numpy()}, names)
    steps, fresh = checks[["env_steps", "win_rate"]].to_numpy().reshape(len(seeds), -1, 2).T
    axes.plot(steps, fresh, "o", color=curves.COLOURS[1], markersize=3)[0].set_label(names[1])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="steps", ylabel="win rate", xlim=(0, None))
    axes.set_title(title, parse_math=False)
    axes.legend(loc="best")
    return figure
