"""What is known of how a policy was trained: for how long, on what, and its learning curve."""

from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from agents.evaluation.curves import block_means
from agents.loading.loader import SCRIPT, LoadedPolicy
from agents.loading.sources import seed_in


class Training(NamedTuple):
    steps: float  # or NaN, if nothing says
    battle: str
    remarks: str
    curve: np.ndarray  # (checks, 2) the steps so far, and the win rate


def training_of(policy: LoadedPolicy) -> Training:
    """A user's function tells it by the attributes `steps`, `trained_on` and `curve`."""
    content, battle = policy.content, policy.battle
    if policy.kind == SCRIPT:
        return Training(0, "hand-written", "", np.zeros((0, 2)))
    curve = getattr(content, "curve", ())
    curve = np.reshape(_from_its_run(policy) if battle and not len(curve) else curve, (-1, 2))
    steps: Any = getattr(content, "steps", None)
    if not isinstance(steps, Real):
        steps = curve[-1, 0] if len(curve) else np.nan
    steps = float(steps)
    unknown = f"a {policy.kind}" if np.isnan(steps) else "an unnamed battle"
    name = battle.name_without_reward if battle else getattr(content, "trained_on", unknown)
    return Training(steps, str(name), ", ".join(getattr(content, "remarks", ())), curve)


def _from_its_run(policy: LoadedPolicy) -> np.ndarray:
    """For the files that hold no curve: OLPOMDP's teams, and networks up to format 2."""
    file = Path(policy.name)
    run = file.absolute().parent.parent if file.is_file() else file
    checks, episodes = run / "checks.csv", run / "episodes.csv"
    if not ((run / "policies").is_dir() and (checks.is_file() or episodes.is_file())):
        return np.zeros(0)
    table = pd.read_csv(checks if checks.is_file() else episodes)
    own = table[table["seed"] == seed_in(policy.name)]
    if checks.is_file():
        return own[["env_steps", "win_rate"]].to_numpy()
    if own.empty or table["scenario"].nunique() > 1:
        return np.zeros(0)
    ends, rates = block_means(own["won"].to_numpy()[None])
    return np.column_stack([own["steps"].cumsum().to_numpy()[ends - 1], rates[0]])
