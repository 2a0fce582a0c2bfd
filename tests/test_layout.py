"""What import-linter cannot check of the architecture."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_heavy_libraries_load_only_when_used():
    program = """
import sys
import agents.behavioral, agents.loading, agents.mces, agents.roles
import wargus_lite.battle_v0, wargus_lite.tabular.exact
print(*{"matplotlib", "pandas", "pygame", "torch", "scipy.stats"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_no_learner_knows_a_map_or_a_unit_by_name():
    names = '"enemy_', '"training"', '"transfer1', '"transfer2"', '"generated', '"ballista"'
    for source in ROOT.glob("agents/**/*.py"):
        assert [name for name in names if name in source.read_text()] == [], source
