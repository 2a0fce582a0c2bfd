from tests.wargus_lite.battle.boards import board
from tests.wargus_lite.battle.support import Hands
from wargus_lite import battle_v0
from wargus_lite.battle.types import Event
from wargus_lite.battle.windows import Playing

PALADIN, FOOTMAN = range(2)


def test_a_right_click_on_a_wounded_friend_heals_it():
    scenario = board("p.....f...A", "types.footman = {sight = 1}")
    game = Playing(battle_v0.gym_env(scenario, record=True, moves=True, defenders="stand"), 0)
    hands = Hands(game)
    hands.click(hands.unit(PALADIN))
    hands.right_click(hands.unit(FOOTMAN))
    assert game.notice == "Only wounded soldiers can be healed"
    game.step()
    hands.right_click(hands.unit(FOOTMAN))
    game.step()
    events = game.recording.events
    assert events[events["kind"] == Event.HEAL][["unit", "value"]].tolist() == [(FOOTMAN, 60)]
