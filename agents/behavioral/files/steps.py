"""A table of steps, checked and turned into arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import ROLES, assign, plain
from agents.behavioral.files.ordering import check_order, combined, starts_of
from agents.behavioral.files.parsing import Column, chances

MAX_ROWS = 2_000_000
MAX_OPTIONS = 4096
_STRAY = 10  # times the spread of the other rewards
Range = tuple[float, float]


@dataclass(frozen=True)
class Steps:
    """One entry a row, with each participant's rows together. Labels are numbered from 0."""

    row: np.ndarray  # the position in the user's table
    participant: np.ndarray
    block: np.ndarray  # no two participants share a number, nor do two blocks an episode's
    episode: np.ndarray
    context: np.ndarray
    x: np.ndarray  # states that have no coordinates stand apart, so none is a neighbour
    y: np.ndarray
    reward: np.ndarray
    judgment: np.ndarray  # NaN where missed, and throughout when choices are fitted
    names: tuple[str, ...]  # of the participants
    options: np.ndarray | None  # (options, 2) the cells on offer, when choices are fitted
    reward_range: Range
    judged_after: bool
    columns: dict[str, str]  # each role's column
    notes: tuple[str, ...]  # whatever was assumed or passed over

    @property
    def scored(self) -> np.ndarray:
        """The rows that count in the error. The others still teach."""
        return ~np.isnan(self.judgment) if self.options is None else ~starts_of(self.block)

    @property
    def missed(self) -> int:
        return int(np.isnan(self.judgment).sum()) if self.options is None else 0

    def of(self, participant: int) -> "Steps":
        """One participant's steps, with the whole table's reward range and options."""
        rows = slice(*np.searchsorted(self.participant, [participant, participant + 1]))
        arrays = {name: getattr(self, name)[rows] for name in _BY_ROW}
        return replace(self, **arrays)


_BY_ROW = ("row", "participant", "block", "episode", "context", "x", "y", "reward", "judgment")


def prepare(
    table: pd.DataFrame,
    columns: Mapping[str, str] | None = None,
    *,
    judged: Literal["before", "after"] = "before",
    choices: bool = False,
    reward_range: Range | None = None,
    judgment_range: Range | None = None,
) -> Steps:
    """Check a table with one row a step. `columns` maps roles to its own column names.

    Choices are fitted where there is no column of judgments, or with `choices=True`.
    """
    _check_arguments(table, judged, reward_range, judgment_range)
    notes = list(table.attrs.get("notes", ()))
    table = _without_empty_columns(table, columns or {}, notes)
    places = assign(table.columns, columns or {}, choices)
    cells = {role: Column(table.iloc[:, place]) for role, place in places.items()}
    spare = table.iloc[:, [i for i in range(table.shape[1]) if i not in places.values()]]

    arrays = _labels(cells, len(table), notes)
    order = np.argsort(arrays["participant"], kind="stable")
    arrays["x"], arrays["y"] = _sectors(cells, len(table), notes)
    arrays["reward"] = _rewards(cells)
    arrays["judgment"] = np.full(len(table), np.nan)
    options = None
    if "judgment" in cells:
        judgments = cells["judgment"]
        arrays["judgment"] = chances(judgments, arrays["participant"], judgment_range, notes)
    else:
        options = _options(cells, arrays["x"], arrays["y"], notes)
    check_order(cells, spare, order, arrays["block"], arrays["episode"])
    if options is not None and not choices:
        _refuse_long_episodes(cells, arrays["episode"])
    _note_unused(spare, "block" in cells, notes)
    grouped = {name: array[order] for name, array in arrays.items()}
    grouped |= {name: combined(grouped[name]) for name in ("block", "episode")}
    return Steps(
        row=order,
        **grouped,
        names=_names(cells["participant"], arrays["participant"], notes),
        options=options,
        reward_range=_reward_range(cells["reward"], arrays["reward"], reward_range, notes),
        judged_after=judged == "after",
        columns={role: column.name for role, column in cells.items()},
        notes=tuple(notes),
    )


def _check_arguments(table: pd.DataFrame, judged: str, *ranges: Range | None) -> None:
    if not isinstance(table, pd.DataFrame):
        raise ValueError("the steps must be a DataFrame; files.read_table reads one from a file")
    if not 0 < len(table) <= MAX_ROWS:
        raise ValueError(f"the table has {len(table):,} rows, and needs from 1 to {MAX_ROWS:,}")
    if judged not in ("before", "after"):
        raise ValueError(f"judged must be 'before' or 'after', not {judged!r}")
    for low, high in filter(None, ranges):
        if not -np.inf < low < high < np.inf:
            raise ValueError(f"a range goes from a lower number to a higher, not {low} to {high}")


def _without_empty_columns(
    table: pd.DataFrame, named: Mapping[str, str], notes: list[str]
) -> pd.DataFrame:
    """A template's optional columns may be left blank throughout."""
    optional = {"block", "x", "y", "state", "context", "judgment"} - {*map(plain, named.values())}
    blank = (table.isna() | table.isin([""])).all().to_numpy()
    dropped = blank & [plain(name) in optional for name in table.columns]
    notes.extend(f"the column {name} is empty, and not used" for name in table.columns[dropped])
    return table.loc[:, ~dropped]


def _note_unused(spare: pd.DataFrame, has_blocks: bool, notes: list[str]) -> None:
    if unused := [str(name) for name in spare.columns if plain(name) not in ("", "step")]:
        notes.append(f"columns not used: {', '.join(unused)}")
    if not has_blocks and (likely := [name for name in unused if plain(name) in ROLES["block"]]):
        notes.append(f"learning never restarts; if it should, add --block {likely[0]}")


def _names(column: Column, participant: np.ndarray, notes: list[str]) -> tuple[str, ...]:
    _, firsts, counts = np.unique(participant, return_index=True, return_counts=True)
    # A slip in a name would otherwise pass for one more participant.
    if (fewest := counts.min()) < np.median(counts) / 10:
        row = firsts[counts.argmin()]
        notes.append(
            f"participant {column.text(row)!r} ({column.place(row)}) has only {fewest} row(s)"
        )
    return tuple(column.texts[column.codes[row]] for row in firsts)


def _labels(cells: Mapping[str, Column], rows: int, notes: list[str]) -> dict[str, np.ndarray]:
    def labels(role: str, otherwise: np.ndarray) -> np.ndarray:
        return cells[role].labels(notes) if role in cells else otherwise

    for role in "block", "episode", "context":  # a participant's initials can be NA
        if role in cells:
            cells[role].refuse_gaps()
    same = np.zeros(rows, np.int64)
    participant = labels("participant", same)
    block = combined(participant, labels("block", same))
    episode = combined(block, labels("episode", np.arange(rows)))
    context = labels("context", same)
    return {"participant": participant, "block": block, "episode": episode, "context": context}


def _sectors(
    cells: Mapping[str, Column], rows: int, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    same = np.zeros(rows, np.int64)
    if "x" in cells:
        return cells["x"].whole_numbers(), cells["y"].whole_numbers()
    if "state" in cells:
        state = cells["state"]
        if "judgment" not in cells:
            state.refuse(state.missing(), "but every row needs a choice; remove missed trials")
        state.refuse_gaps()
        return 2 * state.labels(notes), same
    notes.append("there is no state column, nor x and y, so all rows share one state")
    return same, same


def _rewards(cells: Mapping[str, Column]) -> np.ndarray:
    rewards = cells["reward"].numbers()
    marks = cells["judgment"].decimal_marks() if "judgment" in cells else set()
    cells["reward"].refuse_thousands(marks)
    return rewards


def _reward_range(
    column: Column, rewards: np.ndarray, given: Range | None, notes: list[str]
) -> Range:
    low, high = given or (rewards.min(), rewards.max())
    if low == high:
        raise ValueError(f"every reward is {low:g}; give their range with --reward-range LOW HIGH")
    if not given:
        _note_stray_reward(column, rewards, notes)
    excess = np.maximum(low - rewards, rewards - high)
    column.refuse(excess > (high - low) / 2, f"far outside --reward-range {low:g} {high:g}")
    if outside := int((excess > 0).sum()):
        notes.append(f"{outside:,} rewards lie outside the range given, and are used as they are")
    return float(low), float(high)


def _note_stray_reward(column: Column, rewards: np.ndarray, notes: list[str]) -> None:
    """One slip, or a code such as -999, would set the range and so change every prediction."""
    distinct = np.unique(rewards)
    for edge, others in (distinct[0], distinct[1:]), (distinct[-1], distinct[:-1]):
        if 0 < _STRAY * np.ptp(others) < abs(others - edge).min():
            notes.append(
                f"the reward {edge:g} ({column.place(int((rewards == edge).argmax()))}) lies far "
                "from all others and sets their range; check that it is no code for a missing one"
            )


def _options(
    cells: Mapping[str, Column], x: np.ndarray, y: np.ndarray, notes: list[str]
) -> np.ndarray:
    """Every state that was chosen, or every cell of the rectangle that holds the chosen ones."""
    stride = 1 if "x" in cells else 2
    across, down = range(x.min(), x.max() + 1, stride), range(y.min(), y.max() + 1)
    count = len(across) * len(down)
    if not 2 <= count <= MAX_OPTIONS:
        raise ValueError(f"the choices span {count:,} option(s); a fit needs 2 to {MAX_OPTIONS:,}")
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
