"""wargus_lite/Battle-v0: a team of units against a defended lumber mill."""

from typing import Any

from wargus_lite.battle.catalogue import HELD_OUT_BATTLES, TRAINING_BATTLES
from wargus_lite.battle.envs.gym import TeamBattle, VectorBattle
from wargus_lite.battle.envs.parallel import ParallelBattle
from wargus_lite.common.aec import TurnByTurn

__all__ = ["HELD_OUT_BATTLES", "TRAINING_BATTLES", "env", "gym_env", "parallel_env", "vector_env"]

parallel_env = ParallelBattle
gym_env = TeamBattle
vector_env = VectorBattle


def env(*arguments: Any, **options: Any) -> TurnByTurn:
    """The battle as a PettingZoo AEC environment.

    Args:
        arguments, options: As for `parallel_env`.

    Returns:
        The environment, in which agents act in turn and the battle steps after the last.
    """
    return TurnByTurn(parallel_env(*arguments, **options))
