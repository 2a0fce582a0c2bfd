"""One file as spreadsheets and lab software save it, read into a table of strings."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

from agents.behavioral.files.columns import known_names, plain
from agents.behavioral.files.steps import MAX_ROWS
from agents.common.errors import InputError

MAX_BYTES = 200 * 2**20
HEADER_LINES = 100
_LONGEST_HEADER = 100_000
SEPARATORS = ",;\t| "
_BLANK = SEPARATORS + "\n"


class NoRows(InputError):
    """As of a session that was closed at once."""


def read_table(
    path: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    most_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """Read a CSV, TSV or JSON file into a DataFrame of text, as `wargus-lite fit` does.

    Args:
        path: The file.
        columns: The file's own column names by role, which help to find the header.
        encoding: Its text encoding.
        most_rows: A longer file is refused.

    Returns:
        The rows, indexed by line number. `attrs["notes"]` says what was passed over.
    """
    path = Path(path)
    text = _text(path, encoding)
    if path.suffix.lower() == ".json" or text.startswith('[{"'):
        return _from_json(path, text, most_rows)
    csv.field_size_limit(MAX_BYTES)  # a screen's picture can stand in a cell
    lines = io.StringIO(text, newline=None).readlines()
    start, separator, header = _find_header(lines, known_names(columns or {}))
    if len(header) < 2:
        empty = not any(line.strip(_BLANK) for line in lines)
        raise (NoRows if empty else InputError)(
            f"{path} holds no table: no line names two columns or more"
        )
    # Counted before anything is built, which would take half a minute at the limit.
    below = (line for line in islice(lines, start + 1, None) if line != lines[start])
    if len(lines) > most_rows and sum(bool(line.strip(_BLANK)) for line in below) > most_rows:
        raise InputError(f"{path} takes the table past the limit of {MAX_ROWS:,} rows")
    notes = []
    if titles := sum(bool(line.strip(_BLANK)) for line in lines[:start]):
        notes.append(f"{path.name}: passed over {titles} line(s) above the header")
    rows = {}
    repeats = 0
    for number, cells in _records(path, lines, start + 1, separator):
        if cells[: len(header)] == header:
            repeats += 1
        else:
            rows[number] = _fitted(cells, len(header), f"{path}, line {number}", separator)
    if repeats:
        notes.append(f"{path.name}: passed over {repeats} repeat(s) of the header")
    if spanning := [number for number, cells in rows.items() if "\n" in "".join(cells)]:
        for number in spanning if separator != " " else ():
            # An instruction's text may hold many commas, but hardly a row's worth in each line.
            counts = (
                (cell.count(separator), len(re.findall("\n+", cell))) for cell in rows[number]
            )
            if any(0 < found == ends * (len(header) - 1) for found, ends in counts):
                raise InputError(
                    f"{path}, line {number}: a quotation mark takes later rows into one cell"
                )
        if "trial_type" not in header:  # jsPsych's screens often do
            notes.append(
                f"{path.name}: a quoted cell in line {spanning[0]} runs over several lines"
            )
    if not rows:
        raise NoRows(f"{path} has no rows below its header")
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="line"), header, dtype=object)
    table.attrs["notes"] = notes
    return table


def _from_json(path: Path, text: str, most_rows: int) -> pd.DataFrame:
    """A list of trials, as jsPsych saves one. Their numbers stand in for lines."""
    try:
        # JATOS writes one list a line.
        lists = text.splitlines() if re.match(r"\[.*\]\s*\n\[", text) else [text or "[]"]
        found = [json.loads(each, parse_int=str, parse_float=str) for each in lists if each.strip()]
        trials = [
            row for each in found for row in (each["trials"] if isinstance(each, dict) else each)
        ]
        rows = [
            {key: "" if cell is None else str(cell) for key, cell in row.items()} for row in trials
        ]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not JSON ({error.msg})") from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise NoRows(f"{path} is no list of trials") from None
    if not rows:
        raise NoRows(f"{path} has no trials")
    if len(rows) > most_rows:
        raise InputError(f"{path} takes the table past the limit of {MAX_ROWS:,} rows")
    lines = pd.RangeIndex(1, len(rows) + 1, name="line")
    table = pd.DataFrame(rows, lines, dtype=object).fillna("")
    table.attrs["notes"] = []
    return table


def _text(path: Path, encoding: str) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")
    advice = "save it as CSV in UTF-8, or give --encoding, such as utf-16 or cp1252"
    try:
        text = path.read_bytes().decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not {encoding} text; {advice}") from None
    except (LookupError, UnicodeError):
        raise InputError(f"no text encoding is named {encoding!r}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL character; {advice}")
    return text.replace("\ufeff", "")  # joined files have a byte-order mark each


def _find_header(lines: list[str], known: set[str]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known names, and then the most cells."""
    best = (0, ",", list[str]())
    best_score = (0, False, 0)
    for number, line in enumerate(islice(lines, HEADER_LINES)):
        for separator in SEPARATORS:
            text = line.strip(" \n")[:_LONGEST_HEADER]
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            # Spaces part a title's words too, so they count only where the next line agrees.
            spaced = separator == " "
            if len(cells) < 2 or (spaced and not _spaced_table(lines, number, len(cells))):
                continue
            score = len(known.intersection(map(plain, cells))), not spaced, sum(map(bool, cells))
            if score > best_score:
                best = (number, separator, cells)
                best_score = score
    return best


def _spaced_table(lines: list[str], number: int, width: int) -> bool:
    following = next((line for line in islice(lines, number + 1, None) if line.strip()), "")
    return len(following.split()) == width and not set(lines[number]) & set(SEPARATORS[:-1])


def _records(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the number of its first line."""
    trimmed = (line.strip(" \n") + "\n" for line in islice(lines, start, None))
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield number, cells
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: a quotation mark is astray ({error})") from None


def _fitted(cells: list[str], width: int, place: str, separator: str) -> list[str]:
    if len(cells) < width or any(cells[width:]):
        commas = separator == "," and len(cells) > width
        hint = "; decimal commas need quotes or another separator" if commas else ""
        raise InputError(f"{place} has {len(cells)} cell(s), but the header has {width}{hint}")
    return cells[:width]
