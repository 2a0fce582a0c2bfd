"""From a table to its steps, with every check."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from agents.behavioral.files.columns import GAINS, assign, listed, named_column, plain, sounds_like
from agents.behavioral.files.exports import trial_rows
from agents.behavioral.files.labels import check_order, first_texts, labels_of, participants_names
from agents.behavioral.files.missing_codes import Declared, refuse_shared_codes
from agents.behavioral.files.offers import default_offers, named_offers, with_offers
from agents.behavioral.files.options import (
    chosen_rows,
    option_labels,
    options_of,
    refuse_long_episodes,
    sectors_of,
)
from agents.behavioral.files.parsing import Column, judgments_of
from agents.behavioral.files.rewards import range_of, rewards_of
from agents.behavioral.files.rewriting import (
    with_joined_columns,
    with_values,
    without_empty_columns,
)
from agents.behavioral.files.screens import condition, loop_runs
from agents.behavioral.files.steps import MAX_ROWS, Range, Steps, combined, starts_of
from agents.common.errors import InputError, shell_word

_MAY_BE_NONE = "block", "state", "context", "loss", "offered"
_STUDY_COLUMNS = {"step", "context", "judgment", "exact"}  # mark a file of `study` or `simulate`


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
    values: Mapping[str, float] | None = None,
    ignore: Iterable[str] = (),
) -> Steps:
    """Check a table with one row a step. `fitting.compare` describes the arguments."""
    _check_arguments(table, judged, reward_range, judgment_range)
    known = Declared(_listed(missing), _listed(real))
    notes = list(table.attrs.get("notes", ()))
    named = dict(columns or {})
    unwanted = [role for role in _MAY_BE_NONE if plain(named.get(role, "")) == "none"]
    offered = named.get("offered") or default_offers(list(map(str, table.columns)))
    named = {role: name for role, name in named.items() if role not in (*unwanted, "offered")}
    by_loop = named.get("block") == "loop" and "loop" not in table
    table = table.assign(loop=0) if by_loop else table
    table = with_joined_columns(without_empty_columns(table, named, notes), named)
    places = assign(table.columns, named, choices)
    places = {role: place for role, place in places.items() if role not in unwanted}
    if not places.keys() & {"judgment", "state", "x"}:
        raise InputError("choices need --state, or --x and --y")
    header, rows = list(map(str, table.columns)), len(table)
    offered = "" if "offered" in unwanted else ",".join(map(str, _listed(offered or ())))
    if offered and ("state" not in places or "judgment" in places):
        raise InputError("--offered is for choices, with the one that was made in --state")
    shown, picks = named_offers(offered, header) if offered else ([], [])
    settled = [named_column("--ignore", str(name), header) for name in _listed(ignore)]
    # A --where that leaves no row out says that its column's phases all count.
    conditions = (condition(table, str(text)) for text in _listed(where))
    settled += [place for place, kept in conditions if kept.all()]
    table = with_values(table, places["reward"], values) if values else table
    table, positions = trial_rows(table, places, map(str, _listed(where)), known, notes)
    runs = loop_runs(table)
    table = table.assign(loop=runs) if by_loop else table
    cells = {role: Column(table.iloc[:, place]) for role, place in places.items()}
    spare = table.iloc[:, [i for i in range(len(header)) if i not in (*places.values(), *shown)]]
    from_the_study = set(map(plain, table.columns)) >= _STUDY_COLUMNS

    arrays = labels_of(cells, len(table), notes)
    order = np.argsort(arrays["participant"], kind="stable")
    if plain(cells["reward"].name) in GAINS and "loss" not in (*cells, *unwanted):
        _refuse_unused_losses(spare)
    arrays["chosen"] = chosen = chosen_rows(cells, len(table), known, notes)
    answer = next(cells[role] for role in ("judgment", "x", "state") if role in cells)
    refuse_shared_codes({answer: np.ones_like(chosen), cells["reward"]: chosen}, known)
    arrays["x"], arrays["y"] = sectors_of(cells, chosen, notes)
    paid, rewards = rewards_of(cells, arrays, known, notes)
    arrays["reward"] = rewards
    if reward_range is None and from_the_study and not (abs(rewards) > 1).any():
        reward_range = -1.0, 1.0  # though every mission may have been won
    arrays["judgment"] = np.full(len(table), np.nan)
    options = None
    if "judgment" in cells:
        arrays["judgment"] = judgments_of(
            cells["judgment"], arrays["participant"], judgment_range, known.missing, notes
        )
    else:
        options = options_of(cells, arrays, known, notes, bool(offered))
    check_order(cells, spare, order, arrays["block"], arrays["episode"])
    if options is not None and not choices:
        refuse_long_episodes(cells, arrays["episode"])
    if "block" not in unwanted and arrays["block"].max() == arrays["participant"].max():
        answer.refuse(
            starts_of(runs) & ~starts_of(arrays["participant"]),
            "where a loop starts within a participant. If learning restarts there, add --block "
            "loop; if not, add --block none; and --where can leave a loop out",
        )
    if names := [str(name) for name in spare.columns if plain(name) not in ("", "step")]:
        notes.append(f"columns not used: {listed(names)}")
    grouped = {name: array[order] for name, array in arrays.items()}
    grouped |= {name: combined(grouped[name]) for name in ("block", "episode")}
    answers = answer.cells().iloc[order]
    asked = [i for i in range(len(header)) if i not in (*places.values(), *shown, *settled)]
    unused = table.iloc[order, asked].copy()
    unused.insert(0, answer.name, answers.to_numpy(), allow_duplicates=True)
    steps = Steps(
        row=positions[order],
        **grouped,
        names=participants_names(cells["participant"], arrays["participant"], known, notes),
        groups=first_texts(cells["group"], arrays["group"]) if "group" in cells else (),
        options=options,
        labels=option_labels(cells, arrays["x"], chosen),
        reward_range=range_of(paid, arrays, reward_range, known, notes),
        judged_after=judged == "after",
        timing_known=judged is not None or from_the_study,
        columns={role: column.name for role, column in cells.items()},
        passed_over=rows - len(table),
        notes=tuple(notes),
        unused=unused,
        declined=frozenset(unwanted),
    )
    if not offered:
        return steps
    offers = [Column(table.iloc[order, place]) for place in shown]
    steps = with_offers(steps, Column(answers), offers, picks)
    if lone := np.count_nonzero(steps.chosen & (steps.on_offer < 2)):
        notes.append(f"{lone:,} choice(s) had one option on offer; they teach, but are not scored")
    return replace(steps, columns=steps.columns | {"offered": offered}, notes=tuple(notes))


def _refuse_unused_losses(spare: pd.DataFrame) -> None:
    for name, cells in spare.items():
        if sounds_like(name, "loss") and cells.nunique() > 1:
            raise InputError(
                f"the rewards are gains, and the column {name} is not used. If it comes off the "
                f"reward, add --loss {shell_word(name)}; if not, add --loss none"
            )


def _listed(values: Iterable[object]) -> list[object]:
    return np.ravel(np.array(values, object)).tolist()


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
