"""Shortest paths, detours around units, and move actions."""

import itertools
import math

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from tests.wargus_lite.battle.boards import Fight
from wargus_lite.battle.types import HEADING_NAMES, Event


def test_steps_take_their_time_and_diagonals_cost_no_more():
    fight = Fight("k.... ..... ..... ..... ....D").play(3, knight_0="enemy_dummy_0")
    assert fight.trail("knight_0") == [(1, 1), (2, 2), (3, 3)]
    assert fight.cycles(Event.WALK, "knight_0") == [0, 12, 24]
    assert fight.cycles(Event.SWING, "knight_0")[0] == 36


@pytest.mark.parametrize("seed", range(15))
def test_the_way_through_a_maze_is_as_short_as_scipy_finds(seed):
    rng, fewest = np.random.default_rng(seed), math.inf
    name, reach = [("footman", 1), ("archer", 4)][seed % 2]
    while fewest == math.inf:
        ground = rng.choice(list(".T~#"), (14, 14), p=[0.55, 0.15, 0.15, 0.15])
        ground[0, 0], ground[13, 13] = name[0], "D"
        tiles = np.argwhere(np.isin(ground, [".", name[0]]))
        steps = shortest_path(abs(tiles[:, None] - tiles).max(axis=2) == 1, indices=0)
        fewest = steps[np.hypot(*(tiles - 13).T) < reach + 1].min(initial=math.inf)
    fight = Fight(" ".join(map("".join, ground))).play(60, **{f"{name}_0": "enemy_dummy_0"})
    trail = [(0, 0), *fight.trail(f"{name}_0")]
    assert len(trail) - 1 == fewest
    assert all(ground[y, x] == "." for x, y in trail[1:])
    assert all(math.dist(*pair) < 2 for pair in itertools.pairwise(trail))
    assert fight.wounds("enemy_dummy_0")


def test_a_unit_walks_out_of_a_pocket_of_friends_by_the_shortest_way():
    fight = Fight(
        """
        ........
        ..ddd...
        ...fd..D
        ..ddd...
        ........"""
    ).play(10, footman_0="enemy_dummy_0")
    assert len(fight.trail("footman_0")) == 7
    assert fight.wounds("enemy_dummy_0")


def test_a_unit_waits_at_a_blocked_pass_and_goes_on_when_it_clears():
    fight = Fight("..T.... f.d...D ..T....", moves=True).play(5, footman_0="enemy_dummy_0")
    assert fight.trail("footman_0") == [(1, 1)]
    fight.play(footman_0="enemy_dummy_0", dummy_0="NE").play(5, footman_0="enemy_dummy_0")
    assert fight.wounds("enemy_dummy_0")


def test_a_unit_that_loses_sight_of_its_detour_is_not_stranded():
    # The footman sets out around the blocker. Then a door opens, and its search is spent on the
    # field beyond. When the blocker falls, it must come back the direct way.
    lanes = """
        TTTTTTTTTTdTTTTTTTTTTTTTTTTTTT
        TTTTTTTTTT................TTTT
        TTTTTTTTTT.TTTTTTTTTTTTTT.TTTT
        TTTTTTTTTT...........fu.D.TTTT
        TTTTTTTTTTTTTTTTTTTTTTTTTTTTTT
        TTTTTTTTTTTTTTTTTTTTTTaTTTTTTT"""
    blocker = "types.custom = {like = 'footman', hit_points = 1}"
    fight = Fight(" ".join(["." * 30] * 10) + lanes, blocker, moves=True)
    fight.play(5, footman_0="enemy_dummy_0").play(4, footman_0="enemy_dummy_0", dummy_0="N")
    assert not fight.wounds("enemy_dummy_0")
    assert min(fight.trail("footman_0"))[0] < 13
    fight.play(20, footman_0="enemy_dummy_0", archer_0="custom_0")
    assert fight.wounds("enemy_dummy_0")


def test_a_crowd_surrounds_its_target_one_unit_a_tile():
    fight = Fight("fff...... fff...... fff...D.. ......... .........")
    fight.play(20, **{f"footman_{number}": "enemy_dummy_0" for number in range(9)})
    ends = [fight.trail(f"footman_{number}")[-1] for number in range(9)]
    assert len(set(ends)) == 9
    assert sum(math.dist(end, (6, 2)) < 2 for end in ends) == 8


def test_a_unit_stays_put_when_no_way_leads_to_its_target():
    assert not Fight("af.~.D").play(5, footman_0="enemy_dummy_0").trail("footman_0")


def test_ruins_still_block_the_way():
    fight = Fight("fW..D ..... a....", "types.tower.hit_points = 1")
    fight.play(footman_0="enemy_tower_0").play(6, footman_0="enemy_dummy_0")
    assert {(1, 2), (2, 2)} & set(fight.trail("footman_0"))


@pytest.mark.parametrize("heading", HEADING_NAMES)
def test_moves_follow_the_compass_and_are_mirrored_for_the_enemy(heading):
    fight = Fight("....... .b...B. .......", moves=True, control="both")
    fight.play(ballista_0=heading, enemy_ballista_0=heading)
    east, south = ("E" in heading) - ("W" in heading), ("S" in heading) - ("N" in heading)
    assert fight.trail("ballista_0") == [(1 + east, 1 + south)]
    assert fight.trail("enemy_ballista_0") == [(5 - east, 1 + south)]


def test_moves_into_walls_and_off_the_map_are_masked_but_not_into_units():
    mask = Fight("f~. D..", moves=True).observations["footman_0"]["action_mask"]
    assert [name for name, legal in zip(HEADING_NAMES, mask[2:], strict=True) if legal] == [
        "SE",
        "S",
    ]


def test_archers_gain_by_kiting_a_slower_unit():
    brute = "types.custom = {like = 'knight', hit_points = 70, walk_cycles = 60}"
    picture = " ".join(["." * 60 + "a" + "." * 7, "." * 60 + "a.....U."])

    def wins(kite, seed):
        fight = Fight(picture, brute, seed=seed, moves=True, defenders="rush")
        column = fight.env.metadata["observation_fields"].index("distance")
        while fight.env.agents:
            close = {
                a: o["observation"][2, column] <= 3 / (3 + 8) for a, o in fight.observations.items()
            }
            fight.play(**{a: "W" if kite and close[a] else "enemy_custom_0" for a in close})
        unhurt = not fight.wounds("archer_0") and not fight.wounds("archer_1")
        return fight.env.recording().winner == 0 and unhurt

    assert sum(wins(False, seed) for seed in range(10)) == 0
    assert sum(wins(True, seed) for seed in range(10)) == 10
