"""Learning roles with no teacher: PPO for the network, and a search for the gate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from agents.evaluation.battles import MakeEnv
from agents.evaluation.seeds import derive
from agents.features.network import WITH_ROLES, Layout
from agents.ppo.coach import Coach
from agents.ppo.settings import Settings
from agents.ppo.training import Stretch, TrainingConfig, check_episodes, pairs_in, train_one
from agents.roles.learned.audit import pruned
from agents.roles.learned.coach import RoleCoach
from agents.roles.learned.gate import RoleGate
from agents.roles.learned.search import score
from agents.roles.learned.settings import PPO_DEFAULTS, RoleSettings
from agents.roles.learned.starts import Starts, carried
from agents.roles.learned.trained import LearnedRoles
from agents.roles.learned.watching import Played, play

ROLE_DEFAULTS = RoleSettings()
STEPS = 8_000_000
_USUAL_PAIRS = 300  # of agents and units; a step's time grows with them
_LEAST_STRETCHES = 5
_SAMPLE = 200  # first observations
_AUDITS = 0.45, 0.7  # shares of training
# A win rate. Below it a role may not have shown its worth, nor a prior have any.
_PROMISING = 0.2
_HEAD_START = 0.5


def learn_roles(
    make_env: MakeEnv,
    steps: int | None = None,
    seed: int = 0,
    roles: RoleSettings = ROLE_DEFAULTS,
    settings: Settings = PPO_DEFAULTS,
    prior: LearnedRoles | None = None,
    device: str = "cpu",
    **own: Any,
) -> LearnedRoles:
    """Find a battle's roles from its rewards, as `wargus-lite train --method roles` does.

    Args:
        make_env: `make_env(num_envs=, **options)` makes a vector battle. The network learns best
            with `reward="killer"`.
        steps: How many steps of the battle to learn from. By default 8,000,000, and fewer in a
            large battle, so that a run stays under ten minutes.
        seed: Decides the first weights, the battles, the divisions that are tried and the actions.
        roles: How roles are taught, tried and dropped.
        settings: The network's sizes and PPO's rates. By default MAPPO's, but for `trace_decay`
            (0.93) and `entropy` (0.008).
        prior: What an earlier call returned, to start from if it wins a fifth of these battles.
        device: PyTorch's, such as "cuda".
        **own: `network`, `extra_loss` and `shape_reward`, as for `ppo.train`.

    Returns:
        The network and its gate.
    """
    priors, steps = [prior] if prior else [], usual_steps(make_env) if steps is None else steps
    config = RoleConfig(make_env, steps, settings, device=device, priors=priors, roles=roles, **own)
    return train_one(config, seed)  # type: ignore[return-value]


def usual_steps(make_env: MakeEnv) -> int:
    share = min(_USUAL_PAIRS / pairs_in(make_env(num_envs=1).metadata), 1)
    return max(int(round(STEPS * share, -5)), 100_000)


def training_wins(stretch: Stretch) -> float:
    return stretch["log/wins"].sum() / max(stretch["log/episodes"].sum(), 1)


@dataclass(frozen=True)
class RoleConfig(TrainingConfig):
    """Its stretches also hold the gate and its shares, and the last what each role does."""

    roles: RoleSettings = ROLE_DEFAULTS

    @property
    def layout(self) -> Layout:
        return WITH_ROLES

    @property
    def method(self) -> str:
        return "roles"

    @property
    def name(self) -> str:
        return "The role learner"

    @property
    def stretches(self) -> int:
        return max(super().stretches, _LEAST_STRETCHES)

    def coach(
        self, metadata: Mapping[str, Any], seed: int, number: int, before: Stretch | None
    ) -> Coach:
        if before:
            gate, head_start = RoleGate.from_arrays(before), float(before["head_start"])
        else:
            gate, head_start = self._first_gate(seed)
        return RoleCoach(metadata, gate, self.roles, derive(seed, "gate", number), head_start)

    def reviewed(self, stretch: dict[str, Any], seed: int, number: int) -> dict[str, Any]:
        learned = self.trained(stretch, self.make_env(num_envs=1).metadata)
        gate, starts, dice = learned.gate, self.starts(seed), derive(seed, "audit", number)
        due = [round(share * self.stretches) - 1 for share in _AUDITS]

        def scored(gate: RoleGate) -> float:
            played = self._play(replace(learned, gate=gate), dice, 2)
            return score(played.mean_return, played.win_rate)

        if number in due and training_wins(stretch) >= _PROMISING:
            gate = pruned(gate, starts.shares, scored, self.roles.role_cost)
        if number == self.stretches - 1:
            played = self._play(learned, dice, deeds=True)
            stretch |= {"deeds": played.deeds, "time_outs": played.time_outs}
        return stretch | gate.arrays() | {"shares": starts.shares(gate)}

    def trained(self, stretch: Stretch, metadata: Mapping[str, Any]) -> LearnedRoles:
        network = super().trained(stretch, metadata)
        return LearnedRoles(**vars(network), gate=RoleGate.from_arrays(stretch))

    def starts(self, seed: int) -> Starts:
        env = self.make_env(num_envs=self.test_rows(_SAMPLE), observation="shared")
        return Starts(env, self.roles.pooled, derive(seed, "starts"))

    def prior(self, seed: int) -> LearnedRoles | None:
        """None if it hardly wins here: its habits would then do more harm than good."""
        prior = super().prior(seed)
        if not isinstance(prior, LearnedRoles):
            return None
        return prior if self._play(prior, derive(seed, "prior")).win_rate >= _PROMISING else None

    def _first_gate(self, seed: int) -> tuple[RoleGate, float]:
        """Also its head start."""
        blank, prior = self.starts(seed).blank_gate(), self.prior(seed)
        return (carried(prior.gate, blank), _HEAD_START) if prior else (blank, 0.0)

    def _play(
        self, learned: LearnedRoles, seed: int, checks: int = 1, deeds: bool = False
    ) -> Played:
        episodes = checks * check_episodes(self, self.make_env(num_envs=1).metadata)
        env = self.make_env(
            num_envs=self.test_rows(episodes), observation="shared", info_state=True
        )
        return play(learned, env, self.settings, episodes, seed, deeds)
