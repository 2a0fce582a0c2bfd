"""Saving and loading replays."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.replay import Replay, thousandths
from wargus_lite.battle.scenarios.scenario import Scenario
from wargus_lite.battle.types import EVENT, PLACEMENT
from wargus_lite.common import archive

KIND = "replay"
VERSION = 2  # adds healing and arrivals; a replay of version 1 has neither


def save_replay(path: str | PathLike[str], replay: Replay, overwrite: bool = False) -> None:
    """Write a compressed NumPy archive, whole or not at all. Probabilities keep three decimals.

    Args:
        path: The file.
        replay: What to store.
        overwrite: Replace a file that exists.
    """
    recording = replay.recording
    scenario = recording.scenario
    content = {
        "name": scenario.name,
        "ground": scenario.ground,
        "kinds": scenario.kinds,
        "looks": scenario.looks,
        "max_steps": scenario.max_steps,
        "rewards": scenario.rewards,
        "cycles": recording.cycles,
        "winner": recording.winner,
        "about": replay.about,
        "description": recording.description,
        "fog": bool(replay.fog),
        **_columns("unit", scenario.units),
        **_columns("event", recording.events),
    }
    if replay.labels is not None:
        names, numbers = np.unique(replay.labels, return_inverse=True)
        content |= {"label_names": names, "labels": numbers.astype(np.int32)}
    if replay.probabilities is not None:
        content["thousandths"] = thousandths(replay.probabilities)
    archive.save(Path(path), KIND, VERSION, content, overwrite)


def load_replay(path: str | PathLike[str]) -> Replay:
    """Read a replay. A file that is damaged, or holds something else, raises ValueError.

    Args:
        path: A file that `save_replay` wrote, in this version or an earlier one.

    Returns:
        The replay.
    """
    return archive.load(Path(path), KIND, VERSION, _replay)


def _replay(content: Mapping[str, Any]) -> Replay:
    scenario = Scenario(
        str(content["name"]),
        content["ground"].astype(np.uint8, casting="safe"),
        _records(content, "unit", PLACEMENT),
        tuple(map(str, content["kinds"])),
        tuple(map(str, content["looks"])),
        int(content["max_steps"]),
        dict(content["rewards"]),
    )
    events = _records(content, "event", EVENT)
    ending = int(content["cycles"]), int(content["winner"])
    return Replay(
        Recording(scenario, events, *ending, content.get("description")),
        str(content["about"]),
        bool(content["fog"]),
        content["label_names"][content["labels"]] if "labels" in content else None,
        content["thousandths"] / np.float32(1000) if "thousandths" in content else None,
    )


def _columns(prefix: str, records: np.ndarray) -> dict[str, np.ndarray]:
    """One table with its fields' names, so that a file does not depend on the records' layout."""
    names = records.dtype.names or ()
    return {
        f"{prefix}_fields": np.array(names),
        f"{prefix}s": np.stack([records[n] for n in names]),
    }


def _records(content: Mapping[str, Any], prefix: str, dtype: np.dtype) -> np.ndarray:
    columns = dict(zip(content[f"{prefix}_fields"].tolist(), content[f"{prefix}s"], strict=True))
    records = np.zeros(len(next(iter(columns.values()), ())), dtype)
    for name in columns.keys() & set(dtype.names or ()):  # a field added since stays zero
        records[name] = columns[name]
    return records
