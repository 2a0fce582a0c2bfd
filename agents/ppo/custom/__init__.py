"""What your own network, loss or reward is given. Importing this loads PyTorch."""

from agents.ppo.custom.hooks import Batch, Step
from agents.ppo.custom.inputs import InputReader, Inputs, Sizes
from agents.ppo.custom.networks import MappoNetwork

__all__ = ["Batch", "InputReader", "Inputs", "MappoNetwork", "Sizes", "Step"]
