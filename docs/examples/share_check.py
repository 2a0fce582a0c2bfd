"""The share of people that a hierarchical fit gives `perseveration`, in planted mixtures."""

import numpy as np
import pandas as pd

from agents.behavioral import BanditTask, Population, simulate
from agents.behavioral.fitting import Method
from agents.behavioral.hierarchy import fit_hierarchical
from wargus_lite_scripts.terminal import print_table, run_command

PLAIN = Population("default", spread=0.3)
STICKY = Population("perseveration", {"perseveration": 2}, spread=0.1)


def main(people: int = 43, studies: int = 10) -> None:
    """Print the mean share found, and how many of its intervals hold the planted one."""
    rows = []
    for sticky in np.round(people * np.array([0, 0.3, 0.7, 1])).astype(int).tolist():
        found = pd.DataFrame([fitted(people - sticky, sticky, seed) for seed in range(studies)])
        truth = sticky / people
        held = ((found["share_low"] < truth) & (truth < found["share_high"])).sum()
        rows.append([f"{truth:.0%}", f"{found['share'].mean():.0%}", held if 0 < truth < 1 else ""])
    print_table(f"{studies} studies of {people} people", ("planted", "found", "held"), rows)


def fitted(plain: int, sticky: int, seed: int) -> pd.Series:
    parts = [
        simulate(BanditTask(), population, count, seed=2 * seed + part)
        .assign(participant=lambda table, part=part: table["participant"] + f"-{part}")
        for part, (population, count) in enumerate([(PLAIN, plain), (STICKY, sticky)])
        if count
    ]  # fmt: skip
    method = Method(models=["default", "perseveration"])
    return fit_hierarchical(pd.concat(parts), method).table().iloc[1]


if __name__ == "__main__":
    run_command(main)
