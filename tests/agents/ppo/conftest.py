import pytest


@pytest.fixture(autouse=True)
def torch():
    """Not imported at collection, so that only these tests pay for it."""
    return pytest.importorskip("torch", reason="needs the trainers extra")
