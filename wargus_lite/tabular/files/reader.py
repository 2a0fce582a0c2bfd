"""From a .dpomdp or .POMDP file to a model."""

import gzip
import zlib
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wargus_lite.common.errors import InputError, MissingFile
from wargus_lite.tabular.files.entries import axes_of, write_entry
from wargus_lite.tabular.files.header import TOLERANCE, Header, read_header
from wargus_lite.tabular.files.statements import ENTRIES, FormatError, split_statements
from wargus_lite.tabular.files.table import EntryTable
from wargus_lite.tabular.model import Model, Outcomes, check_size, from_arrays, spread

MAX_CHARACTERS = 50_000_000


class ModelFile(NamedTuple):
    model: Model
    discount: float | None  # as declared; the model does not use it


class _Distributions(NamedTuple):
    """The entries above 0 of a table whose rows are (action, state), in order."""

    row: np.ndarray
    column: np.ndarray
    probability: np.ndarray


def read_model(path: str | PathLike[str], text: str | None = None) -> ModelFile:
    """Read a .POMDP or .dpomdp file. The content decides the format.

    Args:
        path: The file. A name that ends in .gz is unpacked first.
        text: Its content, if that has been read already.

    Returns:
        The `model`, and the `discount` that the file declares, or None.
    """
    text = read_text(path) if text is None else text
    try:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"it is too long; the limit is {MAX_CHARACTERS:,} characters")
        if text.lstrip().startswith("<"):
            raise InputError(
                "this is XML, as the POMDPX format is, and only .POMDP and .dpomdp files are read; "
                "convert it to .POMDP"
            )
        return parse_model(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: str | PathLike[str]) -> str:
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        # Old files have comments in any encoding, and comments are dropped anyway.
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read(MAX_CHARACTERS + 1)
    except FileNotFoundError:
        raise MissingFile(f"there is no model file {path}") from None
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {error}") from None


@lru_cache(maxsize=1)  # each copy in a SyncVectorEnv asks for the same model
def parse_model(text: str) -> ModelFile:
    statements = split_statements(text)
    last_line = text.rstrip().count("\n") + 1
    header = read_header(statements, last_line)
    tables = {key: EntryTable([axis.size for axis in axes_of(key, header)]) for key in ENTRIES}
    for statement in statements:
        if statement.keyword in ENTRIES:
            write_entry(statement, header, tables[statement.keyword])
    moves = _distributions("T", tables["T"], header, last_line)
    if header.observed:
        rows = np.arange(header.actions.size * header.states.size)
        signals = _Distributions(rows, rows % header.states.size, np.ones(len(rows)))
    else:
        signals = _distributions("O", tables["O"], header, last_line)
    start, rows, steps = _outcomes(header, moves, signals, tables["R"])
    del moves, signals  # at the size limit they hold half a gigabyte
    model = from_arrays(header.names, start, rows, steps, np.zeros(header.states.size, bool))
    return ModelFile(model, header.discount)


def _distributions(
    keyword: str, table: EntryTable, header: Header, last_line: int
) -> _Distributions:
    actions, states, columns = table.shape
    cells = table.written_cells()
    values, _ = table.read(cells)
    row, column = np.divmod(cells[values > 0], columns)
    values = values[values > 0]
    sums = np.bincount(row, values, actions * states)
    for bad in np.flatnonzero(abs(sums - 1) > TOLERANCE)[:1]:
        action = header.actions.name(bad // states)
        state = header.states.name(bad % states)
        place = f"action {action!r} and {'end ' * (keyword == 'O')}state {state!r}"
        if line := table.read(bad * columns + np.arange(columns))[1].max():
            cause = f"the {keyword}: probabilities of {place} sum to {sums[bad]:.6g}, not 1"
            raise FormatError(int(line), cause)
        raise FormatError(last_line, f"the file ends with no {keyword}: entry for {place}")
    return _Distributions(row, column, values / sums[row])


def _outcomes(
    header: Header, moves: _Distributions, signals: _Distributions, rewards: EntryTable
) -> tuple[Outcomes, np.ndarray, Outcomes]:
    """The outcomes of a reset, then the row of each outcome of a step, and those outcomes."""
    states = header.states.size
    agents = len(header.names.agents)
    counts = np.bincount(signals.row)
    heard_at = moves.row // states * states + moves.column
    check_size(int(counts[heard_at].sum()))
    move, signal = spread((np.cumsum(counts) - counts)[heard_at], counts[heard_at])
    del counts, heard_at
    action, state = np.divmod(moves.row[move], states)
    end = moves.column[move]
    observation = signals.column[signal]
    cells = np.ravel_multi_index(
        (action, state, end, observation)[: len(rewards.shape)], rewards.shape
    )
    paid = rewards.read(np.asarray(cells))[0]
    reward = header.sign * paid + 0.0  # so that no cost of 0 becomes -0.0
    own_counts = [len(names) for names in header.names.observations]
    steps = Outcomes(
        moves.probability[move] * signals.probability[signal],
        end,
        np.column_stack(np.unravel_index(observation, own_counts)),
        np.repeat(reward[:, None], agents, axis=1),
    )
    every = np.arange(states)
    first_seen = every[:, None] if header.observed else np.tile(own_counts, (states, 1))
    start = Outcomes(header.start, every, first_seen, np.zeros((states, agents)))
    rows = state * header.actions.size + action
    return start, rows, steps
