"""The `policy.json` that `solve` and `search` write: controllers, and the game they are for."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import gymnasium
import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import Controller, Player
from wargus_lite.tabular.game import Game
from wargus_lite.tabular.model import Names

KIND = "finite policy"
FORMAT_VERSION = 2
FILE_NAME = "policy.json"
ENDLESS = "inf"  # the horizon of a game that has none


def steps_that_count(discount: float, rest: float = 1e-4) -> int:
    """Of an endless game: after so many, the others have this share of the weight."""
    return math.ceil(math.log(rest) / math.log(discount)) if discount else 1


@dataclass(frozen=True)
class SavedPolicy:
    """A finite game's policy, from `solve` or `search`. `SavedPolicy.load` reads one.

    Attributes:
        source: Its game, as the arguments of `load_match`. A model file's text and a saved
            opponent are in it whole.
        names: Of those who decide. A team that pools what it sees is one agent.
        agents: A deterministic controller for each of them.
        blank_start: Whether a reset shows nothing, so that the first observation is ignored.
    """

    source: Mapping[str, Any]
    names: Names
    agents: Sequence[Controller]
    blank_start: bool

    @property
    def endless(self) -> bool:
        """Whether it is for a game with no horizon."""
        return bool(self.source["horizon"] == ENDLESS)

    @property
    def steps(self) -> int:
        """Of an episode. An endless one is cut where the rest has 0.01% of the weight."""
        return steps_that_count(self.source["discount"]) if self.endless else self.source["horizon"]

    def players(self) -> list[Player]:
        """One for each agent, from the numbers of its observations to those of its actions."""
        return [Player(agent, self.blank_start) for agent in self.agents]

    def controllers(self) -> list[Controller]:
        """One for each agent, as `joint_value` takes them."""
        return [agent.dense() for agent in self.agents]

    def opponent(self, game: Game) -> Controller:
        """For `opponent=`: a team's agents but the first, or a lone agent in each other's place."""
        return Controller.together(self.as_others(game.model.names, game.horizon).agents)

    def as_others(self, names: Names, horizon: int) -> Self:
        """The policy of each agent but the first, in a game whose agents have these names."""
        if not self.endless and horizon > (own := self.steps):
            raise InputError(f"the opponent's policy lasts {own} steps, and the game {horizon}")
        others = range(1, len(names.agents))
        chosen = self.of_agents(range(1, len(self.agents)) or [0] * len(others))
        chosen.check_fit(names.of_agents(others))
        return chosen

    def of_agents(self, places: Sequence[int]) -> Self:
        agents = [self.agents[place] for place in places]
        return replace(self, names=self.names.of_agents(places), agents=agents)

    def check_fit(self, names: Names) -> None:
        if (count := len(self.agents)) != len(names.agents):
            raise InputError(
                f"the policy is for {count} of the agents, where {len(names.agents)} must be played"
            )
        for place, agent in enumerate(self.names.agents):
            for what in "actions", "observations":
                own, wanted = (list(getattr(each, what)[place]) for each in (self.names, names))
                if own != wanted:
                    raise InputError(
                        f"the policy of {agent} is for another game: its {len(own):,} {what} begin "
                        f"with {', '.join(own[:3])}, and the game's {len(wanted):,} with "
                        f"{', '.join(wanted[:3])}"
                    )

    def play(
        self,
        env: gymnasium.Env,
        seed: int,
        on_step: Callable[[], None] = lambda: None,
        steps: int | None = None,
    ) -> float:
        """One episode's discounted return, or that of its first `steps`.

        `on_step` is called after the reset and each step.
        """
        players = self.players()
        observation, _ = env.reset(seed=seed)
        on_step()
        total = 0.0
        for step in range(steps or self.steps):
            action, stride = 0, 1
            for player, agent in zip(players[::-1], self.agents[::-1], strict=True):
                observation, own = divmod(int(observation), agent.successor.shape[1])
                action += stride * player(own)
                stride *= agent.actions.shape[1]
            observation, reward, terminated, truncated, _ = env.step(action)
            total += float(reward) * self.source["discount"] ** step
            on_step()
            if terminated or truncated:
                break
        return total

    def text(self) -> str:
        """The content of its file."""
        agents, _, actions, observations = self.names
        content = {
            "kind": KIND,
            "format": FORMAT_VERSION,
            "source": dict(self.source),
            "names": [agents, actions, observations],
            "blank_start": self.blank_start,
            "agents": [agent.graph() for agent in self.agents],
        }
        return json.dumps(content, default=lambda array: array.tolist()) + "\n"

    @staticmethod
    def file_at(path: str | PathLike[str]) -> Path | None:
        """The policy's file, if this may be one or is a run's folder that has one."""
        path = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
        return path if path.suffix.lower() == ".json" and path.is_file() else None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """From its file, or from the folder of its run."""
        if (file := cls.file_at(path)) is None:
            raise InputError(
                f"{path} is no {FILE_NAME}, nor a folder with one; solve and search write it"
            )
        return cls.from_text(file.read_bytes(), file)

    @classmethod
    def from_text(cls, text: str | bytes, name: object) -> Self:
        """The inverse of `text`. An error calls it by this `name`."""
        try:
            content = json.loads(text)
            if content["kind"] != KIND:
                raise KeyError
            if content["format"] <= FORMAT_VERSION:
                return cls._from_content(_upgraded(content) if content["format"] == 1 else content)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            raise InputError(
                f"{name} is damaged, or is not the {FILE_NAME} of solve or search"
            ) from None
        raise InputError(f"{name} has format {content['format']}: upgrade wargus-lite to open it")

    @classmethod
    def _from_content(cls, content: dict[str, Any]) -> Self:
        source = {"opponent": None, "discount": 1.0} | content["source"]
        texts = (source.get(key) for key in ("opponent", "model_text", "opponent_text"))
        if not all(isinstance(text, str | None) for text in texts):
            raise TypeError
        source |= {"game": str(source["game"]), "discount": float(source["discount"])}
        if source["horizon"] != ENDLESS or not 0 <= source["discount"] < 1:
            source["horizon"] = int(source["horizon"])
        agents, *each = content["names"]
        actions, observations = ([list(map(str, own)) for own in lists] for lists in each)
        names = Names(list(map(str, agents)), (), actions, observations)
        first, *others = names.controllers(content["agents"])
        return cls(source, names, [first, *others], bool(content["blank_start"]))


def _upgraded(old: dict[str, Any]) -> dict[str, Any]:
    """Format 1 names a model file and a saved opponent by their paths only.

    Its node is an action, its edges, and the node whose edges stand in for the others. Node 0 has
    no action if the reset shows something. Only a search of a user's environment has a range.
    """
    blank_start = old["agents"][0]["nodes"][0][0] is not None
    graphs = []
    for agent in old["agents"]:
        actions, edges, fallbacks = zip(*agent["nodes"], strict=True)
        owners, rows = np.unique(fallbacks, return_inverse=True)
        defaults = np.zeros((len(owners), len(agent["observations"])), np.int64)
        for default, owner in zip(defaults, owners, strict=True):
            if owner or not blank_start:
                default[list(map(int, edges[owner]))] = list(edges[owner].values())
        listed = [(n, int(seen), to) for n, own in enumerate(edges) for seen, to in own.items()]
        graph = {"start": 0, "actions": [actions[0] or 0, *actions[1:]], "edges": listed}
        graphs.append(graph | {"defaults": defaults, "default_row": rows})
    names = [[agent[key] for agent in old["agents"]] for key in ("name", "actions", "observations")]
    source = old["source"] | ({"own_environment": True} if "reward_range" in old["source"] else {})
    return {"source": source, "names": names, "blank_start": blank_start, "agents": graphs}
