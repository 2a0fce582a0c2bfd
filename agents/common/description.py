"""The one description of a battle, which every policy, run, recording and row of results keeps."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from agents.common.errors import InputError

_FOR_FAMILIES = "difficulty", "team_size"
_FOR_ONE_BATTLE = "mirrored", "max_cycles", "rewards", "keep_dead", "weights", "mana"


@dataclass(frozen=True)
class BattleDescription:
    """A battle, whole: `make_env(**description.arguments)` makes it again, with no file.

    Attributes:
        label: The scenario's name, or its file's.
        scenario: A stock name, the whole content of a user's own scenario, or a list of those.
        options: The arguments that make it differ from the standard battle of that name.
        defaults: What the scenario sets itself, such as `fog` in some families.
        family: The family that it belongs to, or None.
        split: Its name, if these are a split's battles.
        for_testing: Whether any of its battles is held out from training.
        numbers: The first of its generated battles and one past the last, or None.
        opponent: The name of the policy that commanded the enemy, or None.
        whole: False if it comes from an older file, which kept only a name and some options.
    """

    label: str
    scenario: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    family: str | None = None
    split: str | None = None
    for_testing: bool = False
    numbers: list[int] | None = None
    opponent: str | None = None
    whole: bool = True

    @classmethod
    def of(cls, metadata: Mapping[str, Any]) -> Self:
        """The battle of the environment that has this metadata."""
        return cls.from_stored(metadata["description"])

    @classmethod
    def from_stored(cls, content: Any, source: object = "the result") -> Self:
        try:
            own = {each.name: content[each.name] for each in fields(cls) if each.name in content}
            own["options"], own["defaults"] = dict(own["options"]), dict(own["defaults"])
            return cls(**own)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{source} is damaged: it describes no battle") from None

    @classmethod
    def by_name(cls, scenario: str, options: Mapping[str, Any]) -> Self:
        return cls(scenario, scenario, options, whole=False)

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def arguments(self) -> dict[str, Any]:
        return {"scenario": self.scenario, **self.options}

    @property
    def settings(self) -> dict[str, Any]:
        """What holds in it, whether by the scenario or by an argument."""
        return {
            "fog": False,
            "moves": False,
            "reward": "attackers",
            **self.defaults,
            **self.options,
        }

    @property
    def changes(self) -> list[str]:
        """How it differs from the standard battle, in a few words each."""
        against = [f"against {self.opponent}"] * bool(self.opponent)
        return [_in_words(name, value) for name, value in self.options.items()] + against

    @property
    def _home_family(self) -> str | None:
        return self.family if self.whole else self.label.partition(":")[0]

    def name(self, label: str | None = None) -> str:
        """For a row of results. A bare label always means the standard battle."""
        return ", ".join([label or self.label, *self.changes])

    @property
    def name_without_reward(self) -> str:
        """For what a policy was trained on. Its wins are of the same battle under any reward."""
        options = {name: each for name, each in self.options.items() if name != "reward"}
        return replace(self, options=options).name()

    def name_of_episode(self, played: str) -> str:
        """For one episode, whose scenario is called `played`, as in a replay."""
        return self.name(played if self.numbers or isinstance(self.scenario, list) else None)

    def refuse_to_train(self) -> None:
        """Raise `InputError` if training on it would spoil a test."""
        if self.for_testing:
            home = self.label.partition(":")[0] if self.numbers else "battles below 1,000,000"
            raise InputError(f"{self.label} is for testing; train on {home}")

    def carried_to(self, other: "BattleDescription", options: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that the `other` needs to be played by these `options`, learned here.

        What a scenario sets itself comes first, unless it is this very battle or family.
        """
        dropped = []
        if other.scenario != self.scenario:
            # New enemies are tested by their behaviour.
            dropped += ["weights", *["defenders"] * (other.split == "new-enemies")]
            if not other.family or other.family != self._home_family:
                dropped += [*_FOR_ONE_BATTLE, *(set(other.defaults) - {"difficulty"})]
                dropped += ["defenders"] if other.family else _FOR_FAMILIES
        settled = {name: value for name, value in options.items() if name not in dropped}
        return {name: each for name, each in settled.items() if each != other.settings.get(name)}


def _in_words(name: str, value: Any) -> str:
    name = name.replace("_", " ")
    if isinstance(value, bool):
        return name if value else f"no {name}"
    if isinstance(value, Mapping):
        value = [f"{event} {amount:g}" for event, amount in value.items()]
    if isinstance(value, list):
        value = ("–" if name == "team size" else "/").join(map(str, value))
    return f"{name} {value}"
