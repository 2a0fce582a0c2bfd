"""The paladin's spell, with Wargus's figures: 6 mana a hit point, 6 tiles, 84 of 255 at first."""

import pytest

from tests.wargus_lite.battle.boards import Fight
from wargus_lite.battle.replay.timeline import Timeline
from wargus_lite.battle.types import Event

HARM = (
    "types.custom = {like = 'footman', basic_damage = 0, piercing_damage = 29, attack_cycles = 31}"
)


def wounded(picture, patient, *lines, **options):
    """The team's custom unit has struck the patient once, for 15 to 30."""
    fight = Fight(picture, HARM, *lines, **options)
    return fight.play(custom_0=patient).play()


def test_one_spell_spends_all_that_it_can():
    fight = wounded("uf.....p..D", "footman_0")
    before = 60 - sum(fight.wounds("footman_0"))
    fight.play(paladin_0="footman_0")
    assert fight.events(Event.HEAL, "footman_0")["value"].tolist() == [before + 14]
    assert fight.events(Event.CAST, "paladin_0")["value"].tolist() == [84 + 2 - 6 * 14]
    assert not fight.trail("paladin_0")
    assert fight.cycles(Event.HEAL, "footman_0") == [60 + 9]


def test_mana_comes_back_a_point_a_step_up_to_its_limit():
    fight = Fight("p..D")
    healing = fight.env.metadata["observation_fields"].index("healing")
    timeline = Timeline(fight.env.recording().scenario)
    for steps, mana in (0, 84), (6, 90), (200, 255):
        shown = fight.play(steps).observations["paladin_0"]["observation"][0, healing]
        assert shown == pytest.approx(mana // 6 / (mana // 6 + 20))
        assert timeline.mana(0, fight.env.recording().cycles) == mana


def test_it_walks_into_range_and_stops_at_full_health():
    fight = wounded("uf......p..D", "footman_0", "types.paladin = {heal_cost = 1}")
    fight.play(9, paladin_0="footman_0")
    assert fight.trail("paladin_0") == [(7, 0)]
    assert fight.events(Event.HEAL, "footman_0")["value"].tolist() == [60]
    assert fight.victims("paladin_0") == ["footman_0"]


@pytest.mark.parametrize(
    ("picture", "name"), [("ubp..D", "ballista_0"), ("uw.p..D .......", "tower_0")]
)
def test_it_neither_heals_nor_harms_an_engine_or_a_building(picture, name):
    fight = wounded(picture, name).play(5, paladin_0=name)
    assert fight.wounds(name)
    assert not fight.victims("paladin_0")


@pytest.mark.parametrize(("reward", "most"), [("damage", 1), ("shares", 60 / 150)])
def test_wounds_that_were_healed_do_not_pay_twice(reward, most):
    cheap = (
        "types.paladin = {heal_cost = 1, start_mana = 120, basic_damage = 0, piercing_damage = 0}"
    )
    fight = Fight(
        "k#### #F.P.",
        cheap,
        "types.footman = {basic_damage = 0, piercing_damage = 0}",
        reward=reward,
        defenders="stand",
    )
    fight.play(60, knight_0="enemy_footman_0")
    assert len(fight.events(Event.HEAL, "enemy_footman_0")) > 5
    assert fight.events(Event.HURT, "enemy_footman_0")["value"][-1] == 0
    assert fight.earned["knight_0"] == pytest.approx(most)


def test_a_files_own_type_named_paladin_stays_its_own():
    own = "types.paladin = {hit_points = 70, attack_cycles = 30, walk_cycles = 9, range = 1}"
    env = Fight("p.D", own).env
    assert len(env.metadata["observation_fields"]) == 19
    assert env.recording().scenario.units["armor"][0] == 0
