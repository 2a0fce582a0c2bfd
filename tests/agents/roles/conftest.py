import pytest

from agents.roles import Library, fit_prior
from tests.agents.roles.planted import units_of


@pytest.fixture(scope="module")
def planted():
    return Library.founded_on(fit_prior(units_of([0] * 8 + [1] * 4), sweeps=5))
