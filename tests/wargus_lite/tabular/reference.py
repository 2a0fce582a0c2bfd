"""Small random games, and plain-Python answers to compare the solvers with."""

import itertools

import numpy as np

from wargus_lite.tabular.model import Names, Outcome, from_rules


def random_model(
    seed, actions=(2, 2), observations=(2, 2), states=3, blank=True, ends=False, team=True
):
    rng = np.random.default_rng(seed)

    def numbered(counts):
        return [[str(index) for index in range(count)] for count in counts]

    def draw(count, among, seen, paid):
        for chance in rng.dirichlet(np.ones(count)):
            rewards = rng.integers(-5, 6, 1 if team else len(actions)) * np.ones(len(actions))
            heard = rng.integers(observations).tolist() if seen else None
            yield Outcome(chance, int(rng.integers(among)), heard, rewards if paid else None)

    agents = [f"agent_{place}" for place in range(len(actions))]
    names = Names(agents, numbered([states])[0], numbered(actions), numbered(observations))
    start = list(draw(3, states - ends, not blank, False))
    return from_rules(names, start, lambda *_: draw(4, states, True, True), [states - 1] * ends)


def value(model, policy, horizon, discount=1.0):
    """Each agent's mean return. `policy` maps the joint observations so far to joint actions."""

    def onward(state, history, steps):
        if not steps or model.terminal[state]:
            return np.zeros(len(model.names.agents))
        return sum(
            chance * (rewards + discount * onward(after, (*history, tuple(seen)), steps - 1))
            for chance, after, seen, rewards in zip(
                *model.after(state, policy(history)), strict=True
            )
        )

    return sum(
        chance * onward(state, () if model.blank_start else (tuple(seen),), horizon)
        for chance, state, seen, _ in zip(*model.start, strict=True)
    )


def histories(symbols, horizon, blank):
    """In the order of a table."""
    lengths = range(not blank, horizon + (not blank))
    return [history for n in lengths for history in itertools.product(symbols, repeat=n)]


def all_policies(symbols, actions, horizon, blank):
    keys = histories(symbols, horizon, blank)
    return [dict(zip(keys, c, strict=True)) for c in itertools.product(actions, repeat=len(keys))]


def separately(policies):
    return lambda history: [
        policy[tuple(seen[agent] for seen in history)] for agent, policy in enumerate(policies)
    ]


def assert_frequencies(counts, chances):
    """Within five standard errors, and never what cannot happen."""
    counts, chances = np.asarray(counts, float), np.asarray(chances, float)
    total = counts.sum()
    assert total > 100
    assert (
        abs(counts - total * chances) <= 5 * np.sqrt(total * chances * (1 - chances)) + 1e-6
    ).all()
