"""Text cut into statements: a keyword, a colon, and all words up to the next keyword."""

import math
import re
from typing import NamedTuple

from wargus_lite.common.errors import InputError

DECLARATIONS = (
    "agents", "discount", "values", "states", "actions", "observations",
    "start", "start include", "start exclude",
)  # fmt: skip
ENTRIES = "T", "O", "R"

_KEYWORDS = {keyword.lower(): keyword for keyword in DECLARATIONS + ENTRIES}
_WORD = re.compile(r"[:*]|[^\s:*]+")
_LOOSE_SIGN = re.compile(r"(?<![^\s:])([+-])[ \t]+(?=[\d.])")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_LONGEST_SHOWN = 40


class FormatError(InputError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


class Word(NamedTuple):
    text: str
    line: int

    def __str__(self) -> str:
        return repr(self.text[:_LONGEST_SHOWN])

    def is_number(self) -> bool:
        return _NUMBER.fullmatch(self.text) is not None

    def is_index(self) -> bool:
        return self.text.isascii() and self.text.isdigit() and len(self.text) < _LONGEST_SHOWN

    def number(self) -> float:
        if not self.is_number() or not math.isfinite(value := float(self.text)):
            raise FormatError(self.line, f"expected a number, found {self}")
        return value

    def probability(self) -> float:
        # Programs that write these files overshoot by a rounding error.
        if not -1e-9 <= (value := self.number()) <= 1 + 1e-5:
            raise FormatError(self.line, f"a probability lies from 0 to 1, and {self} does not")
        return max(value, 0.0)


class Statement(NamedTuple):
    keyword: str
    line: int
    words: list[Word]


def split_statements(text: str) -> list[Statement]:
    """A .POMDP file may break its lines anywhere. In a .dpomdp file a statement starts its line."""
    statements: list[Statement] = []
    by_line = False
    loose: list[Word] = []  # the latest statement's words; at first, whatever precedes any
    for line, content in enumerate(text.split("\n"), 1):
        content = content.partition("#")[0]
        for place, token in enumerate(_WORD.findall(_LOOSE_SIGN.sub(r"\1", content))):
            if token == ":" and (found := _take_keyword(loose, place, by_line)):
                if not statements and loose:
                    break
                by_line |= found.keyword == "agents"
                statements.append(found)
                loose = found.words
            elif token.isprintable():
                loose.append(Word(token, line))
            else:
                raise FormatError(line, "this is not plain text; save the file as UTF-8 or ASCII")
        if not statements and (len(loose) > 2 or (loose and ":" in content)):
            break
    if not statements and loose:
        cause = f"expected a declaration such as 'states:', found {loose[0]}; comments start with #"
        raise FormatError(loose[0].line, cause)
    return statements


def _take_keyword(words: list[Word], place: int, by_line: bool) -> Statement | None:
    """Remove the keyword, if there is one, before a colon that is word `place` of its line."""
    for length in 2, 1:
        if len(words) < length or (length == 2 and words[-2].text.lower() != "start"):
            continue
        written = " ".join(word.text for word in words[-length:])
        keyword = _KEYWORDS.get(written.lower())
        # Elsewhere than at the start of a line, it may be a state or action of that name.
        after_colon = words[-length - 1].text == ":" if len(words) > length else place > length
        free = not by_line and not after_colon and written == keyword
        if keyword and (place == length or free):
            line = words[-length].line
            del words[-length:]
            return Statement(keyword, line, [])
    return None
