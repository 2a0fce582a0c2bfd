import numpy as np
import pytest

from wargus_lite import tiger_v0, uav_pursuit_v0
from wargus_lite.tabular.disclosure import opponent_models, reward_range


def models_of(game):
    return opponent_models(game, 1, list(game.opponents.values()))


def test_rivalry_makes_the_range_depend_on_the_opponents_action():
    game = tiger_v0.game(rivalry=0.5, public_growl=True)
    models = models_of(game)
    assert reward_range(game.model) == (-105, 60)
    assert (models["highest"] - models["lowest"]).tolist() == [[110, 165, 165]] * 3


def test_only_a_public_growl_tells_what_the_opponent_heard():
    assert models_of(tiger_v0.game())["public"].all()
    models = models_of(tiger_v0.game(public_growl=True))
    assert (models["public"] == np.kron(np.eye(2), np.ones((3, 3)))).all()
    assert models["signal"][0, 1] == pytest.approx([0.9, 0.05, 0.05] * 2)  # listening to open-left


def test_the_prey_cannot_escape_before_its_third_step():
    models = models_of(uav_pursuit_v0.game())
    assert models["lowest"].tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [-1, 0, -1, 0]]
    assert models["highest"][0].tolist() == [0, 0, 1, 0]  # only flying left can meet the predator
