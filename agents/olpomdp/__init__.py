"""Per-unit softmax policies, trained online by OLPOMDP (Baxter, Bartlett and Weaver, 2001)."""

from agents.olpomdp.adapter import ParallelBatch
from agents.olpomdp.features import BattleFeatures, LinearFeatures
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
