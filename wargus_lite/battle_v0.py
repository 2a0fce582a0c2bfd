"""wargus_lite/Battle-v0: a team of units against a defended lumber mill."""

from typing import Any

from wargus_lite.api.aec import TurnByTurn
from wargus_lite.battle.generated import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite.battle.parallel import ParallelBattle
from wargus_lite.battle.team import TeamBattle, VectorBattle

__all__ = ["HELD_OUT_BATTLES", "TRAINING_BATTLES", "env", "gym_env", "parallel_env", "vector_env"]

parallel_env = ParallelBattle
gym_env = TeamBattle
vector_env = VectorBattle


def env(*arguments: Any, **options: Any) -> TurnByTurn:
    return TurnByTurn(parallel_env(*arguments, **options))
