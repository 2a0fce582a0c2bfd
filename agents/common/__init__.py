"""What the learners share: the `Policy` protocol, compiling, stored files and runs."""

from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.observation.forms import flat_form, full_form, shared_form
from agents.common.policy import EpisodeStarts, Observation, Policy, parallel_actions

__all__ = [
    "BattleDescription",
    "EpisodeStarts",
    "InputError",
    "Observation",
    "Policy",
    "flat_form",
    "full_form",
    "parallel_actions",
    "shared_form",
]
