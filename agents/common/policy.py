"""The one interface of everything that plays a battle."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

Observation = Mapping[str, np.ndarray]


class Policy(Protocol):
    """Maps a team's observation, stacked by agent, to an action for each agent.

    In a vector environment both have the rows as one more leading axis. A plain function is a
    policy. These methods are optional, and whoever plays a policy looks for them:

    - `reset(rows=None)` is how a policy with memory learns of a new episode. It is called before
      the episode's first observation: with no argument if every row begins, and otherwise with
      `rows`, a boolean array that marks those that do.
    - `roles(observation)` and `probabilities(observation)` give each agent's role and its chances
      of each action, for `watch` to show. They are called after the policy has acted.
    - `for_battle(metadata)` returns the policy to use in the battle that has this metadata.
    """

    def __call__(self, observation: Observation, /) -> Any: ...


def parallel_actions(
    policy: Policy, observations: Mapping[str, Observation], agents: Sequence[str]
) -> dict[str, int]:
    """A team policy's actions for a PettingZoo parallel environment.

    `agents` are all of the team's, as in `env.possible_agents`. Only those that have an
    observation get an action.
    """
    playing = [agent for agent in agents if agent in observations]
    if not playing:
        return {}
    example = observations[playing[0]]
    dead = {key: np.zeros_like(value) for key, value in example.items()}
    dead["action_mask"][0] = 1
    stacked = {key: np.array([observations.get(a, dead)[key] for a in agents]) for key in example}
    if "units" in example:  # the shared form has one table, and a row for a dead agent
        stacked["units"] = example["units"]
        absent = [agent not in observations for agent in agents]
        stacked["own_row"][absent] = stacked["target"][absent] = dead_row = _a_dead_row(example)
        stacked["action_mask"][absent] = np.arange(len(dead["action_mask"])) == dead_row
    actions = zip(agents, np.asarray(policy(stacked)).tolist(), strict=True)
    return {agent: action for agent, action in actions if agent in observations}


def _a_dead_row(observation: Observation) -> int:
    return int(observation["units"].any(axis=-1).argmin())
