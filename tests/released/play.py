"""What a stored policy does in fixed episodes. It runs on a release too, to note what that did."""

import numpy as np

from agents.loading import load_policy
from wargus_lite import battle_v0

# A file under format-2, or a name; then the battle's arguments.
CASES = {
    "team": ("team/policies/seed-0.npz", {"scenario": "training", "fog": True}),
    "team by type": ("team/policies/seed-0.npz", {"scenario": "generated"}),
    "switching team": ("switching/policies/seed-0.npz", {"scenario": "siege.toml"}),
    "tactical team": ("tactical/policies/seed-0.npz", {"scenario": "two-fronts:7"}),
    "prior": ("prior/prior.npz", {"scenario": "transfer2"}),
    "learned library": ("learned-library.npz", {"scenario": "generated"}),
    "taught library": ("taught-library.npz", {"scenario": "two-fronts"}),
    "shipped library": ("library", {"scenario": "skirmish"}),
    "network": ("network/policies/seed-0.npz", {"scenario": "transfer1"}),
    "network with memory": ("network-siege/policies/seed-0.npz", {"scenario": "siege"}),
    "network among healers": ("network-siege/policies/seed-0.npz", {"scenario": "skirmish"}),
    "network of a file": ("network-own/policies/seed-0.npz", {"scenario": "siege.toml"}),
}


def probabilities(source, arguments, observation="full"):
    """At every tenth step of two episodes, in which the units attack the nearest enemy."""
    env = battle_v0.vector_env(2, observation=observation, **arguments)
    policy = load_policy(source, seed=3, by_type=True).for_battle(env.metadata)
    driver = load_policy("nearest").for_battle(env.metadata)
    seen, _ = env.reset(seed=5)
    found = []
    for step in range(21):
        policy(seen)
        if step % 10 == 0:
            found.append(policy.probabilities(seen))
        seen, *_ = env.step(driver(seen))
    return np.array(found)
