"""Exact values and optima of finite games. They read the model, which learners never see."""

from wargus_lite.tabular.exact.approximate import Bounded, solve_within_limits
from wargus_lite.tabular.exact.beliefs import TooLarge
from wargus_lite.tabular.exact.centralized import best_response, pooled, solve_centralized
from wargus_lite.tabular.exact.decentralized import solve_decentralized
from wargus_lite.tabular.exact.point_based.solver import Bracketed, solve_endless
from wargus_lite.tabular.exact.values import Table, joint_value, table_value

__all__ = [
    "Bounded",
    "Bracketed",
    "Table",
    "TooLarge",
    "best_response",
    "joint_value",
    "pooled",
    "solve_centralized",
    "solve_decentralized",
    "solve_endless",
    "solve_within_limits",
    "table_value",
]
