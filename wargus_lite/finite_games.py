"""Finite games by the names that the commands take, and the game of a saved policy."""

import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from wargus_lite import model_file_v0, tiger_v0, uav_mission_v0, uav_pursuit_v0
from wargus_lite.common.errors import InputError
from wargus_lite.tabular import Game, SavedPolicy
from wargus_lite.tabular.exact.point_based.solver import MAX_DISCOUNT, check_endless
from wargus_lite.tabular.files.reader import read_model, read_text
from wargus_lite.tabular.match import Match
from wargus_lite.tabular.policy_tree import named_nodes, policy_tree
from wargus_lite.tabular.saved_policy import ENDLESS, steps_that_count

__all__ = ["Match", "load_match", "match_arguments", "named_nodes", "policy_tree"]

# What makes the game, with which arguments, and the options that it takes.
NAMED: dict[str, tuple[Callable[..., Game], dict[str, Any], tuple[str, ...]]] = {
    "tiger": (tiger_v0.game, {}, ("rivalry", "public_growl")),
    "dec-tiger": (tiger_v0.game, {"cooperative": True}, ("public_growl",)),
    "uav-pursuit": (uav_pursuit_v0.game, {}, ("width", "height")),
    "uav-mission": (uav_mission_v0.game, {}, ("width", "height")),
}
_GAME_OPTIONS = "rivalry", "public_growl", "width", "height", "mean_reward"


def load_match(
    game: str,
    horizon: int | str | None = None,
    opponent: str | None = None,
    centralized: bool = False,
    discount: float | None = None,
    model_text: str | None = None,
    opponent_text: str | None = None,
    **options: Any,
) -> Match:
    """Set up a game as `solve` and `search` do.

    Args:
        game: `tiger`, `dec-tiger`, `uav-pursuit`, `uav-mission`, or a model file's path.
        horizon: Steps in an episode; by default the game's own. "inf" is for `solve_endless`.
        opponent: One of the game's, "mixed", "random", or a run of `solve` or `search`.
        centralized: Whether a team with no opponent pools what it sees.
        discount: From 0 to 1; by default the one that a model file states, or else 1.
        model_text: The model file's content, in place of reading it.
        opponent_text: Likewise, the content of the opponent's `policy.json`.
        **options: `rivalry` and `public_growl` for Tiger; `width` and `height` for the UAVs.

    Returns:
        The game, and who learns in it.
    """
    source: dict[str, Any]
    if model_text is None and (known := _known_name(game)):
        build, settings, accepted = NAMED[known]
        source = {"game": known}
    elif model_text is not None or Path(game).exists():
        text = read_text(game) if model_text is None else model_text
        build, settings, accepted = model_file_v0.game, {"path": game, "text": text}, ()
        source = {"game": str(game), "model_text": text}
        discount = read_model(game, text).discount if discount is None else discount
    else:
        raise InputError(f"{game} is neither a file nor one of {', '.join(NAMED)}")
    given = given_options(game, options, accepted)
    discount = 1.0 if discount is None else discount
    if endless := horizon in (ENDLESS, math.inf):
        if build is uav_mission_v0.game:
            raise InputError("the mission's horizon is its fuel, so it needs one")
        horizon = steps_that_count(discount) if 0 <= discount <= MAX_DISCOUNT else 1
    built = build(**settings, **given, **({} if horizon is None else {"horizon": horizon}))
    if opponent is None and not built.cooperative:
        opponent = next(iter(built.opponents))
    if centralized and opponent:
        raise InputError(
            "pooling, as by --centralized or mces-mp, is for a team with no opponent: "
            "dec-tiger, or a file"
        )
    saved, against = saved_opponent(opponent, opponent_text, (*built.opponents, "mixed", "random"))
    if saved and len(built.model.names.agents) == 1:
        raise InputError("a game of one agent takes no opponent")
    others = saved.opponent(built) if saved else opponent
    built.seat(others)  # refuses an unknown one now
    source |= given | against
    source |= {"horizon": ENDLESS if endless else built.horizon}
    source |= {"centralized": centralized, "discount": discount}
    match = Match(built, others, centralized, discount, source, endless)
    if endless:
        check_endless(discount, len(match.names.agents))
    return match


def match_arguments(
    policy: SavedPolicy, game: str | None = None, opponent: str | None = None
) -> dict[str, Any]:
    """Say what a saved policy was made for.

    Args:
        policy: The policy.
        game: A game in place of its own.
        opponent: An opponent in place of its own.

    Returns:
        The arguments of `load_match`.
    """
    source = policy.source
    keys = ["game", "horizon", "opponent", "centralized", "discount"]
    keys += ["model_text"] * (game is None) + ["opponent_text"] * (opponent is None)
    if game is None or _known_name(game) == _known_name(source["game"]):
        keys += _GAME_OPTIONS
    arguments = {key: source[key] for key in keys if key in source}
    return arguments | {"game": game or source["game"], "opponent": opponent or source["opponent"]}


def is_known(game: str) -> bool:
    """Whether `load_match` takes this name."""
    return bool(_known_name(game)) or Path(game).exists()


def given_options(
    game: str, options: Mapping[str, Any], accepted: Collection[str]
) -> dict[str, Any]:
    """Those that are None or False count as not given."""
    given = {key: own for key, own in options.items() if own is not None and own is not False}
    for key in given.keys() - set(accepted):
        raise InputError(f"--{key.replace('_', '-')} does not apply to {game}")
    return given


def saved_opponent(
    name: str | None, text: str | None, own: Collection[str]
) -> tuple[SavedPolicy | None, dict[str, Any]]:
    """The policy, if that is what this names, and the opponent's part of a source."""
    if text is not None:
        policy = SavedPolicy.from_text(text, f"the stored opponent {name}")
    elif name is None or name in own or not (Path(name).exists() or Path(name).suffix):
        return None, {"opponent": name}
    else:
        policy = SavedPolicy.load(name)
    # Without its own opponent, so that a chain of best responses does not grow.
    brief = {key: policy.source[key] for key in ("game", "horizon")}
    brief |= {"discount": policy.source["discount"]} if policy.endless else {}
    return policy, {"opponent": name, "opponent_text": replace(policy, source=brief).text()}


def _known_name(name: str) -> str | None:
    """Registry ids, such as wargus_lite/UavPursuit-v0, name the same games."""
    plain = re.sub(r"^wargus_lite/|[-_]v0$|[-_]", "", str(name).lower())
    return next((known for known in NAMED if known.replace("-", "") == plain), None)
