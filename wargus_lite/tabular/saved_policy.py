"""The `policy.json` that `solve` and `search` write."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from wargus_lite.common.errors import InputError
from wargus_lite.tabular.controller import MAX_NODES, Controller
from wargus_lite.tabular.game import Game

KIND = "finite policy"
FORMAT_VERSION = 1
FILE_NAME = "policy.json"


class Node(NamedTuple):
    action: int | None  # None only at node 0, if the reset shows something
    successors: Mapping[int, int]  # by observation
    otherwise: int = 0  # the node whose successors stand in for those that it lacks


@dataclass(frozen=True)
class AgentPolicy:
    name: str
    actions: Sequence[str]
    observations: Sequence[str]  # without the blank one
    nodes: Sequence[Node]

    def following(self, node: int, observation: int) -> int:
        """After an observation that it never expected, it starts again."""
        own = self.nodes[node]
        if observation in own.successors:
            return own.successors[observation]
        if own.otherwise or self.nodes[0].action is None:
            return self.nodes[own.otherwise].successors.get(observation, 0)
        return 0

    def controller(self) -> Controller:
        count = len(self.observations)
        if len(self.nodes) * count > 20 * MAX_NODES:
            raise InputError(f"the policy of {self.name} is too large for a table")
        successor = [
            [self.following(node, seen) for seen in range(count)] for node in range(len(self.nodes))
        ]
        chosen = np.eye(len(self.actions))[[node.action or 0 for node in self.nodes]]
        return Controller(np.eye(1, len(chosen))[0], chosen, np.array(successor))


class Player:
    """Plays one agent's policy: `reset()` before an episode, then a call with each observation."""

    def __init__(self, policy: AgentPolicy) -> None:
        self._policy = policy
        self._node: int | None = None

    def reset(self) -> None:
        self._node = None

    def __call__(self, observation: int) -> int:
        policy = self._policy
        blank = self._node is None and policy.nodes[0].action is not None
        self._node = 0 if blank else policy.following(self._node or 0, int(observation))
        return policy.nodes[self._node].action or 0


@dataclass(frozen=True)
class SavedPolicy:
    """A finite game's policy, from `solve` or `search`. `SavedPolicy.load` reads one."""

    source: Mapping[str, Any]  # its game, horizon and options
    agents: Sequence[AgentPolicy]  # those that decide; a team that pools what it sees is one

    def players(self) -> list[Player]:
        """One for each agent, from the numbers of its observations to those of its actions."""
        return [Player(agent) for agent in self.agents]

    def controllers(self) -> list[Controller]:
        """One for each agent, as `joint_value` takes them."""
        return [agent.controller() for agent in self.agents]

    def opponent(self, game: Game) -> Controller:
        """For `opponent=`: a team's agents but the first, or a lone agent in each other's place."""
        names = game.model.names
        others = self.as_others(names.actions, names.observations, game.horizon)
        return Controller.together([agent.controller() for agent in others])

    def as_others(
        self, actions: Sequence[Sequence[str]], observations: Sequence[Sequence[str]], horizon: int
    ) -> Sequence[AgentPolicy]:
        """Who plays each agent but the first, in a game whose agents have these names."""
        if horizon > self.source["horizon"]:
            raise InputError(
                f"the opponent's policy lasts {self.source['horizon']} steps, and the "
                f"game {horizon}"
            )
        others = self.agents[1:] or list(self.agents) * (len(actions) - 1)
        check_fit(others, actions[1:], observations[1:])
        return others

    def text(self) -> str:
        return json.dumps({"kind": KIND, "format": FORMAT_VERSION} | asdict(self)) + "\n"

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
        try:
            content = json.loads(file.read_bytes())
            if content["kind"] != KIND:
                raise KeyError
            if content["format"] <= FORMAT_VERSION:
                source = dict(content["source"]) | {"game": str(content["source"]["game"])}
                source["horizon"] = int(source["horizon"])
                agents = [_agent(**each) for each in content["agents"]]
                return cls(source, [agents[0], *agents[1:]])
        except (ValueError, KeyError, TypeError, IndexError, AttributeError):
            raise InputError(
                f"{file} is damaged, or is not the {FILE_NAME} of solve or search"
            ) from None
        raise InputError(f"{file} has format {content['format']}: upgrade wargus-lite to open it")


def check_fit(
    agents: Sequence[AgentPolicy],
    actions: Sequence[Sequence[str]],
    observations: Sequence[Sequence[str]],
) -> None:
    if len(agents) != len(actions):
        raise InputError(
            f"the policy is for {len(agents)} of the agents, where {len(actions)} must be played"
        )
    for agent, *names in zip(agents, actions, observations, strict=True):
        for what, own, wanted in zip(
            ("actions", "observations"), (agent.actions, agent.observations), names, strict=True
        ):
            if list(own) != list(wanted):
                raise InputError(
                    f"the policy of {agent.name} is for another game: its {len(own):,} "
                    f"{what} begin "
                    f"with {', '.join(own[:3])}, and the game's {len(wanted):,} with "
                    f"{', '.join(wanted[:3])}"
                )


def _agent(name: str, actions: list[str], observations: list[str], nodes: list[Any]) -> AgentPolicy:
    read = [
        Node(action, {int(seen): to for seen, to in ways.items()}, other)
        for action, ways, other in nodes
    ]
    places = [place for node in read for place in (node.otherwise, *node.successors.values())]
    sound = all(type(place) is int and 0 <= place < len(read) for place in places)
    chosen = [read[0].action or 0, *(node.action for node in read[1:])]
    if not (sound and all(type(action) is int and 0 <= action < len(actions) for action in chosen)):
        raise ValueError
    return AgentPolicy(str(name), list(map(str, actions)), list(map(str, observations)), read)
