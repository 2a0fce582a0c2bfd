"""Each form of the two formats, and the message for each fault."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from wargus_lite import model_file_v0
from wargus_lite.tabular.files import reader
from wargus_lite.tabular.files.reader import parse_model, read_model

MODELS = Path(__file__).parents[1] / "models"
POMDP = "states: a b c\nactions: x y\nobservations: p q\nT: * identity\nO: * uniform\n"
DPOMDP = (
    "agents: 2\nstates: a b c\nactions:\nx y\n2\nobservations:\np q\nu v\n"
    "T: * :\nidentity\nO: * :\nuniform\n"
)
THIRDS = [1 / 3] * 3


def moves(text, state=0, actions=None):
    model = parse_model(text).model
    after = model.after(state, actions or [0] * len(model.names.agents))
    return np.bincount(after.state, after.probability, model.states).tolist()


def same_model(first, second):
    pairs = zip((first.first, *first.outcomes), (second.first, *second.outcomes), strict=True)
    return first.names == second.names and all(np.array_equal(*pair) for pair in pairs)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", THIRDS),
        ("start: uniform", THIRDS),
        ("start:\n0.2 .3\n5e-1", [0.2, 0.3, 0.5]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start: b", [0, 1, 0]),
        ("start: 2", [0, 0, 1]),
        ("start: a c", [0.5, 0, 0.5]),
        ("start include: 0 c", [0.5, 0, 0.5]),
        ("start exclude : a", [0, 0.5, 0.5]),
        ("start: 0.333333 0.333333 0.333333", THIRDS),
    ],
)
@pytest.mark.parametrize("base", [POMDP, DPOMDP])
def test_starts(base, line, expected):
    start = parse_model(base.replace("T:", f"{line}\nT:")).model.start
    assert np.bincount(start.state, start.probability, 3) == pytest.approx(expected)


@pytest.mark.parametrize(
    "entry",
    [
        "T: x : a : * 0 T: x : a : b 0.25 T: 0 : 0 : 2 0.75",
        "T:x:a\n0 0.25 0.75",
        "T : * : a :\n0.0 +0.25 7.5E-1",
        "T\n:\nx\n:\na\n0\n0.25\n0.75",
        "T: x\n0 .25 .75\n0 1 0\n0 0 1  # a comment: T: x uniform",
        "T: x : a : a : 0\nT: x : a : b : 0.25\nT: x : a : c :\n0.75",
        "start: 0 0.25 0.75\nT: x : a reset",
        "T: x uniform\nT: x identity\nt: * : * : a 0\nT: * : a 0 0.25 0.75",
    ],
)
def test_pomdp_transitions(entry):
    assert moves(POMDP + entry) == pytest.approx([0, 0.25, 0.75])


@pytest.mark.parametrize(
    "entry",
    [
        "T: y 0 : a : * : 0\nT: y 0 : a : b : 0.25\nT: 2 : 0 : 2 : 0.75",
        "T: 1 0 : a :\n0 0.25 0.75",
        "T: y 0: a\n0 0.25 0.75",
        "T: * 0 : a : 0 0.25 0.75",
        "T: y 0 :\n0 .25 .75\n0 1 0\n0 0 1",
        "T: y 0\n0 .25 .75\n0 1 0\n0 0 1",
        "T: * * uniform\nT: y 0 : a : a 0.0\nT: y 0 : a : b 0.25\nT: y 0 : a : 2 0.75",
        "T: 2\nuniform\nT: 2 : a : a :\n0\nT: 2 : a : b : .25\nT: 2 : a : c : .75",
    ],
)
def test_dpomdp_transitions(entry):
    assert moves(DPOMDP + entry, actions=(1, 0)) == pytest.approx([0, 0.25, 0.75])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (POMDP + "R: x : a : a : q -2", [0, -2]),
        (POMDP + "R: x : a : * : * - 2", [-2, -2]),
        (POMDP + "R: x : a : a\n3 4", [3, 4]),
        (POMDP + "R: x : *\n3 4\n5 6\n7 8", [3, 4]),
        (POMDP + "R: * : * : * : * 1 R: x : a : a : p : +20", [20, 1]),
        ("values: cost\n" + POMDP + "R: x : a : a : q 2", [0, -2]),
        (DPOMDP + "R: x 0 : a : * : q * : 5", [0, 0, 5, 5]),
        (DPOMDP + "R: x 0 : a : * : * v : 5", [0, 5, 0, 5]),
        (DPOMDP + "R: 0 : a : a : 2 : 5", [0, 0, 5, 0]),
        (DPOMDP + "R: x 0 : a : a :\n1 2 3 4", [1, 2, 3, 4]),
        (DPOMDP + "R: x 0 : a :\n1 2 3 4\n0 0 0 0\n0 0 0 0", [1, 2, 3, 4]),
        (DPOMDP + "R: x 0 : a : -7", [-7] * 4),
        (DPOMDP + "R: x 0 : a : * : * -7", [-7] * 4),
    ],
)
def test_rewards_by_observation(text, expected):
    model = parse_model(text).model
    assert model.after(0, [0] * len(model.names.agents)).rewards[:, -1].tolist() == expected


def test_names_may_look_like_keywords():
    text = "states: T R start\nactions: reset O\nobservations: uniform\nstart: R\n"
    text += "O: * : * : uniform 1\nT: * identity\nT: reset : R : R 0\nT: reset : R : start 1"
    assert moves(text, state=1) == [0, 0, 1]
    text = DPOMDP.replace("x y\n2", "L R\nT R") + "T: L R : a :\nuniform"
    assert moves(text, actions=(0, 1)) == pytest.approx(THIRDS)


def test_an_action_may_be_named_like_an_entry():
    text = "states: s\nobservations: o\nactions: L R\nT: * identity\nO: L uniform\nO: R : s : o 1\n"
    assert parse_model(text + "R: R : s : * : * 5").model.steps.rewards.tolist() == [[0], [5]]


def test_an_mdp_shows_its_state_from_the_start():
    model = read_model(MODELS / "ladder.MDP").model
    assert (model.outcomes.observations[:, 0] == model.outcomes.state).all()
    assert model.after(1, [1]).rewards[:, 0].tolist() == [0, 6]
    assert model.after(2, [0]).rewards[:, 0].tolist() == [2]


def test_agents_keep_their_names_and_sizes():
    env = model_file_v0.parallel_env(path=MODELS / "relay.dpomdp")
    assert {agent: env.action_space(agent).n for agent in env.possible_agents} == {
        "scout": 2, "courier": 3, "clerk": 1,
    }  # fmt: skip
    assert read_model(MODELS / "relay.dpomdp").discount == 0.9


def test_a_large_sparse_model_is_never_laid_out_in_full():
    text = "states: 20000\nactions: 2\nobservations: 50\nT: * : * : * 0\nT: * : * : 7 1\n"
    model = parse_model(text + "O: * : * : 3 1\nR: * : * : * : * 1").model
    assert len(model.steps.state) == 40_000


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: ("# Pérez\x85 \f\n" + text).encode("latin-1"),
        lambda text: text.replace(" ", "\t").replace("\n", "  \n\n").encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.replace("states", "States").replace("uniform", "UNIFORM").encode(),
    ],
)
@pytest.mark.parametrize("name", ["relay.dpomdp", "machine.POMDP"])
def test_files_as_people_save_them(tmp_path, name, save):
    content = save((MODELS / name).read_text())
    (tmp_path / "model.txt").write_bytes(content)
    (tmp_path / "model.GZ").write_bytes(gzip.compress(content))
    for path in tmp_path.iterdir():
        assert same_model(read_model(path).model, read_model(MODELS / name).model)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "'states:' is not declared"),
        ("My model\n" + POMDP, 1, "expected a declaration"),
        (POMDP.replace("observations: p q", ""), 4, "'observations:' is not declared"),
        (POMDP + "states: 2", 6, "already declared on line 1"),
        (POMDP.replace("actions", "action"), 2, "'action' before a colon is not a keyword"),
        (POMDP.replace("a b c", "a b a"), 1, "two states are named 'a'"),
        (POMDP.replace("a b c", "1 2 3"), 1, "expected a count or names"),
        (POMDP.replace("a b c", "0"), 1, "the limit is 1 to"),
        ("discount: 1.5\n" + POMDP, 1, "discount lies from 0 to 1"),
        ("discount: 0,95\n" + POMDP, 1, "expected a number, found '0,95'"),
        ("values: profit\n" + POMDP, 1, "reward or cost"),
        (POMDP + "start: 0.5 0.5", 6, "needs 3 probabilities, and has 2"),
        (POMDP + "start: 0.5 0.5 0.5", 6, "sum to 1.5"),
        (POMDP + "start exclude: a b c", 6, "every state is excluded"),
        (POMDP + "T: z identity", 6, "no action is named 'z'"),
        (POMDP + "T: x : 3 uniform", 6, "no state 3"),
        (POMDP + "T: x : a\n0.5 0.5", 6, "needs 3 values, and has 2"),
        (POMDP + "T: x\n1 0 0\n0 .5 .6\n0 0 1", 8, "action 'x' and state 'b' sum to 1.1"),
        (POMDP + "T: x : a\n1.5 -0.5 0", 7, "probability lies from 0 to 1"),
        (POMDP + "T: x : a : a nan", 6, "expected a number"),
        (POMDP + "R: x : a : a : p 1e999", 6, "expected a number"),
        (POMDP + "R: x : a : a : p", 6, "needs one value, and has 0"),
        (POMDP + "R: x : a 5", 6, r"needs 6 values \(3 by 2\)"),
        (POMDP + "T: x :: a 1", 6, "nothing between two colons"),
        (POMDP + "O: x identity", 6, "square"),
        (POMDP + "O: x : a reset", 6, "a row of T:"),
        (POMDP + "T: x uniform 1", 6, "nothing should follow"),
        (POMDP + "T: x : a : a 1\nQ: x : a : a 1", 7, "'Q' before a colon"),
        (POMDP.replace("T: *", "T: x"), 5, "no T: entry for action 'y' and state 'a'"),
        (DPOMDP.replace("x y\n2", "x y 2"), 3, "one line for each of the 2 agents"),
        (DPOMDP + "T: x : a : a : 1", 13, "one action for each agent"),
        (DPOMDP + "T: 4 : a : a : 1", 13, "no joint action 4"),
        (DPOMDP + "R: x 0 : a : * : * 1", 13, "ambiguous"),
        (DPOMDP + "R: x 0 : a :\n5", 13, "needs 12 values"),
        (POMDP.replace("a b c", "1000000000000"), 1, "the limit is 1 to 1,000,000"),
        (POMDP.replace("a b c", "5000").replace("x y", "5000"), 2, "the limit is 10,000,000"),
        (POMDP.replace("a b c", "5000").replace("identity", "uniform"), 4, "limit is 10,000,000"),
        (DPOMDP.replace("x y\n2", "5000\n5000"), 5, "joint actions or more; the limit"),
    ],
)
def test_a_fault_gets_its_line_and_cause(text, line, cause):
    with pytest.raises(ValueError, match=rf"^line {line}: .*{cause}"):
        parse_model(text)


def test_unreadable_files_are_named(tmp_path, monkeypatch):
    packed = gzip.compress(POMDP.encode())
    contents = {
        "wide.pomdp": (POMDP.encode("utf-16"), "line 1: .*UTF-8"),
        "packed.pomdp": (packed, "line 1: .*not plain text"),
        "cut.gz": (packed[:-12], "ended"),
        "plain.gz": (POMDP.encode(), "Not a gzipped"),
        "long.gz": (gzip.compress(b" " * 5000), "limit is 1,000 characters"),
    }
    monkeypatch.setattr(reader, "MAX_CHARACTERS", 1000)
    for name, (content, cause) in contents.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
            model_file_v0.gym_env(path=tmp_path / name)
    with pytest.raises(ValueError, match="path must name"):
        model_file_v0.env()


def test_the_faulty_public_files_are_refused(shared):
    with pytest.raises(ValueError, match=r"line 22: .* sum to 1\.1"):
        read_model(shared / "models/pomdp/ejs7.POMDP")
    with pytest.raises(ValueError, match="line 199: there is no action 2"):
        read_model(shared / "models/dpomdp/example.dpomdp")


def test_a_pomdpx_file_is_refused_by_its_name(tmp_path):
    (path := tmp_path / "tiger.pomdpx").write_text('<?xml version="1.0"?>\n<pomdpx version="1.0">')
    with pytest.raises(ValueError, match="POMDPX"):
        reader.read_model(path)


@pytest.mark.slow
def test_a_model_at_the_size_limit_loads_in_two_gigabytes():
    tracemalloc.start()
    text = "states: 1000000\nactions: 10\nobservations: 1\nT: * identity\nO: * uniform\n"
    assert reader.parse_model.__wrapped__(text).model.after(77, [3]).state.tolist() == [77]
    assert tracemalloc.get_traced_memory()[1] < 2 * 2**30
    tracemalloc.stop()
