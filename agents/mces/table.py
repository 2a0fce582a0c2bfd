"""The sample-size table: the paper's settings and figures, and summaries of audited trials."""

from typing import TYPE_CHECKING

import numpy as np

from agents.evaluation.intervals import bootstrap, wilson

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

OPPONENTS = "single", "mixed"
METHODS = "mces-p", "mces-ip", "racing"
PAPER_SETTINGS = {"tiger": (0.05, 0.1, 0.15), "uav-pursuit": (0.1, 0.1, 0.2)}  # ε, δ, φ
# Table 2 of Ceren (2016): mean samples per transformation, and mean k_m.
PAPER = {
    ("tiger", "single", "mces-p"): (102_775, 271_478),
    ("tiger", "mixed", "mces-p"): (142_137, 262_711),
    ("tiger", "single", "mces-ip"): (50_154, 119_859),
    ("tiger", "mixed", "mces-ip"): (82_940, 118_888),
    ("uav-pursuit", "single", "mces-p"): (48_325, 96_877),
    ("uav-pursuit", "mixed", "mces-p"): (46_210, 108_449),
    ("uav-pursuit", "single", "mces-ip"): (14_111, 20_843),
}
_SETTING = ["game", "opponent"]
_CELL = [*_SETTING, "method"]
_MEANS = [
    "moves", "samples_per_transform", "mean_k", "env_steps", "start_value", "value", "best_value",
    "sequences_kept", "regret", "regret_bound",
]  # fmt: skip


def cells(trials: "pd.DataFrame") -> "pd.DataFrame":
    """The means of each game, kind of opponent and method, beside the paper's."""
    groups = trials.groupby(_CELL, sort=False)
    table = groups[_MEANS].mean()
    table["trials"] = groups.size()
    table["samples_sd"] = groups["samples_per_transform"].std()
    table["failures"] = table["trials"] - groups["guarantee_held"].sum()
    table[["paper_samples", "paper_k"]] = [PAPER.get(cell, (np.nan,) * 2) for cell in table.index]
    return table.reset_index()


def comparisons(trials: "pd.DataFrame") -> "pd.DataFrame":
    """MCES-IP and racing against MCES-P, paired by seed. A saving is a ratio of means."""
    import pandas as pd

    rows = []
    for (game, opponent), group in trials.groupby(_SETTING, sort=False):
        plain, aware, racing = (group[group.method == m].set_index("seed") for m in METHODS)
        gain = bootstrap(racing.value - plain.value, (-np.inf, np.inf))
        samples = plain.samples_per_transform.mean(), aware.samples_per_transform.mean()
        rows.append({
            "game": game,
            "opponent": opponent,
            "ip_sample_saving": samples[0] / samples[1],
            "ip_step_saving": plain.env_steps.mean() / aware.env_steps.mean(),
            "same_policy": (plain.policy == aware.policy).mean(),
            "racing_step_saving": plain.env_steps.mean() / racing.env_steps.mean(),
            "racing_value_gain": gain.mean,
            "gain_low": gain.low,
            "gain_high": gain.high,
        })  # fmt: skip
    return pd.DataFrame(rows)


def failures(trials: "pd.DataFrame") -> "pd.DataFrame":
    """How often each method's guarantee, and its regret bound, failed the audit."""
    broken = trials.assign(
        failures=~trials.guarantee_held, regret_failures=trials.regret > trials.regret_bound + 1e-9
    ).groupby("method", sort=False)
    table = broken[["failures", "regret_failures"]].sum().assign(trials=broken.size())
    table["rate_at_most"] = [wilson(row.failures, row.trials).high for row in table.itertuples()]
    return table.reset_index()


def pruning_effects(trials: "pd.DataFrame", unpruned: "pd.DataFrame") -> "pd.DataFrame":
    """Trials beside their twins without pruning."""
    pairs = trials.merge(unpruned, on=[*_CELL, "seed"], suffixes=("", "_unpruned"))
    columns = [f"{name}{twin}" for name in ("env_steps", "value") for twin in ("", "_unpruned")]
    groups = pairs.groupby(_CELL, sort=False)
    return groups[columns].mean().assign(pairs=groups.size()).reset_index()


def belief_effects(trials: "pd.DataFrame", frozen: "pd.DataFrame") -> "pd.DataFrame":
    """MCES-IP's trials beside their twins with a frozen belief."""
    pairs = trials.merge(frozen, on=[*_CELL, "seed"], suffixes=("", "_frozen"))
    groups = pairs.groupby(_CELL, sort=False)
    names = {"samples_per_transform": "sample_saving", "env_steps": "step_saving"}
    table = groups[[f"{name}{twin}" for name in names for twin in ("", "_frozen")]].mean()
    for name, saving in names.items():
        table[saving] = table[f"{name}_frozen"] / table[name]
    return table.assign(pairs=groups.size()).reset_index()


def steps_figure(trials: "pd.DataFrame") -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    settings = trials.groupby(_SETTING, sort=False)
    for shift, method in enumerate(METHODS):
        for place, (_, group) in enumerate(settings):
            steps = group.env_steps[group.method == method]
            level = place + (shift - 1) / 4
            axes.plot(steps, np.full(len(steps), level), f"C{shift}.", alpha=0.25)
            label = method if place == 0 else None
            axes.plot(steps.mean(), level, f"C{shift}D", mec="black", label=label)
    axes.set_yticks(range(len(settings)), [", ".join(setting) for setting, _ in settings])
    axes.set(
        xscale="log", xlabel="Environment steps to a certified policy: each trial, and the mean"
    )
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=len(METHODS), frameon=False)
    return figure
