"""The evidence for a model, and the share of people that each model explains."""

import math

import numpy as np
from scipy.special import softmax

from agents.behavioral.hierarchy import group_prior
from agents.behavioral.hierarchy.approximation import marginal
from agents.behavioral.hierarchy.likelihood import Likelihood
from agents.behavioral.hierarchy.posterior import Posterior

_GROUPS = 40  # draws of the group, under which everybody's marginal likelihood is found
_SHARE_DRAWS = 6000


def log_evidence(likelihood: Likelihood, posterior: Posterior, seed: int) -> np.ndarray:
    """Each person's part of ln P(data | model). They bear the group's own cost equally.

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
    cost = group_prior.log_density(means, covariances).mean() + entropy
    return np.mean(by_person, axis=0) + cost / likelihood.people


def model_shares(evidence: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """From (people, models): draws of the models' shares, and each person's chance of each.

    This is Stephan and others' (2009) random-effects selection, by Gibbs sampling.
    """
    random = np.random.default_rng(seed)
    likelihoods = softmax(evidence, axis=1)
    shares = np.ones(evidence.shape[1])
    draws, chances = [], np.zeros(evidence.shape)
    for sweep in range(-_SHARE_DRAWS // 6, _SHARE_DRAWS):
        own = likelihoods * shares
        own /= own.sum(axis=1, keepdims=True)
        drawn = (own.cumsum(axis=1)[:, :-1] < random.random((len(own), 1))).sum(axis=1)
        shares = random.dirichlet(1 + np.bincount(drawn, minlength=len(shares)))
        if sweep >= 0:
            draws.append(shares)
            chances += own
    return np.array(draws), chances / _SHARE_DRAWS
