"""Learning curves of OLPOMDP, MaskablePPO and MAPPO, by environment steps and by CPU time."""

import time
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import mappo
import maskable_ppo
import numpy as np
import pandas as pd
import torch
import typer
from common import Seed, play_fresh, use_one_core
from matplotlib.figure import Figure
from stable_baselines3.common.callbacks import BaseCallback

from agents import olpomdp
from agents.common import Policy
from agents.evaluation import draw_curves, episodes_to_reach, trailing_mean
from wargus_lite_scripts.output import Out, digest, open_run
from wargus_lite_scripts.terminal import print_table, progress_bar, run_command

WINDOW, LEVEL = 50, 0.9  # a run has learnt once it wins this share of so many episodes in a row
OLPOMDP_EPISODES = 1000
AXES = {"steps": "environment steps", "seconds": "CPU seconds"}
Episode = tuple[int, float, bool]  # at its end: the run's steps and process time, and if it was won
Trained = tuple[Policy, list[Episode]]
Result = dict[str, Any]


def _olpomdp(seed: int, share: float) -> Trained:
    env = gymnasium.make_vec("wargus_lite/Battle-v0", 1, scenario="training")
    features, clock = olpomdp.BattleFeatures(env.metadata), []
    zeros = np.zeros((1, len(env.metadata["agent_names"]), features.size))
    episodes = max(round(share * OLPOMDP_EPISODES), 1)
    history = olpomdp.learn(
        env,
        features,
        zeros,
        episodes,
        [seed],
        progress=lambda *_: clock.append(time.process_time()),
    )
    policy = olpomdp.SoftmaxPolicy(history.weights[0], features, seed)
    return policy, list(zip(history.steps[0].cumsum(), clock, history.won[0], strict=True))


class _EpisodeLog(BaseCallback):
    def __init__(self) -> None:
        super().__init__()
        self.episodes: list[Episode] = []

    def _on_step(self) -> bool:
        for row in np.flatnonzero(self.locals["dones"]):
            won = self.locals["infos"][row]["won"]
            self.episodes.append((self.num_timesteps, time.process_time(), won))
        return True


def _maskable_ppo(seed: int, share: float) -> Trained:
    log = _EpisodeLog()
    model = maskable_ppo.train(seed, max(round(share * maskable_ppo.STEPS), 1), log)
    return maskable_ppo.as_policy(model), log.episodes


def _mappo(seed: int, share: float) -> Trained:
    torch.manual_seed(seed)
    env, episodes = mappo.make_env(seed), []
    actor, steps = mappo.make_actor(env), max(round(share * mappo.STEPS), 1)
    for number, batch in enumerate(mappo.train(env, actor, mappo.make_critic(env), steps)):
        for step in np.flatnonzero(batch["next", "done"]):
            won = bool(batch["next", "team", "info", "won"][step, 0])
            episodes.append((number * mappo.BATCH + step + 1, time.process_time(), won))
    return mappo.as_policy(actor), episodes


METHODS = {"OLPOMDP": _olpomdp, "MaskablePPO": _maskable_ppo, "MAPPO": _mappo}


def measure(method: str, seed: int, share: float) -> Result:
    METHODS[method](seed, 0)  # one batch, to keep compiling and late imports off the clock
    start = time.process_time()
    policy, episodes = METHODS[method](seed, share)
    steps, clock, won = np.reshape(episodes, (-1, 3)).T
    fresh = play_fresh(policy, seed)
    return {
        "steps": steps.astype(int),
        "seconds": clock - start,
        "won": won.astype(bool),
        "fresh_wins": fresh.won.mean(),
        "fresh_return": fresh.returns.mean(),
    }


def summarise(result: Result) -> dict[str, float | None]:
    episode = episodes_to_reach(result["won"], LEVEL, WINDOW)
    learnt = len(result["won"]) >= WINDOW and np.isfinite(episode)
    summary = {key: result[key] for key in ("fresh_wins", "fresh_return")}
    for axis in AXES:
        summary[axis] = result[axis][-1]
        summary[f"{axis}_to_learn"] = result[axis][int(episode) - 1] if learnt else None
    return summary


def win_rates(results: list[Result], axis: str, grid: np.ndarray) -> np.ndarray:
    """(seeds, points): the share won of the latest episodes, as far as the shortest run goes."""
    reached = grid[grid <= min(result[axis][-1] for result in results)]
    rates = [np.r_[0, trailing_mean(result["won"], WINDOW)] for result in results]
    finished = [np.searchsorted(result[axis], reached, "right") for result in results]
    return np.array([rate[count] for rate, count in zip(rates, finished, strict=True)])


def draw(results: dict[str, list[Result]]) -> Figure:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (axis, label) in zip(panels, AXES.items(), strict=True):
        end = max(result[axis][-1] for runs in results.values() for result in runs)
        grid = np.geomspace(end / 1000, end, 300) if axis == "seconds" else np.linspace(0, end, 300)
        draw_curves(
            axes, grid, {name: win_rates(runs, axis, grid) for name, runs in results.items()}
        )
        axes.set(xlabel=label, xscale="log" if axis == "seconds" else "linear")
        axes.xaxis.set_major_formatter("{x:,g}")
    panels[0].locator_params("x", nbins=4)
    panels[0].set_ylabel(f"wins in the last {WINDOW} episodes")
    panels[0].legend(frameon=False, loc="lower right")
    return figure


def _show(summaries: list[dict[str, Any]]) -> None:
    columns = {
        "method": ("method", ""),
        "seed": ("seed", ""),
        "steps": ("steps", ","),
        "seconds": ("CPU s", ".1f"),
        "steps_to_learn": (f"steps to {LEVEL:.0%}", ","),
        "seconds_to_learn": (f"CPU s to {LEVEL:.0%}", ".1f"),
        "fresh_wins": ("fresh wins", ".1%"),
        "fresh_return": ("fresh return", ".1f"),
    }
    rows = [
        ["-" if row[key] is None else format(row[key], form) for key, (_, form) in columns.items()]
        for row in summaries
    ]
    print_table("The training map", [title for title, _ in columns.values()], rows)


def main(
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each method.")] = 3,
    seed: Seed = 0,
    share: Annotated[float, typer.Option(min=0.02, help="Scales the length of every run.")] = 1.0,
    out: Out = None,
) -> None:
    """Train each method on the training map, one run at a time, and draw the curves."""
    use_one_core()
    source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    versions = {name: metadata.version(name) for name in ("torch", "sb3-contrib", "torchrl")}
    settings = {"seeds": seeds, "seed": seed, "share": share, "examples": digest(source)} | versions
    runs = [(method, number) for method in METHODS for number in range(seed, seed + seeds)]
    jobs = {
        f"{method}-{number}": partial(measure, method, number, share) for method, number in runs
    }
    with open_run("trainers", settings, out) as run:
        with progress_bar("Training") as progress:
            results = dict(zip(runs, run.map("runs", jobs, progress).values(), strict=True))
        summaries, tables, by_method = [], [], {method: [] for method in METHODS}
        for (method, number), result in results.items():
            name = {"method": method, "seed": number}
            summaries.append(name | summarise(result))
            tables.append(pd.DataFrame(name | {key: result[key] for key in (*AXES, "won")}))
            by_method[method].append(result)
        _show(summaries)
        run.write_table("episodes.csv", pd.concat(tables))
        run.write_figure("curves.png", draw(by_method))
        run.finish({"runs": summaries})


if __name__ == "__main__":
    run_command(main)
