"""Learning curves: Taylor and Stone's measures of transfer, and their pictures."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from agents.evaluation.figures import COLOURS, new_figure, rate_axis
from agents.evaluation.intervals import interval, over_seeds, student

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WINDOW = 20  # episodes, for the jumpstart and the threshold
FINAL_WINDOW = 100
THRESHOLD = 0.8


def trailing_mean(runs: np.ndarray, window: int) -> np.ndarray:
    """Smooth learning curves.

    Args:
        runs: Any array, with episodes on the last axis.
        window: How many episodes each mean is over; at the start, all so far.

    Returns:
        An array of the same shape.
    """
    sums = np.cumsum(runs, axis=-1, dtype=float)
    sums[..., window:] -= sums[..., :-window].copy()
    return sums / np.minimum(np.arange(1, runs.shape[-1] + 1), window)


def episodes_to_reach(runs: np.ndarray, level: Any, window: int) -> np.ndarray:
    """How long learning takes.

    Args:
        runs: Wins, with episodes on the last axis.
        level: The win rate to reach, for all runs or for each.
        window: How many episodes that rate is taken over.

    Returns:
        For each run, the episode that ends its first full window at `level`; infinite if none.
    """
    window = min(window, runs.shape[-1])
    reached = trailing_mean(runs, window)[..., window - 1 :] >= np.asarray(level)[..., None] - 1e-9
    return np.where(reached.any(axis=-1), reached.argmax(axis=-1) + window, np.inf)


def window_names(episodes: int) -> tuple[str, str]:
    return f"first {min(WINDOW, episodes)}", f"last {min(FINAL_WINDOW, episodes)}"


def mean_wins(won: np.ndarray) -> dict[str, float]:
    """The summary over seeds of wins of shape (seeds, episodes)."""
    rates = won.mean(axis=1)
    return over_seeds(rates, interval(rates, won.shape[1]))


def transfer_measures(won: np.ndarray) -> dict[str, Any]:
    """From wins of shape (seeds, episodes)."""
    needed = episodes_to_reach(won, THRESHOLD, WINDOW)
    return {
        "jumpstart": mean_wins(won[:, :WINDOW]),
        "final": mean_wins(won[:, -FINAL_WINDOW:]),
        "area": mean_wins(won),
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
    """Draw win rates as their means over seeds, with Student's 95% bands.

    Args:
        axes: Matplotlib's.
        x: Each point's place.
        curves: By name, rates of shape (seeds, points).
        order: Names that take the first colours, so that several panels agree.
    """
    for name, runs in curves.items():
        colour = COLOURS[[*order, *curves].index(name) % len(COLOURS)]
        mean, low, high = np.clip(student(runs), 0, 1)
        axes.plot(x[: len(mean)], mean, color=colour, label=name, linewidth=1.6)
        axes.fill_between(x[: len(mean)], low, high, color=colour, alpha=0.12, linewidth=0)
    rate_axis(axes)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def curve_figure(won: np.ndarray, title: str) -> "Figure":
    """One learning curve, from wins of shape (seeds, episodes)."""
    ends, runs = block_means(won)
    with new_figure(7, 4, title) as figure:
        axes = figure.subplots(subplot_kw={"xlabel": "episode", "ylabel": "win rate"})
        draw_curves(axes, ends, {"wins": runs})
    return figure
