"""Loading any kind of policy, and fitting it to a battle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import datetime
from inspect import isfunction, signature
from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

from agents.common import storage
from agents.common.description import BattleDescription
from agents.common.errors import InputError
from agents.common.importing import NamedCode, import_function, names_a_function, with_whole_path
from agents.common.policy import Policy
from agents.common.team_by_team import TeamByTeam
from agents.loading.baselines import Baseline, is_baseline, seeds_of
from agents.loading.reach import source_digest
from agents.loading.sources import EVERY_SEED, LIBRARY, files_of, split_code
from agents.ppo import trained
from agents.ppo.settings import need
from agents.roles import team
from agents.roles.learned.trained import read_network
from agents.roles.library import library
from agents.roles.policies import LibraryPolicy, PriorPolicy
from agents.roles.prior import prior
from agents.scripted import SCRIPTS, Script

SCRIPT = "script"
FUNCTION = "function"
BASELINE = "shipped network"
_STORED: dict[str, tuple[int, Any]] = {
    team.KIND: (team.FORMAT_VERSION, team.Team.from_stored),
    prior.KIND: (prior.FORMAT_VERSION, prior.RolePrior.from_stored),
    library.KIND: (library.FORMAT_VERSION, library.Library.from_stored),
    trained.KIND: (trained.FORMAT_VERSION, read_network),
}


@dataclass(frozen=True, eq=False)
class LoadedPolicy:
    """A policy of any kind that is not yet tied to a battle.

    Give it to `evaluate`, to `record_battle` or as a battle's `opponent`. For a loop of your own,
    `for_battle(env.metadata)` gives the `Policy`.

    Attributes:
        name: What it was loaded by.
        kind: "script", "function", "team policy", "role prior", "role library", "network", or
            "shipped network" for one that is yet to pick its family's.
        content: The script's name, the function, or what the file holds.
        digest: Changes whenever the policy may have.
        seed: Decides its own draws.
        by_type: Whether a saved team also plays other units than its own.
        shipped: Whether it is one of the networks that ship.
    """

    name: str
    kind: str
    content: Any
    digest: str | None
    seed: int = 0
    by_type: bool = False
    shipped: bool = False

    @property
    def origin(self) -> str:
        """Its name, and whether that meant a baseline that ships."""
        return self.name + " (shipped)" * self.shipped

    @property
    def battle(self) -> BattleDescription | None:
        """What a saved team or network was trained on."""
        return self.content.battle if self.kind in (team.KIND, trained.KIND) else None

    @property
    def scenario(self) -> Any:
        """That battle's `scenario` argument: a name, or the whole content of your own file."""
        return self.battle and self.battle.scenario

    @property
    def options(self) -> dict[str, Any]:
        """The battle's arguments that a saved policy learned under, such as `fog`."""
        learned = self.kind in (team.KIND, prior.KIND, trained.KIND)
        return dict(self.content.options) if learned else {}

    def options_for(self, metadata: Mapping[str, Any]) -> dict[str, Any]:
        """Those of its `options` that the commands add to the battle that has this metadata."""
        home = self.battle or BattleDescription.by_name("", {})
        return home.carried_to(BattleDescription.of(metadata), self.options)

    def suited_to(self, metadata: Mapping[str, Any]) -> "LoadedPolicy":
        """Of a shipped baseline, the network for this battle's family. Any other is itself."""
        if self.kind != BASELINE:
            return self
        file = self.content.file_for(metadata)
        return replace(_load_file(self.name, file, self.seed, False), shipped=True)

    def fits(self, metadata: Mapping[str, Any]) -> bool:
        """False for a saved team whose units are not this battle's."""
        return self.kind != team.KIND or self.content.fits(metadata)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker cannot import a FILE.py by a module's name, so it loads the file itself."""
        file = self.name.rpartition(":")[0]
        if self.kind == FUNCTION and file.endswith(".py") and names_a_function(self.name):
            return _load_again, (with_whole_path(self.name), self.name, self.digest, self.seed)
        return LoadedPolicy, tuple(getattr(self, field.name) for field in fields(self))

    def __call__(self, *_: object) -> NoReturn:
        raise TypeError("to call a loaded policy yourself, first get .for_battle(env.metadata)")

    def for_battle(self, metadata: Mapping[str, Any]) -> Policy:
        """A new policy for the battle that has this metadata. It plays one team or a batch."""
        content = self.content
        if self.kind == SCRIPT:
            return Script(content, metadata, self.seed)
        if self.kind == FUNCTION:
            own = content.for_battle(metadata) if hasattr(content, "for_battle") else content
            return TeamByTeam(own, "opponent" in metadata.get("description", ()))
        if self.kind == BASELINE:
            return self.suited_to(metadata).for_battle(metadata)
        if self.kind == trained.KIND:
            return content.for_battle(metadata, self.seed)
        if self.kind == prior.KIND:
            return PriorPolicy(content, metadata, self.seed)
        if self.kind == library.KIND:
            return LibraryPolicy(content, metadata, self.seed)
        if self.by_type or self.fits(metadata):
            return content.policy(metadata, self.seed)
        raise InputError(
            f"{self.name} was trained for the units of {content.battle.label}'s team, "
            "and the side that it is to command has others; "
            "`wargus-lite roles` makes a prior from it, which plays any battle"
        )


def load_policy(
    source: str | PathLike[str] | Policy | trained.TrainedNetwork,
    seed: int = 0,
    by_type: bool = False,
    network: Callable[..., Any] | None = None,
) -> LoadedPolicy:
    """Load a script or a baseline by name, a saved file, a run's folder or a function.

    Args:
        source: Any of those. A function, or `"MODULE:FUNCTION"`, maps one team's observation to
            its actions. `mappo` and `learned-roles` give their first seed.
        seed: Decides the policy's own draws.
        by_type: Lets a saved team also play battles with other units, each of which takes the
            mean policy of the nearest type.
        network: The class of your own network, if the file holds one. `"RUN@MODULE:CLASS"` names
            it too. Nothing that the file names is ever run.

    Returns:
        The policy, not yet tied to a battle.
    """
    if isinstance(source, LoadedPolicy):
        return source
    if isinstance(source, trained.TrainedNetwork):
        weights = b"".join(each.tobytes() for each in source.weights.values())
        return LoadedPolicy("network", trained.KIND, source, storage.digest(weights), seed)
    if not isinstance(source, str | PathLike):
        return _load_function(getattr(source, "__name__", type(source).__name__), source)
    if is_baseline(source):
        return replace(_load_baselines(str(source), seed)[0], name=str(source))
    source, network = _with_code(source, network)
    name = str(source)
    if source in SCRIPTS:
        return LoadedPolicy(name, SCRIPT, source, None, seed)
    if names_a_function(name):
        return _load_function(name, import_function(name))
    path, *others = files_of(source)
    if others:
        raise InputError(
            f"{name} holds {len(others) + 1} seeds; name one, such as {path}, or use load_policies"
        )
    return _load_file(name, path, seed, by_type, network)


def load_policies(
    source: str | PathLike[str],
    seed: int = 0,
    by_type: bool = False,
    network: Callable[..., Any] | None = None,
) -> list[LoadedPolicy]:
    """As `load_policy`, but a run's folder or a baseline gives the policy of each of its seeds.

    Args:
        source: A name, a file or a run's folder.
        seed, by_type, network: As for `load_policy`.

    Returns:
        One policy, or one for each of the run's seeds, in their order.
    """
    if is_baseline(source):
        return _load_baselines(str(source), seed)
    source, network = _with_code(source, network)
    if source in (*SCRIPTS, LIBRARY) or not Path(source).is_dir():
        return [load_policy(source, seed, by_type, network)]
    files = files_of(source, EVERY_SEED)
    return [_load_file(str(path), path, seed, by_type, network) for path in files]


def _with_code(source: str | PathLike[str], network: Any) -> tuple[str | PathLike[str], Any]:
    run, code = split_code(str(source))
    return (run, NamedCode.of(code)) if code else (source, network)


def _load_baselines(name: str, seed: int) -> list[LoadedPolicy]:
    need("torch")
    return [_load_baseline(name, each, seed) for each in seeds_of(name)]


def _load_baseline(name: str, baseline: Baseline, seed: int) -> LoadedPolicy:
    first, *_ = files = list(baseline.files.values())
    if name != baseline.name:  # the family is named
        return replace(_load_file(f"{name}/{first.stem}", first, seed, False), shipped=True)
    digest = storage.digest(b"".join(file.read_bytes() for file in files))
    return LoadedPolicy(f"{name}/{first.stem}", BASELINE, baseline, digest, seed, shipped=True)


def _load_function(name: str, function: Any) -> LoadedPolicy:
    if isinstance(function, type):
        raise InputError(f"{name} is a class; give an instance of it, or a function")
    if not (callable(function) or hasattr(function, "for_battle")):
        raise InputError(f"{name} is not callable")
    if isfunction(function):
        try:
            signature(function).bind("observation")
        except TypeError:
            raise InputError(f"{name} must take one argument, the team's observation") from None
    # Its weights may lie anywhere, so an earlier result is never taken for this one's.
    moment = f"loaded at {datetime.now():%Y-%m-%d %H:%M:%S.%f}"
    return LoadedPolicy(name, FUNCTION, function, moment)


def _load_again(source: str, name: str, digest: str, seed: int) -> LoadedPolicy:
    return LoadedPolicy(name, FUNCTION, import_function(source), digest, seed)


def _load_file(
    name: str, path: Path, seed: int, by_type: bool, network: Any = None
) -> LoadedPolicy:
    kind, stored = storage.read(path, {kind: newest for kind, (newest, _) in _STORED.items()})
    content = _STORED[kind][1](stored, path)
    own = content.own if kind == trained.KIND else None
    if own and network is None:
        run = path.parent.parent if path.parent.name == "policies" else path
        raise InputError(
            f"{name} holds a network of your own, whose code is run only if you name it. "
            f"If you trust that code, give {run}@{own.name}"
        )
    digest = storage.digest(path.read_bytes())
    if own:
        content = replace(content, own=own._replace(build=network))
        digest += f", source {source_digest(network)}"
    elif network is not None:
        raise InputError(f"{name} holds no network of your own, so it needs no code")
    return LoadedPolicy(name, kind, content, digest, seed, by_type)
