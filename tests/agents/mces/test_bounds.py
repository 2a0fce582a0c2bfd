"""Each bound's formula, and its coverage on the samples that are hardest for it."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from agents.mces import bounds
from agents.mces.climbing import pruning
from agents.mces.climbing.sampler import Leads
from agents.mces.sequences import Sequences
from agents.mces.sequential_tests.hoeffding import HoeffdingTest, OpponentAwareTest
from agents.mces.sequential_tests.racing import BettingTest

RACES, RISK, EPSILON = 600, 0.1, 0.4
# One step, so that every first observation is a test of its own, with one neighbour.
TREE = Sequences(RACES, 2, 1, blank_start=False)
DELTA = RISK * RACES * np.pi**2 / 6  # which leaves each test exactly RISK


def wrongly_trusting_judge(epsilon=EPSILON):
    """The leads that it is given below claim a small part of the true reward range."""
    return OpponentAwareTest(TREE, 1, epsilon, DELTA, SimpleNamespace(sure_range=1.0))


JUDGES = {
    "hoeffding": lambda: HoeffdingTest(TREE, 1, EPSILON, DELTA),
    "opponent-aware": wrongly_trusting_judge,
    "betting": lambda: BettingTest(TREE, 1, EPSILON, DELTA),
}


def widest(gap):
    """Leads of ±1, the greatest variance that the range allows."""
    return [-1, 1], [(1 - gap) / 2, (1 + gap) / 2]


def rare_disaster(gap):
    """Looks better than it is, until a lead of -1 turns up."""
    return [-1, (gap + 0.1) / 0.9], [0.1, 0.9]


def rare_windfall(gap):
    return [1, (gap - 0.1) / 0.9], [0.1, 0.9]


def race(judge, leads, samples=210):
    """Look after every sample. The shares ever called better, ever settled, and never either."""
    every, rng = np.arange(RACES), np.random.default_rng(0)
    judge.begin(every)
    better, settled = np.zeros((2, RACES), bool)
    for _ in range(samples):
        drawn = rng.choice(leads[0], RACES, p=leads[1]) * 1.0
        judge.record(Leads(every, np.ones(RACES, np.int64), drawn, np.full(RACES, 1 / 5)))
        verdict = judge.verdict(every)
        better |= verdict.better[:, 1]
        settled |= verdict.settled[:, 1]
    return better.mean(), settled.mean(), (~better & ~settled).mean()


@pytest.mark.parametrize("leads", [widest, rare_disaster])
@pytest.mark.parametrize("judge", JUDGES)
def test_a_tie_is_rarely_called_better(judge, leads):
    better, _, undecided = race(JUDGES[judge](), leads(0))
    assert better <= RISK
    assert undecided <= (0.05 if judge == "betting" else 0)


@pytest.mark.parametrize("leads", [widest, rare_windfall])
@pytest.mark.parametrize("judge", JUDGES)
def test_a_gap_just_above_epsilon_is_rarely_settled(judge, leads):
    better, settled, _ = race(JUDGES[judge](), leads(EPSILON * 1.001))
    assert settled <= RISK
    assert better >= 1 - RISK


def test_the_coverage_test_catches_a_margin_three_times_too_small(monkeypatch):
    margin = bounds.margin
    monkeypatch.setattr(bounds, "margin", lambda *arguments: margin(*arguments) / 3)
    assert race(JUDGES["hoeffding"](), widest(0))[0] > 2 * RISK


def test_the_coverage_test_catches_ignoring_wrong_predictions(monkeypatch):
    margin = bounds.margin_by_episode
    monkeypatch.setattr(
        bounds, "margin_by_episode", lambda *given: margin(*given[:-1], given[-2] / 25)
    )
    assert race(wrongly_trusting_judge(), widest(0))[0] > 2 * RISK


def test_a_right_prediction_decides_long_before_the_sure_bound():
    first, count = np.zeros(1, np.int64), 10_000
    ties = Leads(
        np.zeros(count, np.int64),
        np.ones(count, np.int64),
        np.resize([1 / 3, -1 / 3], count),
        np.full(count, 1 / 3),
    )
    for judge, decides in (
        (wrongly_trusting_judge(0.02), True),
        (HoeffdingTest(TREE, 1, 0.02, DELTA), False),
    ):
        judge.begin(first)
        judge.record(ties)
        assert judge.verdict(first).settled[0, 1] == decides


def test_the_papers_caps_for_tiger():
    risks = bounds.nth_share(0.1, [1, 2, 3]) / 86
    assert bounds.sample_cap(6, 0.05, risks).tolist() == [228_897, 268_822, 292_177]
    assert bounds.nth_share(0.1, np.arange(1, 10**6)).sum() == pytest.approx(0.1, rel=1e-5)


def test_margins_spend_exactly_their_risk_by_hoeffdings_inequality():
    cap = bounds.sample_cap(6, 0.5, 0.01)
    samples = np.arange(1, cap + 1)
    margins = bounds.margin(6, 0.5, 0.01, cap, samples)
    assert margins[-1] == 0.25
    assert 0.0099 < np.exp(-2 * samples * (margins / 6) ** 2).sum() <= 0.01


@pytest.mark.parametrize("rate", [0.001, 0.02, 0.3, 0.9])
@pytest.mark.parametrize("samples", [10, 200, 3000])
def test_ceilings_cover_a_binomial_exactly(rate, samples):
    hits = np.arange(samples + 1)
    probs = stats.binom.pmf(hits, samples, rate)
    assert probs[bounds.mean_is_below(hits / samples, rate, samples, 0.05)].sum() <= 0.05


def test_with_full_ranges_the_margin_by_episode_is_the_papers():
    cap, samples = bounds.sample_cap(6, 0.05, 1e-3), np.array([10_000, 100_000])
    papers = bounds.margin(6, 0.05, 1e-3, cap, samples)
    ours = bounds.margin_by_episode(6, 0.05, 1e-3, cap, samples, 9.0 * samples)
    assert (papers <= ours).all()
    assert (ours < 1.03 * papers).all()


@pytest.mark.parametrize("rate", [0.01, 0.5, 0.97])
def test_the_running_ceiling_holds_at_every_count_at_once(rate):
    counts = np.arange(1, 301)
    means = (np.random.default_rng(0).random((400, 300)) < rate).cumsum(axis=1) / counts
    failed = (bounds.running_upper_bound(means, counts, -np.log(0.2)) < rate).any(axis=1)
    assert failed.mean() <= 0.2


def test_the_floor_under_a_mean_covers_a_rare_disaster():
    draws = (np.random.default_rng(0).random((2000, 200)) > 0.01) * 1.0
    floors = bounds.mean_lower_bound(draws.mean(axis=1), draws.var(axis=1, ddof=1), 1, 200, 0.1)
    assert (floors > 0.99).mean() <= 0.1
    assert floors.mean() > 0.9


def test_the_mean_ceiling_after_no_hits():
    assert bounds.mean_upper_bound(0.0, 100, 0.05) == pytest.approx(1 - 0.05 ** (1 / 100))


@pytest.mark.parametrize("allowance", [0.0, 0.03, 0.1])
def test_the_confirmed_cost_of_pruning_is_rarely_understated(allowance):
    tree, rng = Sequences(60, 2, 2, blank_start=True), np.random.default_rng(0)
    probs, understated = rng.dirichlet(np.ones(60)), []
    for _ in range(300):
        first, second = (np.append(n, rng.multinomial(n, probs)) for n in (150, 600))
        proposal = pruning.propose(tree, first, 150, allowance)
        confirmed = pruning.confirm(tree, proposal, second, 600, allowance, RISK)
        assert not confirmed.kept[first == 0].any()
        assert (confirmed.kept >= proposal.kept).all()
        understated.append(probs[~confirmed.kept[1:]].sum() / 2 > confirmed.regret)
    assert np.mean(understated) <= RISK
