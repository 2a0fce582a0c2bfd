"""Endings, and what becomes of bad, masked and needless actions."""

import copy

import numpy as np
import pytest
from gymnasium.spaces import Discrete

from tests.wargus_lite.contract.support import (
    action_counts,
    any_action,
    assert_same,
    legal_actions,
    mask_of,
    play,
)


def test_an_agent_is_in_every_dict_until_its_ending_and_never_after(case):
    env = case.parallel()
    for seed in range(5):
        (observations, infos), steps = play(env, seed)
        live = set(observations)
        assert live == set(infos) <= set(env.possible_agents)
        for actions, result in steps:
            _, _, terminations, truncations, _ = result
            assert all(set(part) == live for part in (actions, *result))
            assert not any(terminations[agent] and truncations[agent] for agent in live)
            live = {agent for agent in live if not (terminations[agent] or truncations[agent])}
        assert not live


def test_the_dead_that_are_kept_stay_to_the_end_and_can_only_hold(case):
    if not case.settings.get("keep_dead"):
        pytest.skip("the dead are not kept")
    env, corpses = case.parallel(), 0
    alive = env.metadata["observation_fields"].index("alive")
    for seed in range(5):
        (first, _), steps = play(env, seed)
        for _, (observations, *_) in steps:
            assert set(observations) == set(first)
            for agent, observation in observations.items():
                own = env.metadata["unit_names"].index(agent)
                if not observation["observation"][own, alive]:
                    corpses += 1
                    assert np.flatnonzero(observation["action_mask"]).tolist() == [own]
    assert corpses


def test_an_action_for_a_dead_agent_is_ignored(case):
    env = case.parallel()
    for seed in range(3):
        _, steps = play(case.parallel(), seed)
        env.reset(seed=seed)
        for actions, result in steps:
            assert_same(env.step(dict.fromkeys(env.possible_agents, 0) | actions), result)


def is_limited(observation):
    """Some action is masked, but not all but one, as for the dead, whose actions are ignored."""
    return 1 < mask_of(observation).sum() < len(mask_of(observation))


def test_a_masked_action_holds_and_is_counted(case):
    env, rng = case.parallel(), np.random.default_rng(0)
    observations, _ = env.reset(seed=0)
    if mask_of(observations[env.agents[0]]) is None:
        pytest.skip("every action is legal")
    while not (limited := [a for a in env.agents if is_limited(observations[a])]):
        observations = env.step(legal_actions(env, observations, rng))[0]
    agent, actions, twin = limited[0], legal_actions(env, observations, rng), copy.deepcopy(env)
    *masked, masked_infos = env.step(actions | {agent: mask_of(observations[agent]).argmin()})
    *held, held_infos = twin.step(actions | {agent: env.metadata["unit_names"].index(agent)})
    assert_same(masked, held)
    assert masked_infos[agent][case.masked_count] == held_infos[agent][case.masked_count] + 1


def test_a_bad_action_names_its_agent_and_changes_nothing(case):
    env, aec = case.parallel(), case.aec()
    _, [(actions, result), *_] = play(case.parallel(), 0)
    env.reset(seed=0)
    aec.reset(seed=0)
    first, last = aec.agent_selection, env.agents[-1]
    for bad in -1, "count", 2**70, 0.5, "0", None, [0], np.nan:
        with pytest.raises(ValueError, match=last):
            env.step(actions | {last: env.action_space(last).n if bad == "count" else bad})
        with pytest.raises(ValueError, match=first):
            aec.step(env.action_space(first).n if bad == "count" else bad)
    with pytest.raises(ValueError, match=last):
        env.step({agent: action for agent, action in actions.items() if agent != last})
    assert aec.agent_selection == first
    assert_same(env.step(actions), result)


def test_a_bad_gymnasium_action_names_its_agent_and_changes_nothing(case):
    agent = case.parallel().possible_agents[0]
    for env, twin in (case.single(), case.single()), (case.vector(3), case.vector(3)):
        env.reset(seed=0)
        twin.reset(seed=0)
        space = env.action_space
        good = any_action(space, np.random.default_rng(0))
        limit = space.n if isinstance(space, Discrete) else action_counts(space)
        for bad in limit, good - limit, good + 0.5, np.zeros((7, 7, 7), int), None:
            with pytest.raises(ValueError, match=agent):
                env.step(bad)
        assert_same(env.step(good), twin.step(good))


def test_stepping_before_a_reset_is_refused(case):
    parallel = case.parallel()
    with pytest.raises(RuntimeError, match="reset"):
        parallel.step(dict.fromkeys(parallel.possible_agents, 0))
    for env in case.single(), case.vector(2):
        with pytest.raises(RuntimeError, match="reset"):
            env.step(any_action(env.action_space, np.random.default_rng(0)))
