"""The interactive windows: watching a replay, and commanding the team."""

from wargus_lite.battle.windows.playing import Playing
from wargus_lite.battle.windows.stage import run
from wargus_lite.battle.windows.watching import Watching

__all__ = ["Playing", "Watching", "run"]
