"""Behavioral Q-learning: its models, the agent and simulated studies. `fitting` fits them."""

from agents.behavioral.agent import BehavioralAgent
from agents.behavioral.definition import Lesson, Model, Parameter
from agents.behavioral.models import MODELS, Parameters
from agents.behavioral.population import Population
from agents.behavioral.trials import BanditTask, Protocol, simulate

__all__ = [
    "MODELS",
    "BanditTask",
    "BehavioralAgent",
    "Lesson",
    "Model",
    "Parameter",
    "Parameters",
    "Population",
    "Protocol",
    "simulate",
]
