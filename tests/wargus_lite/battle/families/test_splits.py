"""Each split lies outside the training battles in the way that it names, and in no other."""

import hashlib
from functools import cache
from itertools import groupby

import numpy as np
import pytest

from wargus_lite import battle_v0
from wargus_lite.battle import FAMILIES, SPLITS, load_scenario
from wargus_lite.battle.scenarios import checks
from wargus_lite.battle.types import Behaviour

families = pytest.mark.parametrize("family", FAMILIES)


@cache
def battles(family, split=None):
    return [load_scenario(f"{family}:{number}") for number in SPLITS.get(split, range(300))]


def team_size(scenario):
    return int(scenario.units["present"][scenario.agents(0)].sum())


def kinds(scenario):
    return set(np.array(scenario.kinds)[scenario.units["present"] == 1].tolist())


def behaviours(scenario):
    units = scenario.units
    return set(
        units["behaviour"][units["present"] * units["side"] * units["walk_cycles"] > 0].tolist()
    )


def longest_wall(scenario):
    runs = (
        len(list(run))
        for row in (scenario.ground > 1).tolist()
        for wall, run in groupby(row)
        if wall
    )
    return max(runs)


@cache
def trained_on(trait):
    """In any family, since one network may be trained on all."""
    return set().union(*(trait(each) for family in FAMILIES for each in battles(family)))


@families
@pytest.mark.parametrize("split", [None, *SPLITS])
def test_a_split_differs_in_its_own_way_only(family, split):
    largest = max(map(team_size, battles(family)))
    for each in battles(family, split):
        assert (team_size(each) > largest) == (split == "larger")
        assert bool(kinds(each) - trained_on(kinds)) == (split == "new-units")
        assert (longest_wall(each) >= 12) == (split == "new-ground")
        drawn = behaviours(each) - ({Behaviour.RAID} if family == "convoy" else set())
        assert drawn.isdisjoint(trained_on(behaviours)) == (split == "new-enemies")
        assert split == "new-enemies" or drawn <= trained_on(behaviours)
    assert max(map(team_size, battles(family, split))) == largest * (1 + (split == "larger"))


@families
def test_no_two_battles_are_alike_and_all_can_be_played(family):
    every = [each for split in (None, *SPLITS) for each in battles(family, split)]
    assert len({each.ground.tobytes() for each in every}) == len(every) == 800
    for each in every[::4]:
        present = each.units["present"] == 1
        checks.playable(type(each)("", each.ground, each.units[present], (), ()), each.kinds)
        for x, y, size in each.units[present][["post_x", "post_y", "size"]].tolist():
            checks.on_open_ground(each.ground, x, y, size, "")


@pytest.mark.parametrize(
    ("family", "digest"),
    [
        ("siege", "4a80e39047e4"),
        ("skirmish", "4966a5dd9334"),
        ("two-fronts", "071c0f7c5314"),
        ("convoy", "cd0d4f5a4563"),
    ],
)
def test_the_splits_are_fixed(family, digest):
    """Published figures depend on them."""
    found = hashlib.sha256()
    for each in (each for split in SPLITS for each in battles(family, split)):
        found.update(each.ground.tobytes() + repr(each.units.tolist()).encode())
    assert found.hexdigest()[:12] == digest


@families
def test_an_environment_draws_only_its_own_battles(family):
    for split, numbers in (("", range(10**6)), *SPLITS.items()):
        env = battle_v0.vector_env(50, f"{family}:{split}".rstrip(":"), observation="shared")
        observation, infos = env.reset(seed=0)
        assert all(number in numbers for number in infos["battle"].tolist())
        again = battle_v0.gym_env(f"{family}:{infos['battle'][7]}", observation="shared")
        assert np.array_equal(again.reset()[0]["units"], observation["units"][7])
        assert len(env.metadata["observation_fields"]) == 21
        same_rows = (
            env.single_observation_space
            == battle_v0.gym_env(family, observation="shared").observation_space
        )
        assert same_rows == (split != "larger")


def test_in_two_fronts_a_row_says_nothing_of_the_camp():
    near = []
    for each in battles("two-fronts"):
        units, keep = each.units[:8], each.units[each.kinds.index("keep")]
        near.append(np.where(units["present"], abs(units["post_x"] - keep["post_x"]) < 8, np.nan))
        assert len(set(units[["max_hit_points", "basic_damage", "attack_cycles"]].tolist())) == 1
    assert np.ptp(np.nanmean(near, axis=0)) < 0.15
