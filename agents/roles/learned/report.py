"""What a run of the role learner found: the roles, who takes them and why, and their history."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from agents.common.runs import Run
from agents.evaluation.figures import COLOURS, legend_below, new_figure
from agents.evaluation.tables import Report, ResultTable
from agents.ppo.training import Stretch
from agents.roles.learned.gate import RoleGate
from agents.roles.learned.training import RoleConfig, training_wins
from agents.roles.learned.traits import TRAITS
from agents.roles.learned.watching import DEEDS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEW_WINS = 0.05
_LEAST_SLOPE = 0.2  # in logits for each spread, for a trait to be named
_LEAST_DEED = 0.1
_MOST_DRAWN = 5  # seeds
_COLUMNS = "seed", "units", "role", "share", "taken by those with", "what they do"


def explain_roles(config: RoleConfig, past: Mapping[int, Sequence[Stretch]], run: Run) -> Report:
    """Also writes roles.csv, shares.csv and shares.png."""
    rows, history, notes = [], [], []
    for seed, stretches in past.items():
        last, gate = stretches[-1], RoleGate.from_arrays(stretches[-1])
        kinds = config.starts(seed).kind_names(gate)
        kinds = [name + f" ({n + 1})" * (kinds.count(name) > 1) for n, name in enumerate(kinds)]
        for kind, role in zip(*last["shares"].nonzero(), strict=True):
            named = seed, kinds[kind], gate.names[role], float(last["shares"][kind, role])
            why = _reasons(gate.slopes[kind], last["shares"][kind], role)
            rows.append([*named, why, _deeds(last["deeds"][kind, role])])
        history += [
            (seed, each["env_steps"], kinds[kind], gate.names[role], share)
            for each in stretches
            for (kind, role), share in np.ndenumerate(each["shares"])
        ]
        if config.priors and not last["head_start"]:
            notes.append(
                f"Seed {seed} began from scratch: its prior won under a fifth of the battles."
            )
        notes += [_failure(seed, stretches)] * int(
            max(last["check"], training_wins(last)) < _FEW_WINS
        )
    shares = pd.DataFrame(history, columns=["seed", "env_steps", "units", "role", "share"])
    run.write_table("roles.csv", pd.DataFrame(rows, columns=_COLUMNS))
    run.write_table("shares.csv", shares)
    run.write_figure("shares.png", _figure(shares[shares["seed"].isin(list(past)[:_MOST_DRAWN])]))
    shown = [[*row[:3], f"{row[3]:.0%}", *row[4:]] for row in rows]
    return [ResultTable("The roles, each named after its anchor", _COLUMNS, shown), *notes]


def _reasons(slopes: np.ndarray, shares: np.ndarray, role: int) -> str:
    """The traits that most set a role apart from the others of its kind."""
    others = shares * (np.arange(len(shares)) != role)
    if not others.any():
        return "all of this kind"
    leads = slopes[role] - others @ slopes / others.sum()
    least = max(_LEAST_SLOPE, np.abs(leads).max() / 2)
    named = [trait for trait in np.argsort(-np.abs(leads))[:2] if abs(leads[trait]) >= least]
    words = (f"{'high' if leads[trait] > 0 else 'low'} {TRAITS[trait]}" for trait in named)
    return "; ".join(words) or "no clear trait"


def _deeds(counts: np.ndarray) -> str:
    shares = counts / max(counts.sum(), 1)
    common = (deed for deed in np.argsort(-shares) if shares[deed] >= _LEAST_DEED)
    return "; ".join(f"{DEEDS[deed]} {shares[deed]:.0%}" for deed in common)


def _failure(seed: int, stretches: Sequence[Stretch]) -> str:
    last = stretches[-1]
    wins = sum(each["log/wins"].sum() for each in stretches)
    episodes = sum(each["log/episodes"].sum() for each in stretches)
    text = f"Seed {seed} has not learned to win. In training it won {wins:,} of {episodes:,}."
    if not last["gate/slopes"].any():
        text += " Its gate has learned nothing, so those roles are no findings."
    text += f" Now {last['time_outs']:.0%} of its episodes run out of time."
    if np.count_nonzero(last["shares"], axis=1).max() == 1:
        text += " Its gate gives all equal units one role."
    return text + " Try more --steps, or train on an easier battle and give that run as --prior."


def _figure(shares: pd.DataFrame) -> "Figure":
    seeds, kinds = shares["seed"].unique(), shares["units"].unique()
    roles = list(shares["role"].unique())
    with new_figure(1.5 + 3 * len(kinds), 1.6 + 1.7 * len(seeds), "Roles in training") as figure:
        panels: Any = figure.subplots(
            len(seeds), len(kinds), sharex=True, sharey=True, squeeze=False
        )
        for (seed, kind), own in shares.groupby(["seed", "units"]):
            axes = panels[list(seeds).index(seed), list(kinds).index(kind)]
            table = own.pivot(index="env_steps", columns="role", values="share")
            table = table.reindex(columns=roles, fill_value=0)
            axes.stackplot(
                table.index / 1e6, 100 * table.T.to_numpy(), labels=roles, colors=COLOURS
            )
            axes.set(title=f"{kind}, seed {seed}", ylim=(0, 100))
        for axes in panels[:, 0]:
            axes.set_ylabel("% of the units")
        for axes in panels[-1]:
            axes.set_xlabel("million steps")
        legend_below(figure, 3)
    return figure
