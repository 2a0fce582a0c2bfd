"""Per-unit softmax policies, trained online by OLPOMDP (Baxter, Bartlett and Weaver, 2001)."""

from agents.features.linear import LinearFeatures
from agents.features.targets import BattleFeatures
from agents.olpomdp.adapter import ParallelBatch
from agents.olpomdp.learner import History, Settings, learn
from agents.olpomdp.policy import SoftmaxPolicy

__all__ = [
    "BattleFeatures",
    "History",
    "LinearFeatures",
    "ParallelBatch",
    "Settings",
    "SoftmaxPolicy",
    "learn",
]
