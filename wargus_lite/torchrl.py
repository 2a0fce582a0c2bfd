"""The batch of battles as a multi-agent TorchRL environment. It needs TorchRL."""

from typing import Any

import numpy as np
import torch
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase

from wargus_lite.battle.envs.gym import VectorBattle
from wargus_lite.battle.pool import Sources

__all__ = ["TorchrlBattle"]
GROUP = "agents"


class TorchrlBattle(EnvBase):
    """`num_envs` battles, with the arguments of `battle_v0.vector_env`.

    The group "agents" has each unit's flat `observation`, `action_mask`, `action` and `reward`.
    Beside it stand `state` and `won`. Dead agents stay, and can only hold.
    """

    def __init__(
        self, num_envs: int = 1, scenario: Sources = "training", device: Any = "cpu", **options: Any
    ) -> None:
        super().__init__(device=device, batch_size=torch.Size([num_envs]))
        fixed: dict[str, Any] = {"observation": "flat", "autoreset_mode": "Disabled"}
        self.battle = VectorBattle(num_envs, scenario, info_state=True, **fixed, **options)
        self.group_map = {GROUP: list(self.battle.metadata["agent_names"])}
        self._seed: int | None = None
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
        endings = {name: flag.clone() for name in ("done", "terminated", "truncated")}
        self.done_spec = Composite(endings, shape=(rows,))

    def _set_seed(self, seed: int | None) -> None:
        self._seed = seed

    def _reset(self, tensordict: TensorDictBase | None = None, **_: Any) -> TensorDictBase:
        rows = None if tensordict is None else tensordict.get("_reset", None)
        options = None if rows is None else {"reset_mask": rows.reshape(-1).cpu().numpy()}
        observation, infos = self.battle.reset(seed=self._seed, options=options)
        self._seed = None
        return self._seen(observation, infos)  # TorchRL keeps what it had for the other rows

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        actions = tensordict[GROUP, "action"].cpu().numpy()
        observation, _, terminated, truncated, infos = self.battle.step(actions)
        seen = self._seen(observation, infos)
        seen[GROUP, "reward"] = infos["unit_rewards"].astype(np.float32)[..., None]
        seen["terminated"] = terminated[:, None]
        seen["truncated"] = truncated[:, None]
        seen["done"] = (terminated | truncated)[:, None]
        return seen

    def _seen(self, observation: np.ndarray, infos: dict[str, Any]) -> TensorDictBase:
        each = {"observation": observation, "action_mask": infos["action_mask"] > 0}
        shared = {
            "state": infos["state"].reshape(len(observation), -1),
            "won": infos["won"][:, None],
        }
        group = TensorDict(each, observation.shape[:2], device=self.device)
        return TensorDict({GROUP: group, **shared}, self.batch_size, device=self.device)
