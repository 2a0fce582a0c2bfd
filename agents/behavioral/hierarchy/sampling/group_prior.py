"""The prior on the group's Gaussian over logits.

Its mean is about even over each parameter's range. Its covariance has Huang and Wand's (2013)
prior: inverse Wishart given a rate for each parameter, which makes each spread half-t.
"""

import math

import numpy as np
from scipy.special import gammaln, multigammaln

MEAN_WIDTH = 1.7
SPREAD_WIDTH = 1.0
FREEDOM = 4  # of the half-t; above 2 it also keeps correlations from ±1


def draw_mean(logits: np.ndarray, precision: np.ndarray, random: np.random.Generator) -> np.ndarray:
    size = len(precision)
    covariance = np.linalg.inv(len(logits) * precision + np.eye(size) / MEAN_WIDTH**2)
    centre = covariance @ precision @ logits.sum(axis=0)
    return centre + np.linalg.cholesky(covariance) @ random.standard_normal(size)


def draw_precision(
    deviations: np.ndarray, rates: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    count, size = deviations.shape
    scatter = deviations.T @ deviations + np.diag(2 * FREEDOM * rates)
    return draw_wishart(scatter, FREEDOM + size - 1 + count, random)


def draw_wishart(scatter: np.ndarray, freedom: float, random: np.random.Generator) -> np.ndarray:
    """A precision, by Bartlett's decomposition."""
    size = len(scatter)
    root = np.tril(random.standard_normal((size, size)), -1)
    root += np.diag(np.sqrt(random.chisquare(freedom - np.arange(size))))
    scaled = np.linalg.solve(np.linalg.cholesky(scatter).T, root)
    return scaled @ scaled.T


def draw_rates(precision: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shape = (FREEDOM + len(precision)) / 2
    return random.gamma(shape, 1 / (FREEDOM * precision.diagonal() + SPREAD_WIDTH**-2))


def regression_precision(rates: np.ndarray) -> np.ndarray:
    """Of the means, and of factors on the spreads that scale the rates with them."""
    return np.append(np.full(len(rates), MEAN_WIDTH**-2), 2 * rates / SPREAD_WIDTH**2)


def unbounded(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """For each draw: the mean, the spreads' logarithms and the partial correlations' Fisher z."""
    spreads, correlations = _parts(covariances)
    return np.column_stack([means, np.log(spreads), np.arctanh(correlations)])


def log_shape(means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """The log density of means and covariances, but for a constant, without the rates."""
    size = means.shape[-1]
    own = precisions.diagonal(axis1=-2, axis2=-1)
    total = (FREEDOM / 2 + size) * np.linalg.slogdet(precisions)[1]
    total -= (FREEDOM + size) / 2 * np.log(FREEDOM * own + SPREAD_WIDTH**-2).sum(axis=-1)
    return total - 0.5 * ((means / MEAN_WIDTH) ** 2).sum(axis=-1)


def log_density(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Of each draw, in the coordinates of `unbounded`."""
    size = means.shape[1]
    half = (FREEDOM + size - 1) / 2
    total = log_shape(means, np.linalg.inv(covariances)) - multigammaln(half, size)
    total += size * (half * math.log(FREEDOM) + gammaln(half + 0.5) - gammaln(0.5))
    total -= size * math.log(SPREAD_WIDTH * MEAN_WIDTH * math.sqrt(2 * math.pi))
    spreads, correlations = _parts(covariances)
    jacobian = size * math.log(2) + (size + 1) * np.log(spreads).sum(axis=1)
    powers = (size - np.tril_indices(size, -1)[1]) / 2
    return total + jacobian + np.log1p(-(correlations**2)) @ powers


def _parts(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each correlation is given the parameters before it. Unlike plain ones, these vary freely."""
    roots = np.linalg.cholesky(covariances)
    left = np.sqrt(np.cumsum(roots[..., ::-1] ** 2, axis=-1)[..., ::-1])
    rows, columns = np.tril_indices(roots.shape[1], -1)
    return left[..., 0], roots[:, rows, columns] / left[:, rows, columns]
