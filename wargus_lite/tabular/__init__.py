"""Finite games: one engine plays any table of states, actions and outcomes.

Describe your own with `from_rules`, wrap it in a `Game`, and open it in one of the three views.
"""

from wargus_lite.tabular import plain_drawing
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.disclosure import opponent_models, reward_range
from wargus_lite.tabular.files.reader import read_model
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.gym_views import FiniteEnv, FiniteVectorEnv
from wargus_lite.tabular.model import Model, Names, Outcome, from_rules
from wargus_lite.tabular.parallel_view import FiniteParallelEnv
from wargus_lite.tabular.saved_policy import SavedPolicy

__all__ = [
    "Controller",
    "FiniteEnv",
    "FiniteParallelEnv",
    "FiniteVectorEnv",
    "Game",
    "Model",
    "Names",
    "Outcome",
    "SavedPolicy",
    "from_rules",
    "opponent_models",
    "plain_drawing",
    "read_model",
    "reward_range",
]
