"""Markov chain Monte Carlo over roles, kernel widths and the roles' common prior."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.roles.prior.gate import likeness, log_pseudo_likelihood
from agents.roles.prior.wishart import Base, Posterior, log_evidence, scatter_of

CONCENTRATION = 1.0  # α
# The prior on Σ is worth this many policies, and this many more for each that there is. Any
# weaker, and one role's covariance stretches over every policy, so that no other is founded.
STRENGTH, STRENGTH_PER_POLICY = 150.0, 10.0
MEAN_WEIGHT = 1.0  # κ₀: roles lie about as far apart as the policies within one
# Gaussian priors on logarithms, as (median, standard deviation).
WIDTH_PRIOR = 0.1, 1.0
VARIANCE_PRIOR = 0.5, 1.0  # the median is a share of the policies' own variance
# The prior ends below this share of its median. With less variance, one role's covariance would
# take in the few directions that lie between tight clusters.
_LEAST_VARIANCE = 0.5
_WIDTH_STEP = 0.6
_BASE_STEPS = (1.0, 0.3, 0.1, 0.03, 0.01)  # its posterior is narrow or wide, by the amount of data


class Data(NamedTuple):
    policies: np.ndarray  # (units, d), centred
    features: np.ndarray  # (units, unit features)


class State(NamedTuple):
    roles: np.ndarray  # (units,) c, numbered from 0 without gaps
    widths: np.ndarray  # (unit features,) φ
    base: Base


def strength_for(policies: int) -> float:
    return STRENGTH + STRENGTH_PER_POLICY * policies


def first_state(data: Data, roles: np.ndarray) -> State:
    base = Base(_typical_variance(data), MEAN_WEIGHT, strength_for(len(roles)))
    return State(roles, np.full(data.features.shape[1], WIDTH_PRIOR[0]), base)


def sweep(data: Data, state: State, random: np.random.Generator) -> State:
    state = update_base(data, state, random)
    return update_widths(data, update_roles(data, state, random), random)


def update_roles(data: Data, state: State, random: np.random.Generator) -> State:
    """Gibbs: redraw each unit's role by the gate × its policy's likelihood, in random order."""
    roles = state.roles.copy()
    others = len(state.roles) - 1
    kernel = likeness(data.features, None, state.widths)
    nobody = data.policies[:0]
    posteriors = [Posterior(state.base, data.policies[roles == r]) for r in range(roles.max() + 1)]
    fresh = Posterior(state.base, nobody)
    for unit in random.permutation(len(roles)):
        policy = data.policies[unit]
        own = roles[unit]
        masses = others * np.bincount(roles, kernel[unit], len(posteriors))
        scores = np.full(len(posteriors) + 1, -np.inf)
        for role, posterior in enumerate(posteriors):
            if posterior.count > (role == own):
                scores[role] = math.log(masses[role]) + posterior.log_predictive(
                    policy, role == own
                )
        scores[-1] = math.log(CONCENTRATION) + fresh.log_predictive(policy)
        chosen = int(np.argmax(scores + random.gumbel(size=len(scores))))
        if chosen == len(posteriors):
            if posteriors[own].count == 1:
                continue
            posteriors.append(Posterior(state.base, nobody))
        if chosen != own:
            posteriors[own].update(policy, -1)
            posteriors[chosen].update(policy, +1)
            roles[unit] = chosen
    return state._replace(roles=renumbered(roles))


def update_widths(data: Data, state: State, random: np.random.Generator) -> State:
    """Metropolis-Hastings on each log φ_d, with the pseudo-likelihood."""
    steps = _WIDTH_STEP * np.eye(len(state.widths))
    widths = _metropolis(lambda w: _gate_score(data, state.roles, w), state.widths, steps, random)
    return state._replace(widths=widths)


def update_base(data: Data, state: State, random: np.random.Generator) -> State:
    """Metropolis-Hastings on the log of the variance within roles."""
    least = _LEAST_VARIANCE * _typical_variance(data)  # new data may have raised it
    start = np.array([max(state.base.variance, least)])
    steps = np.array(_BASE_STEPS)[:, None]
    variance = _metropolis(_base_scorer(data, state), start, steps, random).item()
    return state._replace(base=state.base._replace(variance=variance))


def score(data: Data, state: State) -> float:
    """The log pseudo-posterior: the gate's conditionals belong to no joint distribution."""
    policies = _base_scorer(data, state)(np.array([state.base.variance]))
    return policies + _gate_score(data, state.roles, state.widths)


def renumbered(roles: np.ndarray) -> np.ndarray:
    """The same partition, with roles numbered in the order of their first members."""
    _, first, inverse = np.unique(roles, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _metropolis(
    log_density: Callable[[np.ndarray], float],
    values: np.ndarray,
    steps: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    current = log_density(values)
    for step in steps:
        proposal = values * np.exp(step * random.standard_normal())
        proposed = log_density(proposal)
        if -random.exponential() < proposed - current:
            values = proposal
            current = proposed
    return values


def _gate_score(data: Data, roles: np.ndarray, widths: np.ndarray) -> float:
    kernel = likeness(data.features, None, widths)
    return log_pseudo_likelihood(kernel, roles, CONCENTRATION) + _log_prior(widths, *WIDTH_PRIOR)


def _base_scorer(data: Data, state: State) -> Callable[[np.ndarray], float]:
    scatters = [scatter_of(data.policies[state.roles == r]) for r in range(state.roles.max() + 1)]
    typical = _typical_variance(data)

    def log_density(variance: np.ndarray) -> float:
        if variance.item() < _LEAST_VARIANCE * typical:
            return -math.inf
        base = state.base._replace(variance=variance.item())
        prior = _log_prior(variance, typical, VARIANCE_PRIOR[1])
        return prior + sum(log_evidence(base, scatter) for scatter in scatters)

    return log_density


def _typical_variance(data: Data) -> float:
    return VARIANCE_PRIOR[0] * max(float(np.mean(data.policies**2)), 1e-6)  # all may be equal


def _log_prior(values: np.ndarray, median: float, deviation: float) -> float:
    return -0.5 * float(np.sum((np.log(values / median) / deviation) ** 2))
