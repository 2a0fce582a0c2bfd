"""The declarations of a model file: its names, its start and the meaning of its values."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wargus_lite.tabular.files.statements import ENTRIES, FormatError, Statement, Word
from wargus_lite.tabular.model import MAX_OUTCOMES, Names

MAX_AGENTS = 16
MAX_NAMES = 1_000_000  # of states, of joint actions and of joint observations
TOLERANCE = 5e-4  # how far from 1 the sum of a distribution may be; it is then rescaled
_SIGNS = {"reward": 1.0, "rewards": 1.0, "cost": -1.0, "costs": -1.0}


class Axis:
    """The states, or the joint actions or observations: one list of names for each part."""

    def __init__(self, kind: str, parts: Sequence[Sequence[str]]) -> None:
        self.kind = kind
        self.parts = parts
        self.size = math.prod(map(len, parts))
        self._indices = [{name: index for index, name in enumerate(names)} for names in parts]

    def select(self, words: Sequence[Word]) -> list[int] | None:
        """The indices that the words stand for, or None for all."""
        if len(words) == len(self.parts):
            if all(word.text == "*" for word in words):
                return None
            joint = [0]
            for word, known in zip(words, self._indices, strict=True):
                own = range(len(known)) if word.text == "*" else [self._find(word, known)]
                joint = [before * len(known) + index for before in joint for index in own]
            return joint
        if len(words) == 1 and words[0].text == "*":
            return None
        if len(words) == 1 and words[0].is_index():
            return [self._in_range(words[0], self.size, f"joint {self.kind}")]
        wanted = f"one {self.kind}" + " for each agent" * (len(self.parts) > 1)
        found = " ".join(map(str, words[:5]))
        raise FormatError(words[0].line, f"expected {wanted}, found {found}")

    def name(self, index: int) -> str:
        own = np.unravel_index(index, [len(names) for names in self.parts])
        return " ".join(names[int(i)] for names, i in zip(self.parts, own, strict=True))

    def is_name(self, word: Word) -> bool:
        return word.text in self._indices[0]

    def _find(self, word: Word, known: dict[str, int]) -> int:
        if word.text in known:
            return known[word.text]
        if word.is_index():
            return self._in_range(word, len(known), self.kind)
        raise FormatError(word.line, f"no {self.kind} is named {word}")

    @staticmethod
    def _in_range(word: Word, count: int, kind: str) -> int:
        if int(word.text) >= count:
            cause = f"there is no {kind} {word.text}: they are numbered from 0 to {count - 1}"
            raise FormatError(word.line, cause)
        return int(word.text)


class Header(NamedTuple):
    names: Names
    states: Axis
    actions: Axis
    observations: Axis
    start: np.ndarray
    discount: float | None
    sign: float  # -1 where the values are costs
    multiagent: bool  # the .dpomdp format
    observed: bool  # an MDP: no observations are declared, and the agent sees the state


def read_header(statements: Sequence[Statement], last_line: int) -> Header:
    declared = _declarations(statements)
    multiagent = "agents" in declared
    entries = [statement for statement in statements if statement.keyword in ENTRIES]
    observed = not (multiagent or "observations" in declared)
    observed &= not any(entry.keyword == "O" for entry in entries)
    for keyword in ["states", "actions"] + ["observations"] * (not observed):
        if keyword not in declared:
            line = entries[0].line if entries else last_line
            raise FormatError(line, f"'{keyword}:' is not declared")
    agents = _agents(declared["agents"]) if multiagent else ["agent_0"]
    states = Axis("state", [_names(declared["states"].words, "states")])
    actions = _joint_axis("action", declared["actions"], len(agents))
    observations = states
    if not observed:
        observations = _joint_axis("observation", declared["observations"], len(agents))
    if (rows := states.size * actions.size) > MAX_OUTCOMES:
        cause = f"states times actions make {rows:,}; the limit is {MAX_OUTCOMES:,}"
        raise FormatError(declared["actions"].line, cause)
    return Header(
        Names(agents, states.parts[0], actions.parts, observations.parts),
        states,
        actions,
        observations,
        _start(declared.get("start"), states),
        _discount(declared["discount"]) if "discount" in declared else None,
        _sign(declared["values"]) if "values" in declared else 1.0,
        multiagent,
        observed,
    )


def _declarations(statements: Sequence[Statement]) -> dict[str, Statement]:
    declared: dict[str, Statement] = {}
    for statement in statements:
        keyword = statement.keyword.split()[0]
        words = statement.words
        if keyword in ENTRIES:
            continue
        if keyword in declared:
            cause = f"'{keyword}:' was already declared on line {declared[keyword].line}"
            raise FormatError(statement.line, cause)
        if not words:
            raise FormatError(statement.line, f"nothing follows '{statement.keyword}:'")
        for before, word in zip([words[0], *words], words, strict=False):
            if word.text == ":":
                raise FormatError(word.line, f"{before} before a colon is not a keyword")
        declared[keyword] = statement
    return declared


def _agents(statement: Statement) -> list[str]:
    names = _names(statement.words, "agents", MAX_AGENTS)
    return [f"agent_{name}" if name.isdigit() else name for name in names]


def _joint_axis(kind: str, statement: Statement, agents: int) -> Axis:
    lines = [list(words) for _, words in itertools.groupby(statement.words, lambda w: w.line)]
    if agents == 1:
        lines = [statement.words]
    if len(lines) != agents:
        cause = f"'{kind}s:' needs one line for each of the {agents} agents, and has {len(lines)}"
        raise FormatError(statement.line, cause)
    parts = []
    size = 1
    for words in lines:
        parts.append(_names(words, f"{kind}s"))
        if (size := size * len(parts[-1])) > MAX_NAMES:
            cause = f"there are {size:,} joint {kind}s or more; the limit is {MAX_NAMES:,}"
            raise FormatError(words[0].line, cause)
    return Axis(kind, parts)


def _names(words: Sequence[Word], kind: str, limit: int = MAX_NAMES) -> list[str]:
    """From a list of names, or from their number."""
    counted = len(words) == 1 and words[0].is_index()
    count = int(words[0].text) if counted else len(words)
    if not 1 <= count <= limit:
        raise FormatError(
            words[0].line, f"{count:,} {kind} are declared; the limit is 1 to {limit:,}"
        )
    if counted:
        return [str(index) for index in range(count)]
    names: dict[str, None] = {}
    for index, word in enumerate(words):
        # A number would be taken for an index later, so it can only name its own place.
        if word.text == "*" or (word.is_number() and word.text != str(index)):
            raise FormatError(word.line, f"expected a count or names of {kind}, found {word}")
        if word.text in names:
            raise FormatError(word.line, f"two {kind} are named {word}")
        names[word.text] = None
    return list(names)


def _start(statement: Statement | None, states: Axis) -> np.ndarray:
    if statement is None:
        return np.full(states.size, 1 / states.size)
    words = statement.words
    plain = statement.keyword == "start"
    if plain and [word.text.lower() for word in words] == ["uniform"]:
        return _start(None, states)
    one_state = len(words) == 1 and words[0].is_index() and (states.size, words[0].text) != (1, "1")
    if plain and not one_state and all(word.is_number() for word in words):
        return _start_vector(statement, states.size)
    listed = np.zeros(states.size, bool)
    for word in words:
        listed[states.select([word]) or slice(None)] = True
    chosen = ~listed if statement.keyword == "start exclude" else listed
    if not chosen.any():
        raise FormatError(statement.line, "every state is excluded from the start")
    return chosen / chosen.sum()


def _start_vector(statement: Statement, states: int) -> np.ndarray:
    if len(statement.words) != states:
        cause = f"'start:' needs {states} probabilities, and has {len(statement.words)}"
        raise FormatError(statement.line, cause)
    start = np.array([word.probability() for word in statement.words])
    if abs(start.sum() - 1) > TOLERANCE:
        cause = f"the start probabilities sum to {start.sum():.6g}, not 1"
        raise FormatError(statement.words[0].line, cause)
    return start / start.sum()


def _only_word(statement: Statement) -> Word:
    for extra in statement.words[1:]:
        raise FormatError(
            extra.line, f"'{statement.keyword}:' takes one value, but {extra} follows"
        )
    return statement.words[0]


def _discount(statement: Statement) -> float:
    word = _only_word(statement)
    if not 0 <= word.number() <= 1:
        raise FormatError(word.line, f"the discount lies from 0 to 1, and {word} does not")
    return word.number()


def _sign(statement: Statement) -> float:
    word = _only_word(statement)
    if word.text.lower() not in _SIGNS:
        raise FormatError(word.line, f"'values:' is reward or cost, not {word}")
    return _SIGNS[word.text.lower()]
