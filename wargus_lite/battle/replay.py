"""Replays: a recorded battle, and what its policy thought, to be shown without the engine."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from wargus_lite.api.files import new_file
from wargus_lite.battle.recording import Recording
from wargus_lite.battle.replay_checks import check_notes, check_recording
from wargus_lite.battle.scenario import Scenario
from wargus_lite.battle.types import CYCLES_PER_STEP, EVENT, PLACEMENT, TEAM

KIND, VERSION = "replay", 1
MAX_BYTES = 2**30  # unpacked
_DAMAGE = (
    ValueError, KeyError, IndexError, TypeError, AttributeError, EOFError, OSError, RuntimeError,
    OverflowError, MemoryError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Replay:
    recording: Recording
    about: str = ""  # who played, in a few words
    fog: bool = False
    labels: np.ndarray | None = None  # (steps, the team's agents) str, such as their roles
    probabilities: np.ndarray | None = None  # (steps, the team's agents, actions), in 0 to 1

    def __post_init__(self) -> None:
        check_recording(self.recording)
        check_notes(self.recording, self.labels, self.probabilities)

    @cached_property
    def label_names(self) -> list[str]:
        names = set() if self.labels is None else set(self.labels.ravel().tolist())
        return sorted(names - {""})

    def labels_at(self, cycle: float) -> dict[str, str]:
        """By unit name, for the step that is being played out at `cycle`."""
        if self.labels is None or not len(self.labels):
            return {}
        labels = zip(self._agents, self.labels[self._step(cycle)].tolist(), strict=True)
        return {name: label for name, label in labels if label}

    def probabilities_at(self, cycle: float, name: str) -> np.ndarray | None:
        """Of each action, when the unit chose the one that it is carrying out at `cycle`."""
        if self.probabilities is None or not len(self.probabilities) or name not in self._agents:
            return None
        return self.probabilities[self._step(cycle), self._agents.index(name)]

    @cached_property
    def _agents(self) -> list[str]:
        names = self.recording.scenario.unit_names
        return [names[row] for row in self.recording.scenario.agents(TEAM)]

    def _step(self, cycle: float) -> int:
        return max(math.ceil(min(cycle, self.recording.cycles) / CYCLES_PER_STEP) - 1, 0)


def record_battle(
    env: Any,
    policy: Callable[[Any], Any],
    seed: int | None = None,
    *,
    about: str = "",
    labels: Callable[[Any], Sequence[str] | None] | None = None,
    probabilities: Callable[[Any], np.ndarray] | None = None,
) -> Replay:
    """Play one episode of a Gymnasium battle that was made with `record=True`.

    `labels` and `probabilities` are given each observation once the policy has acted on it.
    """
    observation, _ = env.reset(seed=seed)
    env.unwrapped.recording()  # fails now if it is not recording
    said, odds, over = [], [], False
    while not over:
        actions = policy(observation)
        words = labels(observation) if labels else None
        said.append([""] * len(actions) if words is None else [str(word or "") for word in words])
        if probabilities:
            odds.append(_thousandths(probabilities(observation)))
        observation, _, terminated, truncated, _ = env.step(actions)
        over = terminated or truncated
    return Replay(
        env.unwrapped.recording(),
        about,
        env.metadata["fog"],
        np.array(said) if any(map(any, said)) else None,
        np.array(odds) / np.float32(1000) if odds else None,
    )


def save_replay(path: str | PathLike[str], replay: Replay, overwrite: bool = False) -> None:
    """Write a compressed NumPy archive, whole or not at all. Probabilities keep three decimals."""
    recording, scenario = replay.recording, replay.recording.scenario
    arrays = {"ground": scenario.ground}
    arrays |= _columns("unit", scenario.units) | _columns("event", recording.events)
    if replay.labels is not None:
        names, numbers = np.unique(replay.labels, return_inverse=True)
        arrays |= {"label_names": names, "labels": numbers.astype(np.int32)}
    if replay.probabilities is not None:
        arrays["thousandths"] = _thousandths(replay.probabilities)
    values = {
        "name": scenario.name,
        "kinds": scenario.kinds,
        "looks": scenario.looks,
        "max_steps": scenario.max_steps,
        "rewards": scenario.rewards,
        "cycles": recording.cycles,
        "winner": recording.winner,
        "about": replay.about,
        "fog": bool(replay.fog),
        "arrays": list(arrays),  # so that one lost to damage is missed
    }
    # The header is that of saved policies and priors, so each can tell what the other is.
    header = {"kind": KIND, "version": VERSION, "arrays": [*arrays], "values": values}
    arrays["_header"] = np.array(json.dumps(header))
    if sum(array.nbytes + 256 for array in arrays.values()) > MAX_BYTES:
        raise ValueError(f"a replay may hold at most {MAX_BYTES // 2**20} MiB before compression")
    with new_file(Path(path), overwrite) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def load_replay(path: str | PathLike[str]) -> Replay:
    """Raises ValueError, in one line, for a file that is damaged or holds something else."""
    with Path(path).open("rb") as file:
        try:
            archive: Any = np.lib.npyio.NpzFile(file)
            if sum(entry.file_size for entry in archive.zip.infolist()) > MAX_BYTES:
                fault = f"unpacks to more than a replay's limit of {MAX_BYTES // 2**20} MiB"
            elif (header := json.loads(str(archive["_header"])))["kind"] != KIND:
                fault = f"holds a {header['kind']}, not a replay"
            elif header["version"] > VERSION:
                fault = f"has format {header['version']}: upgrade wargus-lite to open it"
            else:
                return _unpacked(archive, header["values"])
        except _DAMAGE:
            fault = "is damaged, or is not a wargus-lite replay"
    raise ValueError(f"{path} {fault}")


def _unpacked(archive: Any, values: dict[str, Any]) -> Replay:
    scenario = Scenario(
        str(values["name"]),
        archive["ground"].astype(np.uint8, casting="safe"),
        _records(archive, "unit", PLACEMENT),
        tuple(map(str, values["kinds"])),
        tuple(map(str, values["looks"])),
        int(values["max_steps"]),
        dict(values["rewards"]),
    )
    events = _records(archive, "event", EVENT)
    return Replay(
        Recording(scenario, events, int(values["cycles"]), int(values["winner"])),
        str(values["about"]),
        bool(values["fog"]),
        archive["label_names"][archive["labels"]] if "labels" in values["arrays"] else None,
        archive["thousandths"] / np.float32(1000) if "thousandths" in values["arrays"] else None,
    )


def _thousandths(probabilities: np.ndarray) -> np.ndarray:
    return np.rint(np.asarray(probabilities) * 1000).astype(np.uint16)


def _columns(prefix: str, records: np.ndarray) -> dict[str, np.ndarray]:
    """One table with its fields' names, so that a file does not depend on the records' layout."""
    names = records.dtype.names or ()
    return {
        f"{prefix}_fields": np.array(names),
        f"{prefix}s": np.stack([records[n] for n in names]),
    }


def _records(archive: Any, prefix: str, dtype: np.dtype) -> np.ndarray:
    columns = dict(zip(archive[f"{prefix}_fields"].tolist(), archive[f"{prefix}s"], strict=True))
    records = np.zeros(len(next(iter(columns.values()), ())), dtype)
    for name in dtype.names or ():
        records[name] = columns[name]
    return records
