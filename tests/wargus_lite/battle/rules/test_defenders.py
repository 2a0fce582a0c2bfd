"""The AI of the units that no agent commands."""

import pytest

from tests.wargus_lite.battle.boards import Fight
from wargus_lite.battle.types import Event

KNIGHT = "enemy_knight_0"


@pytest.mark.parametrize("behaviour", ["guard", "hunt"])
@pytest.mark.parametrize(("gap", "reacts"), [(6, True), (7, False)])
def test_a_defender_attacks_within_its_reaction_range(behaviour, gap, reacts):
    fight = Fight("d" + "." * (gap - 1) + "K", defenders=behaviour).play(5)
    assert bool(fight.victims(KNIGHT)) == bool(fight.trail(KNIGHT)) == reacts


def test_a_rusher_comes_from_any_distance():
    assert Fight("d" + "." * 30 + "K", defenders="rush").play(15).victims(KNIGHT)


def test_a_defender_that_stands_fights_but_never_walks():
    fight = Fight("a..Kd", defenders="stand").play(5, archer_0=KNIGHT)
    assert set(fight.victims(KNIGHT)) == {"dummy_0"}
    assert not fight.trail(KNIGHT)


def test_a_passive_defender_does_nothing_even_when_hit():
    fight = Fight("fK", defenders="passive").play(5, footman_0=KNIGHT)
    assert fight.wounds(KNIGHT)
    assert not fight.victims(KNIGHT)


@pytest.mark.parametrize(
    ("picture", "behaviour", "victim"),
    [
        ("b....K.a", "guard", "ballista_0"),  # priority outweighs three tiles
        ("f....K.a", "guard", "archer_0"),  # but a little priority does not
        ("a...K.a", "guard", "archer_1"),
        ("b.K....a", "hunt", "archer_0"),  # the fewest hit points
    ],
)
def test_whom_a_defender_prefers(picture, behaviour, victim):
    assert Fight(picture, defenders=behaviour).play(4).victims(KNIGHT)[0] == victim


def test_a_guard_hit_from_afar_slays_its_attacker_and_returns_to_its_post():
    fight = Fight(
        "u...........K.........d", "types.custom = {like = 'archer', range = 12}", defenders="guard"
    )
    assert not fight.play(3).trail(KNIGHT)
    trail = fight.play(custom_0=KNIGHT).play(30).trail(KNIGHT)
    assert set(fight.victims(KNIGHT)) == {"custom_0"}
    assert (min(trail), trail[-1]) == ((1, 0), (12, 0))


def test_only_the_guard_that_is_hit_is_provoked():
    fight = Fight("b.......K.K", defenders="guard").play(4, ballista_0=KNIGHT)
    assert fight.trail(KNIGHT)
    assert not fight.trail("enemy_knight_1")


def test_a_blocked_defender_fights_whoever_is_in_its_way():
    fight = Fight("b.aK", defenders="guard").play(2)
    assert fight.events(Event.AIM, KNIGHT)["other"][0] == fight.names.index("ballista_0")
    assert fight.victims(KNIGHT)[0] == "archer_0"


@pytest.mark.parametrize(("gap", "fires"), [(6, True), (7, False)])
def test_a_tower_fires_within_its_range(gap, fires):
    picture = "d" + "." * (gap - 1) + "W. " + "." * (gap + 2)
    swings = Fight(picture, defenders="guard").play(6).cycles(Event.SWING, "enemy_tower_0")
    assert swings == ([0, 60, 120] if fires else [])
