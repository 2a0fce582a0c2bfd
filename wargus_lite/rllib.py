"""The battle in the shape that RLlib's action masking takes. It does not import Ray."""

import math
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces

from wargus_lite.battle.envs.parallel import ByAgent, ParallelBattle, Results
from wargus_lite.battle.pool import Sources
from wargus_lite.common.arguments import whole_number
from wargus_lite.common.seeding import child_seed

__all__ = ["RllibBattle"]


class RllibBattle(ParallelBattle):
    """A PettingZoo battle for `ParallelPettingZooEnv`.

    An observation is `{"observations": the flat form, "action_mask": float32}`. Dead and absent
    agents stay, since RLlib takes the agents from the first reset.

    Args:
        scenario: A map, a family, a file or a pool, as for `battle_v0.parallel_env`.
        stream: Whole numbers to mix into every seed; give the run's seed and the `worker_index`.
            RLlib adds those to an environment's index, so that runs and workers share seeds.
        **options: The other arguments of `parallel_env`, but for `observation` and `keep_dead`.
    """

    def __init__(
        self, scenario: Sources = "training", *, stream: Sequence[int] = (), **options: Any
    ) -> None:
        self._stream = [whole_number("each number of stream", each, 0, math.inf) for each in stream]
        super().__init__(scenario, observation="flat", keep_dead=True, **options)
        first = self.possible_agents[0]
        mask = spaces.Box(0, 1, (len(self.metadata["action_names"]),))
        space = spaces.Dict(observations=self.observation_spaces[first], action_mask=mask)
        self.observation_spaces = dict.fromkeys(self.possible_agents, space)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if seed is not None and self._stream:
            seed = child_seed(seed, *self._stream)
        return super().reset(seed, options)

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
