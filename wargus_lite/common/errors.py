"""The error that means: what was given cannot be used."""


class InputError(ValueError):
    """A bad argument, option or file. A command shows it as one line, and any other as a bug."""
