"""Every kind of policy plays in every place, and knows when its episodes begin."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest

from agents.common import EpisodeStarts, parallel_actions
from agents.evaluation import evaluate
from agents.loading import load_policy
from agents.roles import Library, LibraryPolicy
from agents.scripted import Script
from tests.wargus_lite.battle.boards import board
from wargus_lite import battle_v0
from wargus_lite.battle.replay import record_battle

STORED = Path(__file__).parents[2] / "released" / "format-1"


def last_legal(observation):
    mask = observation["action_mask"]
    assert mask.ndim == 2  # one team at a time
    return mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)


KINDS = {
    "script": "roles",
    "team policy": STORED / "team/policies/seed-0.npz",
    "role prior": STORED / "prior.npz",
    "role library": "library",
    "function": last_legal,
}


class Clock:
    """Holds, and checks that it has been reset exactly when the battle has."""

    def __init__(self):
        self.steps = None

    def reset(self):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        hold = observation["observation"][..., 17].argmax(axis=-1)
        return np.where(self.steps == 2, 0, hold)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_evaluated_recorded_and_opposed(kind):
    loaded = load_policy(KINDS[kind], by_type=True)
    assert loaded.kind == kind
    assert evaluate(loaded, battle_v0.vector_env(2, max_cycles=3), 2).steps.tolist() == [3, 3]
    single = battle_v0.gym_env("mirror", opponent=loaded, record=True, max_cycles=3)
    aims = record_battle(single, loaded, seed=0).recording.events["unit"]
    assert aims.min() < 8 <= aims.max()  # both sides acted
    batch = battle_v0.vector_env(2, "mirror", opponent=loaded, max_cycles=3)
    assert evaluate(loaded, batch, 4).steps.tolist() == [3] * 4


@pytest.mark.parametrize("kind", ["script", "role library", "team policy"])
def test_a_team_policy_plays_pettingzoo_as_it_plays_gymnasium(kind):
    env = battle_v0.parallel_env(record=True)
    policy = load_policy(KINDS[kind]).for_battle(env.metadata)
    observations, _ = env.reset(seed=4)
    while env.agents:
        observations, *_ = env.step(parallel_actions(policy, observations, env.possible_agents))
    replay = record_battle(battle_v0.gym_env(record=True), load_policy(KINDS[kind]), seed=4)
    assert env.recording().events.tolist() == replay.recording.events.tolist()


def test_a_saved_team_commands_the_enemy_of_a_mirrored_map(command):
    command("train", "mirror", "--episodes", 1, "--workers", 1, "--out", "run")
    battle_v0.gym_env("mirror", opponent=load_policy("run"))
    with pytest.raises(ValueError, match="trained for the units of mirror"):
        battle_v0.gym_env("training", opponent=load_policy("run"))


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize("scenario", ["generated", "generated:5", "training", "mirror"])
@pytest.mark.parametrize(("script", "limit"), [("roles", 200), ("random", 60), ("random", 8)])
def test_episode_starts_are_told_from_observations_alone(scenario, fog, script, limit):
    env = battle_v0.vector_env(8, scenario, fog=fog, moves=True, max_cycles=limit)
    policy, starts = Script(script, env.metadata), EpisodeStarts(env.metadata)
    observation, _ = env.reset(seed=0)
    began, ended = np.ones(8, bool), np.zeros(8, bool)
    for _ in range(250):
        assert starts(observation).tolist() == began.tolist()
        began = ended
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        ended = terminated | truncated


def test_the_library_keeps_its_rate_in_a_loop_that_never_resets_it():
    env = battle_v0.vector_env(48, "generated")
    policy = LibraryPolicy(Library.load(), env.metadata)
    observation, _ = env.reset(seed=0)
    wins = [[] for _ in range(48)]
    while min(map(len, wins)) < 3:
        observation, _, terminated, truncated, infos = env.step(policy(observation))
        for row in np.flatnonzero(terminated | truncated):
            wins[row].append(infos["won"][row])
    assert np.mean([row[:3] for row in wins], axis=0).min() > 0.75


class ClockByRow:
    def reset(self, rows=None):
        self.steps = np.zeros(3, int) if rows is None else np.where(rows, 0, self.steps)

    def __call__(self, observation):
        self.steps = self.steps + 1
        hold = observation["observation"][..., 17].argmax(axis=-1)
        return np.where(self.steps[:, None] == 2, 0, hold)


@pytest.mark.parametrize("opponent", [Clock, ClockByRow, lambda: load_policy(Clock())])
def test_an_opponent_learns_of_each_rows_new_episode(opponent):
    env = battle_v0.vector_env(3, "mirror", opponent=opponent(), max_cycles=4)
    env.reset(seed=0)
    for step in range(16):
        if step in (1, 3):  # so that the rows restart at different times
            env.reset(options={"reset_mask": np.arange(3) == step // 2})
        env.step(np.tile(np.arange(8), (3, 1)))
        state = env.state()
        aiming = state[:, 8, -2] > 0
        assert aiming.tolist() == (state[:, 0, -1] == 2 / 4).tolist()


def test_environments_that_share_a_loaded_opponent_share_no_memory():
    own = {"scenario": "mirror", "opponent": load_policy(Clock()), "max_cycles": 4}
    env = gymnasium.make_vec("wargus_lite/Battle-v0", 3, "sync", **own)
    env.reset(seed=0)
    for step in 1, 2, 3:
        env.step(np.tile(np.arange(8), (3, 1)))
        assert [state[8, -2] > 0 for state in env.call("state")] == [step == 2] * 3


def test_a_loaded_function_with_memory_is_reset_in_a_plain_loop():
    class Charger(Clock):
        def __call__(self, observation):
            self.steps += 1
            return np.full(6, 9 if self.steps < 5 else 6)

    env = gymnasium.make("wargus_lite/Battle-v0", max_cycles=5)
    policy = load_policy(Charger()).for_battle(env.metadata)
    for _ in range(2):
        observation, targets = env.reset(seed=0)[0], []
        for _ in range(5):
            targets.append(policy(observation)[0])
            observation, *_ = env.step([targets[-1]] * 6)
        assert targets == [9, 9, 9, 9, 6]


@pytest.mark.parametrize(
    ("custom", "target"),
    [
        ("like = 'ballista', basic_damage = 20", "enemy_tower_0"),
        ("like = 'footman', basic_damage = 90", "enemy_knight_0"),
    ],
)
def test_a_siege_engine_is_known_by_its_weapon_and_not_by_its_damage(custom, target):
    env = battle_v0.gym_env(board("u....K.........W. " + "." * 17, f"types.custom = {{{custom}}}"))
    [action] = Script("roles", env.metadata)(env.reset(seed=0)[0])
    assert env.metadata["action_names"][action] == target


def test_a_script_made_for_one_map_is_evaluated_on_another_but_not_silently_misused():
    script = Script("roles", battle_v0.gym_env("training").metadata)
    env = battle_v0.vector_env(4, "transfer2")
    assert evaluate(script, env, 4).won.all()
    with pytest.raises(ValueError, match="this environment's metadata"):
        script(env.reset()[0])


class Coin:
    """Tosses a coin at each reset, and then attacks the mill or holds."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.resets = 0

    def reset(self):
        self.attacks = self.random.random() < 0.5
        self.resets += 1

    def __call__(self, observation):
        return np.full(6, 9) if self.attacks else np.arange(6)


def test_copies_of_a_policy_make_their_own_draws():
    steps = evaluate(load_policy(Coin()), battle_v0.vector_env(40), 40).steps
    assert 10 < np.sum(steps == 200) < 30


def test_one_team_is_played_by_the_users_own_object():
    coin = Coin()
    record_battle(battle_v0.gym_env(record=True, max_cycles=2), load_policy(coin))
    assert coin.resets == 1


@pytest.mark.parametrize(("source", "cause"), [(Coin, "is a class"), (7, "not callable")])
def test_what_is_no_policy_is_refused(source, cause):
    with pytest.raises(ValueError, match=cause):
        load_policy(source)


def test_files_of_one_name_in_two_folders_are_two_policies(tmp_path):
    for number in 0, 1:
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/my.v2.py").write_text(f"def act(observation): return {number}")
    loaded = [load_policy(f"{tmp_path}/{number}/my.v2.py:act") for number in (0, 1)]
    assert [policy.content(None) for policy in loaded] == [0, 1]
