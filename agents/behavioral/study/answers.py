"""Keeping a participant's answers, even while a spreadsheet holds their table open."""

import os
import re

import numpy as np
import pandas as pd

from agents.behavioral.files import read_table
from agents.behavioral.files.folders import STUDY_FILE
from agents.behavioral.files.parsing import Column
from agents.common.errors import InputError
from agents.common.runs import Run

_NUMBERS = "episode", "step", "x", "y", "reward", "judgment"
_ENTRY = re.compile(r"^(\d{1,9}) (0\.\d+|1\.0|[01]|\d(?:\.\d+)?e-\d+) ;$", re.MULTILINE)


class Answers:
    """Each answer is appended to a journal, and then the table is written if it can be."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._journal = run.checkpoints / "answers.txt"
        self.file = run.folder / STUDY_FILE
        self._table = self._read_table()
        self.table_is_current = True

    def earlier(self) -> list[float]:
        """The answers so far: the table's, and then those that only reached the journal."""
        chances = self._table["judgment"].tolist() if len(self._table) else []
        text = self._journal.read_text("latin-1") if self._journal.exists() else ""
        noted = {int(row): float(chance) for row, chance in _ENTRY.findall(text)}
        while len(chances) in noted:
            chances.append(noted[len(chances)])
        return chances

    def check(self, replayed: pd.DataFrame) -> None:
        """Refuse a table that is not what these answers gave."""
        if len(self._table):
            expected = replayed[list(_NUMBERS)][: len(self._table)]
            if not np.allclose(self._table, expected, rtol=0, atol=1e-9):
                raise InputError(
                    f"{self.file} has been edited, so the study cannot go on{self._remedy()}"
                )

    def save(self, table: pd.DataFrame) -> None:
        self._run.claim()
        with self._journal.open("a", encoding="ascii") as journal:
            journal.write(f"\n{len(table) - 1} {table['judgment'].iloc[-1]} ;")
            journal.flush()
            os.fsync(journal.fileno())
        self.write_table(table)

    def write_table(self, table: pd.DataFrame) -> None:
        try:
            self._run.write_table(STUDY_FILE, table)
            self.table_is_current = True
        except PermissionError:  # as on Windows, while Excel has it open
            self.table_is_current = False

    def _read_table(self) -> pd.DataFrame:
        if not self.file.exists():
            return pd.DataFrame()
        try:  # only its numbers matter, so any code page will do
            table = read_table(self.file, encoding="latin-1")
        except InputError:
            raise InputError(f"{self.file} is damaged{self._remedy()}") from None
        table = table.loc[:, ~table.columns.duplicated()].reindex(columns=_NUMBERS)
        return pd.DataFrame({name: Column(table[name]).numbers_or_nan() for name in _NUMBERS})

    def _remedy(self) -> str:
        rebuilt = ". Move it away, and it is rebuilt from the answers kept beside it"
        return rebuilt if self._journal.exists() else ""
