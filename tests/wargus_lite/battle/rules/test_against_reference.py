"""The engine equals the plain reference, step by step: units, rewards, masks and observations."""

import itertools

import numpy as np
import pytest

from tests.wargus_lite.battle.rules.reference import Reference
from wargus_lite import battle_v0
from wargus_lite.battle.catalogue import MAPS, load_scenario
from wargus_lite.battle.scenarios.reader import parse_scenario
from wargus_lite.common.rng import seed_word

REWARDS = "attackers", "killer", "team", "damage", "shares"
BEHAVIOURS = "guard", "hunt", "rush", "stand", "passive", "focus", "kite", "raid", "stalk", "dodge"


def compare(source, seed, steps, reward="attackers", both=False, fog=False, moves=False):
    control = "both" if both else "team"
    options = {"reward": reward, "fog": fog, "moves": moves, "control": control, "terrain": moves}
    env = battle_v0.parallel_env(source, max_cycles=steps, **options)
    reference = Reference(load_scenario(source), seed_word(seed), reward, fog, both)
    rows = {name: row for row, name in enumerate(env.metadata["unit_names"])}
    rng, actions = np.random.default_rng(seed), {}
    observations, _ = env.reset(seed=seed)
    while env.agents:
        actions = {a: order(observations[a], actions.get(a), rng) for a in env.agents}
        observations, rewards, terminations, _, infos = env.step(actions)
        reference.step({rows[agent]: action for agent, action in actions.items()})
        check_state(env, reference)
        for agent in actions:
            unit = reference.units[rows[agent]]
            assert rewards[agent] == pytest.approx(unit.reward)
            assert terminations[agent] == bool(reference.losers or not unit.hit_points)
            assert infos[agent]["won"] == (reference.losers == {1 - unit.side})
        alive = {
            row for row, unit in enumerate(reference.units) if unit.hit_points and unit.commanded
        }
        assert not env.agents or {rows[agent] for agent in env.agents} == alive
        agent = rng.choice(list(observations))
        check_observation(env, observations[agent], reference, reference.units[rows[agent]])
    return reference


def order(observation, last, rng):
    """Mostly stay on an enemy, so that battles are fought; sometimes do anything, even masked."""
    mask, enemies = observation["action_mask"], np.flatnonzero(observation["observation"][:, 1])
    table = observation["observation"]
    if table.shape[1] > 19 and table[table[:, 17].argmax(), 19] and rng.random() < 0.4:
        return int(rng.choice(np.flatnonzero(table[:, 0] - table[:, 1])))  # a healer, on a friend
    if rng.random() < 0.1 or not len(enemies):
        return int(rng.integers(len(mask)))
    return last if last in enemies and rng.random() < 0.95 else int(rng.choice(enemies))


def check_state(env, reference):
    fields, state = env.metadata["state_fields"], env.state()
    if env.metadata["terrain"]:
        state, ground = np.split(state, [len(reference.units) * len(fields)])
        state = state.reshape(-1, len(fields))
        open_tiles = np.argwhere(ground.reshape(reference.height, reference.width).T == 0)
        assert set(map(tuple, open_tiles.tolist())) == reference.floor
    expected = np.zeros((len(state), 4))
    for row, unit in enumerate(reference.units):
        target = reference.units.index(unit.target) + 1 if unit.target else 0
        x, y = np.add(unit.at, unit.size / 2) / (reference.width, reference.height)
        if unit.hit_points:
            expected[row] = unit.hit_points / unit.max_hit_points, x, y, target / len(state)
    columns = [fields.index(name) for name in ("hit_points", "x", "y", "target_row")]
    np.testing.assert_allclose(state[:, columns], expected, atol=1e-6)


def check_observation(env, observation, reference, unit):
    expected = np.zeros_like(observation["observation"])
    for row, columns in reference.view(unit).items():
        expected[row] = [columns[name] for name in env.metadata["observation_fields"]]
    np.testing.assert_allclose(observation["observation"], expected, atol=1e-6)
    if env.metadata["terrain"]:
        assert observation["terrain"].tolist() == reference.window(unit)
    mask = observation["action_mask"].tolist()
    assert mask == [reference.legal(unit, action) for action in range(len(mask))]


def random_scenario(rng, width, height, units):
    """Cluttered ground and odd unit types, drawn again until the file is accepted."""
    while True:
        ground = rng.choice(list(".T~"), (height, width), p=[0.8, 0.1, 0.1])
        ground[:3, :3] = ground[-3:, -3:] = "."
        free = [[x, y] for y, x in np.argwhere(ground == ".").tolist() if 3 <= x < width - 3]
        spots = rng.permutation(free)[:units].tolist()
        lines = ['ground = """', *map("".join, ground), '"""']
        lines.append(f'win = "{(win := rng.choice(["all", "target"]))}"')
        lines.append("rewards = {kill = 1.5, friendly_kill = -0.7, death = -2.1, win = 13}")
        lines += ["[types.odd]", *(f"{key} = {value!r}" for key, value in odd_type(rng).items())]
        kinds = "archer", "footman", "ballista", "knight", "ranger", "paladin", "odd", "odd"
        for side, spot in zip(itertools.cycle(["team", "enemy"]), spots):
            lines += [f"[[{side}]]", f'type = "{rng.choice(kinds)}"', f"at = {spot}"]
            if side == "enemy":
                lines.append(f"behaviour = {rng.choice(BEHAVIOURS, rng.integers(1, 4)).tolist()}")
                lines += [f"arrives = {rng.integers(1, 12)}"] * (rng.random() < 0.25)
        for side, spot in ("team", [0, 0]), ("enemy", [width - 3, height - 3]):
            building = rng.choice(["tower", "cannon_tower", "lumbermill"])
            lines += [f"[[{side}]]", f'type = "{building}"', f"at = {spot}"]
            lines += ["target = true"] * (win == "target" and (side == "enemy" or units % 2 == 1))
        try:
            return parse_scenario("\n".join(lines))
        except ValueError as error:
            if "out of reach" not in str(error) and "cannot arrive" not in str(error):
                raise


def odd_type(rng):
    def draw(low, high):
        return int(rng.integers(low, high + 1))

    period, reach = draw(1, 40), draw(1, 6)
    return {
        "hit_points": draw(1, 80),
        "armor": draw(0, 9),
        "basic_damage": draw(0, 30),
        "piercing_damage": draw(0, 5),
        "range": reach,
        "min_range": draw(0, reach),
        "sight": draw(0, 6),
        "reaction": draw(0, 6),
        "walk_cycles": draw(0, 40),
        "attack_cycles": period,
        "release_cycle": draw(0, period - 1),
        "heal_range": draw(0, 1) * draw(1, 5),
        "heal_cost": draw(1, 4),
        "max_mana": draw(20, 40),
        "start_mana": draw(0, 20),
        "missile": str(rng.choice(["none", "arrow", "bolt"])),
    }


def compare_random(seed):
    rng = np.random.default_rng(seed)
    scenario = random_scenario(rng, *rng.integers(10, 15, 2).tolist(), int(rng.integers(2, 18)))
    both, fog, moves = (rng.random(3) < 0.3).tolist()
    compare(scenario, seed, 40, REWARDS[seed % 5], both, fog, moves)


@pytest.mark.parametrize("name", [*MAPS, "generated:3", "generated:1000007"])
def test_stock_and_generated_battles(name):
    reference = compare(name, 0, 60)
    assert any(unit.present and not unit.hit_points for unit in reference.units)


@pytest.mark.parametrize(
    "name", ["siege:3", "skirmish:1000201", "skirmish:1000402", "two-fronts:5", "convoy:4"]
)
def test_the_families(name):
    reference = compare(name, 0, 40, "shares", fog=True, moves=True)
    assert any(unit.present and not (unit.hit_points or unit.awaited) for unit in reference.units)


@pytest.mark.parametrize("seed", range(40))
def test_random_battles_with_every_option(seed):
    compare_random(seed)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 400))
def test_many_more_random_battles(seed):
    compare_random(seed)


@pytest.mark.parametrize("units", [62, 63, 140])
def test_crowds_on_either_side_of_64_units(units):
    compare(random_scenario(np.random.default_rng(units), 22, 18, units), units, 8)
