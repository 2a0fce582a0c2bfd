"""The error that means: what was given cannot be used."""

import re
import shlex
import sys


class InputError(ValueError):
    """A bad argument, option or file. A command shows it as one line, and any other as a bug."""


def shell_word(word: object) -> str:
    """A word quoted for this system's shell, in a command that a message suggests."""
    if sys.platform != "win32":
        return shlex.quote(str(word))
    return str(word) if re.fullmatch(r"[\w./:\\-]+", str(word)) else f'"{word}"'
