"""A model with what an environment adds to it: a horizon, opponents, infos and drawing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from wargus_lite.common.arguments import one_of, whole_number
from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller
from wargus_lite.tabular.model import BLANK, Model, joint_names

MAX_HORIZON = 1_000_000_000
RENDERING = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 2}
GAME_ARGUMENTS = "horizon", "opponent"
Opponent = str | Controller | None


class Scene(NamedTuple):
    """What a drawing may show. After a reset, `step` is 0 and `actions` is None."""

    step: int
    state: int
    start_state: int
    previous_state: int
    actions: tuple[int, ...] | None
    observations: tuple[int, ...]
    rewards: tuple[float, ...]
    scale: int = 1  # how many times its usual size a picture is wanted


class Seat(NamedTuple):
    """Who learns in a Gymnasium view: the first `agents` as one, while `others` plays the rest."""

    agents: int
    others: Controller = Controller.blind([1], 1)  # by default, nobody


@dataclass(frozen=True, eq=False)
class Game:
    """A `Model` with a horizon, named opponents and a way to draw it: all that a view needs.

    Attributes:
        name: For `metadata` and the window's title.
        model: The rules.
        horizon: Steps in an episode.
        draw: Gives a scene's picture, uint8 (height, width, 3). Not a lambda, as it is pickled.
        describe: Likewise, a scene's text.
        cooperative: Whether all agents get the same reward.
        truncates: Whether the horizon is a time limit, and not part of the game.
        opponents: The other agents' policies by name. The first is the default.
        infos: By key of the infos, a number for each state.
    """

    name: str
    model: Model
    horizon: int
    draw: Callable[["Game", Scene], np.ndarray]
    describe: Callable[["Game", Scene], str]
    cooperative: bool = False
    truncates: bool = False
    opponents: Mapping[str, Controller] = field(default_factory=dict)
    infos: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "horizon", whole_number("horizon", self.horizon, 1, MAX_HORIZON))

    def seat(self, opponent: Opponent = None) -> Seat:
        """The first agent against `opponent`; without one, a cooperative game's whole team."""
        model = self.model
        alone = len(model.names.agents) == 1
        if opponent is None and (self.cooperative or alone):
            return Seat(len(model.names.agents))
        if alone:
            raise InputError("a game of one agent takes no opponent")
        if not isinstance(opponent, Controller):
            choices = self._named_opponents()
            name = next(iter(choices)) if opponent is None else opponent
            opponent = choices[one_of("opponent", name, list(choices))]
        opponent.check_fit(*self._others_counts())
        return Seat(1, opponent)

    def metadata(self) -> dict[str, Any]:
        return {"name": self.name, **RENDERING, "horizon": self.horizon}

    def observation_names(self, agents: slice) -> list[str]:
        """The name of each index that these agents observe together."""
        heard = joint_names(self.model.names.observations[agents])
        return heard + [BLANK] * self.model.blank_start

    def info(self, state: int) -> dict[str, Any]:
        return {key: values[state].item() for key, values in self.infos.items()}

    def _others_counts(self) -> tuple[int, int]:
        return math.prod(self.model.action_counts[1:]), math.prod(self.model.observation_counts[1:])

    def _named_opponents(self) -> dict[str, Controller]:
        actions, observations = self._others_counts()
        named = dict(self.opponents)
        if named:
            named.setdefault("mixed", Controller.mixture(list(self.opponents.values())))
        named.setdefault("random", Controller.blind(np.full(actions, 1 / actions), observations))
        return named


def joint_observations(model: Model, agents: slice) -> np.ndarray:
    """What these agents observe together in each outcome; the blank one is the extra last index."""
    counts = model.observation_counts[agents]
    joint = np.zeros(len(model.outcomes.state), np.int64)
    for count, own in zip(counts, model.outcomes.observations.T[agents], strict=True):
        joint = joint * count + own
    if model.blank_start:
        joint[model.first[-2] :] = math.prod(counts)
    return joint
