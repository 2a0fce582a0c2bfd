import pytest

from agents.behavioral.trials import Protocol
from wargus_lite import uav_mission_v0


@pytest.fixture(scope="session")
def protocol():
    env = uav_mission_v0.gym_env(render_mode="rgb_array", show_predator=False)
    return Protocol(env, uav_mission_v0.success_chances())
