"""Streaming recorded episodes."""

import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np

from agents.common import storage
from agents.common.errors import InputError
from agents.common.runs import settings_of
from agents.offline.recording import FOLDER, FORMAT_VERSION, KIND

Arrays = dict[str, np.ndarray]


def read_episodes(
    folder: str | PathLike[str], batch_size: int = 32, shuffle: int | None = None
) -> Iterator[Arrays]:
    """Stream the episodes that `wargus-lite record` wrote, one file at a time.

    Of a run that is not complete it reads the files that are there, with a warning.

    Args:
        folder: The run's.
        batch_size: Episodes in each batch.
        shuffle: A seed for the order of the files, and of the episodes within each.

    Returns:
        An iterator over batches, each a dict of arrays of (episodes, time, …).
    """
    if batch_size < 1:
        raise InputError("batch_size must be at least 1")
    files = sorted(Path(folder, FOLDER).glob("[0-9]*.npz"))
    settings = settings_of(Path(folder))
    if not files:
        raise InputError(f"{folder} holds no recorded episodes")
    if len(files) < settings.get("files", 0):
        warnings.warn(
            f"{folder} is incomplete: it has {len(files):,} of its {settings['files']:,} files, "
            "and only those are read; to finish it, run the command that made it again",
            stacklevel=2,
        )
    return _batches(_episodes(files, shuffle), batch_size)


def _episodes(files: list[Path], shuffle: int | None) -> Iterator[Arrays]:
    order = np.arange if shuffle is None else np.random.default_rng(shuffle).permutation
    for index in order(len(files)):
        arrays = storage.load(files[index], KIND, FORMAT_VERSION)
        arrays.pop("description", None)
        for row in order(len(arrays["length"])):
            time = arrays["length"][row] + 1
            yield {k: v[row, :time].copy() if v.ndim > 1 else v[row] for k, v in arrays.items()}
        del arrays


def _batches(episodes: Iterator[Arrays], size: int) -> Iterator[Arrays]:
    while batch := [episode for _, episode in zip(range(size), episodes, strict=False)]:
        yield {name: _padded([episode[name] for episode in batch]) for name in batch[0]}


def _padded(parts: list[np.ndarray]) -> np.ndarray:
    if not parts[0].ndim:
        return np.array(parts)
    whole = np.zeros((len(parts), max(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    for row, part in enumerate(parts):
        whole[row, : len(part)] = part
    return whole
