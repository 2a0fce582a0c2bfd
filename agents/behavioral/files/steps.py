"""A table of steps, checked and turned into arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from agents.behavioral.files import strays
from agents.behavioral.files.columns import ROLES, assign, plain
from agents.behavioral.files.ordering import check_order, combined, starts_of
from agents.behavioral.files.parsing import Column, chances
from agents.common.errors import InputError, shell_word

MAX_ROWS = 2_000_000
MAX_OPTIONS = 4096
_STUDY_COLUMNS = {"step", "context", "judgment", "exact"}  # mark a file of `study` or `simulate`
# What a column means if it has one of a role's usual names, and varies.
_IF_VARYING = {"block": "learning restarts there", "state": "each of its values is learned apart"}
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
    chosen: np.ndarray  # False for a missed choice, whose x and y mean nothing
    reward: np.ndarray  # NaN where it is missing; such a step teaches nothing
    judgment: np.ndarray  # NaN where missed, and throughout when choices are fitted
    names: tuple[str, ...]  # of the participants
    options: np.ndarray | None  # (options, 2) the cells on offer, when choices are fitted
    labels: tuple[str, ...]  # of the options, when they are no cells
    reward_range: Range
    judged_after: bool
    timing_known: bool  # False if `judged_after` is only the default
    columns: dict[str, str]  # each role's column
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

    def of(self, participant: int) -> "Steps":
        """One participant's steps, with the whole table's reward range and options."""
        rows = slice(*np.searchsorted(self.participant, [participant, participant + 1]))
        arrays = {name: getattr(self, name)[rows] for name in _BY_ROW}
        return replace(self, **arrays)


_BY_ROW = (
    "row",
    "participant",
    "block",
    "episode",
    "context",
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
) -> Steps:
    """Check a table with one row a step. `columns` maps roles to its own column names.

    Choices are fitted where there is no column of judgments, or with `choices=True`. `missing`
    lists the codes for a missing value, and `real` the values that only look like such codes.
    """
    _check_arguments(table, judged, reward_range, judgment_range)
    known = strays.Known(_listed(missing), _listed(real))
    notes = list(table.attrs.get("notes", ()))
    named = columns or {}
    unwanted = [role for role in _IF_VARYING if plain(named.get(role, "")) == "none"]
    named = {role: name for role, name in named.items() if role not in unwanted}
    table = _without_empty_columns(table, named, notes)
    places = assign(table.columns, named, choices)
    places = {role: place for role, place in places.items() if role not in unwanted}
    if not places.keys() & {"judgment", "state", "x"}:
        raise InputError("choices need --state, or --x and --y")
    cells = {role: Column(table.iloc[:, place]) for role, place in places.items()}
    spare = table.iloc[:, [i for i in range(table.shape[1]) if i not in places.values()]]
    from_the_study = set(map(plain, table.columns)) >= _STUDY_COLUMNS

    arrays = _labels(cells, len(table), notes)
    order = np.argsort(arrays["participant"], kind="stable")
    arrays["chosen"] = chosen = _chosen(cells, len(table), known, notes)
    answer = next(cells[role] for role in ("judgment", "x", "state") if role in cells)
    strays.refuse_shared_codes({answer: np.ones_like(chosen), cells["reward"]: chosen}, known)
    arrays["x"], arrays["y"] = _sectors(cells, chosen, notes)
    arrays["reward"] = rewards = _rewards(cells, chosen, known, notes)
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
    for role in _IF_VARYING:
        if role not in (*cells, *unwanted) and not (role == "state" and "x" in cells):
            _refuse_unused_column(role, spare, arrays["participant"])
    if unused := [str(name) for name in spare.columns if plain(name) not in ("", "step")]:
        notes.append(f"columns not used: {', '.join(unused)}")
    grouped = {name: array[order] for name, array in arrays.items()}
    grouped |= {name: combined(grouped[name]) for name in ("block", "episode")}
    return Steps(
        row=order,
        **grouped,
        names=_names(cells["participant"], arrays["participant"], known, notes),
        options=options,
        labels=_option_labels(cells, arrays["x"], chosen),
        reward_range=_reward_range(cells["reward"], arrays, reward_range, known, notes),
        judged_after=judged == "after",
        timing_known=judged is not None or from_the_study,
        columns={role: column.name for role, column in cells.items()},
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


def _refuse_unused_column(role: str, spare: pd.DataFrame, participant: np.ndarray) -> None:
    for place, name in enumerate(spare.columns):
        if plain(name) in ROLES[role]:
            parts = combined(participant, Column(spare.iloc[:, place]).codes)
            if parts.max() > participant.max():
                raise InputError(
                    f"the column {name} changes within a participant. If {_IF_VARYING[role]}, "
                    f"add --{role} {shell_word(name)}; if not, add --{role} none"
                )


def _names(
    column: Column, participant: np.ndarray, known: strays.Known, notes: list[str]
) -> tuple[str, ...]:
    _, firsts, counts = np.unique(participant, return_index=True, return_counts=True)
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


def _rewards(
    cells: Mapping[str, Column], chosen: np.ndarray, known: strays.Known, notes: list[str]
) -> np.ndarray:
    column = cells["reward"]
    declared = column.among(known.missing)
    rewards = column.numbers(declared | ~chosen)
    column.refuse_thousands(cells["judgment"].decimal_marks() if "judgment" in cells else set())
    if np.isnan(rewards).all():
        raise InputError("every reward is missing")
    if count := np.count_nonzero(declared & chosen):
        notes.append(f"{count:,} reward(s) are missing, so those steps teach nothing")
    return rewards


def _reward_range(
    column: Column,
    arrays: Mapping[str, np.ndarray],
    given: Range | None,
    known: strays.Known,
    notes: list[str],
) -> Range:
    rewards = arrays["reward"]
    low, high = given or (np.nanmin(rewards), np.nanmax(rewards))
    if low == high:
        raise InputError(f"every reward is {low:g}; give their range with --reward-range LOW HIGH")
    excess = np.maximum(low - rewards, rewards - high)
    if not given:
        far = strays.far_values(column, rewards, strays.Known())
        real = [*known.real, *strays.plainly_real(far, arrays)]
        strays.refuse_far_values(column, rewards, known._replace(real=real))
        if far.any():
            notes.append(f"read {column.text(int(far.argmax()))} as a real reward")
        if far.any() and np.isnan(arrays["judgment"]).all():
            # Values start midway, and a rare payoff must not decide where that is.
            middle = (np.nanmin(rewards[~far]) + np.nanmax(rewards[~far])) / 2
            low, high = min(low, 2 * middle - high), max(high, 2 * middle - low)
    elif (far := (excess > (high - low) / 2) & ~column.among(known.real)).any():
        strays.ask(column, far, f"far outside --reward-range {low:g} {high:g}")
    if outside := int((excess > 0).sum()):
        notes.append(f"{outside:,} rewards lie outside the range given, and are used as they are")
    return float(low), float(high)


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
