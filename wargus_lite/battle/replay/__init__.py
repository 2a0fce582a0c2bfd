"""Recorded battles, which are saved, loaded and shown without the engine."""

from wargus_lite.battle.replay.file import load_replay, save_replay
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.replay import Replay, record_battle

__all__ = ["Recording", "Replay", "load_replay", "record_battle", "save_replay"]
