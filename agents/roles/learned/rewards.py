"""What a role pays its units, while the network learns it."""

import numpy as np

from agents.common.observation.reader import View
from agents.features.duties import HOME, Anchors
from agents.roles.learned.settings import RoleSettings


class RoleRewards:
    """Is called with each view of a batch in order, and gives each observer's pay for that step."""

    def __init__(self, settings: RoleSettings) -> None:
        self._settings = settings
        self._before: Anchors | None = None

    def __call__(
        self, view: View, duties: np.ndarray, now: Anchors, starts: np.ndarray
    ) -> np.ndarray:
        """`starts` marks the teams whose episode has just begun."""
        settings, before = self._settings, self._before or now
        self._before = now
        had = (before.row >= 0) & view.alive & ~starts.repeat(len(duties) // len(starts))
        alive, health = (view.units[name][view.table, before.row] for name in ("alive", "health"))
        # A dead unit's row is blank, but so is that of a walking enemy that the fog hides.
        hidden = ~alive & view.fog & before.can_hide
        harm = before.share * (before.health - health * alive) * ~hidden
        nearer = (now.row == before.row) * (before.gap - now.gap)
        served = settings.anchor_reward * np.where(duties == HOME, -harm, harm)
        away = settings.away_cost * now.gap.clip(max=1)
        return had * (settings.approach_reward * nearer + served) - away


def fading(done: float, settings: RoleSettings) -> float:
    """The share of those rewards that is still paid, after a share of the training."""
    return float(np.clip(2 - 2 * done / settings.shaping_share, 0, 1))
