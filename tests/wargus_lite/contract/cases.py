"""Every environment and option that the contract is checked on.

A new case fails `test_stored_trajectory`, whose message gives the hash to store.
"""

from pathlib import Path

from tests.wargus_lite.contract.support import Case, last_legal_action

MODELS = Path(__file__).parents[1] / "tabular" / "models"
EXAMPLE = Path(__file__).parents[3] / "assets" / "example-battle.toml"
CASES = [
    Case("Battle-v0", {}, "252b1b3ea742"),
    Case(
        "Battle-v0", {"scenario": "transfer2", "max_cycles": 14, "reward": "killer"}, "e04cb366bf5a"
    ),
    Case(
        "Battle-v0",
        {"scenario": "generated", "max_cycles": 25, "fog": True, "moves": True}
        | {"reward": "damage", "defenders": "rush"},
        "09785ce21a3d",
    ),
    Case(
        "Battle-v0",
        {"scenario": "mirror", "max_cycles": 30, "reward": "team", "keep_dead": True},
        "02b2490dd560",
        gym={"opponent": last_legal_action},
        zoo={"control": "both"},
    ),
    Case("Battle-v0", {"scenario": EXAMPLE, "max_cycles": 30, "keep_dead": True}, "2264cc2dbbd3"),
    Case(
        "Battle-v0",
        {"scenario": ["training", "mirror", 7, "generated"], "weights": [1, 2, 1, 2]}
        | {"observation": "shared", "fog": True, "max_cycles": 12},
        "0876e586f1e6",
        gym={"info_state": True},
    ),
    Case(
        "Battle-v0",
        {"observation": "flat", "max_cycles": 20, "rewards": {"death": -3}},
        "4d4e3f4fb35c",
    ),
    Case(
        "Battle-v0",
        {"scenario": "siege", "max_cycles": 16, "observation": "shared"},
        "321d849ccf01",
    ),
    Case("Battle-v0", {"scenario": "skirmish:new-enemies", "max_cycles": 16}, "078181b377d0"),
    Case(
        "Battle-v0",
        {"scenario": ["two-fronts", "skirmish:7"], "max_cycles": 12, "observation": "flat"},
        "bf74680503b0",
    ),
    Case("UavMission-v0", {}, "8b15db588e6a"),
    Case(
        "UavMission-v0",
        {
            "width": 3,
            "height": 2,
            "path": [(2, 1), (1, 1), (1, 0)],
            "predator": [(0, 0), (0, 1), (2, 0)],
        }
        | {"horizon": 5, "show_predator": False},
        "4b23fe08ce9d",
        gym={"opponent": "mixed"},
    ),
    Case("Tiger-v0", {}, "025a66632537"),
    Case(
        "Tiger-v0",
        {"horizon": 5, "rivalry": 0.5, "public_growl": True},
        "abcf84659fc2",
        gym={"opponent": "mixed"},
    ),
    Case("Tiger-v0", {"horizon": 4, "cooperative": True}, "80e8ad466dc3"),
    Case(
        "Tiger-v0",
        {"cooperative": True, "public_growl": True},
        "caec98a36355",
        gym={"opponent": "random"},
    ),
    Case("UavPursuit-v0", {}, "0c4d9ce147f4", gym={"opponent": "mixed"}),
    Case(
        "UavPursuit-v0",
        {"width": 4, "height": 3, "horizon": 7},
        "8b6e4bcea53e",
        gym={"opponent": "random"},
    ),
    Case("ModelFile-v0", {"path": MODELS / "relay.dpomdp"}, "202e8e30da9e"),
    Case("ModelFile-v0", {"path": MODELS / "machine.POMDP", "horizon": 6}, "db452c351224"),
    Case("ModelFile-v0", {"path": MODELS / "ladder.MDP", "horizon": 4}, "84e85bf73ca9"),
]
