"""PPO with one network for all units. With the state in its critic it is MAPPO, and else IPPO."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.vector import VectorEnv
from torch import Tensor

from agents.common.errors import InputError
from agents.features.network import Packed, Packer
from agents.ppo.network import Memory, Network, as_tensors
from agents.ppo.returns import STATE, StateReader, estimate_advantages
from agents.ppo.sampling import sample
from agents.ppo.settings import Settings


class _Rollout(NamedTuple):
    """Arrays over (steps, rows, agents), with one step more than was played."""

    actions: np.ndarray
    log_probs: np.ndarray
    values: np.ndarray
    rewards: np.ndarray
    acting: np.ndarray  # alive, and not in a row that only resets
    ended: np.ndarray  # (steps, rows)
    states: np.ndarray  # (steps, rows, STATE)
    inputs: list[tuple[Packed, Memory]]


class Learner:
    """`env` gives shared observations and `info_state`, and resets on the step after an end."""

    def __init__(
        self,
        env: VectorEnv,
        network: Network,
        settings: Settings,
        seed: int,
        device: str = "cpu",
        options: dict | None = None,
    ) -> None:
        self._env = env
        self._settings = settings
        self._device = _usable(device)
        self.network = network.to(self._device)
        self.optimizer = torch.optim.Adam(network.parameters(), 0, (0.9, 0.99), 1e-5, fused=True)
        self._random = np.random.default_rng(seed)
        self._pack = Packer(env.metadata, network.layout)
        self._read = StateReader(env.metadata)
        self._observation, infos = env.reset(seed=seed, options=options)
        self._state, self._lead = self._read(infos["state"])
        self._rows, self._agents = infos["unit_alive"].shape
        self._memory = self._tensor(np.zeros((self._rows * self._agents, network.memory), "f"))
        self._over = self._fresh = np.zeros(self._rows, bool)
        self.steps = 0

    def update(self, done: float) -> dict[str, float]:
        """Play a few steps and learn from each once. `done` is the share of training behind us."""
        settings = self._settings
        steps = self.steps
        rollout, wins = self._play()
        advantages = np.zeros_like(rollout.values)
        paid = rollout.rewards[:-1], rollout.values, rollout.acting, rollout.ended
        estimate_advantages(*paid, settings.discount, settings.trace_decay, advantages)
        targets = advantages + rollout.values
        real = advantages[:-1][rollout.acting[:-1]]
        if len(real) > 1:  # a single sample has no spread to scale by
            advantages = (advantages - real.mean()) / (real.std() + 1e-6)
        rate = settings.learning_rate * (1 - done * (1 - settings.last_rate))
        self.optimizer.param_groups[0]["lr"] = rate
        losses = [self._learn(rollout, advantages, targets, *block) for block in self._blocks()]
        entropy, error = torch.stack(losses).mean(0).tolist()
        counts = {"steps": self.steps - steps, "episodes": rollout.ended.sum(), "wins": wins}
        return counts | {"entropy": entropy, "value_error": error}

    @torch.no_grad()
    def _play(self) -> tuple[_Rollout, int]:
        settings = self._settings
        shape = settings.horizon + 1, self._rows, self._agents
        kinds = np.int64, np.float32, np.float32, np.float32, np.bool_
        arrays: Any = [np.zeros(shape, kind) for kind in kinds]
        arrays += np.zeros(shape[:2], bool), np.zeros((*shape[:2], STATE), np.float32), []
        rollout = _Rollout(*arrays)
        wins = 0
        for step in range(shape[0]):
            packed = self._pack(self._observation)
            place = packed.place
            seen = as_tensors(packed, self._device)
            kept = np.repeat(~self._fresh, self._agents).astype(np.float32)
            memory = Memory(self._memory, self._tensor(kept[None, :, None]))
            logits, hidden, remembered = self.network(seen, memory)
            rollout.states[step] = self._state
            rollout.values[step].reshape(-1)[place] = (
                self._values(hidden, self._state, place).cpu().numpy()
            )
            rollout.acting[step].reshape(-1)[place] = True
            rollout.acting[step, self._over] = False
            if step == settings.horizon:  # it is only valued
                break
            rollout.inputs.append((packed, memory))
            draws = self._random.random(len(place))
            actions, log_probs = sample(logits.log_softmax(1).cpu().numpy(), draws)
            rollout.actions[step].reshape(-1)[place] = actions
            rollout.log_probs[step].reshape(-1)[place] = log_probs
            self._memory = remembered
            self.steps += self._rows - int(self._over.sum())
            self._observation, _, terminated, truncated, infos = self._env.step(
                rollout.actions[step]
            )
            self._state, lead = self._read(infos["state"])
            team = infos["won"] + settings.health_reward * (lead - self._lead)
            own = settings.own_reward * infos["unit_rewards"].clip(-1, 1)
            rollout.rewards[step] = team[:, None] + own
            self._lead = lead
            self._fresh = self._over
            self._over = rollout.ended[step] = terminated | truncated  # out of time is a loss
            wins += int(infos["won"].sum())
        return rollout, wins

    def _blocks(self) -> Iterator[tuple[slice, slice]]:
        """The minibatches: one step of all rows or, for a memory, several steps of fewer."""
        span = self._settings.span if self.network.memory else 1
        width = -(-self._rows // span)
        blocks = [
            (slice(step, step + span), slice(row, row + width))
            for step in range(0, self._settings.horizon, span)
            for row in range(0, self._rows, width)
        ]
        return (blocks[index] for index in self._random.permutation(len(blocks)))

    def _learn(
        self,
        rollout: _Rollout,
        advantages: np.ndarray,
        targets: np.ndarray,
        steps: slice,
        rows: slice,
    ) -> Tensor:
        settings = self._settings
        inputs, memories = zip(*rollout.inputs[steps], strict=True)
        packed, memory = inputs[0], memories[0]
        if self.network.memory:
            agents = slice(rows.start * self._agents, min(rows.stop, self._rows) * self._agents)
            parts = [each.among(agents.start, agents.stop) for each in inputs]
            packed = Packed.joined(parts, agents.stop - agents.start)
            memory = Memory(memory.start[agents], torch.cat([m.kept[:, agents] for m in memories]))
        seen, place = as_tensors(packed, self._device), packed.place
        actions, old_log_prob, acting, advantage, target = (
            self._tensor(each[steps, rows].ravel()[place])
            for each in (rollout.actions, rollout.log_probs, rollout.acting, advantages, targets)
        )
        logits, hidden, _ = self.network(seen, memory)
        log_probs = logits.log_softmax(1)
        ratio = (log_probs.gather(1, actions[:, None])[:, 0] - old_log_prob).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        entropy = -torch.linalg.vecdot(logits.softmax(1), log_probs)
        states = rollout.states[steps, rows].reshape(-1, STATE)
        value_loss = (self._values(hidden, states, place) - target).square()
        policy_loss = -torch.minimum(ratio * advantage, clipped * advantage)
        entropy_loss = -settings.entropy * entropy
        loss = value_loss + policy_loss + entropy_loss
        weights = acting / acting.sum().clamp(min=1)
        self.optimizer.zero_grad()
        (loss @ weights).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        return torch.stack([entropy, value_loss]).detach() @ weights

    def _values(self, hidden: Tensor, states: np.ndarray, place: np.ndarray) -> Tensor:
        central = self._tensor(states) if self._settings.central else None
        return self.network.values(hidden, central, self._tensor(place // self._agents))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _usable(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0].partition(". ")[0][:100]
        raise InputError(f"PyTorch cannot use the device {name!r} here: {reason}") from None
    return torch.device(name)
