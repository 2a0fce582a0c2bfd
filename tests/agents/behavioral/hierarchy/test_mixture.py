"""The shares against a sum over every assignment of people to models."""

from itertools import product

import numpy as np
from scipy import stats

from agents.behavioral.hierarchy.mixture import Followers, model_shares

PEOPLE = 6


class Measured:
    """One noisy look at each person's one parameter."""

    people, size = PEOPLE, 1

    def __init__(self, seen, mean, variance, cost):
        self.seen, self.mean, self.variance, self.cost = np.array(seen), mean, variance, cost

    def __call__(self, logits):
        return stats.norm.logpdf(self.seen, logits[:, 0], 0.5)

    def followers(self):
        rough = {"information": np.full((PEOPLE, 1, 1), 3.0), "pull": 2.5 * self.seen[:, None]}
        group = {"mean": np.array([self.mean]), "covariance": np.array([[self.variance]])}
        return Followers(self, rough | group | {"cost": self.cost})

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
    second = Measured([-1, 3, 0.5, 2, 2.2, 1.8], 1.0, 2.0, 0.3)
    ways = np.array(list(product([False, True], repeat=PEOPLE)))
    odds = np.array([first.evidence(way) * second.evidence(~way) for way in ways])
    odds /= stats.binom.pmf(ways.sum(axis=1), PEOPLE, 0.5)  # every count is as likely beforehand
    chances = odds @ ways / odds.sum()
    found = model_shares([first.followers(), second.followers()], PEOPLE, 0, effort=3)
    np.testing.assert_allclose(found["chances"][:, 0], chances, atol=0.04)
    assert abs(found["shares"][:, 0].mean() - (chances.sum() + 1) / (PEOPLE + 2)) < 0.03
