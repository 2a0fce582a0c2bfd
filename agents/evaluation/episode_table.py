"""Raw episodes as the rows of episodes.csv."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from agents.evaluation.battles import Outcomes

if TYPE_CHECKING:
    import pandas as pd


def episode_table(runs: Mapping[tuple[str, str], Outcomes], seeds: Sequence[int]) -> "pd.DataFrame":
    """`runs` holds arrays of shape (seeds, episodes), by scenario and method."""
    import pandas as pd

    def rows(scenario: str, method: str, outcomes: Outcomes) -> pd.DataFrame:
        episodes = outcomes.won.shape[1]
        columns = {
            "scenario": scenario,
            "method": method,
            "seed": np.repeat(seeds, episodes),
            "episode": np.tile(np.arange(1, episodes + 1), len(seeds)),
            "won": outcomes.won.ravel().astype(int),
            "return": outcomes.returns.ravel(),
            "steps": outcomes.steps.ravel(),
        }
        return pd.DataFrame(columns)

    return pd.concat([rows(*names, outcomes) for names, outcomes in runs.items()])
