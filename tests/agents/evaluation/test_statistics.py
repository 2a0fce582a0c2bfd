"""The intervals against SciPy and rliable, and their coverage and power by simulation."""

import numpy as np
import pytest
from scipy import stats

from agents.common import InputError
from agents.evaluation import difference, interquartile_mean, interval, probability_of_improvement
from agents.evaluation.battles import win_rate_over_seeds
from agents.evaluation.intervals import on_shared_battles, over_battles, wilson

STUDIES = 600
# Five seeds on four tasks. rliable 1.2 was run on these, for the last test.
FIRST = (
    np.array(
        [[92, 71, 55, 80], [88, 75, 12, 84], [95, 64, 61, 80], [0, 70, 58, 91], [90, 77, 49, 73]]
    )
    / 100
)
SECOND = (
    np.array(
        [[85, 72, 30, 80], [91, 50, 41, 66], [70, 64, 35, 79], [83, 58, 52, 60], [88, 61, 8, 75]]
    )
    / 100
)


def covered(estimates, truth):
    _, low, high = np.array(list(estimates)).T
    return np.mean((low <= truth) & (truth <= high))


def studies(random, mean, deviation, failing=0.0):
    """Five seeds in each, measured in 200 episodes."""
    shape = STUDIES, 5
    true = np.clip(random.normal(mean, deviation, shape), 0, 1) * (random.random(shape) >= failing)
    return random.binomial(200, true) / 200


@pytest.mark.parametrize(("wins", "trials"), [(0, 10), (7, 20), (200, 200)])
def test_wilsons_interval_is_scipys(wins, trials):
    expected = stats.binomtest(wins, trials).proportion_ci(method="wilson")
    assert wilson(wins, trials) == pytest.approx((wins / trials, *expected))


def test_the_intervals_over_seeds_are_students_and_welchs():
    first, second = [0.96, 0.94, 0.97, 0.97, 0.97], [0.5, 0.9, 0.7, 0.6, 0.8]
    assert interval(first) == pytest.approx((0.962, 0.94581, 0.97819), abs=1e-5)
    # By hand: a standard error of 0.070951, and 4.05 degrees of freedom.
    assert difference(first, second) == pytest.approx((0.262, 0.0660, 0.4580), abs=2e-4)
    paired = stats.ttest_rel(first, second).confidence_interval()
    assert difference(first, second, paired=True)[1:] == pytest.approx(paired)


def test_equal_seeds_have_the_episodes_noise_and_no_interval_leaves_the_rates():
    assert interval([1] * 5) == (1, 1, 1)
    assert interval([1] * 5, episodes=200) == pytest.approx(tuple(wilson(1000, 1000)))
    assert interval([0.8, 0.8, 0.8, 0.85, 0]).high == 1
    lead = difference([0.9] * 5, [0.1] * 4, episodes=100)
    assert 0.75 < lead.low < lead.mean < lead.high < 0.85
    assert difference([1, 1], [0, 0.9]) == pytest.approx((0.55, -1, 1))
    assert np.isnan([interval([0.5], 10).low, difference([0.5], [0.1, 0.2]).high]).all()


@pytest.mark.parametrize("rates", [[], [96, 94], [0.5, np.nan], [[0.5]], "ab", 0.5])
def test_what_is_no_rate_for_each_seed_is_refused(rates):
    with pytest.raises(InputError, match="win rate"):
        interval(rates)


@pytest.mark.parametrize("episodes", [None, 200])
def test_thirty_points_are_found_with_five_seeds(episodes):
    random = np.random.default_rng(0)
    pairs = zip(studies(random, 0.7, 0.05), studies(random, 0.4, 0.05), strict=True)
    assert np.mean([difference(*pair, episodes=episodes).low > 0 for pair in pairs]) >= 0.95


@pytest.mark.parametrize(
    ("deviations", "failing"), [((0.05, 0.05), 0), ((0.02, 0.15), 0), ((0.05, 0.05), 0.25)]
)
def test_equal_methods_are_seldom_called_different(deviations, failing):
    random = np.random.default_rng(1)
    pairs = zip(*(studies(random, 0.6, each, failing) for each in deviations), strict=True)
    assert covered((difference(*pair) for pair in pairs), 0) >= 0.93


@pytest.mark.parametrize(("mean", "deviation"), [(0.5, 0.1), (0.9, 0.02), (0.998, 0)])
def test_the_interval_over_seeds_covers_the_mean(mean, deviation):
    found = (interval(each, 200) for each in studies(np.random.default_rng(2), mean, deviation))
    assert covered(found, mean) >= 0.93


def test_seeds_that_share_their_battles_share_their_luck():
    random = np.random.default_rng(3)
    draws = (random.random((5, 50)) < random.beta(0.3, 0.2, 50) for _ in range(300))
    assert covered((win_rate_over_seeds(won, range(50)) for won in draws), 0.6) >= 0.93


def test_methods_that_differ_battle_by_battle_are_seldom_called_different():
    random = np.random.default_rng(4)
    pairs = ([random.random((5, 50)) < random.beta(0.3, 0.2, 50) for _ in "ab"] for _ in range(300))
    assert covered((on_shared_battles(*pair) for pair in pairs), 0) >= 0.93


def test_aggregates_allow_for_one_policy_that_plays_every_task():
    random = np.random.default_rng(5)
    rates = random.binomial(200, random.normal(0.6, 0.05, (300, 2, 5, 1)), (300, 2, 5, 4)) / 200
    assert covered((interquartile_mean(own, same_runs=True) for own, _ in rates), 0.6) >= 0.92
    odds = (probability_of_improvement(*pair, same_runs=True) for pair in rates)
    assert covered(odds, 0.5) >= 0.93
    better = (probability_of_improvement(a + 0.2, b, same_runs=True) for a, b in rates[:50] - 0.1)
    assert np.mean([each.low > 0.5 for each in better]) >= 0.95


def test_repeating_the_same_battles_does_not_narrow_the_interval():
    won = np.arange(1000) % 100 < 70
    exact = stats.binomtest(70, 100).proportion_ci()
    assert over_battles(won, np.arange(1000) % 100) == pytest.approx((0.7, *exact))
    assert over_battles(won, np.zeros(1000)) == wilson(700, 1000)


@pytest.mark.parametrize("battles", [2, 5, 10, 100])
@pytest.mark.parametrize("shape", [(0.3, 0.1), (0.9, 0.1), (2, 2)])
def test_the_interval_over_battles_covers_their_mean_rate(battles, shape):
    random, numbers = np.random.default_rng(0), np.tile(np.arange(battles), 20)
    draws = (random.random((20, battles)) < random.beta(*shape, battles) for _ in range(400))
    found = (over_battles(won.ravel(), numbers) for won in draws)
    assert covered(found, shape[0] / sum(shape)) >= 0.92


def test_the_aggregates_are_rliables():
    assert interquartile_mean(FIRST) == pytest.approx((0.735, 0.675, 0.785), abs=0.006)
    assert probability_of_improvement(FIRST, SECOND) == pytest.approx(
        (0.8, 0.645, 0.935), abs=0.011
    )
