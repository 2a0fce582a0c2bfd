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
from wargus_lite_scripts.shared.finite_games import Match, load_match, tables_of

HORIZON = 3
_GAME_OPTIONS: dict[str, Any] = {"tiger": {"rivalry": 0.5, "public_growl": True}, "uav-pursuit": {}}


def run_trial(
    game: str, opponent: str, method: str, seed: int, pruned: bool = True, frozen: bool = False
) -> dict[str, Any]:
    """Single opponents take turns by seed. One seed gives every method the same start."""
    names = list(_match(game, "mixed").game.opponents)
    match = _match(game, names[seed % len(names)] if opponent == "single" else "mixed")
    epsilon, delta, prune = PAPER_SETTINGS[game]
    settings = Settings(
        method, epsilon, delta, prune if pruned else 0.0, explore=0, frozen_belief=frozen
    )
    result = match.search(settings, derive(seed, game, opponent))
    if result.ending == "interrupted":
        raise KeyboardInterrupt  # half a trial must not be kept
    model = match.model
    tables, starts = tables_of(result), tables_of(result, at_the_start=True)
    kept = result.pruning.kept
    checked = audit(model, HORIZON, starts, result.moves, [kept], result.tolerance)
    reached = action_values(model, tables, HORIZON).reach > 0
    return {
        "game": game,
        "opponent": opponent,
        "method": method,
        "seed": seed,
        "moves": len(result.moves),
        "samples_per_transform": result.samples_per_transform,
        "mean_k": result.mean_k,
        "env_steps": result.env_steps,
        "value": table_value(model, tables, HORIZON),
        "best_value": solve_centralized(model, HORIZON).value,
        "guarantee_held": checked.held and result.certified,
        "start_value": table_value(model, starts, HORIZON),
        "opponent_policy": match.opponent,
        "certified": result.certified,
        "sequences_kept": int(kept.sum()),
        "regret": pruning_regret(model, HORIZON, tables[0], kept),
        "regret_bound": result.regret_bound,
        "policy": "p" + digest(np.where(reached, result.policy, -1).astype("<i8").tobytes()),
    }


@cache
def _match(game: str, opponent: str) -> Match:
    return load_match(game, HORIZON, opponent, **_GAME_OPTIONS[game])
