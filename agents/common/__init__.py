"""What the learners share: the `Policy` protocol, compiling, stored files and runs."""

from agents.common.episodes import EpisodeStarts
from agents.common.errors import InputError
from agents.common.forms import full_form, shared_form
from agents.common.policy import Observation, Policy, parallel_actions

__all__ = [
    "EpisodeStarts",
    "InputError",
    "Observation",
    "Policy",
    "full_form",
    "parallel_actions",
    "shared_form",
]
