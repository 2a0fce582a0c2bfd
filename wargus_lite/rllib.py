"""The battle in the shape that RLlib's action masking takes. It does not import Ray."""

from typing import Any

from gymnasium import spaces

from wargus_lite.battle.envs.parallel import ByAgent, ParallelBattle, Results
from wargus_lite.battle.pool import Sources

__all__ = ["RllibBattle"]


class RllibBattle(ParallelBattle):
    """A PettingZoo battle for `ParallelPettingZooEnv`, with the arguments of `parallel_env`.

    An observation is `{"observations": the flat form, "action_mask": float32}`. Dead and absent
    agents stay, since RLlib takes the agents from the first reset.
    """

    def __init__(self, scenario: Sources = "training", **options: Any) -> None:
        super().__init__(scenario, observation="flat", keep_dead=True, **options)
        first = self.possible_agents[0]
        mask = spaces.Box(0, 1, (len(self.metadata["action_names"]),))
        space = spaces.Dict(observations=self.observation_spaces[first], action_mask=mask)
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)

    def _results(self, outputs: Any) -> Results:
        flat, *rest, infos = super()._results(outputs)
        observations: ByAgent = {
            agent: {
                "observations": seen,
                "action_mask": infos[agent].pop("action_mask").astype("f"),
            }
            for agent, seen in flat.items()
        }
        return observations, *rest, infos  # type: ignore[return-value]
