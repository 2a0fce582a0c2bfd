"""Damage, cooldowns, missiles and splash, against the figures of Wargus."""

import pytest
from scipy.stats import chisquare

from tests.wargus_lite.battle.boards import Fight
from wargus_lite.battle.scenarios.reader import stock_types
from wargus_lite.battle.types import DRAW, Event

FIGURES = """hit_points armor basic_damage piercing_damage min_range range sight size priority
    walk_cycles attack_cycles release_cycle"""
WARGUS = {
    "footman": (60, 2, 6, 3, 0, 1, 4, 1, 60, 16, 25, 9),
    "archer": (40, 0, 3, 6, 0, 4, 5, 1, 55, 16, 65, 10),
    "ranger": (50, 0, 3, 6, 0, 4, 6, 1, 57, 16, 65, 10),
    "knight": (90, 4, 8, 4, 0, 1, 4, 1, 63, 12, 25, 9),
    "paladin": (90, 4, 8, 4, 0, 1, 5, 1, 65, 12, 25, 9),
    "ballista": (110, 0, 80, 0, 2, 8, 9, 1, 70, 32, 200, 25),
    "tower": (130, 20, 4, 12, 0, 6, 9, 2, 40, 0, 60, 0),
    "cannon_tower": (160, 20, 50, 0, 2, 7, 9, 2, 40, 0, 151, 0),
    "lumbermill": (600, 20, 0, 0, 0, 0, 1, 3, 25, 0, 0, 0),
}


def test_the_stock_figures():
    found = {
        name: tuple(getattr(kind, figure) for figure in FIGURES.split())
        for name, kind in stock_types().items()
    }
    assert found == WARGUS


@pytest.mark.parametrize(("armor", "least", "most"), [(0, 6, 12), (3, 5, 9), (20, 3, 5)])
def test_damage_is_uniform_from_half_to_full(armor, least, most):
    fight = Fight("kU", f"types.custom = {{hit_points = 30000, armor = {armor}}}")
    wounds = fight.play(600, knight_0="enemy_custom_0").wounds("enemy_custom_0")
    assert set(wounds) == set(range(least, most + 1))
    assert chisquare([wounds.count(damage) for damage in set(wounds)]).pvalue > 0.001


@pytest.mark.parametrize(
    ("picture", "name", "first_hit", "period"),
    [
        ("fD", "footman_0", 9, 25),
        ("a...D", "archer_0", 10 + 4, 65),
        ("b.....D", "ballista_0", 25 + 2 * 6, 200),
    ],
)
def test_blows_land_after_release_and_flight_and_repeat_by_the_cooldown(
    picture, name, first_hit, period
):
    fight = Fight(picture).play(20, **{name: "enemy_dummy_0"})
    assert fight.cycles(Event.HURT, "enemy_dummy_0") == list(range(first_hit, 600, period))


def test_a_new_order_neither_cancels_an_attack_nor_shortens_its_cooldown():
    fight = Fight("D.a.D").play(3, archer_0="enemy_dummy_0").play(3, archer_0="enemy_dummy_1")
    assert fight.cycles(Event.HURT, "enemy_dummy_0") == [12, 77]
    assert fight.cycles(Event.HURT, "enemy_dummy_1") == [142]


def test_range_is_euclidean_and_rounded_down():
    reaches = Fight("a.... ..... ....D").play(archer_0="enemy_dummy_0")  # 4.47 tiles
    too_far = Fight("a.... ..... ..... ....D").play(archer_0="enemy_dummy_0")  # 5 tiles
    assert (len(reaches.trail("archer_0")), len(too_far.trail("archer_0"))) == (0, 1)


def test_range_is_measured_to_the_nearest_tile_of_a_building():
    fight = Fight("M...... ....... ......a").play(archer_0="enemy_lumbermill_0")
    assert not fight.trail("archer_0")
    assert fight.wounds("enemy_lumbermill_0")


def test_an_arrow_follows_a_runner_and_a_bolt_misses():
    picture = "b.....k........ ...a........... D.............."
    fight = Fight(picture, "types.knight.walk_cycles = 8", moves=True)
    fight.play(2, ballista_0="knight_0", archer_0="knight_0", knight_0="E")
    shooters = [fight.names[row] for row in fight.events(Event.HURT, "knight_0")["other"]]
    assert shooters == ["archer_0"]
    assert len(fight.events(Event.LAUNCH, "ballista_0")) == 1


def test_a_bolt_does_a_quarter_on_the_eight_tiles_around_to_friends_too():
    fight = Fight("......d.. b....D.D. ....D....").play(1400, ballista_0="enemy_dummy_0")
    assert set(fight.wounds("enemy_dummy_0")) <= set(range(40, 81))
    assert set(fight.wounds("dummy_0")) == set(range(10, 21))
    assert set(fight.wounds("enemy_dummy_2")) == set(range(10, 21))
    assert not fight.wounds("enemy_dummy_1")


def test_a_bolt_never_hurts_its_firer():
    fight = Fight("uD", "types.custom = {like = 'ballista', min_range = 0}")
    fight.play(2, custom_0="enemy_dummy_0")
    assert fight.wounds("enemy_dummy_0")
    assert not fight.wounds("custom_0")


def test_a_unit_inside_its_minimum_range_backs_off():
    fight = Fight("..bD").play(3, ballista_0="enemy_dummy_0")
    assert fight.trail("ballista_0") == [(1, 0)]
    assert fight.cycles(Event.SWING, "ballista_0") == [32]


def test_a_cornered_ballista_and_a_cannon_tower_cannot_fire_point_blank():
    fight = Fight("bC. f..", defenders="guard").play(10, ballista_0="enemy_cannon_tower_0")
    assert fight.victims("ballista_0") == fight.victims("enemy_cannon_tower_0") == []


def test_a_missile_outlives_its_firer():
    fight = Fight("fu.......D", "types.custom = {like = 'ballista', hit_points = 1}")
    fight.play(custom_0="enemy_dummy_0").play(footman_0="custom_0")
    assert fight.cycles(Event.HURT, "custom_0") == [39]
    assert fight.cycles(Event.HURT, "enemy_dummy_0") == [41]


def test_a_bolt_that_ends_both_sides_is_a_draw():
    frail = "types.custom = {like = 'ballista', hit_points = 1}"
    sniper = "types.archer = {hit_points = 1, range = 9, release_cycle = 0}"
    fight = Fight("u......aA", frail, sniper, control="both").play(custom_0="enemy_archer_0")
    fight.play(enemy_archer_0="custom_0")  # the arrow lands at cycle 38, and the bolt at 41
    assert fight.env.recording().winner == DRAW
    assert not any(info["won"] for info in fight.infos.values())
    assert not fight.env.agents
