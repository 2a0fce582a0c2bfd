"""Every environment and option that the contract is checked on.

A new case fails `test_stored_trajectory`, whose message gives the hash to store.
"""

from tests.wargus_lite.contract.support import Case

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
]
