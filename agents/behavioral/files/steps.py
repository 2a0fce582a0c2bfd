"""A table of steps, checked and turned into arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from agents.behavioral.files import strays
from agents.behavioral.files.columns import (
    GAINS,
    assign,
    listed,
    named_column,
    plain,
    sounds_like,
)
from agents.behavioral.files.exports import trial_rows
from agents.behavioral.files.ordering import check_order, combined, starts_of
from agents.behavioral.files.parsing import Column, chances
from agents.behavioral.files.rewards import Range, range_of, rewards_of
from agents.behavioral.files.screens import loop_runs
from agents.common.errors import InputError, shell_word

MAX_ROWS = 2_000_000
MAX_OPTIONS = 4096
_STUDY_COLUMNS = {"step", "context", "judgment", "exact"}  # mark a file of `study` or `simulate`
# What a column means if it has one of a role's usual names, and varies.
_IF_VARYING = {
    "block": "learning restarts there",
    "state": "each of its values is learned apart",
    "loss": "it comes off the reward",
}


@dataclass(frozen=True)
class Steps:
    """One entry a row, with each participant's rows together. Labels are numbered from 0."""

    row: np.ndarray  # the position in the user's table
    participant: np.ndarray
    block: np.ndarray  # no two participants share a number, nor do two blocks an episode's
    episode: np.ndarray
    context: np.ndarray
    group: np.ndarray  # or the condition
    x: np.ndarray  # states that have no coordinates stand apart, so none is a neighbour
    y: np.ndarray
    chosen: np.ndarray  # False for a missed choice, whose x and y mean nothing
    reward: np.ndarray  # NaN where it is missing; such a step teaches nothing
    judgment: np.ndarray  # NaN where missed, and throughout when choices are fitted
    names: tuple[str, ...]  # of the participants
    groups: tuple[str, ...]  # their names; none without the role
    options: np.ndarray | None  # (options, 2) the cells on offer, when choices are fitted
    labels: tuple[str, ...]  # of the options, when they are no cells
    reward_range: Range
    judged_after: bool
    timing_known: bool  # False if `judged_after` is only the default
    columns: dict[str, str]  # each role's column
    passed_over: int  # rows that are no trials, or that `where` left out
    notes: tuple[str, ...]  # whatever was assumed or passed over

    @property
    def scored(self) -> np.ndarray:
        """The rows that count in the error. The others still teach."""
        if self.options is None:
            return ~np.isnan(self.judgment)
        scored = self.chosen.copy()
        scored[self.chosen] = ~starts_of(self.block[self.chosen])[: self.chosen.sum()]
        return scored

    @property
    def missed(self) -> int:
        return int(np.sum(np.isnan(self.judgment) if self.options is None else ~self.chosen))

    def summary(self) -> dict[str, Any]:
        return {
            "fitted": "judgments" if self.options is None else "choices",
            "participants": len(np.unique(self.participant)),
            "rows": len(self.row),
            "scored_rows": int(self.scored.sum()),
            "missed_judgments": self.missed if self.options is None else 0,
            "missed_choices": int(np.sum(~self.chosen)),
            "passed_over_rows": self.passed_over,
            "options": None if self.options is None else len(self.options),
            "option_labels": self.labels,
            "reward_range": self.reward_range,
            "columns": self.columns,
        }

    def of(self, participant: int) -> "Steps":
        """One participant's steps, with the whole table's reward range and options."""
        return self.only(slice(*np.searchsorted(self.participant, [participant, participant + 1])))

    def only(self, rows: np.ndarray | slice) -> "Steps":
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_ROW})


_BY_ROW = (
    "row",
    "participant",
    "block",
    "episode",
    "context",
    "group",
    "x",
    "y",
    "chosen",
    "reward",
    "judgment",
)


def prepare(
    table: pd.DataFrame,
    columns: Mapping[str, str] | None = None,
    *,
    judged: Literal["before", "after"] | None = None,
    choices: bool = False,
    reward_range: Range | None = None,
    judgment_range: Range | None = None,
    missing: Iterable[object] = (),
    real: Iterable[object] = (),
    where: Iterable[str] = (),
) -> Steps:
    """Check a table with one row a step. `columns` maps roles to its own column names.

    Choices are fitted where there is no column of judgments, or with `choices=True`. `missing`
    lists the codes for a missing value, and `real` the values that only look like such codes.
    `where` has conditions on the rows to use, such as "phase=main".
    """
    _check_arguments(table, judged, reward_range, judgment_range)
    known = strays.Known(_listed(missing), _listed(real))
    notes = list(table.attrs.get("notes", ()))
    named = columns or {}
    unwanted = [role for role in _IF_VARYING if plain(named.get(role, "")) == "none"]
    named = {role: name for role, name in named.items() if role not in unwanted}
    by_loop = named.get("block") == "loop" and "loop" not in table
    table = table.assign(loop=0) if by_loop else table
    table = _with_joined_columns(_without_empty_columns(table, named, notes), named)
    places = assign(table.columns, named, choices)
    places = {role: place for role, place in places.items() if role not in unwanted}
    if not places.keys() & {"judgment", "state", "x"}:
        raise InputError("choices need --state, or --x and --y")
    rows = len(table)
    table, positions = trial_rows(table, places, map(str, _listed(where)), notes)
    runs = loop_runs(table)
    table = table.assign(loop=runs) if by_loop else table
    cells = {role: Column(table.iloc[:, place]) for role, place in places.items()}
    spare = table.iloc[:, [i for i in range(table.shape[1]) if i not in places.values()]]
    from_the_study = set(map(plain, table.columns)) >= _STUDY_COLUMNS

    arrays = _labels(cells, len(table), notes)
    order = np.argsort(arrays["participant"], kind="stable")
    if plain(cells["reward"].name) in GAINS and "loss" not in (*cells, *unwanted):
        _refuse_unused_column("loss", spare, arrays["participant"])
    arrays["chosen"] = chosen = _chosen(cells, len(table), known, notes)
    answer = next(cells[role] for role in ("judgment", "x", "state") if role in cells)
    strays.refuse_shared_codes({answer: np.ones_like(chosen), cells["reward"]: chosen}, known)
    arrays["x"], arrays["y"] = _sectors(cells, chosen, notes)
    paid, rewards = rewards_of(cells, arrays, known, notes)
    arrays["reward"] = rewards
    if reward_range is None and from_the_study and not (abs(rewards) > 1).any():
        reward_range = -1.0, 1.0  # though every mission may have been won
    arrays["judgment"] = np.full(len(table), np.nan)
    options = None
    if "judgment" in cells:
        arrays["judgment"] = chances(
            cells["judgment"], arrays["participant"], judgment_range, known.missing, notes
        )
    else:
        options = _options(cells, arrays, known, notes)
    check_order(cells, spare, order, arrays["block"], arrays["episode"])
    if options is not None and not choices:
        _refuse_long_episodes(cells, arrays["episode"])
    settled = {*cells, *unwanted, *["state"] * ("x" in cells)}
    for role in [role for role in ("block", "state") if role not in settled]:
        _refuse_unused_column(role, spare, arrays["participant"])
    if "block" not in unwanted and arrays["block"].max() == arrays["participant"].max():
        again = starts_of(runs) & ~starts_of(arrays["participant"])
        answer.refuse(
            again,
            "where a loop starts within a participant. If learning restarts there, add --block "
            "loop; if not, add --block none; and --where can leave a loop out",
        )
    if unused := [str(name) for name in spare.columns if plain(name) not in ("", "step")]:
        notes.append(f"columns not used: {listed(unused)}")
    grouped = {name: array[order] for name, array in arrays.items()}
    grouped |= {name: combined(grouped[name]) for name in ("block", "episode")}
    return Steps(
        row=positions[order],
        **grouped,
        names=_names(cells["participant"], arrays["participant"], known, notes),
        groups=_first_texts(cells["group"], arrays["group"]) if "group" in cells else (),
        options=options,
        labels=_option_labels(cells, arrays["x"], chosen),
        reward_range=range_of(paid, arrays, reward_range, known, notes),
        judged_after=judged == "after",
        timing_known=judged is not None or from_the_study,
        columns={role: column.name for role, column in cells.items()},
        passed_over=rows - len(table),
        notes=tuple(notes),
    )


def _listed(values: Iterable[object]) -> list[object]:
    return np.ravel(np.array(values, object)).tolist()  # one value may stand alone


def _check_arguments(table: pd.DataFrame, judged: str | None, *ranges: Range | None) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError("the steps must be a DataFrame; files.read_table reads one from a file")
    if not 0 < len(table) <= MAX_ROWS:
        raise InputError(f"the table has {len(table):,} rows, and needs from 1 to {MAX_ROWS:,}")
    if judged not in ("before", "after", None):
        raise InputError(f"judged must be 'before' or 'after', not {judged!r}")
    for low, high in filter(None, ranges):
        if not -np.inf < low < high < np.inf:
            raise InputError(f"a range goes from a lower number to a higher, not {low} to {high}")


def _without_empty_columns(
    table: pd.DataFrame, named: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    """A template's optional columns may be left blank throughout."""
    optional = {"block", "x", "y", "state", "context", "judgment"} - {*map(plain, named.values())}
    blank = (table.isna() | table.isin([""])).all().to_numpy()
    dropped = blank & [plain(name) in optional for name in table.columns]
    notes.extend(f"the column {name} is empty, and not used" for name in table.columns[dropped])
    return table.loc[:, ~dropped]


def _with_joined_columns(table: pd.DataFrame, named: Mapping[str, str]) -> pd.DataFrame:
    """A label may be made of several columns, as in session+block."""
    header = list(map(str, table.columns))
    for role in named.keys() & {"participant", "block", "episode", "context", "group"}:
        if "+" in named[role] and plain(named[role]) not in map(plain, header):
            places = [named_column(f"--{role}", part, header) for part in named[role].split("+")]
            first, *others = (table.iloc[:, place].astype(str) for place in places)
            table = table.assign(**{named[role]: first.str.cat(others, sep=" ")})
    return table


def _refuse_unused_column(role: str, spare: pd.DataFrame, participant: np.ndarray) -> None:
    for place, name in enumerate(spare.columns):
        if sounds_like(name, role) and not str(name).endswith(("RepN", "TrialN")):
            parts = combined(participant, Column(spare.iloc[:, place]).codes)
            if parts.max() > participant.max():
                raise InputError(
                    f"the column {name} changes within a participant. If {_IF_VARYING[role]}, "
                    f"add --{role} {shell_word(name)}; if not, add --{role} none"
                )


def _names(
    column: Column, participant: np.ndarray, known: strays.Known, notes: list[str]
) -> tuple[str, ...]:
    counts = np.bincount(participant)
    # A slip in a name would otherwise pass for one more participant.
    if (fewest := counts.min()) < np.median(counts) / 10:
        rows = np.flatnonzero(participant == counts.argmin())
        name = column.text(rows[0])
        inside = 0 < rows[0] <= rows[-1] < len(participant) - 1
        if inside and participant[rows[0] - 1] == participant[rows[-1] + 1]:
            if not column.among(known.real)[rows[0]]:
                advice = f"correct the name or, if it is right, add {column.option('real', name)}"
                column.fail(
                    rows[0], f"in the midst of {column.text(rows[0] - 1)!r}'s rows; {advice}"
                )
        else:
            notes.append(f"participant {name!r} ({column.place(rows[0])}) has only {fewest} row(s)")
    return _first_texts(column, participant)


def _first_texts(column: Column, labels: np.ndarray) -> tuple[str, ...]:
    return tuple(column.texts[column.codes[row]] for row in np.unique(labels, return_index=True)[1])


def _labels(cells: Mapping[str, Column], rows: int, notes: list[str]) -> dict[str, np.ndarray]:
    def labels(role: str, otherwise: np.ndarray) -> np.ndarray:
        return cells[role].labels(notes) if role in cells else otherwise

    for role in "block", "episode", "context", "group":  # a participant's initials can be NA
        if role in cells:
            cells[role].refuse_gaps()
    same = np.zeros(rows, np.int64)
    participant = labels("participant", same)
    block = combined(participant, labels("block", same))
    episode = combined(block, labels("episode", np.arange(rows)))
    others = {role: labels(role, same) for role in ("context", "group")}
    return {"participant": participant, "block": block, "episode": episode} | others


def _chosen(
    cells: Mapping[str, Column], rows: int, known: strays.Known, notes: list[str]
) -> np.ndarray:
    chosen = np.ones(rows, bool)
    for role in () if "judgment" in cells else sorted(cells.keys() & {"x", "y", "state"}):
        chosen &= ~strays.missed_choices(cells[role], known, notes)
    if not chosen.any():
        raise InputError("every choice is missing")
    return chosen


def _sectors(
    cells: Mapping[str, Column], chosen: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    same = np.zeros(len(chosen), np.int64)
    if "x" in cells:
        return cells["x"].whole_numbers(~chosen), cells["y"].whole_numbers(~chosen)
    if "state" in cells:
        if "judgment" in cells:
            cells["state"].refuse_gaps()
        return 2 * cells["state"].labels(notes, ~chosen), same
    notes.append("there is no state column, nor x and y, so all rows share one state")
    return same, same


def _option_labels(
    cells: Mapping[str, Column], x: np.ndarray, chosen: np.ndarray
) -> tuple[str, ...]:
    if "state" not in cells or "judgment" in cells:
        return ()
    firsts = np.unique(x[chosen], return_index=True)[1]
    return tuple(cells["state"].text(row) for row in np.flatnonzero(chosen)[firsts])


def _options(
    cells: Mapping[str, Column],
    arrays: Mapping[str, np.ndarray],
    known: strays.Known,
    notes: list[str],
) -> np.ndarray:
    """Every state that was chosen, or every cell of the rectangle that holds the chosen ones."""
    x, y, chosen = (arrays[name] for name in ("x", "y", "chosen"))
    if "x" in cells:
        for role in "x", "y":
            strays.refuse_far_values(cells[role], np.where(chosen, arrays[role], np.nan), known)
        strays.refuse_lone_corner(cells["x"], x, y, chosen, known)
    else:
        strays.refuse_odd_options(cells["state"], x // 2, arrays["reward"], chosen, known)
    stride = 1 if "x" in cells else 2
    across, down = range(x.min(), x.max() + 1, stride), range(y.min(), y.max() + 1)
    count = len(across) * len(down)
    if not 2 <= count <= MAX_OPTIONS:
        raise InputError(f"the choices span {count:,} option(s); a fit needs 2 to {MAX_OPTIONS:,}")
    if unchosen := count - (combined(x, y).max() + 1):
        notes.append(f"{unchosen:,} of the {count:,} cells were never chosen, but count as options")
    return np.array([(column, row) for column in across for row in down])


def _refuse_long_episodes(cells: Mapping[str, Column], episode: np.ndarray) -> None:
    if "episode" in cells:
        cells["episode"].refuse(
            pd.Index(episode).duplicated(),
            "as in an earlier row, but without judgments each row is fitted as a choice that "
            "stands alone. Name the judgments with --judgment COLUMN, or confirm with --choices "
            "(and give --block COLUMN where learning restarts)",
        )
