"""Who each row is of, and its block, episode, context and group."""

from collections.abc import Mapping

import numpy as np

from agents.behavioral.files import strays
from agents.behavioral.files.ordering import combined
from agents.behavioral.files.parsing import Column


def labels_of(cells: Mapping[str, Column], rows: int, notes: list[str]) -> dict[str, np.ndarray]:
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


def participants_names(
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
    return first_texts(column, participant)


def first_texts(column: Column, labels: np.ndarray) -> tuple[str, ...]:
    return tuple(column.texts[column.codes[row]] for row in np.unique(labels, return_index=True)[1])
