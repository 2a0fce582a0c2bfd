import pytest

from tests.wargus_lite.battle.support import annotated_replay


@pytest.fixture(scope="session")
def replay():
    return annotated_replay()
