"""Every import that a release's docs showed still works, and comes from a real module."""

from importlib import import_module

import pytest

GAME = "env parallel_env gym_env vector_env"
SHOWN = {
    "wargus_lite.battle_v0": f"{GAME} HELD_OUT_BATTLES TRAINING_BATTLES",
    "wargus_lite.tiger_v0": f"{GAME} game",
    "wargus_lite.uav_mission_v0": f"{GAME} success_chances",
    "wargus_lite.uav_pursuit_v0": GAME,
    "wargus_lite.model_file_v0": GAME,
    "wargus_lite.battle.catalogue": "load_scenario",
    "wargus_lite.battle.drawing": "Viewer battle_frames replay_frames side_by_side tints_for "
    "write_video",
    "wargus_lite.battle.replay": "Replay load_replay record_battle save_replay",
    "wargus_lite.tabular.controller": "Controller",
    "wargus_lite.tabular.disclosure": "opponent_models",
    "wargus_lite.tabular.game": "Game",
    "wargus_lite.tabular.model": "Names Outcome from_rules",
    "wargus_lite.tabular.parallel_view": "FiniteParallelEnv",
    "wargus_lite.tabular.plain_drawing": "describe draw",
    "wargus_lite.tabular.exact.centralized": "best_response solve_centralized",
    "wargus_lite.tabular.exact.decentralized": "solve_decentralized",
    "wargus_lite.tabular.exact.values": "joint_value",
    "agents.scripted": "Script",
    "agents.olpomdp": "BattleFeatures ParallelBatch Settings SoftmaxPolicy learn",
    "agents.mces": "OpponentModels Problem Settings search",
    "agents.evaluation.battles": "Observation Outcomes Policy evaluate",
    "agents.evaluation.curves": "draw_curves episodes_to_reach trailing_mean",
    "agents.evaluation.seeds": "derive",
    "agents.roles.library": "Library",
    "agents.roles.policies": "LibraryPolicy",
    "agents.behavioral.agent": "BehavioralAgent",
    "agents.behavioral.files": "read_table",
    "agents.behavioral.fitting": "Method compare compare_each fit_model",
    "agents.behavioral.models": "Parameters",
    "agents.behavioral.plots": "comparison_figure",
    "agents.behavioral.trials": "Protocol simulate",
    "wargus_lite_scripts.output": "Out digest open_run",
    "wargus_lite_scripts.terminal": "percent print_table progress_bar run_command",
}


@pytest.mark.parametrize("path", SHOWN)
def test_a_documented_import_works(path):
    module = import_module(path)
    assert module.__name__ == path
    assert [name for name in SHOWN[path].split() if not hasattr(module, name)] == []
