import json

import pytest

from wargus_lite import tiger_v0
from wargus_lite.finite_games import Match, load_match, match_arguments, policy_tree
from wargus_lite.tabular import Controller, SavedPolicy

MATCH = load_match("tiger", 20, "listener", discount=0.5)
EAGER = MATCH.policy([MATCH.game.opponents["eager"]])  # listens and opens by turns, for ever


def test_a_policy_with_cycles_is_saved_valued_played_and_drawn():
    policy = SavedPolicy.from_text(EAGER.text(), "it")
    opening = 0.85 * 10 - 0.15 * 100
    by_hand = (-1 + 0.5 * opening) * sum(0.25**pair for pair in range(10))
    assert load_match(**match_arguments(policy)).value(policy.agents) == pytest.approx(by_hand)
    [player] = policy.players()
    assert [player(seen) for seen in (6, 0, 0, 5, 5, 0)] == [0, 2, 0, 1, 0, 2]
    assert str(policy_tree(policy).children[-1].label).endswith("open-left [2]")


def test_a_game_made_by_hand_is_not_taken_for_the_stock_one():
    policy = Match(tiger_v0.game(rivalry=1)).policy(EAGER.agents)
    with pytest.raises(ValueError, match="your own tiger_v0 is neither"):
        load_match(**match_arguments(policy))


def test_a_stochastic_policy_is_not_saved_as_another():
    with pytest.raises(ValueError, match="deterministic"):
        MATCH.policy([Controller.blind([0.5, 0.5, 0], 6)]).text()


@pytest.mark.parametrize("key", ["start", "actions", "edges", "defaults", "default_row"])
@pytest.mark.parametrize("value", [None, -1, 0.5, 10**30, [9, 9, 9], [[0, 0, 9]], [[0]], "x"])
def test_damage_to_any_array_is_refused(key, value):
    content = json.loads(EAGER.text())
    content["agents"][0][key] = value
    with pytest.raises(ValueError, match="it is damaged"):
        SavedPolicy.from_text(json.dumps(content), "it")
