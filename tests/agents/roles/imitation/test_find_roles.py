"""The mixture on simulated choices and against its formula, and `find_roles` from Python."""

import numpy as np
import pytest
from scipy import integrate, stats

from agents.common import InputError
from agents.loading import load_policy
from agents.roles import find_roles
from agents.roles.explanation import cast, draw_legend
from agents.roles.imitation.choice_log import UnitChoices
from agents.roles.imitation.choices import Choices
from agents.roles.imitation.mixture import Mixture
from wargus_lite import battle_v0

SIZE = 12


def simulated(roles, choices, seed=0):
    """Each role has a softmax policy of its own. The units are in battles of six."""
    random = np.random.default_rng(seed)
    policies, units = 3 * random.normal(size=(4, SIZE)), []
    for number, role in enumerate(roles):
        options = random.integers(SIZE, size=(choices, 4, 3)).astype(np.uint8)
        chosen = (policies[role][options].sum(axis=-1) + random.gumbel(size=(choices, 4))).argmax(1)
        held_out = np.arange(choices) % 3 == 0
        made = Choices(options.reshape(-1, 3), np.full(choices, 4), chosen, held_out)
        units.append(UnitChoices(str(number // 6), "", "", np.zeros(9), np.array([choices]), made))
    return units


@pytest.mark.parametrize("count", [1, 2, 3])
def test_planted_policies_are_counted_and_assigned(count):
    roles = np.arange(24) % count
    found = Mixture(simulated(roles, 150, count), SIZE, 0).posterior()
    assert found.roles.tolist() == roles.tolist()
    assert found.counts[count] > 0.95
    assert (found.log_odds > 0) == (count > 1)


def test_the_posterior_is_the_stated_model():
    roles = np.array([0, 0, 0, 1, 1, 0, 0, 0])
    units = simulated(roles * 0, 90)
    mixture = Mixture(units, SIZE, 0)

    def log_likelihood(group):
        policy, prior = mixture.policy(group), stats.gamma(6, scale=90 / 6)
        losses = [mixture.test[unit].log_losses(policy).mean() for unit in group]
        return sum(
            np.log(integrate.quad(lambda n, x: np.exp(-n * x) * prior.pdf(n), 0, 400, loss)[0])
            for loss in losses
        )

    large, small = (0, 1, 2, 5, 6, 7), (3, 4)
    sizes = 0.05 * 120 * 1 / 5040  # α 5! 1! / 7!
    repulsion = 5 * 2 * np.log(mixture.difference(large, small) / 0.4)
    expected = np.log(sizes) - 2 + repulsion  # the second battle lacks the small role
    expected += log_likelihood(large) + log_likelihood(small) - log_likelihood(tuple(range(8)))
    odds = mixture.log_posterior(roles) - mixture.log_posterior(0 * roles)
    assert odds == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("units", [1, 2, 7])
def test_a_single_choice_each_shows_no_roles(units):
    assert not Mixture(simulated(np.arange(units) % 2, 1), SIZE, 0).posterior().roles.any()


def test_any_batch_and_form_gives_the_same_roles():
    shared = {"observation": "shared", "autoreset_mode": "Disabled"}
    envs = battle_v0.vector_env(3, "transfer2"), battle_v0.vector_env(2, "transfer2", **shared)
    one, other = (find_roles(load_policy("roles"), env, episodes=3) for env in envs)
    assert one.assignments() == other.assignments()
    assert [role["deeds"] for role in one.summary()["roles"]] == [
        role["deeds"] for role in other.summary()["roles"]
    ]
    assert one.fit.roles.tolist() == [unit.type == "ballista" for unit in one.units]


@pytest.mark.parametrize(
    ("scenario", "battles", "played"),
    [
        ("siege", 2, [0, 1]),
        ("siege", [7], [7]),
        ("siege:held-out", 1, [10**6]),
        ("siege:4", 3, [4]),
    ],
)
def test_which_battles_are_watched(scenario, battles, played):
    found = find_roles(load_policy("nearest"), battle_v0.vector_env(2, scenario), battles, 1)
    assert {unit.scenario for unit in found.units} == {f"siege:{number}" for number in played}


@pytest.mark.parametrize(
    "bad", [{"policy": "mill"}, {"env": "siege"}, {"battles": 0}, {"battles": []}, {"episodes": 0}]
)
def test_bad_arguments_are_refused(bad):
    good = {"policy": load_policy("mill"), "env": battle_v0.vector_env(1, "siege")}
    with pytest.raises(InputError):
        find_roles(**good | bad)


def test_a_role_is_named_after_all_who_play_it():
    roles = cast(["archer", "paladin", "archer", *"abcd"], np.array([0, 0, 0, 1, 1, 1, 1]))
    assert [role["name"] for role in roles] == ["role 1 (archer, paladin)", "role 2 (4 types)"]


@pytest.mark.parametrize("name", ["archer", "a much longer name for a type of unit"])
def test_the_legend_stays_inside_the_figure(name):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4), layout="constrained")
    draw_legend(figure, [(name, figure.gca().barh(0, 1))] * 14)
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*at) for at in figure.legends[0].get_window_extent().corners())
