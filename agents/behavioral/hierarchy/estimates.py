"""The jobs of a hierarchical fit, which return plain values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.behavioral.files.steps import Steps
from agents.behavioral.fitting.method import Method
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.fitting.uncertainty import never_identified
from agents.behavioral.hierarchy.evidence import log_evidence
from agents.behavioral.hierarchy.mixture import MixtureComponent, model_shares
from agents.behavioral.hierarchy.redundancy import without_ridges
from agents.behavioral.hierarchy.sampling.likelihood import Likelihood
from agents.behavioral.hierarchy.sampling.posterior import Posterior, sample
from agents.common.storage import nested
from agents.evaluation.seeds import derive

_SIMULATED = 20  # draws of everybody's values, for the figure of behaviour


def fit_people(steps: Steps, method: Method, model: str) -> dict[str, Any]:
    """Two parts: the fields of a `PeopleFit`, and what `MixtureComponent` need."""
    likelihood, posterior, found = _sampled(steps, steps, method, model, False, "people")
    spreads = np.sqrt(posterior.covariances.diagonal(axis1=1, axis2=2))
    above, below = (likelihood.natural(posterior.means + side * spreads) for side in (1, -1))
    evidence, cost, doubt = log_evidence(likelihood, posterior, derive(method.seed, "evidence"))
    found |= {
        "individuals": _individuals(likelihood, posterior)[:, 0],
        "typical": interval(likelihood.natural(posterior.means)),
        "spread": interval((above - below) / 2),
        "evidence": evidence,
        "doubt": doubt,
        "draws": likelihood.natural(posterior.logits[:: len(spreads) // _SIMULATED].astype(float)),
    }
    everybody = {
        "mean": posterior.means.mean(axis=0),
        "covariance": posterior.covariances.mean(axis=0),
        "cost": float(cost),
        "information": posterior.approximations[-1].information,
        "pull": posterior.approximations[-1].pull,
    }
    return nested({"fit": found, "everybody": everybody})


def fit_shares(
    steps: Steps, method: Method, groups: Mapping[str, Mapping[str, np.ndarray]]
) -> dict[str, np.ndarray]:
    """From each model's fit to everybody."""
    people = len(steps.names)
    if len(groups) == 1:
        return {"shares": np.ones((1, 1)), "chances": np.ones((people, 1))}
    objective, spaces = objective_for(steps, method.spill_every_step), method.spaces(steps)
    models = []
    for name, everybody in groups.items():
        space = without_ridges(objective, spaces[name])
        models.append(
            MixtureComponent(Likelihood(steps, space, method.spill_every_step), everybody)
        )
    return model_shares(models, people, derive(method.seed, "shares"), method.effort)


def fit_group(steps: Steps, method: Method, model: str, group: int | None) -> dict[str, Any]:
    """One group's people alone or, with None, everybody with values for each condition."""
    own = steps if group is None else steps.only(steps.group == group)
    likelihood, posterior, found = _sampled(
        steps, own, method, model, group is None, f"group {group}"
    )
    means = likelihood.by_condition(posterior.means)
    return found | {
        "people": np.unique(own.participant),
        "individuals": _individuals(likelihood, posterior),
        "logits": means,
        "typical": likelihood.natural(means),
    }


def interval(draws: np.ndarray) -> np.ndarray:
    """(..., 3): the mean over the first axis, and the ends of the central 95%."""
    return np.stack([draws.mean(axis=0), *np.quantile(draws, [0.025, 0.975], axis=0)], axis=-1)


def _sampled(
    steps: Steps, own: Steps, method: Method, model: str, by_condition: bool, purpose: str
) -> tuple[Likelihood, Posterior, dict[str, Any]]:
    """The bounds follow all the `steps`, so that every group's logits mean the same."""
    space = method.spaces(steps)[model]
    objective = objective_for(steps, method.spill_every_step).of(space.model)
    reasons = never_identified(objective, space)
    likelihood = Likelihood(
        own, without_ridges(objective, space), method.spill_every_step, by_condition
    )
    posterior = sample(likelihood, derive(method.seed, purpose), method.effort)
    return likelihood, posterior, {
        "names": list(likelihood.scales),
        "unidentified": reasons,
        "effective": posterior.effective,
        "r_hat": posterior.r_hat,
        "modes": posterior.modes,
    }  # fmt: skip


def _individuals(likelihood: Likelihood, posterior: Posterior) -> np.ndarray:
    """(people, conditions, parameters, 3)."""
    each = posterior.logits.transpose(1, 0, 2)
    return np.array([interval(likelihood.natural(likelihood.by_condition(own))) for own in each])
