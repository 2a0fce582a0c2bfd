"""`fit_roles` on simulated policies: with nothing to find, and with planted roles."""

from typing import Annotated

import numpy as np
import typer

from agents.roles import fit_roles
from wargus_lite_scripts.terminal import print_table, run_command

WEIGHTS, FEATURES = 180, 7


def main(trials: Annotated[int, typer.Option(min=1)] = 100, seed: int = 0) -> None:
    """Print how often each answer is right."""
    random = np.random.default_rng(seed)
    rows = []
    for units in 6, 24, 200:
        single = [one_gaussian(random, units, trial % 2 == 1) for trial in range(trials)]
        most = min(5, units // 2)
        several = [planted(random, units, 2 + trial % (most - 1)) for trial in range(trials)]
        shares = np.mean(single), *np.mean(several, axis=0)
        rows.append([units, *(f"{share:.0%}" for share in shares)])
    columns = (
        "units",
        "one Gaussian: one role",
        "planted: all right",
        "feature first",
        "a wrong one",
    )
    print_table(f"{trials} trials of each", columns, rows)


def one_gaussian(random: np.random.Generator, units: int, lopsided: bool) -> bool:
    scales = 10 ** random.uniform(-6, 6) * random.exponential(size=WEIGHTS) ** (3 * lopsided)
    weights = scales * (random.normal(size=WEIGHTS) + random.normal(size=(units, WEIGHTS)))
    return fit_roles(weights, random.random((units, FEATURES))).count == 1


def planted(random: np.random.Generator, units: int, count: int) -> tuple[bool, bool, bool]:
    """The roles' means vary as much as the policies within one do."""
    features = random.random((units, FEATURES))
    decider = random.integers(FEATURES)
    roles = features[:, decider].argsort().argsort() * count // units
    weights = random.normal(size=(count, WEIGHTS))[roles] + random.normal(size=(units, WEIGHTS))
    fit = fit_roles(weights, features)
    right = fit.count == count == len(set(zip(fit.roles, roles, strict=True)))
    return right, fit.deciding[:1] == (decider,), bool(set(fit.deciding) - {decider})


if __name__ == "__main__":
    run_command(main)
