"""The battle as a task for BenchMARL, which it needs."""

from collections.abc import Callable
from typing import Any

from benchmarl.environments import TaskClass
from torchrl.data import Composite

from wargus_lite.battle.envs.gym import TeamBattle
from wargus_lite.battle.pool import Sources
from wargus_lite.common.files import plain_name
from wargus_lite.common.seeding import child_seed
from wargus_lite.torchrl import GROUP, TorchrlBattle

__all__ = ["BattleTask"]


class BattleTask(TaskClass):
    """The task for an `Experiment`, whose tests and training then play different episodes.

    Args:
        scenario: A map, a family, a file or a pool, as for `battle_v0.vector_env`.
        **options: The other arguments of `TorchrlBattle`.
    """

    def __init__(self, scenario: Sources = "training", **options: Any) -> None:
        name = TeamBattle(scenario, **options).metadata["scenario"]
        super().__init__(plain_name(name), {"scenario": scenario, **options})  # it names folders
        self._stream = 0

    def get_env_fun(
        self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any
    ) -> Callable[[], TorchrlBattle]:
        # An experiment asks twice with one seed: for its tests, and then for its training.
        own_seed = None if seed is None else child_seed(seed, self._stream)
        self._stream = 1 - self._stream

        def make() -> TorchrlBattle:
            env = TorchrlBattle(num_envs, device=device, **self.config)
            env.set_seed(own_seed)
            return env

        return make

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: Any) -> bool:
        return False

    def max_steps(self, env: Any) -> int:
        return env.battle.metadata["max_cycles"]

    def group_map(self, env: Any) -> dict[str, list[str]]:
        return env.group_map

    def observation_spec(self, env: Any) -> Composite:
        return _only(env, (GROUP, "observation"))

    def action_mask_spec(self, env: Any) -> Composite:
        return _only(env, (GROUP, "action_mask"))

    def state_spec(self, env: Any) -> Composite:
        return _only(env, "state")

    def info_spec(self, env: Any) -> None:
        return None

    def action_spec(self, env: Any) -> Composite:
        return env.full_action_spec_unbatched

    @staticmethod
    def env_name() -> str:
        return "wargus_lite"

    @staticmethod
    def log_info(batch: Any) -> dict[str, float]:
        won = batch["next", "won"][batch["next", "done"]]
        return {"collection/win_rate": won.float().mean().item()} if len(won) else {}


def _only(env: Any, key: Any) -> Composite:
    spec = env.full_observation_spec_unbatched.clone()
    for other in list(spec.keys(include_nested=True, leaves_only=True)):
        if other != key:
            del spec[other]
    return spec if key != "state" else Composite(state=spec["state"])
