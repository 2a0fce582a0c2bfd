"""Folders as PsychoPy and jsPsych save them give the steps of a clean table, or a question."""

import csv
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from agents.behavioral import BanditTask, Population, simulate
from agents.behavioral.files import read_tables
from agents.behavioral.files.preparing import prepare

CLEAN = simulate(BanditTask(2, 10, 2), Population("default"), 3)
CLEAN["state"] = CLEAN["state"].map({1: "f", 2: "j"}).mask(CLEAN.index.isin([3, 25]))
PEOPLE = [own for _, own in CLEAN.groupby("participant")]
PSYCHOPY = {"state": "key_resp.keys", "reward": "outcome", "block": "blocks.thisN"}
JSPSYCH = {"state": "response", "reward": "points", "block": "game"}
SCREEN = "<p>Press f, or j,\n  and, then, wait, and, see, what, you, get</p>"


def psychopy(own, **info):
    rows = [{"instr.keys": "space"}]
    for row in own.itertuples():
        missed = pd.isna(row.state)
        rows.append({
            "blocks.thisN": row.block - 1, "trials.thisN": row.episode - 1,
            "key_resp.keys": "None" if missed else row.state,
            "key_resp.rt": "" if missed else 0.4, "outcome": "" if missed else row.reward,
        })  # fmt: skip
        rows += [{"blocks.thisN": row.block - 1, "rest.keys": "space"}] * (row.episode == 10)
    return pd.DataFrame(rows, dtype=object).assign(**info, expName="bandit", **{"": ""})


def jspsych(own, apart=False, labelled=True):
    rows = [{"task": "instructions", "stimulus": SCREEN, "response": key} for key in ("enter", " ")]
    for row in own.itertuples():
        missed = pd.isna(row.state)
        choice = {"task": "choice", "response": None if missed else row.state, "game": row.block}
        paid = {"points": None if missed else row.reward}
        rows.append({"task": "fixation", "response": None})
        rows += [choice, {"task": "feedback"} | paid] if apart else [choice | paid]
    table = pd.DataFrame(rows, dtype=object).assign(trial_type="html-keyboard-response")
    table = table.assign(trial_index=range(len(table)), response=table["response"].fillna("null"))
    return table if labelled else table.drop(columns="task")


@pytest.fixture
def read(tmp_path):
    def read(tables, columns, names=None, rename=None, skip=(), **options):
        tables = (
            tables
            if isinstance(tables, dict)
            else {f"p{n}.csv": t for n, t in enumerate(tables, 9)}
        )
        for name, table in tables.items():
            (path := tmp_path / name).parent.mkdir(exist_ok=True)
            if name.endswith(".json"):
                table.to_json(path, orient="records")
            else:
                table.to_csv(path, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_ALL)
        (tmp_path / "p9.log").write_text("0.1 EXP started")
        (tmp_path / "._p9.csv").write_bytes(b"\0\5")
        found = read_tables(tmp_path, columns, names=names, rename=rename, skip=skip)
        return prepare(found, columns, **options)

    return read


def assert_clean(steps, passed_over):
    clean = prepare(CLEAN)
    for name in "participant", "block", "x", "chosen", "reward":
        assert getattr(steps, name) == pytest.approx(getattr(clean, name), nan_ok=True), name
    assert (steps.missed, steps.passed_over) == (2, passed_over)


def advice(error, option):
    return shlex.split(re.search(rf"add --{option} ('[^']*'|[^\s;]+)", str(error.value))[1])[0]


@pytest.mark.parametrize("episode", [{}, {"episode": "trials.thisN"}])
def test_psychopy(read, episode):
    tables = [
        psychopy(own, participant=name)
        for own, name in zip(PEOPLE, ["ann", "", "007"], strict=True)
    ]
    tables[1] = tables[1].iloc[:, ::-1].assign(frameRate=60).rename(columns={"outcome": "Outcome"})
    tables[2]["key_resp.keys"] = tables[2]["key_resp.keys"].replace({"f": "['f']", "j": "['j']"})
    steps = read(tables, PSYCHOPY | episode)
    assert_clean(steps, 9)
    assert steps.names == ("ann", "p10", "007")
    assert "passed over 9 row(s) that are no trials" in "\n".join(steps.notes)


@pytest.mark.parametrize(("code", "missing"), [("too slow", []), ("-1", ["-1"])])
def test_a_missed_trial_with_a_code_is_no_instruction(read, code, missing):
    tables = [psychopy(own).replace({"None": code}) for own in PEOPLE]
    assert_clean(read(tables, PSYCHOPY, missing=missing), 9)


def test_the_suggested_options_read_psychopys_files(read):
    tables = list(map(psychopy, PEOPLE))
    with pytest.raises(ValueError, match="perhaps with") as error:
        read(tables, {})
    assert_clean(read(tables, dict(re.findall(r"--(\w+) ([\w.]+)", str(error.value)))), 9)
    with pytest.raises(ValueError, match=r"add --block blocks\.thisN"):
        read(tables, {"state": "key_resp.keys", "reward": "outcome", "episode": "trials.thisN"})


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("apart", [False, True])
def test_jspsych(read, apart, labelled, suffix):
    tables = {f"p{n}.{suffix}": jspsych(own, apart, labelled) for n, own in enumerate(PEOPLE)}
    assert_clean(read(tables, JSPSYCH), 3 * (22 + 20 * apart))


def test_where_keeps_a_reward_that_stands_in_another_row(read):
    assert_clean(read([jspsych(own, True) for own in PEOPLE], JSPSYCH, where="task=choice"), 126)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("key", ["null", "enter"])
def test_feedback_that_repeats_the_reward_is_no_trial(read, key, labelled):
    tables = [
        jspsych(own, True).assign(points=lambda t: t["points"].bfill(limit=1)) for own in PEOPLE
    ]
    for table in tables:
        table.loc[(table["task"] == "feedback") & table["points"].notna(), "response"] = key
    assert_clean(read([t if labelled else t.drop(columns="task") for t in tables], JSPSYCH), 126)


@pytest.mark.parametrize("screen", ["feedback", "rating"])
def test_other_answers_between_the_trials_are_asked_about(read, screen):
    tables = [jspsych(own, True) for own in PEOPLE]
    for number, table in enumerate(tables):
        if screen == "rating":
            ratings = table[table["task"] == "choice"].assign(task=screen, game=None)
            tables[number] = table = pd.concat([table, ratings]).sort_index(kind="stable")
        rows = (table["task"] == screen).to_numpy()
        table.loc[rows, "response"] = np.resize(["f", "j", "j"], rows.sum())
    with pytest.raises(
        ValueError, match=r"line \d+ of .*p9.csv: .*alone are, add --where task=choice"
    ):
        read(tables, JSPSYCH)
    assert_clean(read(tables, JSPSYCH, where="task=choice"), 126 + 60 * (screen == "rating"))


def test_a_screen_that_sometimes_comes_before_the_feedback_loses_no_reward(read):
    tables = [jspsych(own, True) for own in PEOPLE]
    waits = [table[table["task"] == "choice"][::4][[]].assign(task="wait") for table in tables]
    tables = [pd.concat(pair).sort_index(kind="stable") for pair in zip(tables, waits, strict=True)]
    assert_clean(read(tables, JSPSYCH), 141)


def test_money_clicks_and_an_outcome_that_is_written_only_for_a_win(read):
    tables = list(map(psychopy, PEOPLE))
    for table in tables:
        table["outcome"] = table["outcome"].replace({1: "$1.00", 0: ""})
        table["key_resp.keys"] = table["key_resp.keys"].replace({"f": "['f', 'f']"})
    with pytest.raises(ValueError, match="if it is 0") as error:
        read(tables, PSYCHOPY)
    assert_clean(read(tables, PSYCHOPY, real=advice(error, "real")), 9)


@pytest.mark.parametrize(
    ("practice", "others"),
    [
        ({"practice.thisN": [0, 1]}, {}),
        ({"loopPractice.thisN": [0, 1]}, {}),
        ({"condition": "choice_practice"}, {"condition": "choice"}),
        ({"phase": "Practice"}, {"phase": "main"}),
        ({"is_practice": "true"}, {"is_practice": "false"}),
    ],
)
def test_practice_is_asked_about(read, practice, others):
    first = pd.DataFrame({"key_resp.keys": ["f", "j"], "outcome": 1} | practice, dtype=object)
    tables = [pd.concat([first, psychopy(own, **others)]) for own in PEOPLE]
    with pytest.raises(ValueError, match=r"line 2 of .*p9.csv: .*may be practice") as error:
        read(tables, PSYCHOPY)
    assert_clean(read(tables, PSYCHOPY, where=advice(error, "where")), 15)
    both = shlex.split(str(error.value))[-1]
    assert len(read(tables, PSYCHOPY | {"block": "none"}, where=both).row) == 66


def test_files_that_ended_early_are_passed_over_but_no_other(read):
    tables = {f"p{n}.csv": psychopy(own) for n, own in enumerate(PEOPLE)}
    tables |= {
        "p7.csv": tables["p0.csv"][:0],
        "p8.csv": tables["p0.csv"][["instr.keys", "expName"]][:1],
    }
    assert_clean(steps := read(tables, PSYCHOPY), 9)
    assert ["p7.csv" in steps.notes[0], "p8.csv" in steps.notes[1]] == [True, True]
    tables["p1.csv"] = tables["p1.csv"].rename(columns={"key_resp.keys": "resp2.keys"})
    with pytest.raises(ValueError, match=r"p1.csv: .*no column key_resp.keys.*--rename.*--skip p1"):
        read(tables, PSYCHOPY)
    assert_clean(read(tables, PSYCHOPY, rename={"resp2.keys": "key_resp.keys"}), 9)
    assert read(tables, PSYCHOPY, skip=["p1.csv"]).names == ("p0", "p2")


def test_two_loops_with_columns_of_their_own_are_joined(read):
    tables = list(map(psychopy, PEOPLE))
    for table in tables:
        second = table["blocks.thisN"] == 1
        table["resp2.keys"] = table["key_resp.keys"].where(second)
        table["key_resp.keys"] = table["key_resp.keys"].mask(second)
    with pytest.raises(ValueError, match=r"line \d+ of .*p9.csv: .*--rename") as error:
        read(tables, PSYCHOPY)
    assert advice(error, "rename") == "resp2.keys=key_resp.keys"
    assert_clean(read(tables, PSYCHOPY, rename={"resp2.keys": "key_resp.keys"}), 9)


def test_a_second_loop_with_its_own_rewards_too_is_not_taken_for_instructions(read):
    tables, names = list(map(psychopy, PEOPLE)), {"resp2.keys": "key_resp.keys", "won": "outcome"}
    for table in tables:
        second = table["blocks.thisN"] == 1
        for new, old in (names | {"more.thisN": "trials.thisN"}).items():
            table[new], table[old] = table[old].where(second), table[old].mask(second)
    with pytest.raises(ValueError, match="--rename"):
        read(tables, PSYCHOPY)
    with pytest.raises(ValueError, match="an answer but no reward"):
        read(tables, PSYCHOPY, rename={"resp2.keys": "key_resp.keys"})
    assert_clean(read(tables, PSYCHOPY, rename=names), 9)


def test_a_loop_that_starts_again_is_asked_about(read):
    tables = [psychopy(own).drop(columns="blocks.thisN") for own in PEOPLE]
    columns = {"state": "key_resp.keys", "reward": "outcome"}
    with pytest.raises(ValueError, match=r"line 14 of .*p9.csv: .*--block loop"):
        read(tables, columns)
    assert_clean(read(tables, columns | {"block": "loop"}), 9)


def test_a_participants_second_file_is_asked_about(read):
    tables = [psychopy(own, participant="001") for own in PEOPLE]
    with pytest.raises(ValueError, match=r"line 3 of .*p10.csv: '001' is also .*p9.csv") as error:
        read(tables, PSYCHOPY)
    assert_clean(read(tables, PSYCHOPY | {"participant": "filename"}), 9)
    steps = read(tables, PSYCHOPY | {"block": advice(error, "block")})
    assert (steps.names, steps.block.max()) == (("001",), 5)


def test_names_and_folders_give_columns(read):
    tables = {
        f"{'ill' if n else 'well'}/sub-{n}_run-{block}.csv": part.drop(
            columns=["participant", "block"]
        )
        for n, own in enumerate(PEOPLE)
        for block, part in own.groupby("block")
    }
    with pytest.raises(ValueError, match="may be one person's") as error:
        read(tables, {})
    steps = read(tables, {"block": "filename", "group": "folder"}, names=advice(error, "names"))
    assert (steps.names, steps.groups) == (("sub-1", "sub-2", "sub-0"), ("ill", "well"))
    assert read(tables, {"block": "run"}, names="sub-{participant}_run-{run}").names[0] == "1"
    with pytest.raises(ValueError, match="does not fit --names"):
        read(tables, {}, names="{participant}.x")


def test_a_file_with_several_people_is_not_named_after_itself(read):
    table = CLEAN.rename(columns={"participant": "subjID"})
    with pytest.raises(ValueError, match="--participant subjID"):
        read([table[:40], table[40:]], {})


@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, -1, -1), (1, -1, 1)])
def test_gains_and_losses(read, signs):
    tables = [
        own.drop(columns="reward").assign(
            gain=np.where(own["reward"], "1", "50"),
            loss=np.where(own["reward"], "", str(50 * sign)),
        )
        for own, sign in zip(PEOPLE, signs, strict=True)
    ]
    with pytest.raises(ValueError, match="--reward gain --loss loss"):
        read(tables, {})
    with pytest.raises(ValueError, match="add --loss loss; if not, add --loss none"):
        read(tables, {"reward": "gain"})
    columns = {"reward": "gain", "loss": "loss"}
    assert_clean(read(tables, columns), 0)
    tables[0].loc[0, "loss"] = str(-999 * signs[0])
    with pytest.raises(ValueError, match=r"line 2 of .*p9.csv: loss .*other sign") as error:
        read(tables, columns)
    assert np.isnan(read(tables, columns, missing=advice(error, "missing")).reward[0])


def test_a_plain_table_loses_no_row_that_teaches():
    table = pd.DataFrame({"participant": 1, "episode": range(4), "reward": [1, 0, 1, 0]})
    steps = prepare(table.assign(phase=["see", "see", "say", "say"], judgment=[None, None, 0.5, 1]))
    assert (len(steps.row), steps.passed_over) == (4, 0)


@pytest.mark.parametrize(
    ("where", "message"),
    [("block", "COLUMN=VALUE"), ("day=1", "no column is named 'day'"), ("block=7", "never '7'")],
)
def test_a_where_that_means_nothing(where, message):
    with pytest.raises(ValueError, match=message):
        prepare(CLEAN, where=where)
