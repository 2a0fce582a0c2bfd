import hashlib
import os
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# Numba's cache misses an edit to a function that is called from another file.
_sources = [path.read_bytes() for path in sorted(ROOT.glob("[aw]*/**/*.py"))]
_key = hashlib.sha256(b"".join(text for text in _sources if b"numba" in text)).hexdigest()[:12]
os.environ["NUMBA_CACHE_DIR"] = str(ROOT / ".numba_cache" / _key)
os.environ["SDL_VIDEODRIVER"] = "dummy"


@pytest.fixture
def shared():
    """The folder of public test files, which are not part of the project."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the public test files are absent")
    return folder


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run `wargus-lite ...` in this process and a scratch folder: (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["wargus-lite", *map(str, arguments)])
        try:
            import_module("wargus_lite_scripts.__main__").main()
            status = 0
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
