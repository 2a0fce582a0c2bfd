"""The reader against the engine's own figures, in every form and for any set of observers."""

import numpy as np
import pytest

from agents.common import InputError, flat_form, full_form, shared_form
from agents.common.observation.reader import Reader
from agents.scripted import Script
from wargus_lite import battle_v0

POOL = ["training", "transfer2", "skirmish:3"]


def played(steps, scenario=POOL, **options):
    env = battle_v0.vector_env(6, scenario, reward="shares", **options)
    script = Script("random", env.metadata)
    observation, infos = env.reset(seed=0)
    for _ in range(steps):
        observation, *_, infos = env.step(script(infos if "action_mask" in infos else observation))
    if "action_mask" in infos:
        observation = {"observation": observation, "action_mask": infos["action_mask"]}
    return env, observation


def as_lists(view):
    sight = view.sight()
    parts = view.units[view.table][sight], view.relations[sight], view.own_row, view.target
    return [part.tolist() for part in (*parts, view.alive, view.terrain)]


def test_it_gives_the_engines_tiles_and_hit_points():
    env, observation = played(25)
    view = Reader(env.metadata)(observation)
    units = env.unwrapped._battles.rows.units
    truth = units[np.arange(len(view.table)) // len(env.metadata["agent_names"])]
    sight = view.sight()
    assert len({tuple(size) for size in observation["map_size"][:, 0]}) > 1
    expected = {name: truth[name] for name in ("hit_points", "max_hit_points", "armor", "range")}
    expected |= {axis: truth[axis] + truth["size"] / 2 for axis in "xy"}
    expected["damage"] = truth["basic_damage"] + truth["piercing_damage"]
    for name, values in expected.items():
        assert view.by_observer(name)[sight] == pytest.approx(values[sight], rel=1e-5), name
    assert (sight == (truth["hit_points"] > 0))[view.alive].all()


@pytest.mark.parametrize("control", ["team", "both"])
@pytest.mark.parametrize("fog", [False, True])
def test_all_forms_read_alike_and_so_does_each_agent_alone(fog, control):
    options = {"fog": fog, "control": control, "time_and_size": True}
    env, full = played(25, **options)
    expected = as_lists(Reader(env.metadata)(full))
    for form in "shared", "flat":
        other, observation = played(25, observation=form, **options)
        assert as_lists(Reader(other.metadata)(observation)) == expected
    apart = {key: each.reshape(-1, *each.shape[2:]) for key, each in full.items()}
    assert as_lists(Reader(env.metadata)(apart)) == expected


def test_agents_of_several_battles_share_no_table():
    env, full = played(25, "generated")
    agents = len(env.metadata["agent_names"])
    chosen = np.arange(agents) % 6, np.zeros(agents, int)
    mixed = Reader(env.metadata)({key: each[chosen] for key, each in full.items()})
    assert as_lists(mixed) == as_lists(Reader(env.metadata)(full).only(chosen[0] * agents))


@pytest.mark.parametrize("fog", [False, True])
def test_the_forms_convert_into_each_other(fog):
    (env, full), (_, shared) = (
        played(25, fog=fog, observation=form) for form in ("full", "shared")
    )
    np.testing.assert_equal(full_form(shared, env.metadata), full)
    np.testing.assert_equal(shared_form(full, env.metadata), shared)


def test_what_cannot_be_read_is_refused():
    env, observation = played(0, time_and_size=False)
    with pytest.raises(InputError, match="needs map_size"):
        Reader(env.metadata)(observation)
    env, observation = played(0, "training", observation="shared", time_and_size=False)
    with pytest.raises(InputError, match="reads the observation's `elapsed`"):
        Script("expert", env.metadata)(observation)
    with pytest.raises(InputError, match="must be rows"):
        Reader(env.metadata)(observation | {"target": observation["target"] + 99})


@pytest.mark.parametrize("terrain", [False, True])
def test_a_flattened_observation_is_the_environments_flat_one(terrain):
    full, flat, shared = (
        battle_v0.vector_env(2, "siege", terrain=terrain, observation=form).reset(seed=0)[0]
        for form in ("full", "flat", "shared")
    )
    assert np.array_equal(flat_form(full), flat) and flat_form(full).dtype == flat.dtype
    assert np.array_equal(flat_form({key: each[1, 3] for key, each in full.items()}), flat[1, 3])
    with pytest.raises(InputError, match="full form"):
        flat_form(shared)
