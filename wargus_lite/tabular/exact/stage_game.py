"""One step of a team's problem: each agent picks an action for each type that it may be of."""

from collections.abc import Callable, Iterator

import numpy as np

Rules = tuple[np.ndarray, ...]  # by agent, the action of each type


def rules_above(
    payoffs: np.ndarray, floor: Callable[[], float], spend: Callable[[int], None]
) -> Iterator[tuple[Rules, float]]:
    """Every choice of rules whose summed payoff exceeds `floor()`, which may rise meanwhile.

    `payoffs` has two axes for each agent: its type, then its action. Promising rules come first.
    """
    alone = payoffs.ndim == 2
    spend(payoffs.size)
    for rule, bound in _first_rules(_hopes(payoffs), floor, spend):
        if alone:
            yield (rule,), bound
        else:
            left = payoffs[np.arange(len(rule)), rule].sum(axis=0)
            for others, total in rules_above(left, floor, spend):
                yield (rule, *others), total


def _hopes(payoffs: np.ndarray) -> np.ndarray:
    """Payoffs of the first and the last agent, if those between them knew everyone's types."""
    if payoffs.ndim == 2:
        return payoffs[:, :, None, None]
    between = range(2, payoffs.ndim - 2, 2)
    best = payoffs.max(axis=tuple(axis + 1 for axis in between), keepdims=True)
    return best.sum(axis=tuple(range(2, payoffs.ndim - 2)))


def _first_rules(
    hopes: np.ndarray, floor: Callable[[], float], spend: Callable[[int], None]
) -> Iterator[tuple[np.ndarray, float]]:
    """Branch and bound over the first agent's types, with the last agent answering at its best."""
    # The types at which the choice matters most come first, which cuts branches soonest.
    order = np.argsort(-np.ptp(hopes, axis=1).sum(axis=(1, 2)), kind="stable")
    hopes = hopes[order]
    best = hopes.max(axis=1)
    undecided = np.cumsum(best[::-1], axis=0)[::-1] - best
    stack: list[tuple[float, tuple[int, ...], np.ndarray]] = [(np.inf, (), np.zeros_like(best[0]))]
    while stack:
        bound, chosen, decided = stack.pop()
        if bound <= floor():
            continue
        if len(chosen) == len(order):
            yield np.array(chosen)[np.argsort(order)], bound
            continue
        totals = decided + hopes[len(chosen)]
        spend(totals.size)
        bounds = (totals + undecided[len(chosen)]).max(axis=2).sum(axis=1).tolist()
        for action in sorted(range(len(bounds)), key=bounds.__getitem__):
            stack.append((bounds[action], (*chosen, action), totals[action]))
