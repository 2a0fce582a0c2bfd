"""Small battles, drawn in text, and a mouse and keyboard for the windows."""

import numpy as np
import pygame

from wargus_lite import battle_v0
from wargus_lite.battle.replay import record_battle
from wargus_lite.battle.scenarios.reader import parse_scenario

# Rows: archer_0, archer_1, ballista_0, enemy_knight_0, enemy_tower_0, enemy_lumbermill_0.
SKIRMISH = '''
ground = """
TT......~~..............
........~~..............
........~~..........,,,,
,,,,,,,,,,,,,,,,,,,,,,,,
........~~..........,,,,
........~~..............
##......~~..............
........~~..............
"""
team = [{ type = "archer", at = [[3, 1], [3, 5]] }, { type = "ballista", at = [1, 3] }]
enemy = [
    { type = "knight", at = [16, 6] },
    { type = "tower", at = [19, 0] },
    { type = "lumbermill", at = [21, 3], target = true },
]
types.archer = { hit_points = 120 }
types.tower = { hit_points = 60 }
types.lumbermill = { hit_points = 90 }
'''
ARCHER, OTHER_ARCHER, BALLISTA, KNIGHT, TOWER, MILL = range(6)


def skirmish(**options):
    return battle_v0.gym_env(parse_scenario(SKIRMISH, "skirmish"), record=True, **options)


def annotated_replay():
    """archer_0 changes role after three steps; odds are a quarter hold and the rest its choice."""
    env, chosen = skirmish(), []

    def policy(observation):
        masks = observation["action_mask"]  # the first living enemy; the dead hold
        chosen.append([KNIGHT + m[KNIGHT:].argmax() if m[MILL] else m.argmax() for m in masks])
        return chosen[-1]

    return record_battle(
        env,
        policy,
        0,
        about="policy roles, seed 0",
        labels=lambda _: ["scout" if len(chosen) <= 3 else "escort", "escort", "siege"],
        probabilities=lambda _: 0.75 * np.eye(6)[chosen[-1]] + 0.25 * np.eye(6)[:3],
    )


def count(frame, colour, tolerance=0):
    return int((np.abs(frame.astype(int) - colour).max(axis=-1) <= tolerance).sum())


def key_events(key, mod=0):
    return [pygame.Event(kind, key=key, mod=mod) for kind in (pygame.KEYDOWN, pygame.KEYUP)]


def drag_events(start, end, button=pygame.BUTTON_LEFT):
    return [
        pygame.Event(pygame.MOUSEBUTTONDOWN, pos=start, button=button),
        pygame.Event(pygame.MOUSEMOTION, pos=end),
        pygame.Event(pygame.MOUSEBUTTONUP, pos=end, button=button),
    ]


class Hands:
    """Works a stage, and draws it after each gesture."""

    def __init__(self, stage):
        self.stage = stage

    def send(self, events):
        for event in events:
            self.stage.handle(event)
        self.look()

    def press(self, key, mod=0):
        self.send(key_events(key, mod))

    def drag(self, start, end):
        self.send(drag_events(start, end))

    def click(self, pixel, button=pygame.BUTTON_LEFT):
        self.send(drag_events(pixel, pixel, button))

    def right_click(self, pixel):
        self.click(pixel, pygame.BUTTON_RIGHT)

    def unit(self, row):
        return self.stage.pixel(self.stage.viewer.timeline.middle(row, self.stage.cycle))

    def tile(self, x, y):
        return self.stage.pixel((x + 0.5, y + 0.5))

    def look(self):
        surface = pygame.Surface(self.stage.size)
        self.stage.draw(surface)
        return pygame.surfarray.array3d(surface).swapaxes(0, 1)
