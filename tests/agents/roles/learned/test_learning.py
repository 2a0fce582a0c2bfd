"""The role learner in battles."""

import runpy
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from agents import ppo
from agents.common import InputError, parallel_actions
from agents.common.observation import Reader
from agents.evaluation import evaluate
from agents.features.duties import BUILDINGS, DUTIES, GOAL, HOME, NEAREST
from agents.features.network import FULL, OWN
from agents.loading import load_policy
from agents.roles import RoleSettings, learn_roles, learn_without_roles
from agents.roles.learned.casting import Casting
from agents.roles.learned.rewards import RoleRewards
from agents.roles.learned.starts import Starts
from agents.roles.learned.training import usual_steps
from wargus_lite.battle_v0 import parallel_env, vector_env

pytest.importorskip("torch", reason="needs the trainers extra")
BATTLES = Path(__file__).parents[4] / "assets" / "battles"
SHORT = "--method", "roles", "--steps", "1500", "--workers", "1"


def random_gate(env, pooled=True):
    gate = Starts(env, pooled, 0).blank_gate()
    return replace(gate, slopes=np.random.default_rng(0).normal(0, 0.5, gate.slopes.shape))


@pytest.fixture(scope="module")
def untrained():
    learned = learn_roles(partial(vector_env, scenario="convoy", max_cycles=3), 1)
    return replace(learned, gate=random_gate(vector_env(20, "convoy", observation="shared")))


@pytest.mark.parametrize(
    ("battle", "steps", "roles"),
    [
        ("three-mills", 200_000, 3),
        pytest.param("one-front", 600_000, 1, marks=pytest.mark.slow),
    ],
)
def test_equal_units_divide_only_where_they_must(battle, steps, roles):
    make_env = partial(vector_env, scenario=BATTLES / f"{battle}.toml", reward="killer")
    learned = learn_roles(make_env, steps)
    env = make_env(num_envs=50, observation="shared")
    assert np.count_nonzero(Starts(env, True, 0).shares(learned.gate)) == roles
    assert evaluate(learned, env, 50).won.mean() > 0.5


def test_the_marked_pair_is_the_nearest_of_the_duty_at_the_start():
    env = vector_env(6, "convoy", observation="shared")
    casting, (observation, _) = Casting(env.metadata, random_gate(env)), env.reset(seed=0)
    seen, view = casting(observation), Reader(env.metadata)(observation)
    types = np.array(env.metadata["unit_types"])
    wanted = dict(zip(DUTIES, ["", "fort", "wagon", "catapult", "brigand"], strict=True))
    for agent, observer in enumerate(seen.place):
        duty, number = casting.gate.roles[casting.roles[observer]]
        rows = np.flatnonzero(view.sight()[observer] & (types == wanted[DUTIES[duty]]))
        rows = sorted(set(rows) - {view.own_row[observer]})
        rows = (
            rows[number:]
            if number >= 0
            else sorted(rows, key=view.relations["distance"][observer].item)
        )
        own = slice(*seen.bounds[agent : agent + 2])
        marked = seen.target_row[own][seen.pairs[own, -1] > 0]
        assert np.maximum(marked, ~marked).tolist() == rows[:1]
        assert seen.own[agent, FULL.own : FULL.own + 5].argmax() == duty
    assert len(set(casting.roles)) > 4


def test_a_larger_team_than_in_training_counts_as_the_largest_there():
    gate = random_gate(vector_env(20, "convoy", observation="shared", team_size=(10, 12)))
    for size, counted in (11, 11), (12, 12), (18, 12):
        env = vector_env(2, "convoy", observation="shared", team_size=size)
        seen = Casting(env.metadata, gate)(env.reset(seed=0)[0])
        friends = seen.own[:, : FULL.own].copy().view(OWN)["friends"]["count"] / 0.2
        assert seen.weight == pytest.approx(counted / size)
        assert friends == pytest.approx((size - 1) * counted / size, 1e-5)


def test_a_gate_of_own_sight_is_blind_to_what_only_teammates_see():
    env = vector_env(30, "two-fronts", observation="shared")
    observation, _ = env.reset(seed=0)
    hidden = observation["action_mask"][:, 0, : observation["units"].shape[1]] == 0
    changed = dict(observation, units=observation["units"] * ~hidden[..., None])
    for pooled in False, True:
        casting, roles = Casting(env.metadata, random_gate(env, pooled)), []
        for each in observation, changed:
            casting(each)
            roles.append(casting.roles.reshape(30, -1)[:, 0])
        assert np.array_equal(*roles) != pooled


def test_roles_last_and_are_the_same_for_a_team_and_for_agents_one_by_one(untrained):
    env = parallel_env("convoy")
    team, single = (untrained.for_battle(env.metadata) for _ in range(2))
    for seed in range(2):
        observations, _ = env.reset(seed=seed)
        history = []
        for _ in range(3):
            actions = parallel_actions(team, observations, env.possible_agents)
            roles = dict(zip(env.possible_agents, team.casting.roles, strict=True))
            for agent, own in observations.items():
                single(own)
                assert single.roles(own) == untrained.gate.names[roles[agent]]
            history.append(roles)
            observations, *_ = env.step(actions)
        assert history[0] == history[-1]


def test_a_pooled_gate_refuses_one_agents_sight_under_fog(untrained):
    env = parallel_env("two-fronts")
    with pytest.raises(InputError, match="whole team"):
        untrained.for_battle(env.metadata)(env.reset(seed=0)[0][env.agents[0]])


def test_a_saved_network_plays_the_same_and_a_damaged_gate_is_refused(untrained, tmp_path):
    untrained.save(tmp_path / "whole.npz")
    first, second = (
        evaluate(policy, vector_env(rows, "convoy", max_cycles=12), 4).returns
        for policy, rows in ((untrained, 4), (load_policy(tmp_path / "whole.npz"), 2))
    )
    assert np.array_equal(first, second)
    gate = replace(untrained.gate, slopes=untrained.gate.slopes[..., 1:])
    replace(untrained, gate=gate).save(tmp_path / "damaged.npz")
    with pytest.raises(InputError, match="no usable gate"):
        load_policy(tmp_path / "damaged.npz")


def test_the_ablations_run(untrained, tmp_path, capsys):
    untrained.save(tmp_path / "seed.npz")
    script = runpy.run_path(str(BATTLES.parents[1] / "docs/examples/role_ablations.py"))
    script["main"](tmp_path / "seed.npz", "convoy:held-out", 1)
    assert "By lot" in capsys.readouterr().out


def test_a_run_resumes_says_that_it_failed_and_is_a_prior(command):
    arguments = "train", BATTLES / "three-mills.toml", *SHORT
    _, printed, _ = command(*arguments, "--out", "whole")
    assert "has not learned to win" in printed and "100% of its episodes" in " ".join(
        printed.split()
    )
    assert pd.read_csv("whole/roles.csv")["share"].sum() == pytest.approx(1)
    shutil.copytree("whole/.checkpoints", "cut/.checkpoints", ignore=lambda *_: ["stretch-4"])
    assert command(*arguments, "--out", "cut")[0] == 0
    for name in "policies/seed-0.npz", "shares.csv":
        assert Path("whole", name).read_bytes() == Path("cut", name).read_bytes()
    for wrong, message in (
        (("--method", "mappo"), "--method mappo"),
        ((*SHORT, "--moves"), "both have moves"),
        ((*SHORT, "--self-play"), "is for --method mappo or ippo"),
    ):
        assert message in command("train", "training", *wrong, "--prior", "whole")[2]


def test_training_starts_from_the_prior_only_if_that_wins(untrained, monkeypatch):
    make_env = partial(vector_env, scenario="convoy", max_cycles=3)
    still = ppo.Settings(learning_rate=1e-9)
    scratch, passed_over = (learn_roles(make_env, 1, 1, prior=each) for each in (None, untrained))
    assert np.array_equal(scratch.weights["embed.weight"], passed_over.weights["embed.weight"])
    assert not passed_over.remarks
    monkeypatch.setattr("agents.roles.learned.training._PROMISING", 0)
    later = learn_roles(make_env, 1, seed=1, settings=still, prior=untrained)
    assert later.weights["embed.weight"] == pytest.approx(untrained.weights["embed.weight"], 1e-3)
    with pytest.raises(InputError, match="must be a trained network"):
        learn_roles(make_env, prior="run")
    with pytest.raises(InputError, match="last noise"):
        RoleSettings(last_noise=0)


@pytest.mark.parametrize(
    ("battle", "duty", "posts"),
    [
        (BATTLES / "two-guns.toml", BUILDINGS, [0, 1]),
        (BATTLES / "two-chiefs.toml", GOAL, [0, 1]),
        ("convoy", HOME, [NEAREST]),
    ],
)
def test_only_things_that_stand_far_apart_get_a_role_each(battle, duty, posts):
    env = vector_env(5, battle, observation="shared")
    gate = Starts(env, True, 0).blank_gate()
    assert gate.roles[gate.roles[:, 0] == duty, 1].tolist() == posts
    casting = Casting(env.metadata, gate)
    casting(env.reset(seed=0)[0])
    own = (casting.roles >= 0) & (gate.roles[casting.roles, 0] == duty)
    assert len(posts) == 1 or len(set(casting.anchors.row[own])) == len(posts)


def test_a_role_is_paid_for_the_whole_of_its_anchor_and_the_way_there():
    env = vector_env(1, BATTLES / "two-guns.toml", observation="shared")
    gate = Starts(env, True, 0).blank_gate()
    only = (gate.roles == (BUILDINGS, 0)).all(axis=1)[None]
    casting, (observation, _) = Casting(env.metadata, replace(gate, kept=only)), env.reset(seed=0)
    pay, paid, gaps, gun = RoleRewards(RoleSettings()), 0, [], None
    while True:
        casting(observation, view := casting.read(observation))
        gun = casting.anchors.row[0] if gun is None else gun
        gaps.append(casting.anchors.gap[0])
        paid += pay(view, np.full(8, BUILDINGS), casting.anchors, np.array([len(gaps) == 1]))[0]
        if casting.anchors.row[0] != gun:
            break
        observation, *_ = env.step(np.full((1, 8), gun))
    walked, away = gaps[0] - gaps[-2], np.minimum(gaps, 1).sum()
    assert paid == pytest.approx(1 / 2 + 0.01 * walked - 0.003 * away)  # one gun of two


def test_a_large_battle_gets_fewer_steps():
    steps = [usual_steps(partial(vector_env, scenario="two-fronts", team_size=n)) for n in (9, 24)]
    assert steps == [8_000_000, 2_100_000]


def test_the_control_plays_other_teams_and_is_not_saved(tmp_path):
    control = learn_without_roles(partial(vector_env, scenario="convoy", max_cycles=3), 1)
    assert evaluate(control, vector_env(2, "convoy:larger", max_cycles=3), 2).steps.min() == 3
    with pytest.raises(InputError, match="cannot be saved"):
        control.save(tmp_path / "control.npz")
