"""The T:, O: and R: entries of a model file."""

import math
from collections.abc import Sequence

from wargus_lite.tabular.files.header import Axis, Header
from wargus_lite.tabular.files.statements import FormatError, Statement, Word
from wargus_lite.tabular.files.table import EntryTable, Selection

_SHORTHANDS = "uniform", "identity", "reset"


def axes_of(keyword: str, header: Header) -> list[Axis]:
    if keyword == "O":
        return [header.actions, header.states, header.observations]
    seen = [header.observations] if keyword == "R" and not header.observed else []
    return [header.actions, header.states, header.states, *seen]


def write_entry(entry: Statement, header: Header, table: EntryTable) -> None:
    axes = axes_of(entry.keyword, header)
    fields, values = _fields_and_values(entry, axes, header.multiagent)
    selections: list[Selection] = [
        axis.select(field) for axis, field in zip(axes, fields, strict=False)
    ]
    rest = axes[len(fields) :]
    if values and values[0].text.lower() in _SHORTHANDS and entry.keyword != "R" and rest:
        _write_shorthand(entry, values, selections, header, table)
        return
    numbers = [word.number() if entry.keyword == "R" else word.probability() for word in values]
    # The MADP toolbox's "R: actions : state : value".
    brief = header.multiagent and entry.keyword == "R" and len(fields) == 2
    brief &= [word.line for word in values] == [entry.line]
    if len(numbers) != (needed := _cells(rest)) and not brief:
        shape = f" ({' by '.join(str(axis.size) for axis in rest)})" if len(rest) > 1 else ""
        wanted = f"{needed:,} values{shape}" if rest else "one value"
        cause = f"this {entry.keyword}: entry needs {wanted}, and has {len(numbers):,}"
        raise FormatError(entry.line, cause)
    table.write(selections, numbers, [word.line for word in values])


def _fields_and_values(
    entry: Statement, axes: Sequence[Axis], multiagent: bool
) -> tuple[list[list[Word]], list[Word]]:
    """The words that select along each axis, and the values after them."""
    fields: list[list[Word]] = [[]]
    colon_line = entry.line
    for word in entry.words:
        if word.text != ":":
            fields[-1].append(word)
        elif not fields[-1]:
            raise FormatError(word.line, "there is nothing between two colons")
        elif fields[-1][-1].line > fields[-1][0].line or len(fields) > len(axes):
            raise FormatError(word.line, f"{fields[-1][-1]} before a colon is out of place here")
        else:
            fields.append([])
            colon_line = word.line
    last = fields.pop()
    selecting = 0
    if rest := axes[len(fields) :]:
        if multiagent:
            selecting = _selecting_in_dpomdp(last, colon_line, rest, first=not fields)
        elif last and (not fields or _can_select(last[:1], rest[0])):
            selecting = 1
    if selecting:
        fields.append(last[:selecting])
    if not fields:
        raise FormatError(entry.line, f"no action follows '{entry.keyword}:'")
    return fields, last[selecting:]


def _selecting_in_dpomdp(words: list[Word], line: int, rest: Sequence[Axis], first: bool) -> int:
    """How many of the words after the last colon select. The format's own answer is none."""
    head = [word for word in words if word.line == line]
    if not head:
        return 0
    if len(head) > 1 and head[-1].text.lower() in _SHORTHANDS:
        return len(head) - 1
    all_values = len(words) == _cells(rest) and all(map(_is_value, words))
    if first or (len(head) < len(words) and not all_values):
        return len(head)
    if len(rest) == 1 and len(head) == len(words) > 1 and _can_select(head[:-1], rest[0]):
        if all_values or _can_select(head, rest[0]):
            cause = (
                "this is ambiguous: put a colon before a single value, and a row on its own line"
            )
            raise FormatError(line, cause)
        return len(head) - 1
    return 0 if _is_value(head[0]) else len(head)


def _can_select(words: Sequence[Word], axis: Axis) -> bool:
    """By their form alone: an index that is too large is reported later."""
    if len(words) not in (1, len(axis.parts)):
        return False
    return all(word.is_index() or axis.is_name(word) or not _is_value(word) for word in words)


def _is_value(word: Word) -> bool:
    return word.is_number() or word.text.lower() in _SHORTHANDS


def _cells(axes: Sequence[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


def _write_shorthand(
    entry: Statement,
    words: list[Word],
    selections: list[Selection],
    header: Header,
    table: EntryTable,
) -> None:
    word = words[0]
    _, rows, columns = table.shape
    shorthand = word.text.lower()
    lines = [word.line]
    for extra in words[1:]:
        raise FormatError(extra.line, f"nothing should follow {word}, but {extra} does")
    if shorthand == "uniform":
        table.write(selections, [1 / columns], lines)
    elif shorthand == "reset" and entry.keyword == "T":
        table.write(selections, header.start.tolist(), lines * columns)
    elif shorthand == "identity" and len(selections) == 1 and rows == columns:
        table.write(selections, [0.0], lines)
        table.write_diagonal(selections[0], word.line)
    else:
        needs = "a whole square matrix" if shorthand == "identity" else "a row of T:"
        raise FormatError(word.line, f"{word} can only stand for {needs}")
