from importlib import import_module
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


@pytest.fixture
def example(monkeypatch):
    """Import an example by name. Not at collection: the default test run must not load PyTorch."""
    pytest.importorskip("sb3_contrib", reason="needs the trainers extra")
    monkeypatch.syspath_prepend(EXAMPLES)
    import_module("maskable_ppo").use_one_core()
    import_module("torch").manual_seed(0)
    return import_module
