"""How often `fit` stops a sound file, and one that hides a cue, a block, an offer or practice.

The people are simulated here, apart from our own models. No column's name says what it is.
"""

from typing import Annotated

import numpy as np
import pandas as pd
import typer

from agents.behavioral.fitting import Method, fit_model
from agents.common import InputError
from wargus_lite_scripts.terminal import print_table, run_command

SETTLED_BY = {
    "nothing": (),
    "cue": ("--context v1",),
    "block": ("--block v1", "--restart v2"),
    "offer": ("--offered v1,v2",),
    "practice": ("--where 'v1!=", "--block v1"),
}
PRACTICE = 12  # trials


def study(hidden: str, seed: int) -> pd.DataFrame:
    """8 to 30 people make 100 to 200 choices. The chances stay, reverse or drift."""
    random = np.random.default_rng([seed, list(SETTLED_BY).index(hidden)])
    arms = random.choice([4, 6]) if hidden == "offer" else random.choice([2, 2, 3, 4])
    trials, length = random.choice([100, 120, 200]), random.choice([20, 25, 40])
    cues = random.integers(2, 5) if hidden == "cue" else 1
    change, points = random.choice(["stay", "reverse", "drift"]), random.random() < 0.3
    habit, blocked = random.choice([0, 0, 1]), hidden == "block" or random.random() < 0.3
    typical = random.uniform([0.15, 0.1], [0.6, 0.3])
    rows = []
    for person in range(random.integers(8, 31)):
        rate, heat = (typical * random.lognormal(0, 0.3, 2)).clip(max=1)
        age, score = random.integers(18, 60), 0
        for trial in range(-PRACTICE * (hidden == "practice"), trials):
            if trial in (-PRACTICE, 0) or (blocked and trial > 0 and not trial % length):
                chances = random.permuted(np.tile(np.linspace(0.2, 0.8, arms), (cues, 1)), axis=1)
                values, last = np.full((cues, arms), 0.5), np.full(cues, -1)
            elif change == "reverse" and trial % 30 == 29:
                chances = chances[:, ::-1]
            elif change == "drift":
                chances = (chances + random.normal(0, 0.04, chances.shape)).clip(0.1, 0.9)
            cue, shown = random.integers(cues), random.permutation(arms)
            shown = shown[:2] if hidden == "offer" else shown
            odds = values[cue, shown] / heat + habit * (shown == last[cue])
            side = np.argmax(odds + random.gumbel(size=len(shown)))
            last[cue] = arm = shown[side]
            chance = chances[cue, arm]
            paid = round(random.normal(chance, 0.15), 2) if points else random.random() < chance
            values[cue, arm] += rate * (paid - values[cue, arm])
            score += paid
            block = max(trial, 0) // length if blocked else 0
            hint = {"cue": [cue], "offer": shown, "block": [block, trial % length + 1]}
            hint["practice"] = ["a" if trial < 0 else "b"]
            row = {"participant": person, "block": block, "state": arm, "reward": float(paid)}
            row |= {f"v{place}": each for place, each in enumerate(hint.get(hidden, ()), 1)}
            correct = chance == chances[cue, shown].max()
            ordinary = trial, random.integers(300, 2000), side, age, correct, round(score, 2)
            truths = round(chance, 2), round(chances[cue, 0], 2), paid > 0.5
            rows.append(row | {f"w{place}": each for place, each in enumerate(ordinary + truths)})
    table = pd.DataFrame(rows)
    return table.drop(columns="block") if hidden == "block" else table


def question(table: pd.DataFrame) -> str:
    """What `fit` asks, or nothing."""
    try:
        fit_model(table, "default", Method(fixed={"learning_rate": 0.3, "temperature": 0.2}))
    except InputError as error:
        return str(error)
    return ""


def main(files: Annotated[int, typer.Option(min=1)] = 100, seed: int = 0) -> None:
    """So many files of each kind, and twice as many that hide nothing."""
    rows = []
    for hidden, options in SETTLED_BY.items():
        seeds = range(seed, seed + files * (1 + (hidden == "nothing")))
        asked = [question(study(hidden, each)) for each in seeds]
        named = sum(any(option in text for option in options) for text in asked)
        rows.append([hidden, len(seeds), sum(map(bool, asked)), named if options else ""])
    print_table("Simulated files", ["hidden", "files", "stopped", "with the right option"], rows)


if __name__ == "__main__":
    run_command(main)
