from agents import ppo
from agents.common.description import BattleDescription
from agents.features.network import FULL


def untrained(memory=0, moves=False):
    import torch

    from agents.ppo.network import Network

    torch.manual_seed(0)
    network = Network(FULL, 16, 16, memory, moves)
    weights = {name: 3 * each for name, each in network.arrays().items()}
    battle = BattleDescription("generated", "generated", {"fog": memory > 0, "moves": moves})
    return ppo.TrainedNetwork(weights, FULL.name, battle)
