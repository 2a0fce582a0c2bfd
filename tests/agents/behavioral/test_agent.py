import itertools

import gymnasium
import numpy as np
import pytest

from agents.behavioral.agent import BehavioralAgent
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.models import MODELS, PAPERS, Parameters
from agents.behavioral.trials import simulate
from wargus_lite import uav_mission_v0


def agent_for(env, parameters, **more):
    return BehavioralAgent(parameters, env.metadata["observation_sectors"], **more)


def test_first_two_trials_by_hand():
    env = gymnasium.make(
        "wargus_lite/UavMission-v0",
        path=[(0, 0), (1, 0), (2, 0)],
        predator=(3, 3),
        opponent="sentry",
    )
    agent = agent_for(env, Parameters(0.5, forgetting=0.8, spill_over=0.2))
    trials = [agent.judge(env, env.metadata["path_actions"], seed=0) for _ in range(2)]
    assert [(step.x, step.y, step.reward) for step in trials[0]] == [(0, 0, 0), (1, 0, 1)]
    # The success leaves Q = 0.5 × 0.8 where it came, and 0.5 × 0.2 beside it.
    stated = [step.judgment for trial in trials for step in trial]
    assert stated == pytest.approx([0.5, 0.5, 0.55, 0.7])


@pytest.mark.parametrize("every_step", [False, True])
@pytest.mark.parametrize("model", PAPERS)
def test_the_fitter_predicts_what_the_agent_says(protocol, model, every_step):
    learner = Parameters(0.4, 0.9, 0.8, 0.2, 0.65, every_step).within(model)
    table = simulate(protocol, learner, participants=2, noise=0)
    predicted = (
        objective_for(prepare(table), every_step).of(MODELS[model]).predictions(learner.values())
    )
    assert predicted == pytest.approx(table["judgment"], abs=1e-4)


def test_unbiased_judgments_converge_to_the_exact_chances(protocol):
    env, latest = protocol.env, {}
    agent = agent_for(env, Parameters(learning_rate=1), decay=0.85)
    env.reset(seed=0)
    for _ in range(10_000):
        for step in agent.judge(env, protocol.path):
            latest[env.metadata["observation_predators"][step.context], step.step] = step.judgment
    exact = {(lair, i): p for lair, row in protocol.exact.items() for i, p in enumerate(row)}
    # A last step of 5000^−0.85 leaves a standard deviation of about 0.01.
    assert latest == pytest.approx(exact, abs=0.035)


def best_chance(settings, moves):
    """Over every route of the least length, since the UAV learns nothing on its way."""
    chances = []
    for order in set(itertools.permutations(moves)):
        path = np.cumsum([(0, 0), *order], axis=0)
        chances += [
            row[0] for row in uav_mission_v0.success_chances(path=path, **settings).values()
        ]
    return max(chances), min(chances)


def test_it_learns_to_fly_the_best_route():
    settings = {"width": 3, "height": 3, "predator": (2, 1), "horizon": 4}
    best, worst = best_chance(settings, [(1, 0), (1, 0), (0, 1), (0, 1)])
    env = uav_mission_v0.gym_env(**settings)
    agent = agent_for(env, Parameters(learning_rate=1), decay=0.7, seed=0)
    env.reset(seed=0)
    for _ in range(12_000):
        agent.fly(env, exploration=0.5)
    flights = [agent.fly(env, exploration=0, learning=False) for _ in range(20)]
    won = next(flight for flight in flights if flight[-1].reward > 0)
    path = [*((step.x, step.y) for step in won), (2, 2)]
    assert best > worst + 0.1
    assert uav_mission_v0.success_chances(path=path, **settings)[2, 1][0] == pytest.approx(best)
    assert won[0].judgment == pytest.approx(best, abs=0.05)
    assert {flight[0].judgment for flight in flights} == {won[0].judgment}


def test_it_flies_in_another_package_s_environment():
    env = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"], is_slippery=False)
    sectors = [(0, 0), (1, 0), (0, 1), (1, 1)]
    agent = BehavioralAgent(Parameters(0.5, discount=0.9), sectors, (0, 1), seed=0)
    for episode in range(100):
        agent.fly(env, seed=episode)
    assert [step.reward for step in agent.fly(env, exploration=0)] == [0, 1]


def test_a_path_that_stops_short_is_refused():
    env = uav_mission_v0.gym_env()
    with pytest.raises(ValueError, match="goes on after the path's 1 actions"):
        agent_for(env, Parameters()).judge(env, [1], seed=0)


def test_simulated_noise(protocol):
    clean, noisy = (simulate(protocol, Parameters(0.1), 10, noise, 3) for noise in (0, 0.05))
    assert clean.drop(columns="judgment").equals(noisy.drop(columns="judgment"))
    assert (noisy["judgment"] - clean["judgment"]).std() == pytest.approx(0.05, rel=0.1)
    assert not simulate(protocol, Parameters(0.1), 10, 0, 4).equals(clean)
