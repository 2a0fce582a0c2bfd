"""Many files as one table: which files count, whose they are, and columns that differ."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import ONLY_IF_NAMED, ROLES, places_of, plain
from agents.behavioral.files.reader import NoRows, read_table
from agents.behavioral.files.steps import MAX_ROWS
from agents.common.errors import InputError, shell_word

STUDY_FILE, BANDIT_FILE = "judgments.csv", "choices.csv"
MAX_FILES = 20_000
_TABLES = ".csv", ".tsv"
_SUFFIXES = (*_TABLES, ".json"), (".txt", ".dat")  # the first kind that a folder has
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX)")
_SHORT = 0.25  # of the usual file's rows: one that also lacks a column ended before its trials
Paths = Sequence[str | PathLike[str]] | str | PathLike[str]
Tables = dict[Path, pd.DataFrame]


def files_in(paths: Paths, skip: Iterable[str] = ()) -> list[Path]:
    """The files, and the tables in the folders at any depth, but for those that match `skip`."""
    found = [file for path in _listed(paths) for file in _within(path)]
    for pattern in skip:
        kept = [f for f in found if not (pattern in (f.name, str(f)) or f.match(pattern or "/"))]
        if len(kept) == len(found):
            raise InputError(f"--skip {shell_word(pattern)} matches no file")
        found = kept
    # A folder's JSON file beside a table of the same name says the same, or describes it.
    tables = {file.with_suffix("") for file in found if file.suffix.lower() in _TABLES}
    given = set(_listed(paths))
    found = [
        f
        for f in found
        if f in given or f.suffix.lower() != ".json" or f.with_suffix("") not in tables
    ]
    if not 0 < len(found) <= MAX_FILES:
        raise InputError(f"there are {len(found):,} files, and a fit takes 1 to {MAX_FILES:,}")
    return found


def read_tables(
    paths: Paths,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    *,
    names: str | None = None,
    rename: Mapping[str, str] | None = None,
    skip: Iterable[str] = (),
) -> pd.DataFrame:
    """Files and folders as one table, as `wargus-lite fit` reads them.

    Args:
        paths: One file or folder, or several.
        columns: As for `read_table`. A role may also be given "filename" or "folder".
        encoding: The files' text encoding.
        names: A template of file names, such as "{participant}_*", whose fields become columns.
        rename: New names of columns, by their old ones.
        skip: Patterns of files to leave out.

    Returns:
        A table as from `read_table`.
    """
    given = _listed(paths)
    named, files = dict(columns or {}), files_in(given, skip)
    tables: Tables = {}
    notes: list[str] = []
    room = MAX_ROWS
    for path in files:
        try:
            table = read_table(path, named, encoding, room)
        except InputError as error:
            if path in given:
                raise
            if not isinstance(error, NoRows):
                raise InputError(f"{error}; {_or_skip(path)}") from None
            notes.append(f"passed over {path}, which has no trials")
            continue
        if path in tables:
            raise InputError(f"{path} is given twice")
        notes += table.attrs.pop("notes")
        room -= len(table)
        tables[path] = _with_name(_renamed(table, rename or {}, path), path, named, names)
    if not tables:
        raise InputError(f"none of the {len(files):,} file(s) has any rows")
    if files != given or len(files) > 1:
        tables = _complete(tables, named, notes)
        _name_participants(tables, named, notes)
    if any(path.is_dir() for path in given):
        _refuse_second_files(tables, named)
    joined = _joined(tables) if len(files) > 1 else next(iter(tables.values()))
    joined.attrs["notes"] = notes
    return joined


def _listed(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))


def _within(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / STUDY_FILE).is_file():
        return [path / STUDY_FILE]
    # Another run's folder, such as an earlier fit's, holds no answers but a study's.
    runs = {hidden.parent for hidden in path.rglob(".checkpoints")}
    files = [
        file
        for file in path.rglob("*")
        if file.is_file()
        and not _HIDDEN.search(file.relative_to(path).as_posix())
        and (file.parent not in runs or file.name in (STUDY_FILE, BANDIT_FILE))
    ]
    for suffixes in _SUFFIXES:
        if found := [file for file in files if file.suffix.lower() in suffixes]:
            return sorted(found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f)))
    raise InputError(f"{path} holds no .csv, .tsv, .json or .txt file")


def _place(table: pd.DataFrame, name: str) -> int | None:
    return next(iter(places_of(name, table.columns)), None)


def _renamed(table: pd.DataFrame, rename: Mapping[str, str], path: Path) -> pd.DataFrame:
    """Where a file has both columns, as for two loops, each row may fill one of them."""
    for old, new in rename.items():
        source, target = _place(table, old), _place(table, new)
        if source is None or source == target:
            continue
        cells = table.iloc[:, source]
        if target is not None:
            other = table.iloc[:, target]
            if (clash := (cells != "") & (other != "") & (cells != other)).any():
                raise InputError(
                    f"line {clash.idxmax()} of {path}: {old} and {new} both have a value, so "
                    "--rename cannot join them"
                )
            cells = cells.where(cells != "", other)
        others = [place not in (source, target) for place in range(table.shape[1])]
        table = table.loc[:, others].assign(**{new: cells})
    return table


def _with_name(
    table: pd.DataFrame, path: Path, named: Mapping[str, str], template: str | None
) -> pd.DataFrame:
    wanted = {plain(part) for name in named.values() for part in name.split("+")}
    own = {"filename": path.stem, "folder": path.absolute().parent.name}
    fields = {key: own[key] for key in own if key in wanted and _place(table, key) is None}
    if template is not None:
        pattern = re.sub(r"\\\{([^\W\d]\w*)\\\}", r"(?P<\1>.+?)", re.escape(template))
        try:
            fits = re.compile(pattern.replace(r"\*", ".*"), re.IGNORECASE).fullmatch
        except re.error:
            raise InputError(f"--names {shell_word(template)} has a field twice") from None
        if not (found := fits(path.stem) or fits(path.name)):
            raise InputError(
                f"{path} does not fit --names {shell_word(template)}; {_or_skip(path)}"
            )
        fields |= found.groupdict()
    replaced = set(map(plain, fields))
    return table.loc[:, [plain(name) not in replaced for name in table.columns]].assign(**fields)


def _or_skip(path: Path) -> str:
    return f"to leave the file out, add --skip {shell_word(path.name)}"


def _complete(tables: Tables, named: Mapping[str, str], notes: list[str]) -> Tables:
    """Without the files that ended before their trials. No other may lack a column that is used."""
    roles = [role for role in ROLES if role not in ("participant", *ONLY_IF_NAMED) or role in named]
    wanted = [part for role in roles for part in named.get(role, role).split("+")]
    wanted = [n for n in wanted if any(_place(table, n) is not None for table in tables.values())]
    lacking = {
        path: [name for name in wanted if _place(table, name) is None]
        for path, table in tables.items()
    }
    usual = np.median([len(tables[path]) for path in tables if not lacking[path]] or 0)
    for path, names in lacking.items():
        if names and len(tables[path]) < _SHORT * usual:
            notes.append(
                f"passed over {path}, which has only {len(tables[path])} row(s) and no {names[0]}"
            )
        elif names:
            advice = f"If it has another name there, add --rename {shell_word(f'THAT={names[0]}')}"
            fault = f"its header has no column {names[0]}, as other files do"
            raise InputError(f"{path}: {fault}. {advice}; {_or_skip(path)}")
    return {path: table for path, table in tables.items() if not lacking[path]}


def _values(table: pd.DataFrame, name: str) -> list[str]:
    place = _place(table, name)
    return [] if place is None else [cell for cell in table.iloc[:, place].unique() if cell]


def _name_participants(tables: Tables, named: Mapping[str, str], notes: list[str]) -> None:
    """A file that names nobody is one person's, unless something in it or its name says not."""
    column = named.get("participant", "participant")
    if all(_place(table, column) is None for table in tables.values()):
        if "participant" in named:
            return
        for other in ROLES["participant"]:
            found = [_values(table, other) for table in tables.values()]
            if sum(map(len, found)) > len({own[0] for own in found if own}):
                return  # then the role is asked for
    unnamed = [path for path, table in tables.items() if not _values(table, column)]
    stems = Counter(path.stem for path in unnamed)
    _refuse_shared_beginnings([path for path in unnamed if stems[path.stem] == 1])
    for path, table in tables.items():
        own = path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.stem}"
        for name, values in (
            (column, _values(table, column) or [own]),
            (group := named.get("group", ""), _values(table, group) if group else []),
        ):
            if len(values) == 1:  # which may stand in one row alone
                place = _place(table, name)
                table[name if place is None else table.columns[place]] = values[0]
    if unnamed:
        notes.append(f"{len(unnamed):,} file(s) name no participant, so each one's name is used")


def _refuse_shared_beginnings(paths: list[Path]) -> None:
    """Such as p01_run1 and p01_run2, beside p02_run1."""
    first: dict[str, Path] = {}
    words = {path: path.stem.partition("_")[0] for path in paths}
    if len(set(words.values())) == 1:
        return
    for path, word in words.items():
        twice = first.setdefault(word, path) != path
        if twice and re.search(r"\d", word) and not re.match(r"(19|20)\d\d-?\d\d", word):
            raise InputError(
                f"{first[word]} and {path} name no participant, and may be one person's. If so, "
                f"add --names {shell_word('{participant}_*')}; if not, add --participant filename"
            )


def _refuse_second_files(tables: Tables, named: Mapping[str, str]) -> None:
    """It may be a fresh start, a continuation, or somebody else under the default name."""
    block = named.get("block", "block")
    if plain(block) in ("none", "loop"):
        return
    first: dict[tuple[str, ...], Path] = {}
    for path, table in tables.items():
        names = named.get("participant", "participant"), *block.split("+")
        places = [_place(table, name) for name in names]
        if places[0] is None:
            return
        keys = table.iloc[:, [place for place in places if place is not None]].drop_duplicates()
        for line, *key in keys[(keys != "").all(axis=1)].itertuples():
            if (other := first.setdefault(tuple(map(str.casefold, key)), path)) != path:
                apart = "+".join(["filename", *[block] * (len(key) > 1)])
                goes_on = "if it goes on, add --block none; " * (len(key) == 1)
                raise InputError(
                    f"line {line} of {path}: {key[0]!r} is also the participant of {other}. If "
                    f"learning restarts, add --block {shell_word(apart)}; {goes_on}if they are "
                    f"two people, add --participant filename; {_or_skip(other)}"
                )


def _joined(tables: Tables) -> pd.DataFrame:
    """Columns are matched whatever their letter case and order, and may be absent from a file."""
    spelled: dict[str, str] = {}
    parts = []
    for path, table in tables.items():
        seen: Counter[str] = Counter()
        keys = []
        for name in table.columns:
            seen[plain(name)] += 1
            keys.append(f"{plain(name)} {seen[plain(name)]}")
            spelled.setdefault(keys[-1], name)
        lines = pd.Index([f"{line} of {path}" for line in table.index], name="line")
        parts.append(table.set_axis(keys, axis=1).set_axis(lines))
    return pd.concat(parts).fillna("").rename(columns=spelled)
