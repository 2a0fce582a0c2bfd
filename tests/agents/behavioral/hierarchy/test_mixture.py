"""The shares against a sum over every assignment of people to models."""

from itertools import product

import numpy as np
from scipy import stats

from agents.behavioral.hierarchy.diagnostics import about_shares
from agents.behavioral.hierarchy.mixture import MixtureComponent, model_shares

PEOPLE = 6


class Measured:
    """One noisy look at each person's first parameter. Any others change nothing."""

    def __init__(self, seen, mean, variance, cost, size=1):
        self.seen, self.mean, self.variance, self.cost = np.array(seen), mean, variance, cost
        self.people, self.size = len(seen), size

    def __call__(self, logits):
        return -2 * (self.seen - logits[:, 0]) ** 2 - np.log(np.pi / 2) / 2

    def followers(self, pull=2.5, information=3):
        first = np.eye(self.size)[0]
        everybody = {
            "information": np.tile(np.diag(information * first), (self.people, 1, 1)),
            "pull": pull * np.outer(self.seen, first),
            "mean": self.mean * first,
            "covariance": self.variance * np.eye(self.size),
            "cost": self.cost,
        }
        return MixtureComponent(self, everybody)

    def evidence(self, members):
        seen, count = self.seen[members], members.sum()
        if not count:
            return 1.0
        variances = stats.invgamma(1.5, scale=self.variance / 2).ppf(np.arange(0.005, 1, 0.01))
        each = np.eye(count)
        densities = [
            stats.multivariate_normal.pdf(seen - self.mean, cov=v * (each + 1) + 0.25 * each)
            for v in variances
        ]
        return np.mean(densities) * np.exp(-self.cost * count)


def test_the_shares_agree_with_enumeration():
    first = Measured([0, 0.2, -0.3, 2, -2, 1], 0.0, 0.5, 0.0)
    second = Measured([-1, 3, 0.5, 2, 2.2, 1.8], 1.0, 2.0, 0.3, size=3)
    ways = np.array(list(product([False, True], repeat=PEOPLE)))
    odds = np.array([first.evidence(way) * second.evidence(~way) for way in ways])
    odds /= stats.binom.pmf(ways.sum(axis=1), PEOPLE, 0.5)  # every count is as likely beforehand
    chances = odds @ ways / odds.sum()
    found = model_shares([first.followers(), second.followers()], PEOPLE, 0, effort=3)
    np.testing.assert_allclose(found["chances"][:, 0], chances, atol=0.04)
    assert abs(found["shares"][:, 0].mean() - (chances.sum() + 1) / (PEOPLE + 2)) < 0.03


def test_two_like_models_share_many_people_evenly():
    model = Measured(np.random.default_rng(0).normal(0, 1.1, 400), 0.0, 1.0, 0.0)
    shares = model_shares([model.followers(4, 4), model.followers(4, 4)], 400, 0)["shares"]
    assert abs(shares[:, 0].mean() - 0.5) < 0.15
    assert np.ptp(np.quantile(shares[:, 0], [0.025, 0.975])) > 0.8


def test_shares_that_drift_are_called_rough():
    drifting = np.linspace([0.6, 0.4], [0.9, 0.1], 1000)
    (note,) = about_shares(drifting, ["first", "second"], "second")
    assert "rough" in note
