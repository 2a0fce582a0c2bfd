"""Multi-agent environments. Importing this package registers them with PettingZoo and Gymnasium."""

import gymnasium
import pettingzoo

from wargus_lite.common.errors import InputError

__all__ = ["InputError"]

# Each module offers env, parallel_env, gym_env and vector_env, and loads on first use.
_MODULES: dict[str, str] = {
    "Battle-v0": "battle_v0",
    "Tiger-v0": "tiger_v0",
    "UavMission-v0": "uav_mission_v0",
    "UavPursuit-v0": "uav_pursuit_v0",
    "ModelFile-v0": "model_file_v0",
}


def _register() -> None:
    for name, module in _MODULES.items():
        env_id = f"wargus_lite/{name}"
        path = f"wargus_lite.{module}"
        if hasattr(pettingzoo, "register"):  # from 1.27; AgileRL needs an older one
            pettingzoo.register("aec", env_id, f"{path}:env")
            pettingzoo.register("parallel", env_id, f"{path}:parallel_env")
        gymnasium.register(env_id, f"{path}:gym_env", vector_entry_point=f"{path}:vector_env")


_register()
