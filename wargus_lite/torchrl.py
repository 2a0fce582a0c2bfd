"""The batch of battles as a multi-agent TorchRL environment. It needs TorchRL."""

from typing import Any

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from wargus_lite.battle.envs.gym import VectorBattle
from wargus_lite.battle.pool import Sources
from wargus_lite.common.seeding import child_seed

__all__ = ["TorchrlBattle"]
GROUP = "agents"
_ENDINGS = "done", "terminated", "truncated"


class TorchrlBattle(EnvBase):
    """A batch of battles, of which some rows can step or reset while the others wait.

    The group "agents" has each unit's flat `observation`, `action_mask`, `action` and `reward`.
    Beside it stand `state` and `won`. Dead agents stay, and can only hold. `set_seed` gives
    each row a stream of its own, which no other seed's rows share.

    Args:
        num_envs: The number of battles.
        scenario: A map, a family, a file or a pool, as for `battle_v0.vector_env`.
        device: Where the tensors go. The battles are played on the CPU.
        **options: The other arguments of `battle_v0.vector_env`, but for `observation` and
            `autoreset_mode`.
    """

    def __init__(
        self, num_envs: int = 1, scenario: Sources = "training", device: Any = "cpu", **options: Any
    ) -> None:
        super().__init__(device=device, batch_size=torch.Size([num_envs]))
        self.battle = VectorBattle(
            num_envs, scenario, observation="flat", autoreset_mode="Disabled", **options
        )
        self.group_map = {GROUP: list(self.battle.metadata["agent_names"])}
        self._set_seed(None)
        rows, agents, width = self.battle.observation_space.shape or ()
        actions = len(self.battle.metadata["action_names"])
        flag = Categorical(2, (rows, 1), dtype=torch.bool)

        def with_group(each: dict[str, Any], **shared: Any) -> Composite:
            return Composite(
                {GROUP: Composite(each, shape=(rows, agents)), **shared}, shape=(rows,)
            )

        self.observation_spec = with_group(
            {
                "observation": Bounded(0, 1, (rows, agents, width)),
                "action_mask": Binary(actions, (rows, agents, actions), dtype=torch.bool),
            },
            state=Bounded(0, 1, (rows, int(np.prod(self.battle.single_state_space.shape)))),
            won=flag.clone(),
        )
        self.action_spec = with_group({"action": Categorical(actions, (rows, agents))})
        self.reward_spec = with_group({"reward": Unbounded((rows, agents, 1))})
        endings = {name: flag.clone() for name in _ENDINGS}
        self.done_spec = Composite(endings, shape=(rows,))

    def _set_seed(self, seed: int | None) -> None:
        rows = range(self.battle.num_envs)
        self._next_seeds = {} if seed is None else {row: child_seed(seed, row) for row in rows}

    def _reset(self, tensordict: TensorDictBase | None = None, **_: Any) -> TensorDictBase:
        rows = self._marked(tensordict, "_reset")
        seeds = [self._next_seeds.pop(row, None) if due else None for row, due in enumerate(rows)]
        observation, infos = self.battle.reset(seed=seeds, options={"reset_mask": rows})
        endings = {name: np.zeros_like(rows) for name in _ENDINGS}
        return self._seen(observation, {}, won=infos["won"], **endings)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        rows = self._marked(tensordict, "_step")
        actions = np.where(rows[:, None], tensordict[GROUP, "action"].cpu().numpy(), 0)
        with self.battle.paused(~rows):
            observation, _, terminated, truncated, infos = self.battle.step(actions)
        endings = {"terminated": terminated, "truncated": truncated, "done": terminated | truncated}
        reward = infos["unit_rewards"].astype(np.float32)[..., None]
        return self._seen(observation, {"reward": reward}, won=infos["won"], **endings)

    def _marked(self, tensordict: TensorDictBase | None, key: str) -> np.ndarray:
        """The rows that a partial reset or step is for; without the key, all."""
        rows = None if tensordict is None else tensordict.get(key, None)
        if rows is None:
            return np.ones(self.battle.num_envs, bool)
        return rows.reshape(-1).cpu().numpy()

    def _seen(self, observation: np.ndarray, each: dict, **flags: np.ndarray) -> TensorDictBase:
        # Not from the infos: a partial reset blanks those, and transforms read every row.
        rows, agents, _ = observation.shape
        masks = self.battle.action_masks().reshape(rows, agents, -1)
        each = {"observation": observation, "action_mask": masks, **each}
        shared = {name: flag[:, None] for name, flag in flags.items()}
        shared["state"] = self.battle.state().reshape(rows, -1)
        group = TensorDict(_tensors(each), (rows, agents), device=self.device)
        return TensorDict({GROUP: group, **_tensors(shared)}, self.batch_size, device=self.device)


def _tensors(arrays: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
