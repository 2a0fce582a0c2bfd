"""The evidence for a model."""

import math
from collections.abc import Mapping

import numpy as np

from agents.behavioral.hierarchy.sampling import group_prior
from agents.behavioral.hierarchy.sampling.approximation import marginal
from agents.behavioral.hierarchy.sampling.likelihood import Likelihood
from agents.behavioral.hierarchy.sampling.posterior import Posterior

STRONG = 3.0  # nats of evidence, a Bayes factor of 20, by which a less preferred model must lead
_GROUPS = 40  # draws of the group, under which everybody's marginal likelihood is found


def leading(evidence: Mapping[str, float]) -> str:
    """The first model that is about as good as the best."""
    return next(name for name, own in evidence.items() if own > max(evidence.values()) - STRONG)


def could_change_it(evidence: Mapping[str, float], model: str, doubt: float) -> bool:
    """Whether a model leads, or another would if its evidence were out by so many nats."""
    moved = [{**evidence, model: evidence[model] + side * (STRONG + doubt)} for side in (-1, 1)]
    return any(leading(each) != leading(evidence) or leading(each) == model for each in moved)


def log_evidence(
    likelihood: Likelihood, posterior: Posterior, seed: int
) -> tuple[np.ndarray, float, float]:
    """Each person's part of ln P(data | model); the part of the group's cost that each bears; and
    the range of the total over the chains' halves.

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
    totals = np.sum(by_person, axis=1) + group_prior.log_density(means, covariances)
    halves = [each.mean() for each in np.array_split(totals, 2 * len(posterior.approximations))]
    return np.mean(by_person, axis=0) - cost, cost, float(np.ptp(halves))
