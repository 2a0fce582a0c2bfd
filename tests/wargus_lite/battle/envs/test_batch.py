"""The batch as a multi-agent environment: forms, both sides, pools and amounts."""

import numpy as np
import pytest

from agents.common import full_form, parallel_actions, shared_form
from agents.evaluation import evaluate
from agents.loading import load_policy
from agents.scripted import Script
from tests.wargus_lite.contract.support import assert_same
from wargus_lite.battle_v0 import gym_env, parallel_env, vector_env

OWN_COLUMNS = "distance", "attackers", "allies_near", "self", "target"


def expanded(shared, fields):
    """The full form of one team, by the manual's words."""
    tables = np.zeros((len(shared["own_row"]), *shared["units"].shape), np.float32)
    for agent, me in enumerate(shared["own_row"]):
        if shared["units"][me, 0]:
            seen = shared["action_mask"][agent, : tables.shape[1]] > 0
            tables[agent, seen] = shared["units"][seen]
            for name in shared.keys() & {"distance", "attackers", "allies_near"}:
                tables[agent, :, fields.index(name)] = shared[name][agent]
            tables[agent, me, fields.index("self")] = 1
            target = shared["target"][agent]
            tables[agent, target, fields.index("target")] = target != me
    return tables


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize("script", ["nearest", "random"])
def test_the_three_forms_hold_the_same_information(fog, script):
    options = {"scenario": "generated", "fog": fog, "moves": True, "max_cycles": 60}
    envs = [vector_env(3, observation=form, **options) for form in ("full", "flat", "shared")]
    metadata, policy = envs[0].metadata, Script(script, envs[0].metadata)
    results = [env.reset(seed=0) for env in envs]
    for _ in range(130):
        full, flat, shared = (result[0] for result in results)
        assert_same(flat.reshape(full["observation"].shape), full["observation"])
        assert_same(results[1][-1]["action_mask"], full["action_mask"])
        first = {key: rows[0] for key, rows in shared.items()}
        assert_same(expanded(first, metadata["observation_fields"]), full["observation"][0])
        assert_same(full_form(shared, metadata), full)
        assert_same(shared_form(full, metadata), shared)  # so the shared form betrays no more
        actions = policy(full)
        results = [env.step(actions) for env in envs]


@pytest.mark.parametrize("name", ["roles", "library"])
@pytest.mark.parametrize("fog", [False, True])
def test_our_policies_play_alike_in_the_full_and_shared_forms(name, fog):
    def by_agent(form):
        env = parallel_env("generated:3", observation=form, fog=fog, max_cycles=60)
        policy, chosen = load_policy(name).for_battle(env.metadata), []
        seen, _ = env.reset(seed=0)
        while env.agents:
            seen = {agent: seen[agent] for agent in env.agents}
            chosen.append(parallel_actions(policy, seen, env.possible_agents))
            seen = env.step(chosen[-1])[0]
        return chosen

    envs = [vector_env(4, "generated", observation=form, fog=fog) for form in ("full", "shared")]
    assert_same(*(evaluate(load_policy(name), env, 4).returns for env in envs))
    assert by_agent("full") == by_agent("shared")
    with pytest.raises(ValueError, match="a flat one has no mask"):
        evaluate(load_policy(name), vector_env(observation="flat"), 1)


@pytest.mark.parametrize("keep_dead", [False, True])
@pytest.mark.parametrize("fog", [False, True])
def test_by_agent_the_shared_form_holds_only_its_own_sight(fog, keep_dead):
    options = {"scenario": "two-fronts", "fog": fog, "keep_dead": keep_dead}
    full, shared = (parallel_env(observation=form, **options) for form in ("full", "shared"))
    team = gym_env(observation="shared", **options)
    metadata, agents = shared.metadata, shared.possible_agents
    by_hand, for_team = (Script("expert", metadata) for _ in range(2))
    alike = [name not in OWN_COLUMNS for name in metadata["observation_fields"]]
    truth, seen, whole = (env.reset(seed=0)[0] for env in (full, shared, team))
    rush, deaths = Script("nearest", metadata), 0
    absent = {key: np.zeros_like(each) for key, each in seen[shared.agents[0]].items()}
    while shared.agents:
        for agent, own in seen.items():
            assert_same(own["units"][:, alike], truth[agent]["observation"][:, alike])
            assert_same(full_form(own, metadata), truth[agent])
            deaths += not own["units"].any()
        stacked = {key: np.array([seen.get(a, absent)[key] for a in agents]) for key in whole}
        stacked |= {key: whole[key] for key in ("elapsed", "map_size")}
        assert_same(shared_form(stacked, metadata)["units"], whole["units"])
        tables = (full_form(each, metadata)["observation"] for each in (stacked, whole))
        assert_same(*tables)
        assert_same(by_hand(stacked)[alive(whole)], for_team(whole)[alive(whole)])
        given = []
        actions = parallel_actions(lambda o, given=given: given.append(o) or rush(o), seen, agents)
        assert_same(given[0]["units"], whole["units"])
        assert_same(full_form(given[0], metadata)["observation"].any(axis=(1, 2)), alive(whole))
        truth, seen = (env.step(actions)[0] for env in (full, shared))
        whole = team.step([actions.get(agent, 0) for agent in agents])[0]
    assert deaths


def alive(team):
    return team["units"][team["own_row"], 0] > 0


@pytest.mark.parametrize("form", ["full", "shared"])
def test_both_sides_of_a_batch_are_those_of_the_parallel_view(form):
    options = {"scenario": "mirror", "control": "both", "observation": form}
    batch, zoo = vector_env(1, **options), parallel_env(**options)
    agents, random = batch.metadata["agent_names"], np.random.default_rng(0)
    assert list(agents) == zoo.possible_agents
    stacked, seen = batch.reset(seed=1)[0], zoo.reset(seed=1)[0]
    enemy = np.array(batch.metadata["unit_is_enemy"])
    sides = enemy[list(batch.metadata["agent_rows"])]
    while zoo.agents:
        assert stacked in batch.observation_space
        for agent, observation in seen.items():
            place = agents.index(agent)
            for key, value in observation.items():
                own = stacked[key][0, int(sides[place]) if key == "units" else place, ...]
                assert_same(own * own[observation["own_row"], 0] if key == "units" else own, value)
        liked = stacked["action_mask"] * (
            1 + (enemy != sides[:, None]) * (1 + batch.state()[0, :, 2])
        )
        actions = (liked + random.random(liked.shape) / 2).argmax(-1)
        stacked, _, _, _, infos = batch.step(actions)
        seen, rewards, *_ = zoo.step(dict(zip(agents, actions[0], strict=True)))
        assert infos["unit_rewards"][0].tolist() == [rewards.get(agent, 0) for agent in agents]
        assert_same(batch.state()[0], zoo.state())
        assert_same(infos["unit_alive"][0], zoo.state()[batch.metadata["agent_rows"], 0] > 0)
    assert infos["won"] != infos["enemy_won"]


@pytest.mark.parametrize("place", range(3))
def test_a_padded_battle_goes_as_it_does_alone(place):
    pool = ["transfer1", "mirror", "generated:5"]
    padded = vector_env(200, pool, weights=np.arange(3) == place, observation="shared", record=True)
    alone = vector_env(200, pool[place], observation="shared")
    # The pool spends a draw on its choice, so the two roll different dice.
    steps = [evaluate(load_policy("nearest"), env, 200).steps for env in (padded, alone)]
    assert abs(steps[0].mean() - steps[1].mean()) <= 4 * np.std(steps) / 10
    assert padded.recording(0).scenario.name == alone.metadata["scenario"]


def test_a_pools_first_observations_are_its_battles_own():
    pool = ["transfer1", "mirror", "generated:5", "transfer2"]
    padded = gym_env(pool)
    for seed in range(12):
        seen, info = padded.reset(seed=seed)
        own, own_info = gym_env(pool[info["scenario"]]).reset(seed=seed)
        rows = [
            sorted(map(tuple, each["observation"][present].reshape(-1, 19).tolist()))
            for each, present in ((seen, info["unit_present"]), (own, own_info["unit_present"]))
        ]
        assert [row for row in rows[0] if row[0]] == [row for row in rows[1] if row[0]]


def test_weights_decide_how_often_a_scenario_is_drawn_from_the_next_episode_on():
    env = vector_env(600, ["training", "mirror", 4], weights=[3, 0, 1], observation="shared")
    before = env.reset(seed=0)[1]["scenario"]
    assert np.bincount(before) / 600 == pytest.approx([0.75, 0, 0.25], abs=0.06)
    env.set_weights([0, 1, 0])
    assert_same(env.step(np.zeros(env.action_space.shape, int))[-1]["scenario"], before)
    assert (env.reset()[1]["scenario"] == 1).all()
    for bad in [1, 1], [0, 0, 0], [1, -1, 1], [1, np.nan, 1], "abc":
        with pytest.raises(ValueError, match="weights must be 3 number"):
            env.set_weights(bad)


@pytest.mark.parametrize("scenario", ["training", "generated:0", ["training", 0]])
def test_amounts_can_be_set_on_any_scenario(scenario):
    amounts = {"win": 7, "kill": 0, "death": 0, "friendly_kill": 0}
    env = vector_env(8, scenario, reward="killer", rewards=amounts)
    outcomes = evaluate(load_policy("roles"), env, 8)
    assert set(outcomes.returns[outcomes.won]) == {7}
    with pytest.raises(ValueError, match="did you mean 'win'"):
        gym_env(scenario, rewards={"wins": 1})
