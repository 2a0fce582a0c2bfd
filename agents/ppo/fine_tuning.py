"""Training a finished network a little more, on given battles."""

from collections.abc import Sequence
from dataclasses import replace

from agents.evaluation.battles import MakeEnv
from agents.ppo.settings import Settings
from agents.ppo.trained import TrainedNetwork

RATE = 0.003  # as good as 0.001 and 0.01, on training battles with larger teams
_ENTROPY = Settings.entropy * Settings.last_entropy  # as its training ended


def fine_tuned(
    trained: TrainedNetwork,
    make_env: MakeEnv,
    battles: Sequence[int],
    episodes: int,
    seed: int,
    rate: float = RATE,
) -> tuple[TrainedNetwork, int]:
    """After MAPPO on all the battles at once, for about `episodes` of each. Also their number."""
    from agents.ppo.learner import Learner
    from agents.ppo.network import one_thread
    from agents.ppo.rollout import Collector

    reward = trained.battle.settings["reward"]
    env = make_env(num_envs=len(battles), observation="shared", info_state=True, reward=reward)
    wanted = episodes * len(battles)
    played = 0
    with one_thread():
        network = trained.network()
        options = {"battle": list(battles), "repeat": True}
        settings = Settings(learning_rate=rate, entropy=_ENTROPY)
        learner = Learner(network, settings, seed)
        collector = Collector(env, network, settings, seed, options)
        while played < wanted:
            played += int(learner.update([collector.collect()], played / wanted)["episodes"])
    return replace(trained, weights=network.arrays()), played
