"""The battle's rules, slowly and plainly: every unit on every cycle, and no code of the engine."""

import math
from functools import cache
from types import SimpleNamespace

COMPASS = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)]
GUARD, HUNT, RUSH, STAND, PASSIVE, FOCUS, KITE, RAID, STALK, DODGE = range(10)
BLADE, ARROW, BOLT = range(3)


class Dice:
    """SplitMix64, as published by Steele, Lea and Flood."""

    def __init__(self, word):
        self.word = word

    def below(self, bound):
        self.word = bits = (self.word + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return ((bits ^ bits >> 31) >> 11) * bound >> 53


class Unit:
    def __init__(self, placed, commanded):
        vars(self).update({name: int(placed[name]) for name in placed.dtype.names})
        self.hit_points = self.max_hit_points if self.present and not self.arrives else 0
        self.awaited = bool(self.present and self.arrives)
        self.mana, self.lowest = self.start_mana, self.max_hit_points
        self.post = self.at = self.post_x, self.post_y
        self.commanded = commanded and self.attack_cycles > 0
        self.target = self.heading = self.provoker = self.swing = self.shot = self.goal = None
        self.busy_until = self.reloaded_at = self.looked_in = self.searched_until = -1
        self.reward = 0.0

    @property
    def tiles(self):
        return square(self.at, self.size)

    def reaches(self, other):
        return self.min_range <= distance(self.tiles, other.tiles) <= self.range

    def heals(self, other):
        return self.heal_range and other.side == self.side

    def could_restore(self, other):
        if not other.walk_cycles or other.missile == BOLT:
            return 0
        return min(self.mana // self.heal_cost, other.max_hit_points - other.hit_points)

    def neighbours(self, tile):
        east = -1 if self.side else 1
        return [(tile[0] + east * dx, tile[1] + dy) for dx, dy in COMPASS]


@cache
def square(corner, size):
    return tuple((corner[0] + dx, corner[1] + dy) for dx in range(size) for dy in range(size))


def distance(tiles, others):
    return int(min(math.dist(tile, other) for tile in tiles for other in others))


def steps_from(sources, floor):
    """Breadth-first search in eight directions."""
    steps, queue = dict.fromkeys(sources, 0), list(sources)
    for x, y in queue:
        for dx, dy in COMPASS:
            if (near := (x + dx, y + dy)) in floor and near not in steps:
                steps[near] = steps[x, y] + 1
                queue.append(near)
    return steps


class Reference:
    def __init__(self, scenario, word, reward="attackers", fog=False, both=False):
        self.units = [Unit(placed, both or placed["side"] == 0) for placed in scenario.units]
        self.height, self.width = scenario.ground.shape
        self.floor = {
            (x, y)
            for y, row in enumerate(scenario.ground.tolist())
            for x, kind in enumerate(row)
            if kind < 2
        }
        for unit in self.units:
            if unit.present and not unit.walk_cycles:
                self.floor -= set(unit.tiles)
        self.worth, self.credit, self.fog = scenario.rewards, reward, fog
        self.dice, self.cycle, self.losers, self.fields = Dice(word), 0, set(), {}
        first = self.dice.below(2)
        self.turns = sorted(self.units, key=lambda unit: unit.side != first)
        pooled = [unit for unit in self.units if unit.behaviours]
        draw = self.dice.below(2**53) if pooled else None
        for unit in pooled:
            pool = [behaviour for behaviour in range(10) if unit.behaviours & 2**behaviour]
            unit.behaviour = pool[draw * len(pool) // 2**53]

    def living(self, side=None):
        return [unit for unit in self.units if unit.hit_points and side in (None, unit.side)]

    def sees(self, unit, other):
        in_sight = distance(unit.tiles, other.tiles) <= unit.sight
        return other.hit_points > 0 and (not self.fog or not other.walk_cycles or in_sight)

    def legal(self, unit, action):
        if action < len(self.units):
            other = self.units[action]
            return other is unit or (unit.hit_points > 0 and self.sees(unit, other))
        tile = unit.neighbours(unit.at)[action - len(self.units)]
        return unit.hit_points > 0 and unit.walk_cycles > 0 and tile in self.floor

    def step(self, actions):
        """`actions` maps rows to actions."""
        for unit in self.units:
            unit.reward = 0.0
        for row, action in actions.items():
            unit = self.units[row]
            unit.target = unit.heading = None
            if action != row and self.legal(unit, action):
                if action < len(self.units):
                    unit.target = self.units[action]
                else:
                    unit.heading = action - len(self.units)
        for _ in range(30):
            for unit in self.turns:
                if not self.losers:
                    self.take_turn(unit)
            self.cycle += 1
        for unit in () if self.losers else self.units:
            if unit.hit_points:
                unit.mana = min(unit.mana + 1, unit.max_mana)
            elif unit.awaited and unit.arrives <= self.cycle // 30:
                self.arrive(unit)

    def arrive(self, unit):
        steps = steps_from([unit.post], self.floor)
        free = self.free_tiles() & set(steps)
        if not free:
            return
        unit.at = min(free, key=lambda tile: (steps[tile], tile[1], tile[0]))
        unit.hit_points, unit.awaited = unit.max_hit_points, False

    def take_turn(self, unit):
        free = self.cycle >= unit.busy_until and not unit.shot
        if unit.hit_points and unit.attack_cycles and free:
            self.decide(unit)
        if unit.hit_points and unit.swing and unit.swing.cycle == self.cycle:
            self.release(unit)
        if unit.shot and unit.shot.cycle == self.cycle:
            self.land(unit)

    def decide(self, unit):
        walks = unit.walk_cycles > 0 and (unit.commanded or unit.behaviour not in (STAND, PASSIVE))
        step = self.cycle // 30
        if not unit.commanded and (unit.looked_in < step or not unit.target or not walks):
            unit.looked_in = step
            self.look(unit, walks)
        unit.busy_until = 30 * (step + 1)
        healing = unit.target and unit.heals(unit.target)
        if unit.heading is not None:
            unit.goal = None
            self.walk(unit, unit.neighbours(unit.at)[unit.heading])
        elif not unit.commanded and walks and (refuge := self.refuge(unit)):
            unit.goal = None
            self.walk(unit, refuge)
        elif healing and distance(unit.tiles, unit.target.tiles) <= unit.heal_range:
            unit.goal = None
            if unit.could_restore(unit.target):
                self.attack(unit, unit.target)
        elif unit.target and not healing and unit.reaches(unit.target):
            self.attack(unit, unit.target)
        elif not unit.target and (unit.commanded or unit.at == unit.post):
            unit.goal = None
        elif walks:
            goal = (unit.post,), 0, 0
            if unit.target:
                goal = unit.target.tiles, unit.min_range, unit.range
            if healing:
                goal = unit.target.tiles, 0, unit.heal_range
            moved = self.walk(unit, self.next_tile(unit, goal))
            if not moved and not unit.commanded:
                obstacle = self.favourite(unit, filter(unit.reaches, self.living(0)))
                if obstacle:
                    self.attack(unit, obstacle)

    def look(self, unit, walks):
        if walks and not unit.target and unit.provoker and unit.provoker.hit_points:
            unit.target = unit.provoker
        unit.provoker = None

        def noticed(other):
            if not walks:
                return unit.behaviour != PASSIVE and unit.reaches(other)
            close = distance(unit.tiles, other.tiles) <= unit.reaction
            return close or other is unit.target or unit.behaviour not in (GUARD, HUNT)

        favourite = self.favourite(unit, filter(noticed, self.living(0)))
        unit.target = self.patient(unit) or self.leaders_target(unit) or favourite

    def patient(self, unit):
        if not unit.heal_range or unit.behaviour == PASSIVE:
            return None
        needy = [
            other
            for other in self.living(1)
            if other is not unit
            and other.hit_points * 10 < other.max_hit_points * 9
            and distance(unit.tiles, other.tiles) <= unit.heal_range
            and unit.could_restore(other)
        ]
        return max(needy, key=lambda other: other.max_hit_points - other.hit_points, default=None)

    def leaders_target(self, unit):
        if unit.behaviour != FOCUS or not unit.walk_cycles:
            return None
        for leader in self.units[: self.units.index(unit)]:
            target = leader.target if leader.side and leader.behaviour == FOCUS else None
            if target and not target.side and distance(unit.tiles, target.tiles) <= unit.reaction:
                return target
        return None

    def refuge(self, unit):
        def feared(other):
            if other.target is not unit or distance(unit.tiles, other.tiles) > other.range + 1:
                return False
            if unit.behaviour == KITE:
                return other.range < unit.range
            return unit.behaviour == DODGE and unit.hit_points < unit.max_hit_points / 2

        def gap(tile, other):
            return min(math.dist(tile, theirs) for theirs in other.tiles)

        threat = min(filter(feared, self.living(0)), key=lambda o: gap(unit.at, o), default=None)
        if not threat:
            return None
        free = [tile for tile in unit.neighbours(unit.at) if tile in self.free_tiles()]
        best = max([unit.at, *free], key=lambda tile: gap(tile, threat))
        return None if best == unit.at else best

    def favourite(self, unit, candidates):
        def appeal(other):
            worth = -other.hit_points if unit.behaviour in (HUNT, STALK) else other.priority
            if unit.behaviour == RAID:
                worth = 10 * other.priority + 10**9 * other.objective
            return worth - 3 * distance(unit.tiles, other.tiles)

        return max(candidates, key=appeal, default=None)

    def free_tiles(self):
        return self.floor - {unit.at for unit in self.living()}

    def walk(self, unit, tile):
        moved = tile in self.free_tiles()
        unit.at = tile if moved else unit.at
        unit.busy_until = self.cycle + (unit.walk_cycles if moved else 15)
        return moved

    def steps_to(self, goal):
        if goal not in self.fields:
            tiles, near, far = goal
            around = square((tiles[0][0] - far, tiles[0][1] - far), 2 * far + len(tiles))
            ends = [t for t in self.floor & set(around) if near <= distance([t], tiles) <= far]
            self.fields[goal] = steps_from(ends, self.floor)
        return self.fields[goal]

    def next_tile(self, unit, goal):
        steps, free = self.steps_to(goal), self.free_tiles()
        if unit.at not in steps:
            return None
        if unit.goal != goal:
            unit.goal, unit.record, unit.searched_until = goal, math.inf, -1
        unit.record = min(unit.record, steps[unit.at])
        better = [t for t in unit.neighbours(unit.at) if t in free and steps[t] < unit.record]
        if better:
            centre = [sum(axis) / len(axis) for axis in zip(*goal[0], strict=True)]
            return min(better, key=lambda t: (t[0] - centre[0]) ** 2 + (t[1] - centre[1]) ** 2)
        if self.cycle < unit.searched_until:
            return None
        ways, seen = [[unit.at]], set()
        for searched, way in enumerate(ways):
            for tile in unit.neighbours(way[-1]) if searched < 96 else ():
                if tile in free and tile not in seen:
                    if steps[tile] < unit.record:
                        return [*way, tile][1]
                    seen.add(tile)
                    ways.append([*way, tile])
        unit.searched_until, unit.record = self.cycle + 60, steps[unit.at]
        return None

    def attack(self, unit, victim):
        unit.goal = None
        unit.swing = SimpleNamespace(victim=victim, cycle=self.cycle + unit.release_cycle)
        unit.busy_until = unit.reloaded_at = self.cycle + unit.attack_cycles

    def release(self, unit):
        victim, unit.swing = unit.swing.victim, None
        if victim.hit_points and unit.heals(victim):
            restored = unit.could_restore(victim)
            victim.hit_points += restored
            unit.mana -= restored * unit.heal_cost
        elif victim.hit_points:
            flight = (
                distance(unit.tiles, victim.tiles) * {BLADE: 0, ARROW: 1, BOLT: 2}[unit.missile]
            )
            spot = min(victim.tiles, key=lambda tile: math.dist(tile, unit.at))
            unit.shot = SimpleNamespace(victim=victim, spot=spot, cycle=self.cycle + flight)

    def land(self, unit):
        shot, unit.shot = unit.shot, None
        for other in self.living():
            if unit.missile != BOLT:
                if other is shot.victim:
                    self.hit(unit, other, 1)
            elif other is not unit and (miss := distance([shot.spot], other.tiles)) <= 1:
                self.hit(unit, other, 4 if miss else 1)
        if len(self.losers) == 1:
            self.pay_victory(unit)

    def hit(self, unit, victim, divisor):
        most = max(unit.basic_damage - victim.armor, 1) + unit.piercing_damage
        rolls = range(most, math.ceil(most / 2) - 1, -1)
        damage = min(rolls[self.dice.below(len(rolls))] // divisor, victim.hit_points)
        victim.hit_points -= damage
        worth = self.worth["friendly_kill" if victim.side == unit.side else "kill"]
        fresh = max(victim.lowest - victim.hit_points, 0)
        victim.lowest = min(victim.lowest, victim.hit_points)
        if self.credit == "damage" and unit.hit_points:
            unit.reward += worth * fresh / victim.max_hit_points
        if self.credit == "shares" and unit.hit_points:
            side = [other for other in self.units if other.side == victim.side and other.present]
            unit.reward += worth * fresh / sum(other.max_hit_points for other in side)
        if not victim.target and victim.side != unit.side and unit.hit_points:
            victim.provoker = unit
        if not victim.hit_points:
            self.bury(unit, victim, worth)

    def bury(self, killer, victim, worth):
        own = [unit for unit in self.units if unit.side == victim.side and unit.present]
        objectives = [unit.hit_points or unit.awaited for unit in own if unit.objective]
        disarmed = not any(unit.hit_points and unit.attack_cycles for unit in own)
        if (objectives and not any(objectives)) or (victim.side == 0 and disarmed):
            if self.losers != {victim.side} and victim.side != killer.side:
                worth = 0
            self.losers.add(victim.side)
        everyone = [unit for unit in self.units if unit.side == killer.side]
        living = self.living(killer.side)
        attackers = [unit for unit in living if unit.target is victim and not unit.heals(victim)]
        credited = {
            "attackers": [unit for unit in living if unit is killer or unit in attackers],
            "shares": [],
            "killer": [unit for unit in living if unit is killer],
            "team": everyone,
            "damage": [],
        }
        for unit in credited[self.credit]:
            unit.reward += worth
        for unit in own if self.credit == "team" else [victim]:
            unit.reward += self.worth["death"] / (len(own) if self.credit == "shares" else 1)
        for unit in self.units:
            if unit is victim or unit.target is victim:
                unit.target = None

    def pay_victory(self, last_blow):
        for unit in self.units:
            credited = unit.hit_points and (self.credit != "killer" or unit is last_blow)
            if unit.side not in self.losers and (credited or self.credit == "team"):
                agents = sum(other.attack_cycles > 0 for other in self.living(unit.side))
                unit.reward += self.worth["win"] / (
                    max(agents, 1) if self.credit == "shares" else 1
                )

    def window(self, unit):
        east = -1 if unit.side else 1
        return [
            [
                bool(unit.hit_points)
                and (unit.at[0] + east * dx, unit.at[1] + dy) not in self.floor
                for dx in range(-4, 5)
            ]
            for dy in range(-4, 5)
        ]

    def view(self, observer):
        """One unit's observation, as a dict of columns for each row that is not all zero."""
        seen = [u for u in self.units if observer.hit_points and self.sees(observer, u)]
        return {self.units.index(unit): self.columns(observer, unit, seen) for unit in seen}

    def columns(self, observer, unit, seen):
        def squash(quantity, half):
            return quantity / (quantity + half)

        others = [other for other in seen if other is not unit]
        towers = [o for o in others if o.side != observer.side and not o.walk_cycles]
        allies = [o for o in others if o.side == observer.side and o.commanded]
        x = (unit.at[0] + unit.size / 2) / self.width
        period = unit.attack_cycles or math.inf
        return {
            "alive": 1,
            "enemy": unit.side != observer.side,
            "objective": unit.objective,
            "x": 1 - x if observer.side else x,
            "y": (unit.at[1] + unit.size / 2) / self.height,
            "hit_points": unit.hit_points / unit.max_hit_points,
            "max_hit_points": squash(unit.max_hit_points, 100),
            "armor": squash(unit.armor, 10),
            "speed": squash(30 / (unit.walk_cycles or math.inf), 2),
            "range": squash(unit.range * bool(unit.attack_cycles), 8),
            "damage": squash(unit.basic_damage + unit.piercing_damage, 20),
            "attack_rate": squash(30 / period, 1),
            "cooldown": max(unit.reloaded_at - self.cycle, 0) / period,
            "attackers": squash(sum(other.target is unit for other in others), 4),
            "towers_covering": squash(
                sum(t.attack_cycles > 0 and t.reaches(unit) for t in towers), 1
            ),
            "allies_near": squash(sum(distance(a.tiles, unit.tiles) <= 4 for a in allies), 4),
            "distance": squash(distance(observer.tiles, unit.tiles), 8),
            "self": unit is observer,
            "target": unit is observer.target,
            "heal_range": squash(unit.heal_range, 8),
            "healing": squash(unit.mana // unit.heal_cost if unit.heal_range else 0, 20),
        }
