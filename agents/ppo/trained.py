"""A trained network as plain arrays, and its file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.observation.reader import without_unused
from agents.common.policy import Policy
from agents.common.runs import settings_of
from agents.features.network import EXTENDED, LAYOUTS, PLAIN, Layout
from agents.ppo.returns import STATE
from agents.ppo.settings import need

if TYPE_CHECKING:
    from agents.ppo.network import AnyNetwork

KIND = "network"
# Format 1 names no feature set and keeps only its battle's name. Up to 2, each head is a layer.
FORMAT_VERSION = 3
_OLD_HEADS = "query", "hold", "critic"


class OwnCode(NamedTuple):
    """What builds a user's own network. A file keeps its name, which is shown but never run."""

    name: str
    embedding: int
    context: int
    build: Callable[..., Any] | None = None

    def network(self, layout: Layout, moves: bool) -> "AnyNetwork":
        from agents.ppo.custom.inputs import Sizes
        from agents.ppo.custom.networks import OwnNetwork

        assert self.build, "the loader asks for it"
        return OwnNetwork(self.build, Sizes.of(layout, moves, self.embedding, self.context), layout)

    def holding(
        self, weights: Mapping[str, np.ndarray], layout: Layout, moves: bool
    ) -> "AnyNetwork":
        import torch

        with torch.random.fork_rng([]):
            network = self.network(layout, moves)
        try:
            network.load_state_dict({name: torch.tensor(each) for name, each in weights.items()})
        except RuntimeError as error:
            reason = str(error).splitlines()[1].strip()
            raise InputError(f"the weights were trained in another network: {reason}") from None
        return network


@dataclass(frozen=True, eq=False)
class TrainedNetwork:
    """What `train` returns. Give it to `evaluate`, or as a battle's `opponent`.

    Attributes:
        weights: PyTorch's state dict, as arrays.
        feature_set: The name of the inputs that it reads.
        battle: What it was trained on.
        steps: For how long, or None if its file does not say.
        curve: The steps so far and the win rate, at each check in training.
        remarks: What else a fair comparison must say of its training, such as a prior's.
        own: The name and the code of your own module, if it is one.
    """

    weights: Mapping[str, np.ndarray]
    feature_set: str
    battle: BattleDescription
    steps: int | None = None
    curve: Sequence[Sequence[float]] = ()
    remarks: Sequence[str] = ()
    own: OwnCode | None = None

    @property
    def scenario(self) -> Any:
        """Its battle's `scenario` argument."""
        return self.battle.scenario

    @property
    def options(self) -> dict[str, Any]:
        """The arguments to play it under. Its reward only taught it, and is left out."""
        settings = self.battle.settings
        if isinstance(self.scenario, list):  # a pool's fog and reward may differ by battle
            return {"moves": settings["moves"], **self.battle.options}
        names = "fog", "moves", *["terrain"] * bool(settings.get("terrain")), *self.battle.options
        return {name: settings[name] for name in names if name != "reward"}

    def network(self) -> "AnyNetwork":
        """A new PyTorch module that holds these weights."""
        need("torch")
        from agents.ppo.network import Network

        return (self.own or Network).holding(self.weights, self._layout(), self.options["moves"])

    def for_battle(self, metadata: Mapping[str, Any], seed: int = 0) -> Policy:
        """A policy for a team of any size."""
        network = self.network()
        from agents.ppo.policy import NetworkPolicy

        return NetworkPolicy(network, self._as_learned(metadata), seed)

    def _layout(self) -> Layout:
        return LAYOUTS[self.feature_set]

    def _as_learned(self, metadata: Mapping[str, Any]) -> Mapping[str, Any]:
        if self.options["moves"] and not metadata["moves"]:
            raise InputError(
                "the network was trained with move actions, and this battle has none; "
                "add --moves, or moves=True"
            )
        return without_unused(metadata, self.battle.settings)

    def _arrays(self) -> dict[str, Any]:
        return dict(self.weights)

    def save(self, path: str | PathLike[str]) -> None:
        """Write an .npz file, which `load_policy` reads."""
        about: dict[str, Any] = {"feature_set": self.feature_set, "battle": self.battle.stored()}
        about |= {"steps": self.steps, "curve": self.curve, "remarks": self.remarks}
        about["own"] = self.own and self.own[:-1]
        storage.save(Path(path), KIND, FORMAT_VERSION, self._arrays() | about)

    @classmethod
    def from_stored(cls, content: Mapping[str, Any], path: Path) -> Self:
        weights = {name: each for name, each in content.items() if isinstance(each, np.ndarray)}
        own = content.get("own")  # whose buffers may be of other types
        sound = all(
            (each.dtype.kind in "biuf" if own else each.dtype == np.float32)
            and np.isfinite(each).all()
            for each in weights.values()
        )
        if "query.weight" in weights:
            try:
                weights = _with_one_head(weights)
            except (KeyError, IndexError, ValueError):
                sound = False
        if sound and content.get("feature_set") in list(LAYOUTS):
            battle = BattleDescription.from_stored(content.get("battle"), path)
            history = content.get("steps"), content.get("curve", ()), content.get("remarks", ())
            return cls(weights, content["feature_set"], battle, *history, own and OwnCode(*own))
        options = content.get("options")
        if sound and isinstance(options, dict) and {"fog", "moves"} <= options.keys():
            return cls._from_format_1(weights, str(content.get("scenario")), options, path)
        raise InputError(f"{path} is damaged: it holds no usable network")

    @classmethod
    def _from_format_1(cls, weights: Any, scenario: str, options: Any, path: Path) -> Self:
        """The run that it lies in knows what the file left out."""
        run = settings_of(path.absolute().parent.parent)
        scenario = run["scenario"] if "scenario_digest" in run else scenario
        battle = BattleDescription.by_name(
            scenario, options | {"reward": run.get("reward", "killer")}
        )
        extended = np.shape(weights.get("embed.weight"))[1:] == (EXTENDED.pair,)
        return cls(weights, (EXTENDED if extended else PLAIN).name, battle, run.get("steps"))


def _with_one_head(old: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The weights of formats 1 and 2, as the same function in today's layers."""
    weights = dict(old)
    for part in "weight", "bias":
        query, hold, critic = (weights.pop(f"{head}.{part}") for head in _OLD_HEADS)
        pull, walks = np.split(weights.pop(f"walk.{part}", query[:0]), [len(query)])
        weights[f"heads.{part}"] = np.concatenate([query, pull, hold, walks, critic])
    survey = weights["survey.weight"]
    weights["survey.weight"] = np.pad(survey, ((0, 0), (0, STATE - survey.shape[1])))
    weights["survey.bias"] = np.zeros(len(survey), np.float32)
    return weights
