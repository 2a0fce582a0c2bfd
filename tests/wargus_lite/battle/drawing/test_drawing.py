import copy
import os
import pickle
import subprocess
import sys
import zlib
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pygame
import pytest

from agents.scripted import Script
from tests.wargus_lite.battle.support import ARCHER, KNIGHT, SKIRMISH, count, skirmish
from wargus_lite import battle_v0
from wargus_lite.battle.drawing import Viewer, tints_for
from wargus_lite.battle.drawing.figures import Pose, Stance
from wargus_lite.battle.drawing.palette import SIDES
from wargus_lite.battle.drawing.sprites import unit_sprite
from wargus_lite.battle.engine.batch import Battles
from wargus_lite.battle.replay import save_replay
from wargus_lite.battle.replay.recording import Recording
from wargus_lite.battle.replay.timeline import Timeline
from wargus_lite.battle.scenarios.content import LOOKS
from wargus_lite.battle.scenarios.reader import parse_scenario, stock_types
from wargus_lite.battle.types import EVENT, UNDECIDED, Event
from wargus_lite.common.window import Window

PINK, LILAC = (255, 0, 200), (150, 90, 250)


def staged(*events, text=SKIRMISH):
    """A viewer of made-up events, each (cycle, kind, unit, other, x, y, value)."""
    records = np.zeros(len(events), EVENT)
    for record, event in zip(records, events, strict=True):
        for field, value in zip(
            ["cycle", "kind", "unit", "other", "x", "y", "value"], event, strict=True
        ):
            record[field] = value
    return Viewer(Recording(parse_scenario(text), records, 90, UNDECIDED))


def changed_tiles(viewer, other, cycle):
    """The x and y, in tiles, of the pixels in which two viewers' fields differ."""
    differs = (viewer.frame(cycle) != other.frame(cycle)).any(axis=-1)[viewer.board.top :]
    return np.argwhere(differs)[:, ::-1] / viewer.tile


@pytest.mark.parametrize("scenario", ["transfer2", "generated:3"])
def test_the_timeline_agrees_with_the_engine_at_every_step(scenario):
    env = battle_v0.gym_env(scenario, record=True, moves=True)
    policies = Script("roles", env.metadata), Script("random", env.metadata)
    (observation, _), states, over = env.reset(seed=0), [env.state()], False
    while not over:
        observation, _, *endings, _ = env.step(policies[len(states) % 5 == 0](observation))
        states.append(env.state())
        over = any(endings)
    recording, column = env.recording(), env.metadata["state_fields"].index
    timeline, placed = Timeline(recording.scenario), recording.scenario.units
    timeline.extend(recording.events)
    extent = np.array(recording.scenario.ground.shape[::-1])
    for step, state in enumerate(states):
        living = {row: unit for row, unit in timeline.units(30 * step).items() if unit.hit_points}
        assert list(living) == np.flatnonzero(state[:, column("alive")]).tolist()
        for row, unit in living.items():
            seen = state[row, [column(name) for name in ("x", "y", "hit_points", "target_row")]]
            scale = *extent, placed["max_hit_points"][row], len(placed)
            middle = np.add(unit.tile, placed["size"][row] / 2)
            assert np.allclose(seen * scale, [*middle, unit.hit_points, unit.target + 1], atol=1e-3)


def test_a_walker_glides_between_tiles_and_stops_where_it_dies():
    timeline = staged(
        (4, Event.WALK, ARCHER, -1, 4, 2, 20),
        (20, Event.WALK, ARCHER, -1, 5, 2, 36),
        (28, Event.HURT, ARCHER, KNIGHT, 0, 0, 0),
    ).timeline
    places = [timeline.unit(ARCHER, cycle).middle for cycle in (4, 8, 20, 20.5, 60)]
    assert places == [(3.5, 1.5), (3.75, 1.75), (4.5, 2.5), (4.53125, 2.5), (5, 2.5)]


@pytest.mark.parametrize("fog_script", ["roles", "mill"])
def test_fog_shows_just_what_some_agent_observes(fog_script):
    env = battle_v0.gym_env("transfer1", record=True, fog=True)
    policy, (observation, _), seen = Script(fog_script, env.metadata), env.reset(seed=0), []
    for _ in range(25):
        seen.append(np.flatnonzero(observation["observation"][..., 0].any(axis=0)).tolist())
        observation, _, *endings, _ = env.step(policy(observation))
        if any(endings):
            break
    viewer = Viewer(env.recording())
    assert [list(viewer.living(30 * step, fog=True)) for step in range(len(seen))] == seen
    assert len(seen[0]) < len(viewer.names)


def test_a_hidden_enemy_leaves_no_trace_in_a_foggy_frame():
    busy = staged((0, Event.AIM, KNIGHT, ARCHER, 0, 0, 0), (0, Event.WALK, KNIGHT, -1, 17, 7, 12))
    assert np.array_equal(busy.frame(6, fog=True), staged().frame(6, fog=True))
    assert not np.array_equal(busy.frame(6), staged().frame(6))


def test_every_stock_type_has_its_own_picture_in_its_sides_colour():
    assert set(LOOKS) == set(stock_types())
    pictures = set()
    for look in LOOKS:
        for stance in Stance:
            picture = unit_sprite(look, PINK, Pose(stance), 48).picture
            assert count(pygame.surfarray.array3d(picture), PINK, 4) > 20
        pictures.add(pygame.image.tobytes(picture, "RGBA"))
    assert len(pictures) == len(LOOKS)


def test_each_terrain_has_its_colour_on_its_own_tiles():
    viewer = staged()
    frame = viewer.frame(0)

    def mean(x, y):
        left, top = map(int, viewer.pixel((x + 0.25, y + 0.25)))
        return frame[top : top + viewer.tile // 2, left : left + viewer.tile // 2].mean((0, 1))

    grass, road, water, forest, rock = mean(13, 1), mean(13, 3), mean(8, 6), mean(0, 0), mean(0, 6)
    assert [colour.argmax() for colour in (grass, road, water, forest)] == [1, 0, 2, 1]
    assert forest.sum() < 0.8 * grass.sum() and np.ptp(rock) < 15


def test_an_aim_runs_from_a_unit_to_its_target():
    tiles = changed_tiles(staged((0, Event.AIM, 1, KNIGHT, 0, 0, 0)), staged(), 1)
    assert 3.5 < tiles[:, 0].min() < 4.5 and 15.5 < tiles[:, 0].max() < 16.5
    assert np.abs(tiles[:, 1] - (5.5 + (tiles[:, 0] - 3.5) / 13)).max() < 0.25


def test_a_bolt_flies_to_where_it_was_aimed_and_bursts_there():
    shot, quiet = staged((0, Event.LAUNCH, 2, KNIGHT, 13, 3, 24)), staged()
    assert changed_tiles(shot, quiet, 12)[:, 0].mean() == pytest.approx(7.5, abs=0.6)
    burst = changed_tiles(shot, quiet, 34)
    assert np.allclose(burst.mean(axis=0), 3.5 + np.array([10, 0]), atol=0.3)
    assert 2 < np.ptp(burst[:, 0]) < 3.2
    assert not len(changed_tiles(shot, quiet, 60))


def test_a_health_bar_shrinks_with_the_hit_points():
    green, quiet = (96, 226, 84), staged()
    whole = count(quiet.frame(60), green) - count(
        staged((0, Event.HURT, 5, 2, 0, 0, 0)).frame(60), green
    )
    lost = count(quiet.frame(60), green) - count(
        staged((0, Event.HURT, 5, 2, 0, 0, 63)).frame(60), green
    )
    assert lost / whole == pytest.approx(0.3, abs=0.02)


def test_tints_colour_their_units_and_shared_labels_make_a_legend():
    viewer = staged()
    tints = {"archer_0": PINK, "archer_1": PINK, "ballista_0": LILAC}
    plain, tinted = viewer.frame(0), viewer.frame(0, tints)
    assert count(plain, SIDES[0], 3) > 100 and count(tinted, SIDES[0], 3) == 0
    assert count(plain, PINK, 3) == 0 and count(tinted, PINK, 3) > 100
    shared = viewer.frame(0, tints, {"archer_0": "a", "archer_1": "a", "ballista_0": "b"})
    assert np.array_equal(shared[:-30], tinted[:-30])
    assert count(shared[-30:], PINK) > 100 and count(shared[-30:], LILAC) > 100
    own = viewer.frame(0, tints, {"archer_0": "a\0\n", "archer_1": "日本" * 500})
    assert count(own[-30:], PINK) == 0 and not np.array_equal(own[:-30], tinted[:-30])


def test_a_label_keeps_its_tint_whoever_else_is_there():
    alone, both = tints_for({"x": "b"}, "ab"), tints_for({"x": "b", "y": "a", "z": "b"}, "ab")
    assert alone["x"] == both["x"] == both["z"] != both["y"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, {"archer_9": PINK}), "no unit 'archer_9'"),
        ((0, {"archer_0": "red"}), "red, green and blue"),
        ((0, {"archer_0": (300, 0, 0)}), "red, green and blue"),
        ((float("nan"),), "must be a number"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        staged().frame(*arguments)


@pytest.mark.parametrize(("width", "height"), [(2, 1), (256, 1), (2, 256), (128, 128), (256, 256)])
def test_any_map_gives_a_sane_frame_with_both_sides_in_it(width, height):
    ground = "\n".join(["." * width] * height)
    armies = 'team = [{type="archer", at=[0, 0]}]\nenemy = [{type="knight", at=[1, 0]}]'
    frame = staged(text=f'win = "all"\nground = """{ground}"""\n{armies}').frame(0)
    assert frame.dtype == np.uint8 and max(frame.shape) <= 1100
    assert frame.shape[0] % 2 == frame.shape[1] % 2 == 0
    assert count(frame, SIDES[0], 3) and count(frame, SIDES[1], 3)


def test_a_frame_does_not_depend_on_later_events_or_earlier_frames(replay):
    whole = Viewer(replay.recording)
    events = replay.recording.events
    for cycle in (300, 30, 450):
        part = replace(
            replay.recording, events=events[events["cycle"] < cycle], cycles=cycle, winner=UNDECIDED
        )
        assert np.array_equal(whole.frame(cycle), Viewer(part).frame(cycle))


def test_rendering_follows_episodes_without_rereading_them(monkeypatch):
    env = battle_v0.vector_env(2, "generated", render_mode="rgb_array", max_cycles=4)
    policy, (observation, _), rereads = Script("nearest", env.metadata), env.reset(seed=0), []
    original = Battles.recording
    monkeypatch.setattr(Battles, "recording", lambda *a: rereads.append(a) or original(*a))
    for step in range(12):
        observation, *_ = env.step(policy(observation))
        if step not in range(2, 7):  # the gap spans a restart
            frames, twin = env.render(), copy.deepcopy(env)
            for row, frame in enumerate(frames):
                recording = original(twin._battles, row)
                assert np.array_equal(frame, Viewer(recording).frame(recording.cycles))
    assert len(rereads) == 2 * 3  # once for each row and episode


def test_copies_render_alike():
    env = skirmish(render_mode="rgb_array")
    env.reset(seed=0)
    env.render()
    env.step([KNIGHT] * 3)
    copies = env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    for each in copies:
        each.step([KNIGHT] * 3)
    assert len({each.render().tobytes() for each in copies}) == 1


def test_a_window_moves_smoothly_and_shows_no_frame_twice(monkeypatch):
    shown = []
    monkeypatch.setattr(Window, "show", lambda _, frame, fps: shown.append(frame.tobytes()))
    env = skirmish(render_mode="human")
    for _ in range(2):
        env.reset(seed=0)
        env.render()
        env.step([KNIGHT] * 3)
        env.render()
    assert len(shown) == 2 * 11 and all(a != b for a, b in pairwise(shown))


def test_drawing_survives_pygame_quit():
    viewer = staged()
    viewer.frame(0)
    pygame.quit()
    assert count(viewer.frame(1, labels={"archer_0": "new words"}), SIDES[0], 3)


def test_a_replay_is_drawn_with_no_display_and_no_engine(replay, tmp_path):
    save_replay(tmp_path / "a.replay", replay)
    program = """import sys, zlib
from wargus_lite.battle.drawing import Viewer
from wargus_lite.battle.replay import load_replay
print(zlib.crc32(Viewer(load_replay("a.replay").recording).frame(400.5)), "numba" in sys.modules)"""
    bare = {
        name: value
        for name, value in os.environ.items()
        if "SDL" not in name and "DISPLAY" not in name
    }
    result = subprocess.run(
        [sys.executable, "-c", program], env=bare, cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout == f"{zlib.crc32(Viewer(replay.recording).frame(400.5))} False\n"
    assert not result.stderr
