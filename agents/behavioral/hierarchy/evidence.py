"""The evidence for a model."""

import math

import numpy as np

from agents.behavioral.hierarchy import group_prior
from agents.behavioral.hierarchy.approximation import marginal
from agents.behavioral.hierarchy.likelihood import Likelihood
from agents.behavioral.hierarchy.posterior import Posterior

STRONG = 3.0  # nats of evidence, a Bayes factor of 20, by which a less preferred model must lead
_GROUPS = 40  # draws of the group, under which everybody's marginal likelihood is found


def log_evidence(
    likelihood: Likelihood, posterior: Posterior, seed: int
) -> tuple[np.ndarray, float]:
    """Each person's part of ln P(data | model), and the part of the group's cost that each bears.

    ln P(data) is the posterior's mean of ln P(data, group), plus the entropy of the group's
    posterior. That entropy is taken to be a Gaussian's with the same covariance.
    """
    random = np.random.default_rng(seed)
    count = len(posterior.means)
    some = np.arange(0, count, count // _GROUPS)
    means, covariances = posterior.means[some], posterior.covariances[some]
    own = [
        posterior.approximations[chain] for chain in some * len(posterior.approximations) // count
    ]
    by_person = [
        marginal(likelihood, *each, random) for each in zip(own, means, covariances, strict=True)
    ]
    spread = np.cov(group_prior.unbounded(posterior.means, posterior.covariances), rowvar=False)
    entropy = np.linalg.slogdet(2 * math.pi * math.e * spread)[1] / 2
    cost = -(group_prior.log_density(means, covariances).mean() + entropy) / likelihood.people
    return np.mean(by_person, axis=0) - cost, cost
