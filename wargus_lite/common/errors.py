"""The error that means: what was given cannot be used."""


class InputError(ValueError):
    """A bad argument, option or file. A command shows it as one line, and any other as a bug."""


class UnknownArgument(InputError, TypeError):
    """Also Python's usual error for a keyword that is not taken, on which some libraries retry."""


class MissingFile(InputError, FileNotFoundError):
    """Also Python's usual error for a file that is not there."""
