"""Hand-written battle policies that read observations only: the baselines."""

from agents.scripted.expert.script import Expert
from agents.scripted.policies import SCRIPTS, Script

__all__ = ["SCRIPTS", "Expert", "Script"]
