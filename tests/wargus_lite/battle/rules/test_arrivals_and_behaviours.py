from collections import Counter

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test

from agents.common import shared_form
from agents.loading import load_policy
from tests.wargus_lite.battle.boards import Fight
from wargus_lite import battle_v0
from wargus_lite.battle.drawing import Viewer
from wargus_lite.battle.replay import load_replay, record_battle, save_replay
from wargus_lite.battle.scenarios.reader import parse_scenario
from wargus_lite.battle.types import Event

LATE = """
win = "all"
max_cycles = 30
ground = '''
.........
.........'''
types.footman = {hit_points = 1}
team = {type = "knight", at = [0, 0]}
enemy = [{type = "footman", at = [1, 0]}, {type = "footman", at = [0, 0], arrives = 5}]
"""


def test_the_battle_waits_for_a_late_enemy_who_takes_the_nearest_free_tile(tmp_path):
    env = battle_v0.gym_env(parse_scenario(LATE), record=True)
    seen = []

    def attack(observation):
        seen.append(observation["action_mask"][0].tolist())
        return [np.flatnonzero(seen[-1])[-1]]

    save_replay(tmp_path / "late.replay", record_battle(env, attack, 0))
    assert seen == [[1, 1, 0], *[[1, 0, 0]] * 4, [1, 0, 1]]
    recording = load_replay(tmp_path / "late.replay").recording
    viewer = Viewer(recording)
    assert recording.winner == 0
    assert list(viewer.living(4 * 30)) == [0]
    assert viewer.living(5 * 30)[2].tile == (1, 0)
    assert (viewer.frame(140) != viewer.frame(155)).any()


def test_a_late_agent_joins_the_pettingzoo_views():
    env = battle_v0.parallel_env(parse_scenario(LATE), control="both")
    env.reset(seed=0)
    holds = dict(zip(env.possible_agents, env.metadata["agent_rows"], strict=True))
    for _ in range(5):
        assert env.agents == ["knight_0", "enemy_footman_0"]
        results = env.step({agent: holds[agent] for agent in env.agents})
    assert all(list(each) == env.agents == env.possible_agents for each in results)
    parallel_api_test(env, 40)
    api_test(battle_v0.env(parse_scenario(LATE), control="both"), 40)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("arrives = 5", "arrives = 30"), "arrives after step 30, but max_cycles is 30"),
        (('"footman", at = [0, 0]', '"tower", at = [4, 0]'), "is a building"),
        (("arrives = 5", "behaviour = ['kite', 'raed']"), "behaviour: unknown behaviour 'raed'"),
    ],
)
def test_mistakes(change, message):
    with pytest.raises(ValueError, match=message):
        parse_scenario(LATE.replace(*change))


def first_targets(picture, behaviour, *lines, seed=0):
    fight = Fight(picture, *lines, defenders=behaviour, seed=seed).play()
    enemies = [name for name in fight.names if name.startswith("enemy")]
    return [fight.names[fight.events(Event.AIM, name)["other"][0]] for name in enemies]


def test_whom_each_behaviour_picks():
    assert first_targets("f.F.F.f", "rush") == ["footman_0", "footman_1"]
    assert first_targets("f.F.F.f", "focus") == ["footman_0", "footman_0"]
    far = "." * 12
    assert first_targets(f"b{far}fF", "rush") == ["footman_0"]
    assert first_targets(f"b{far}fF", "raid") == ["ballista_0"]
    assert first_targets(f"a.k{far}F", "stalk") == ["archer_0"]


def test_a_pool_is_drawn_from_evenly_in_each_episode():
    picture = "b" + "." * 12 + "fF"
    drawn = Counter(first_targets(picture, ["rush", "raid"], seed=seed)[0] for seed in range(60))
    assert 18 <= drawn["ballista_0"] <= 42  # three standard errors


@pytest.mark.parametrize(("behaviour", "runs"), [("kite", True), ("rush", False), ("dodge", False)])
def test_an_archer_kites_from_a_blade(behaviour, runs):
    fight = Fight("f.A......", defenders=behaviour).play(3, footman_0="enemy_archer_0")
    assert bool(fight.trail("enemy_archer_0")) == runs
    assert bool(fight.wounds("enemy_archer_0")) != runs


def test_a_dodger_backs_off_once_under_half():
    fight = Fight("kF........", defenders="dodge").play(8, knight_0="enemy_footman_0")
    wounds = fight.events(Event.HURT, "enemy_footman_0")
    turning = wounds["cycle"][wounds["value"] < 30][0]
    assert turning <= fight.cycles(Event.WALK, "enemy_footman_0")[0] <= turning + 25


def test_nobody_arrives_behind_a_wall():
    corridor = LATE.replace(".........\n.........", ".........\nTTTTTTTTT\n.........")
    crowd = "at = [[0, 0], [0, 0], [0, 0]], arrives = 1"
    env = battle_v0.gym_env(
        parse_scenario(corridor.replace("at = [0, 0], arrives = 5", crowd)),
        record=True,
        defenders="passive",
    )
    env.reset(seed=0)
    env.step([0])
    assert env.recording().events[["x", "y"]].tolist() == [(2, 0), (3, 0), (4, 0)]


def test_an_opponent_is_not_reset_when_its_own_units_arrive():
    env = battle_v0.gym_env("siege:7", opponent=load_policy(holder := Holder()))
    env.reset(seed=0)
    for _ in range(70):
        env.step(env.metadata["agent_rows"])
    assert holder.resets == 1


class Holder:
    resets = 0

    def reset(self):
        self.resets += 1

    def __call__(self, observation):
        return shared_form(observation, battle_v0.gym_env.metadata | {"fog": True})["own_row"]
