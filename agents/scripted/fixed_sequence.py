"""The best fixed action sequence that a search finds: how far memorising gets on a map."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from agents.common.policy import Observation
from agents.evaluation.battles import MakeEnv, play_once
from agents.evaluation.seeds import derive
from agents.scripted.policies import Script

_ROWS = 64
_MUTATIONS = 200


class FixedSequence:
    """Plays the same actions whatever it sees, and repeats the last when they run out."""

    def __init__(self, actions: np.ndarray) -> None:
        """`actions` is (steps, agents)."""
        self.actions = actions
        self._step = 0

    def reset(self) -> None:
        self._step = 0

    def __call__(self, observation: Observation) -> np.ndarray:
        actions = self.actions[min(self._step, len(self.actions) - 1)]
        self._step += 1
        return np.broadcast_to(actions, observation["action_mask"].shape[:-1])


def best_fixed_sequence(
    make_env: MakeEnv, seed: int, battles: Sequence[int] | None = None
) -> FixedSequence:
    """Start from the role script's games and plain sweeps, and climb by rewriting stretches."""
    env = make_env(num_envs=_ROWS)
    random = np.random.default_rng(derive(seed, "sequence"))
    seeds = [derive(seed, "sequence", row) for row in range(_ROWS)]
    options = None if battles is None else {"battle": battles[:_ROWS]}
    script = Script("roles", env.metadata)
    recorded = []

    def recording(observation: Observation) -> np.ndarray:
        recorded.append(script(observation))
        return recorded[-1]

    def merit(actions: np.ndarray) -> tuple[float, float]:
        outcomes = play_once(FixedSequence(actions), env, seeds, options)
        return outcomes.won.mean(), outcomes.returns.mean()

    lengths = play_once(recording, env, seeds, options).steps
    steps = np.minimum(np.arange(len(recorded))[:, None], lengths - 1)
    games = np.array(recorded)[steps, np.arange(_ROWS)].swapaxes(0, 1)
    enemies = np.flatnonzero(env.metadata["unit_is_enemy"])
    starts = [*games, *_sweeps(enemies, *games.shape[1:])]
    score, best = max(((merit(start), start) for start in starts), key=lambda pair: pair[0])
    for _ in range(_MUTATIONS):
        if score[0] == 1:
            break
        mutant = best.copy()
        first = random.integers(len(best))
        stretch = slice(first, first + random.integers(3, 60))
        units = _neighbours(best, random)
        donor = games[random.integers(_ROWS), stretch, units]
        mutant[stretch, units] = donor if random.random() < 0.5 else random.choice(enemies)
        if (found := merit(mutant)) >= score:
            score = found
            best = mutant
    return FixedSequence(best)


def _sweeps(enemies: np.ndarray, steps: int, agents: int) -> Iterator[np.ndarray]:
    """Everyone goes through the enemies in the order of their rows, dwelling on each alike."""
    for first, dwell in product(range(len(enemies)), (4, 8, 14, 25)):
        order = np.minimum(first + np.arange(steps) // dwell, len(enemies) - 1)
        yield np.tile(enemies[order][:, None], agents)


def _neighbours(actions: np.ndarray, random: np.random.Generator) -> slice:
    """A run of agents, since those of one type stand together."""
    first, last = np.sort(random.integers(actions.shape[1], size=2))
    return slice(first, last + 1)
