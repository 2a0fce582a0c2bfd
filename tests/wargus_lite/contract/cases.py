"""Every environment and option that the contract is checked on.

A new case fails `test_stored_trajectory`, whose message gives the hash to store.
"""

from pathlib import Path

from tests.wargus_lite.contract.support import Case

MODELS = Path(__file__).parents[1] / "tabular" / "models"
CASES = [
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
