"""Learning curves: Taylor and Stone's measures of transfer, and their pictures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.evaluation.intervals import (
    bootstrap,
    bootstrap_band,
    interquartile_mean,
    paired_difference,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WINDOW = 20  # episodes, for the jumpstart and the threshold
FINAL_WINDOW = 100
THRESHOLD = 0.8
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")


def trailing_mean(runs: np.ndarray, window: int) -> np.ndarray:
    """Along the last axis, the mean of the last `window` entries, or of all so far."""
    sums = np.cumsum(runs, axis=-1, dtype=float)
    sums[..., window:] -= sums[..., :-window].copy()
    return sums / np.minimum(np.arange(1, runs.shape[-1] + 1), window)


def episodes_to_reach(runs: np.ndarray, level: Any, window: int) -> np.ndarray:
    """For each run, the episode that ends its first full window at `level`; infinite if none."""
    window = min(window, runs.shape[-1])
    reached = trailing_mean(runs, window)[..., window - 1 :] >= np.asarray(level)[..., None] - 1e-9
    return np.where(reached.any(axis=-1), reached.argmax(axis=-1) + window, np.inf)


def window_names(episodes: int) -> tuple[str, str]:
    return f"first {min(WINDOW, episodes)}", f"last {min(FINAL_WINDOW, episodes)}"


def over_seeds(rates: np.ndarray, less: np.ndarray | None = None) -> dict[str, float]:
    """Of one rate a seed or, with `less`, of its lead over another method's rate."""
    estimate = bootstrap(rates) if less is None else paired_difference(rates, less)
    values = rates if less is None else rates - less
    return estimate._asdict() | {"interquartile_mean": interquartile_mean(values)}


def transfer_measures(won: np.ndarray) -> dict[str, Any]:
    """From wins of shape (seeds, episodes)."""
    needed = episodes_to_reach(won, THRESHOLD, WINDOW)
    return {
        "jumpstart": over_seeds(won[:, :WINDOW].mean(axis=1)),
        "final": over_seeds(won[:, -FINAL_WINDOW:].mean(axis=1)),
        "area": over_seeds(won.mean(axis=1)),
        "median_episodes_to_threshold": float(np.median(needed)),
        "never_reached": int(np.isinf(needed).sum()),
    }


def block_means(runs: np.ndarray, blocks: int = 25) -> tuple[np.ndarray, np.ndarray]:
    """The last episode of each block of episodes, and each run's mean within the block."""
    ends = np.unique(np.linspace(0, runs.shape[1], blocks + 1).astype(int))
    return ends[1:], np.add.reduceat(runs.astype(float), ends[:-1], axis=1) / np.diff(ends)


def draw_curves(
    axes: "Axes", x: Any, curves: Mapping[str, np.ndarray], order: Sequence[str] = ()
) -> None:
    """Win rates of shape (seeds, points), as means and 95% bands. `order` fixes the colours."""
    for name, runs in curves.items():
        colour = COLOURS[[*order, *curves].index(name) % len(COLOURS)]
        mean, low, high = bootstrap_band(runs)
        axes.plot(x[: len(mean)], mean, color=colour, label=name, linewidth=1.6)
        axes.fill_between(x[: len(mean)], low, high, color=colour, alpha=0.12, linewidth=0)
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def curve_figure(won: np.ndarray, title: str) -> "Figure":
    """One learning curve, from wins of shape (seeds, episodes)."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    ends, runs = block_means(won)
    draw_curves(axes, ends, {"wins": runs})
    axes.set(xlabel="episode", ylabel="win rate")
    axes.set_title(title, parse_math=False)
    return figure
