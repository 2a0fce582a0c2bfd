"""Behavioral Q-learning: the agent and simulated studies. `fitting` fits it to people."""

from agents.behavioral.agent import BehavioralAgent
from agents.behavioral.models import MODELS, Parameters
from agents.behavioral.trials import Protocol, simulate

__all__ = ["MODELS", "BehavioralAgent", "Parameters", "Protocol", "simulate"]
