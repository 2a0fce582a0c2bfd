import pytest

from tests.wargus_lite.contract.cases import CASES
from wargus_lite.common.window import Window


@pytest.fixture(params=CASES, ids=str)
def case(request):
    return request.param


@pytest.fixture(autouse=True)
def unhurried_windows(monkeypatch):
    show = Window.show
    monkeypatch.setattr(Window, "show", lambda window, frame, fps: show(window, frame, 0))
