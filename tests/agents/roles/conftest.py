import pytest

from agents.roles.library.role_set import RoleSet
from tests.agents.roles.planted import units_of


@pytest.fixture(scope="module")
def planted():
    return RoleSet.learned(units_of([0] * 8 + [1] * 4), seed=0)
