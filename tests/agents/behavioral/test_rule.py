"""The update rule on examples worked by hand, and its compiled passes against plain Python."""

import math
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from agents.behavioral.definition import Lesson
from agents.behavioral.files.preparing import prepare
from agents.behavioral.fitting.objectives import objective_for
from agents.behavioral.models import Parameters, model_named
from agents.behavioral.rule import prelec

BIASED = {"learning_rate": 0.5, "discount": 0.9, "forgetting": 0.8, "spill_over": 0.25}


def model_with(values):
    name = "behavioral" if "spill_over" in values else "default"
    return model_named(name + "+weighting" * ("weighting" in values))


@pytest.mark.parametrize(
    ("settings", "reward", "future", "expected"),
    [
        # 0.4 + 0.5 (1 + 0 − 0.4)
        ({"learning_rate": 0.5}, 1, 0, [0.2, 0.7, -0.6, 1]),
        # 0.4 + 0.5 (0 − 0.6 − 0.4)
        ({"learning_rate": 0.5}, 0, -0.6, [0.2, -0.1, -0.6, 1]),
        # 0.16 + 0.5 (0.25 − 0.16), 0.32 + 0.5 (0.75 + 0.45 − 0.32), −0.48 + 0.5 (0.25 + 0.48)
        (BIASED, 1, 0.5, [0.205, 0.76, -0.115, 1]),
        # No reward, so nothing spills: 0.32 + 0.5 (0.45 − 0.32)
        (BIASED, 0, 0.5, [0.2, 0.385, -0.6, 1]),
        (BIASED | {"spill_every_step": True}, 0, 0.5, [0.08, 0.385, -0.24, 1]),
        # Equation 2 shrinks the neighbours even at ε = 0.
        ({"learning_rate": 0.5, "spill_over": 0}, 1, 0, [0.1, 0.7, -0.3, 1]),
    ],
)
def test_one_update(settings, reward, future, expected):
    values = np.array([0.2, 0.4, -0.6, 1])  # four sectors in a line
    p = SimpleNamespace(**{"spill_every_step": False} | Parameters().in_full() | settings)
    model_with(settings).learn(values, Lesson(1, reward, p.discount * future, [0, 2], 0, None), p)
    assert values == pytest.approx(expected)


def test_weighting():
    assert prelec(math.exp(-4), 0.5) == pytest.approx(math.exp(-2))
    assert prelec(1 / math.e, 0.3) == pytest.approx(1 / math.e)
    assert [prelec(chance, 0.5) for chance in (0.0, 1.0)] == [0, 1]


@pytest.mark.parametrize("settings", [{"forgetting": 1.1}, {"weighting": 0}, {"discount": np.nan}])
def test_parameters_out_of_bounds(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must lie between"):
        Parameters(**settings)


def random_table(seed, longest):
    random, rows = np.random.default_rng(seed), []
    for participant, block, episode in np.ndindex(2, 2, 12):
        for _ in range(random.integers(longest) + 1):
            x, y, context = random.integers((3, 2, 2))
            reward = random.choice([-2, 0, 0, 1, 4])
            rows.append((participant, block, episode, x, y, context, reward, random.random()))
    columns = ["participant", "block", "episode", "x", "y", "context", "reward", "judgment"]
    return pd.DataFrame(rows, columns=columns)


def plain_update(q, row, reward, future, values, every_step):
    alpha, phi = values["learning_rate"], values.get("forgetting", 1)
    epsilon, here = values.get("spill_over", 0), (row.context, row.x, row.y)
    target = (1 - epsilon) * reward + values.get("discount", 1) * future
    q[here] = phi * q[here] + alpha * (target - phi * q[here])
    if "spill_over" in values and (reward or every_step):
        for dx, dy in (1, 0), (-1, 0), (0, 1), (0, -1):
            near = row.context, row.x + dx, row.y + dy
            q[near] = phi * q[near] + alpha * (epsilon * reward - phi * q[near])


def plain_weighting(p, values):
    return math.exp(-((-math.log(min(p, 1))) ** values.get("weighting", 1))) if p > 0 else 0


LEARNERS = [{"learning_rate": 0.4}, BIASED, BIASED | {"weighting": 0.6}]


@pytest.mark.parametrize("every_step", [False, True])
@pytest.mark.parametrize("judged", ["before", "after"])
@pytest.mark.parametrize("values", LEARNERS)
def test_judgments_match_plain_python(values, judged, every_step):
    table, expected = random_table(0, longest=4), []
    for _, block in table.groupby(["participant", "block"]):
        q, rows = defaultdict(lambda: 1.0), list(block.itertuples())
        for row, after in zip(rows, [*rows[1:], None], strict=True):
            goes_on = after and after.episode == row.episode
            future = q[after.context, after.x, after.y] if goes_on else 0
            before = q[row.context, row.x, row.y]
            plain_update(q, row, row.reward, future, values, every_step)
            value = before if judged == "before" else q[row.context, row.x, row.y]
            expected.append(plain_weighting((value + 2) / 6, values))
    objective = objective_for(prepare(table, judged=judged), every_step).of(model_with(values))
    assert objective.predictions(values) == pytest.approx(expected)
    assert objective.losses(values) == pytest.approx((table["judgment"] - expected) ** 2)


@pytest.mark.parametrize("temperature", [0.005, 0.2])
@pytest.mark.parametrize("values", LEARNERS)
def test_choices_match_plain_python(values, temperature):
    table, expected = random_table(1, longest=1).drop(columns="judgment"), []
    for _, block in table.groupby(["participant", "block"]):
        q = defaultdict(float)
        for row in block.itertuples():
            utility = {cell: q[row.context, *cell] + 0.5 for cell in np.ndindex(3, 2)}
            appeal = {
                c: math.exp(plain_weighting(u, values) / temperature) for c, u in utility.items()
            }
            expected.append(-math.log(appeal[row.x, row.y] / sum(appeal.values())))
            plain_update(q, row, (row.reward - 1) / 6, 0, values, False)
    objective = objective_for(prepare(table)).of(model_with(values))
    assert objective.losses(values | {"temperature": temperature}) == pytest.approx(expected)
    assert objective.scored.tolist() == (table["episode"] > 0).tolist()
