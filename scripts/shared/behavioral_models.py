"""How `fit`, `simulate` and `recover` name models and their values."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from agents.behavioral.models import MODELS, is_built_in, model_named
from agents.common.errors import InputError
from agents.common.storage import digest

NAMES = f"{', '.join(MODELS)}; your own MODULE:NAME; or parts joined by +."
Models = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="NAME",
        help=f"{NAMES} Repeatable. Your own join the usual ones, unless one of those is named.",
    ),
]
Hierarchical = Annotated[
    bool,
    typer.Option("--hierarchical", help="Fit each person, under a group that is learned too."),
]


def identities(names: Iterable[str]) -> list[str]:
    """For a run's settings, so that an edited model never gets the old one's results."""
    found = []
    for name in names:
        model = model_named(name)
        files = sorted({inspect.getfile(getattr(h, "py_func", h)) for h in model.hooks.values()})
        source = b"".join(Path(file).read_bytes() for file in files if Path(file).is_file())
        own = f" {digest(source + repr(dict(model.parameters)).encode())}"
        found.append(model.name + own * (not is_built_in(model) or ":" in name))
    return found


def assignments(option: str, texts: Iterable[str] | None) -> dict[str, float]:
    found = {}
    for text in texts or ():
        name, _, value = text.partition("=")
        try:
            found[name.strip().replace("-", "_")] = float(value)
        except ValueError:
            raise InputError(
                f"{option} takes NAME=VALUE, like forgetting=1, not {text!r}"
            ) from None
    return found
