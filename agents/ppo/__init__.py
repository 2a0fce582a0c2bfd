"""IPPO and MAPPO. Only training and playing load PyTorch."""

from agents.ppo.settings import Settings
from agents.ppo.trained import TrainedNetwork
from agents.ppo.training import train

__all__ = ["Settings", "TrainedNetwork", "train"]
