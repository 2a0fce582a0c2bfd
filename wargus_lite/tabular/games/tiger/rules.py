"""The rules of multiagent Tiger (Gmytrasiewicz and Doshi) and Dec-Tiger, and the opponents."""

import itertools
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.model import Model, Names, Outcome, from_rules

LISTEN, OPEN_LEFT, OPEN_RIGHT = range(3)
SIDES = LEFT, RIGHT = range(2)
AGENTS = "agent_0", "agent_1"
STATES = "tiger-left", "tiger-right"
ACTIONS = "listen", "open-left", "open-right"
GROWLS = "growl-left", "growl-right"
CREAKS = "creak-left", "creak-right", "silence"

GROWL_ACCURACY, CREAK_ACCURACY = 0.85, 0.9
LISTENING, GOLD, EATEN = -1.0, 10.0, -100.0
_TRUE_CREAK = {OPEN_LEFT: 0, OPEN_RIGHT: 1, LISTEN: 2}
_START = [Outcome(0.5, side) for side in SIDES]


@lru_cache(maxsize=8)
def tiger_model(rivalry: float, public_growl: bool) -> Model:
    heard = [f"{growl} {creak}" for growl in GROWLS for creak in CREAKS]
    names = Names(AGENTS, STATES, [ACTIONS] * 2, [heard] * 2)
    return from_rules(names, _START, partial(_step, rivalry, public_growl))


@lru_cache(maxsize=2)
def dec_tiger_model(public_growl: bool) -> Model:
    names = Names(AGENTS, STATES, [ACTIONS] * 2, [GROWLS] * 2)
    return from_rules(names, _START, partial(_team_step, public_growl))


def opponents(observations: int) -> dict[str, Controller]:
    """Each heeds only the growls, and opens the other door once enough in a row agree."""
    return {
        "listener": Controller.blind(np.eye(len(ACTIONS))[LISTEN], observations),
        "patient": _opens_after(2, observations),
        "eager": _opens_after(1, observations),
    }


def _step(
    rivalry: float, public_growl: bool, tiger: int, actions: tuple[int, ...]
) -> Iterator[Outcome]:
    mine, theirs = actions
    own = _reward(tiger, mine), _reward(tiger, theirs)
    rewards = own[0] - rivalry * own[1], own[1] - rivalry * own[0]
    listening = mine == LISTEN, theirs == LISTEN
    creaks = np.outer(_creak_chances(mine, theirs), _creak_chances(theirs, mine))
    for placed, side in _placements(tiger, actions):
        for heard, growls in _growls(side, listening, public_growl):
            for pair, creaked in np.ndenumerate(creaks):
                seen = [len(CREAKS) * g + creak for g, creak in zip(growls, pair, strict=True)]
                yield Outcome(placed * heard * creaked, side, seen, rewards)


def _team_step(public_growl: bool, tiger: int, actions: tuple[int, ...]) -> Iterator[Outcome]:
    reward = _team_reward(tiger, actions)
    quiet = actions == (LISTEN, LISTEN)
    for placed, side in _placements(tiger, actions):
        for heard, growls in _growls(side, (quiet, quiet), public_growl):
            yield Outcome(placed * heard, side, growls, (reward, reward))


def _reward(tiger: int, action: int) -> float:
    if action == LISTEN:
        return LISTENING
    return EATEN if action == OPEN_LEFT + tiger else GOLD


def _team_reward(tiger: int, actions: tuple[int, ...]) -> float:
    own = sorted(_reward(tiger, action) for action in actions)
    if own == [EATEN, EATEN]:
        return EATEN / 2  # facing the tiger together hurts less
    return EATEN if own == [EATEN, GOLD] else sum(own)


def _placements(tiger: int, actions: tuple[int, ...]) -> list[tuple[float, int]]:
    return [(1.0, tiger)] if actions == (LISTEN, LISTEN) else [(0.5, side) for side in SIDES]


def _growls(
    tiger: int, attentive: tuple[bool, bool], public: bool
) -> Iterator[tuple[float, tuple[int, int]]]:
    def chance(growl: int, listens: bool) -> float:
        if not listens:
            return 0.5
        return GROWL_ACCURACY if growl == tiger else 1 - GROWL_ACCURACY

    for mine, theirs in itertools.product(SIDES, SIDES):
        if not public:
            yield chance(mine, attentive[0]) * chance(theirs, attentive[1]), (mine, theirs)
        elif mine == theirs:
            yield chance(mine, any(attentive)), (mine, theirs)


def _creak_chances(own_action: int, other_action: int) -> np.ndarray:
    if own_action != LISTEN:
        return np.full(len(CREAKS), 1 / len(CREAKS))
    chances = np.full(len(CREAKS), (1 - CREAK_ACCURACY) / 2)
    chances[_TRUE_CREAK[other_action]] = CREAK_ACCURACY
    return chances


def _opens_after(agreeing: int, observations: int) -> Controller:
    def act(streak: tuple[int, ...]) -> int:
        return OPEN_RIGHT - streak[0] if len(streak) == agreeing else LISTEN

    def update(streak: tuple[int, ...], observation: int) -> tuple[int, ...]:
        growl = observation * len(GROWLS) // observations
        if act(streak) != LISTEN:
            return ()
        return (*streak, growl) if growl in streak else (growl,)

    nothing: tuple[int, ...] = ()
    return Controller.from_rule(nothing, act, update, len(ACTIONS), observations)
