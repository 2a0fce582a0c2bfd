"""A whole multi-agent PPO in one file, in CleanRL's manner. Copy it, and change anything.

One network plays every unit. The team shares its reward, and one critic values the whole team.
At the end the network plays the held-out battles beside the script `roles`.
"""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.distributions import Categorical

from agents.evaluation import evaluate
from agents.loading import load_policy
from agents.ppo.custom import InputReader, Inputs, Sizes
from wargus_lite.battle_v0 import vector_env

ROWS = 256  # battles at once
HORIZON = 16  # steps between updates. Each step of all the rows is one minibatch
LEARNING_RATE = 0.004
DISCOUNT, TRACE_DECAY = 0.99, 0.9
CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT, MAX_GRADIENT = 0.2, 0.01, 1.0, 0.5
# Under "shares", `kill` is paid for all of the enemy's hit points, and `death` for all our units.
REWARDS = {"kill": 2.0, "friendly_kill": -1.0, "death": -1.0, "win": 1.0}


class Agent(nn.Module):
    """No weight depends on the number of units, so it also plays larger teams."""

    def __init__(self, sizes: Sizes, embedding: int = 24, context: int = 48) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(sizes.pair, embedding), nn.ReLU())
        self.combine = nn.Sequential(nn.Linear(sizes.own + embedding, context), nn.ReLU())
        self.query = nn.Linear(context, embedding)
        self.hold_or_move = nn.Linear(context, sizes.own_actions)
        self.critic = nn.Sequential(nn.Linear(context + 1, 32), nn.ReLU(), nn.Linear(32, 1))
        with torch.no_grad():  # at first a unit seldom moves, which keeps the team together
            self.query.weight *= 0.1
            self.hold_or_move.weight *= 0.1
            self.hold_or_move.bias[1:] = -2.0

    def forward(self, inputs: Inputs, shape: tuple[int, ...]) -> tuple[Categorical, Tensor]:
        """The living agents' policies, and each row's value. `shape` is the action mask's."""
        rows, agents, actions = shape
        units = self.embed(inputs.pairs)
        context = self.combine(torch.cat([inputs.own, 0.3 * inputs.sum_pairs(units)], dim=1))
        targets = (units * self.query(context).index_select(0, inputs.owner)).sum(dim=1)
        logits = inputs.masked_logits(targets, self.hold_or_move(context), actions)

        row = torch.from_numpy(inputs.place // agents)
        living = torch.bincount(row, minlength=rows)[:, None]
        team = torch.zeros(rows, context.shape[1]).index_add(0, row, context) / living.clamp(min=1)
        values = self.critic(torch.cat([team, living / 5], dim=1))[:, 0]
        return Categorical(logits=logits, validate_args=False), values


class Player:
    """The agent as a policy: from an observation to an action for every unit."""

    def __init__(self, agent: Agent, metadata: dict[str, Any]) -> None:
        self.agent = agent
        self.read = InputReader(metadata)
        self.hold = np.array(metadata["agent_rows"])  # a unit holds by choosing its own row

    def __call__(self, observation: dict[str, np.ndarray]) -> np.ndarray:
        if observation["action_mask"].ndim == 2:  # the commands give one team at a time
            return self({key: each[None] for key, each in observation.items()})[0]
        return self.act(observation)[0]

    @torch.no_grad()
    def act(self, observation: dict[str, np.ndarray]) -> tuple[np.ndarray, "Decision"]:
        inputs, shape = self.read(observation), observation["action_mask"].shape
        policy, values = self.agent(inputs, shape)
        chosen = policy.sample()
        actions = np.tile(self.hold, (shape[0], 1))
        actions.flat[inputs.place] = chosen.numpy()
        return actions, Decision(inputs, chosen, policy.log_prob(chosen), values)


class Decision(NamedTuple):
    inputs: Inputs
    chosen: Tensor  # (living agents,)
    log_probs: Tensor
    values: Tensor  # (rows,)


class Saved:
    """What --save wrote, as a policy for the commands: put `mine = Saved("mine.pt")` in a file."""

    def __init__(self, path: str) -> None:
        saved = torch.load(path, weights_only=True)
        self.weights = saved["weights"]
        self.trained_on, self.curve = saved["family"], saved["curve"]  # `compare` reads these

    def for_battle(self, metadata: dict[str, Any]) -> Player:
        agent = Agent(InputReader(metadata).sizes)
        agent.load_state_dict(self.weights)
        return Player(agent, metadata)


def main(
    family: str = "siege",
    steps: int = 2_500_000,
    seed: int = 0,
    episodes: int = 200,
    save: Path | None = None,
) -> None:
    if save and save.exists():
        raise typer.BadParameter(f"{save} exists already")
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # more are slower for so small a network
    env = vector_env(ROWS, family, observation="shared", rewards=REWARDS)
    agent = Agent(InputReader(env.metadata).sizes)
    player = Player(agent, env.metadata)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5)

    observation, _ = env.reset(seed=seed)
    shape = observation["action_mask"].shape
    over = np.zeros(ROWS, bool)
    wins: list[bool] = []
    curve: list[tuple[int, float]] = []
    updates, began = max(steps // (ROWS * HORIZON), 1), time.process_time()

    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)

        # Play. A row whose episode has ended spends the next step on its reset.
        decisions = []
        rewards, ended, resetting = torch.zeros(3, HORIZON, ROWS)
        for step in range(HORIZON):
            actions, decision = player.act(observation)
            decisions.append(decision)
            resetting[step] = torch.from_numpy(over)
            observation, reward, terminated, truncated, infos = env.step(actions)
            over = terminated | truncated  # the agents see the time, so running out of it is final
            rewards[step], ended[step] = torch.from_numpy(reward), torch.from_numpy(over)
            wins += infos["won"][over].tolist()

        # Generalised advantage estimation, for each team.
        values = torch.stack([each.values for each in (*decisions, player.act(observation)[1])])
        advantages = torch.zeros(HORIZON + 1, ROWS)
        for step in reversed(range(HORIZON)):
            ahead = values[step + 1] + TRACE_DECAY * advantages[step + 1]
            advantages[step] = rewards[step] + DISCOUNT * (1 - ended[step]) * ahead - values[step]
        returns = advantages + values
        real = advantages[:-1][resetting == 0]
        advantages = (advantages - real.mean()) / (real.std() + 1e-6)

        # Learn, in one pass.
        for step in torch.randperm(HORIZON).tolist():
            inputs, chosen, old_log_probs, _ = decisions[step]
            policy, new_values = agent(inputs, shape)
            row = torch.from_numpy(inputs.place // shape[1])
            counted = 1 - resetting[step]

            ratio = (policy.log_prob(chosen) - old_log_probs).exp()
            advantage = advantages[step, row]
            gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            policy_loss = -(gain * counted[row]).mean()
            entropy_loss = -(policy.entropy() * counted[row]).mean()
            value_loss = ((new_values - returns[step]).square() * counted).mean()
            loss = policy_loss + ENTROPY_WEIGHT * entropy_loss + VALUE_WEIGHT * value_loss

            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRADIENT)
            optimizer.step()

        if ((update + 1) % 50 == 0 or update + 1 == updates) and wins:
            done, seconds = (update + 1) * ROWS * HORIZON, time.process_time() - began
            print(f"{done:>10,} steps {seconds:4.0f} CPU s  wins {np.mean(wins):.0%}", flush=True)
            curve.append((done, float(np.mean(wins))))
            wins.clear()

    if save:
        torch.save({"weights": agent.state_dict(), "family": family, "curve": curve}, save)
    test = vector_env(min(episodes, 100), f"{family}:held-out", observation="shared")
    for name, played in (
        ("This network", Player(agent, test.metadata)),
        ("roles", load_policy("roles")),
    ):
        mean, low, high = evaluate(played, test, episodes).win_rate
        print(f"{name} wins {mean:.0%} ({low:.0%} to {high:.0%}) of {family}:held-out")


if __name__ == "__main__":
    typer.run(main)
