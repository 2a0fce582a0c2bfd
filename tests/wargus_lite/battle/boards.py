"""Small battles drawn in text."""

import numpy as np

from wargus_lite import battle_v0
from wargus_lite.battle.scenarios.reader import parse_scenario
from wargus_lite.battle.types import Event

# Small letters are the team's and capitals the enemy's; a building's letter is its top left.
LETTERS = {"a": "archer", "b": "ballista", "f": "footman", "k": "knight", "r": "ranger"}
LETTERS |= {"p": "paladin"}
LETTERS |= {"w": "tower", "c": "cannon_tower", "m": "lumbermill", "d": "dummy", "u": "custom"}
DUMMY = "types.dummy = {like = 'footman', hit_points = 30000, armor = 0}"


def board(picture, *lines):
    """Units take their rows in reading order. `lines` are added to the scenario file."""
    rows = picture.split()
    groups = [
        f"[[{'team' if mark.islower() else 'enemy'}]]\n"
        f"type = '{LETTERS[mark.lower()]}'\nat = [{x}, {y}]"
        for y, row in enumerate(rows)
        for x, mark in enumerate(row)
        if mark.lower() in LETTERS
    ]
    ground = "\n".join("".join("." if c.lower() in LETTERS else c for c in row) for row in rows)
    head = f"ground = '''\n{ground}'''\nwin = 'all'"
    return parse_scenario("\n".join([head, *lines, DUMMY, *groups]))


class Fight:
    """A recorded battle whose units are ordered about by name."""

    def __init__(self, picture, *lines, seed=0, defenders="passive", **options):
        self.env = battle_v0.parallel_env(
            board(picture, *lines), record=True, defenders=defenders, max_cycles=9999, **options
        )
        self.names = self.env.metadata["unit_names"]
        self.observations, _ = self.env.reset(seed=seed)
        self.earned = dict.fromkeys(self.env.agents, 0.0)

    def play(self, steps=1, **orders):
        """Units without an order hold."""
        actions = self.env.metadata["action_names"]
        for _ in range(steps):
            if self.env.agents:
                chosen = {a: actions.index(orders.get(a, a)) for a in self.env.agents}
                self.observations, rewards, *_, self.infos = self.env.step(chosen)
                for agent, reward in rewards.items():
                    self.earned[agent] += reward
        return self

    def events(self, kind, unit):
        events = self.env.recording().events
        return events[(events["kind"] == kind) & (events["unit"] == self.names.index(unit))]

    def cycles(self, kind, unit):
        return self.events(kind, unit)["cycle"].tolist()

    def trail(self, unit):
        return self.events(Event.WALK, unit)[["x", "y"]].tolist()

    def victims(self, unit):
        return [self.names[row] for row in self.events(Event.SWING, unit)["other"]]

    def wounds(self, unit):
        full = self.env.recording().scenario.units["max_hit_points"][self.names.index(unit)]
        return (-np.diff(self.events(Event.HURT, unit)["value"], prepend=full)).tolist()
