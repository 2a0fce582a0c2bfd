import pytest

from agents.roles.library.shelf import Shelf
from tests.agents.roles.planted import units_of


@pytest.fixture(scope="module")
def planted():
    return Shelf.learned(units_of([0] * 8 + [1] * 4), seed=0)
