"""What is known of how a policy was trained: for how long, on what, and its learning curve."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from agents.evaluation.curves import block_means
from agents.loading.loader import FUNCTION, SCRIPT, LoadedPolicy


class Training(NamedTuple):
    steps: float  # or NaN, if nothing says
    battle: str
    curve: np.ndarray  # (checks, 2) the steps so far, and the win rate


def training_of(policy: LoadedPolicy) -> Training:
    if (battle := policy.battle) is None:
        told = {SCRIPT: "hand-written", FUNCTION: "a function"}.get(policy.kind, f"a {policy.kind}")
        return Training(0 if policy.kind == SCRIPT else np.nan, told, np.zeros((0, 2)))
    # The reward only taught it, and the wins are of the same battle whatever it was.
    options = {name: each for name, each in battle.options.items() if name != "reward"}
    curve = np.reshape(getattr(policy.content, "curve", ()) or _from_its_run(policy), (-1, 2))
    steps = getattr(policy.content, "steps", None) or (curve[-1, 0] if len(curve) else np.nan)
    return Training(steps, replace(battle, options=options).name(), curve)


def seed_of(policy: LoadedPolicy) -> int | None:
    """The one that it was trained with, which names its file."""
    number = Path(policy.name).stem.removeprefix("seed-")
    return int(number) if number.isdecimal() else None


def _from_its_run(policy: LoadedPolicy) -> np.ndarray:
    """For the files that hold no curve: OLPOMDP's teams, and networks up to format 2."""
    file = Path(policy.name)
    run = file.absolute().parent.parent if file.is_file() else file
    checks, episodes = run / "checks.csv", run / "episodes.csv"
    if not ((run / "policies").is_dir() and (checks.is_file() or episodes.is_file())):
        return np.zeros(0)
    table = pd.read_csv(checks if checks.is_file() else episodes)
    own = table[table["seed"] == seed_of(policy)]
    if checks.is_file():
        return own[["env_steps", "win_rate"]].to_numpy()
    if own.empty or table["scenario"].nunique() > 1:
        return np.zeros(0)
    ends, rates = block_means(own["won"].to_numpy()[None])
    return np.column_stack([own["steps"].cumsum().to_numpy()[ends - 1], rates[0]])
