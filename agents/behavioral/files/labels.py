"""Each row's participant, block, episode, context and group, and checks of their order."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import places_of, sounds_like
from agents.behavioral.files.missing_codes import Declared
from agents.behavioral.files.parsing import Column
from agents.behavioral.files.steps import combined, restarted, starts_of
from agents.common.errors import shell_word

_NUMBERED = re.compile(r"(?P<stem>\D{1,40})(?P<number>\d{1,15})")


def labels_of(cells: Mapping[str, Column], rows: int, notes: list[str]) -> dict[str, np.ndarray]:
    def labels(role: str, otherwise: np.ndarray) -> np.ndarray:
        return cells[role].labels(notes) if role in cells else otherwise

    for role in "block", "episode", "context", "group":  # a participant's initials can be NA
        if role in cells:
            cells[role].refuse_gaps()
    same = np.zeros(rows, np.int64)
    participant = labels("participant", same)
    block = combined(participant, labels("block", same))
    if "restart" in cells:
        order = np.argsort(participant, kind="stable")
        restarts = Column(cells["restart"].cells().iloc[order]).restarts()
        block[order] = restarted(block[order], restarts)
    episode = combined(block, labels("episode", np.arange(rows)))
    others = {role: labels(role, same) for role in ("context", "group")}
    return {"participant": participant, "block": block, "episode": episode} | others


def participants_names(
    column: Column, participant: np.ndarray, known: Declared, notes: list[str]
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
    return first_texts(column, participant)


def first_texts(column: Column, labels: np.ndarray) -> tuple[str, ...]:
    return tuple(column.texts[column.codes[row]] for row in np.unique(labels, return_index=True)[1])


def check_order(
    cells: Mapping[str, Column],
    spare: pd.DataFrame,
    order: np.ndarray,
    block: np.ndarray,
    episode: np.ndarray,
) -> None:
    """Refuse rows that were sorted, repeated or run together. `order` groups the participants."""
    if "block" in cells and (fault := _first(_returns(block[order]), order)):
        cells["block"].fail(
            fault[1], _after(cells["block"], fault[0], "; a block's rows belong together")
        )
    if "episode" in cells:
        column = cells["episode"]
        falls = _rises(column, order) < 0
        backward = (falls & ~starts_of(block[order])) | _returns(episode[order])
        if fault := _first(backward, order):
            column.fail(fault[1], _after(column, fault[0], _advice(cells, spare, *fault)))
    for place in places_of("step", spare.columns):
        column = Column(spare.iloc[:, place])
        stalls = _rises(column, order) <= 0
        if fault := _first(stalls & ~starts_of(episode[order]), order):
            column.fail(fault[1], _after(column, fault[0], "; an episode's steps must rise"))


def _rises(column: Column, order: np.ndarray) -> np.ndarray:
    """From each row's number to the next's, also from trial9 to trial10. NaN where none follows."""
    parts = [_NUMBERED.fullmatch(text.casefold()) for text in column.texts]
    stems = column.by_row(part["stem"] if part else "" for part in parts)
    counts = column.by_row(float(part["number"]) if part else np.nan for part in parts)
    plain_numbers = column.numbers_or_nan()
    is_plain = ~np.isnan(plain_numbers)
    rises = np.diff(np.where(is_plain, plain_numbers, counts)[order], prepend=np.nan)
    return np.where(starts_of(np.where(is_plain, "", stems)[order]), np.nan, rises)


def _returns(labels: np.ndarray) -> np.ndarray:
    return starts_of(labels) & pd.Index(labels).duplicated()


def _first(faulty: np.ndarray, order: np.ndarray) -> tuple[int, int] | None:
    """The first faulty row, and before it the participant's previous one."""
    at = int(faulty.argmax())
    return (int(order[at - 1]), int(order[at])) if faulty.any() else None


def _after(column: Column, previous: int, advice: str) -> str:
    return f"out of order after {column.text(previous)!r} in {column.place(previous)}{advice}"


def _advice(cells: Mapping[str, Column], spare: pd.DataFrame, previous: int, row: int) -> str:
    sort = "; put the rows in the order in which they happened"
    changed = spare.iloc[previous].astype(str).to_numpy() != spare.iloc[row].astype(str).to_numpy()
    likely = [str(name) for name in spare.columns[changed] if sounds_like(name, "block")]
    if "block" in cells and not likely:
        return sort
    name = shell_word(likely[0]) if likely else "COLUMN"
    return f"{sort}, or if learning restarts here, add --block {name}"
