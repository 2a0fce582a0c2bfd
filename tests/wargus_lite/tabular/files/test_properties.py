"""Random tables in random forms read back the same, and damage is refused cleanly."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wargus_lite.tabular.files.reader import parse_model

SAMPLES = [path.read_text() for path in sorted((Path(__file__).parents[1] / "models").iterdir())]
PIECES = [
    "", "\n", ":", "*", "#", "-", "0", "1", "2", "7", "-1", "0.5", "1e9", "9" * 5000, "nan", "é",
    "\0", "²", "T", "O:", "R:", "T:", "uniform", "identity", "reset", "start", "include", "agents:",
]  # fmt: skip


class Writer:
    """Writes entries in any valid form, and applies each to dense tables as the formats say."""

    def __init__(self, rng, agents):
        self.rng, self.multiagent = rng, agents > 1
        self.states = [self.names("s")]
        self.actions, self.seen = ([self.names(kind) for _ in range(agents)] for kind in "ao")
        self.axes = {
            "T": [self.actions, self.states, self.states],
            "O": [self.actions, self.states, self.seen],
            "R": [self.actions, self.states, self.states, self.seen],
        }
        self.tables = {
            key: np.zeros([math.prod(map(len, axis)) for axis in axes])
            for key, axes in self.axes.items()
        }
        self.lines = [f"agents: {agents}"] * self.multiagent
        for keyword, parts in (
            ("states", self.states),
            ("actions", self.actions),
            ("observations", self.seen),
        ):
            lists = [str(len(names)) if names[0] == "0" else " ".join(names) for names in parts]
            self.lines.append("\n".join([f"{keyword}:", *lists]))

    def names(self, letter):
        prefix = letter if self.rng.random() < 0.6 else ""
        return [f"{prefix}{index}" for index in range(self.rng.integers(1, 4))]

    def select(self, parts, index=None):
        """Some text, and the indices that it stands for: `index` if one is given."""
        shape, rng = [len(names) for names in parts], self.rng
        grid = np.arange(math.prod(shape)).reshape(shape)
        if index is None and rng.random() < 0.25:
            return "*", grid.ravel()
        wild = rng.random(len(parts)) < (0.3 if index is None else 0)
        index = rng.integers(grid.size) if index is None else index
        if rng.random() < 0.3:
            return str(index), [index]
        own = np.unravel_index(index, shape)
        words = [
            "*" if w else rng.choice([n[i], str(i)])
            for n, i, w in zip(parts, own, wild, strict=True)
        ]
        chosen = tuple(slice(None) if w else i for i, w in zip(own, wild, strict=True))
        return " ".join(words), np.ravel(grid[chosen])

    def write(self, key, selected, values, shorthand=None):
        texts, indices = zip(*selected, strict=True)
        self.tables[key][np.ix_(*indices)] = values
        numbers = shorthand or "\n".join(
            " ".join(map(repr, row)) for row in np.atleast_2d(values).tolist()
        )
        colon = self.rng.choice([":", " : ", ": "])
        gap = (
            (" " if np.ndim(values) == 0 else "\n")
            if self.multiagent
            else self.rng.choice([" ", "\n"])
        )
        self.lines.append(f"{key}{colon}{colon.join(texts)}{colon * self.multiagent}{gap}{numbers}")

    def write_rewards(self):
        depth = self.rng.integers(2, 5)
        values = self.rng.integers(-50, 50, self.tables["R"].shape[depth:]) / 4
        self.write("R", [self.select(axis) for axis in self.axes["R"][:depth]], values)

    def write_distributions(self, key, everywhere=False):
        rng, (actions, rows, columns) = self.rng, self.tables[key].shape
        selected = [self.select(axis) for axis in self.axes[key][: rng.integers(1, 3)]]
        if everywhere:
            selected = [("*", np.arange(actions))]
        shape = (rows, columns)[len(selected) - 1 :]
        weights = rng.integers(3, size=shape) + np.eye(columns)[rng.integers(columns)]
        values, form = weights / weights.sum(axis=-1, keepdims=True), rng.integers(4)
        if form == 0:
            self.write(key, selected, np.full(shape, 1 / columns), "uniform")
        elif form == 1 and key == "T" and len(selected) == 1:
            self.write(key, selected, np.eye(rows), "identity")
        elif form == 2 and len(selected) == 2:
            self.write(key, [*selected, ("*", np.arange(columns))], 0.0)
            for column in np.flatnonzero(values):
                self.write(key, [*selected, self.select(self.axes[key][2], column)], values[column])
        else:
            self.write(key, selected, values)


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(1, 3))
def test_round_trip(seed, agents):
    rng = np.random.default_rng(seed)
    writer = Writer(rng, agents)
    for key in "TO":
        writer.write_distributions(key, everywhere=True)
    for key in rng.choice(list("TOR"), 10).tolist():
        writer.write_rewards() if key == "R" else writer.write_distributions(key)
    model = parse_model("\n".join(writer.lines)).model
    expected = writer.tables["T"][..., None] * writer.tables["O"][:, None]
    state, action = np.divmod(model.step_rows(), model.joint_actions)
    seen = np.ravel_multi_index(tuple(model.steps.observations.T), model.observation_counts)
    cells = action, state, model.steps.state, seen
    assert len(state) == np.count_nonzero(expected)
    assert model.steps.probability == pytest.approx(expected[cells])
    assert (model.steps.rewards == writer.tables["R"][cells][:, None]).all()
    assert model.names[1:] == (writer.states[0], writer.actions, writer.seen)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(SAMPLES),
    st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from(PIECES)), min_size=1, max_size=3),
    st.booleans(),
)
def test_damaged_text_is_a_valid_model_or_refused_with_a_line(sample, edits, cut):
    pieces = re.split(r"(\s+|:)", sample)
    for place, piece in edits:
        pieces[place % len(pieces)] = piece
    text = "".join(pieces[: edits[0][0] % len(pieces) if cut else None])
    try:
        model = parse_model(text).model
    except ValueError as error:
        assert 1 <= error.line <= text.count("\n") + 1
        assert str(error).isprintable()
        assert len(str(error)) < 300
    else:
        assert np.bincount(model.step_rows(), model.steps.probability) == pytest.approx(1)
