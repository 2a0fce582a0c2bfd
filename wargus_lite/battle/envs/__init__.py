"""The PettingZoo and Gymnasium views of the engine."""
