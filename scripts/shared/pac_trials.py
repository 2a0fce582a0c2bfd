"""One trial of pac-table: a search in the paper's setting, audited by the exact evaluator."""

from functools import cache
from typing import Any

import numpy as np

from agents.evaluation.seeds import derive
from agents.mces import Settings
from agents.mces.table import PAPER_SETTINGS
from wargus_lite.tabular.exact.audit import audit, pruning_regret
from wargus_lite.tabular.exact.centralized import solve_centralized
from wargus_lite.tabular.exact.values import action_values, table_value
from wargus_lite_scripts.output import digest
from wargus_lite_scripts.shared.finite_games import Match, load_match

HORIZON = 3
_GAME_OPTIONS = {"tiger": {"rivalry": 0.5, "public_growl": True}, "uav-pursuit": {}}


def run_trial(game: str, opponent: str, method: str, seed: int, pruned: bool) -> dict[str, Any]:
    """Single opponents take turns by seed. One seed gives every method the same start."""
    names = list(_match(game, "mixed").game.opponents)
    match = _match(game, names[seed % len(names)] if opponent == "single" else "mixed")
    epsilon, delta, prune = PAPER_SETTINGS[game]
    settings = Settings(method, epsilon, delta, prune if pruned else 0.0)
    result = match.search(settings, derive(seed, game, opponent))
    if result.ending == "interrupted":
        raise KeyboardInterrupt  # half a trial must not be kept
    model = match.single_agent
    policy = result.policy
    kept = result.pruning.kept
    checked = audit(model, HORIZON, result.start, result.moves, kept, result.tolerance)
    reached = action_values(model, policy, HORIZON).reach > 0
    return {
        "game": game,
        "opponent": opponent,
        "method": method,
        "seed": seed,
        "moves": len(result.moves),
        "samples_per_transform": result.samples_per_transform,
        "mean_k": result.mean_k,
        "env_steps": result.env_steps,
        "value": table_value(model, policy, HORIZON),
        "best_value": solve_centralized(model, HORIZON).value,
        "guarantee_held": checked.held and result.certified,
        "start_value": table_value(model, result.start, HORIZON),
        "opponent_policy": match.opponent,
        "certified": result.certified,
        "sequences_kept": int(kept.sum()),
        "regret": pruning_regret(model, HORIZON, policy, kept),
        "regret_bound": result.regret_bound,
        "policy": "p" + digest(np.where(reached, policy, -1).astype("<i8").tobytes()),
    }


@cache
def _match(game: str, opponent: str) -> Match:
    return load_match(game, HORIZON, opponent, **_GAME_OPTIONS[game])
