"""Compiled passes of any model over recorded steps, with parameters that may differ by row."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from agents.behavioral import rule
from agents.behavioral.definition import MEMORIES, Lesson, Model
from agents.behavioral.models import has_built_in_hooks
from agents.behavioral.rule import NO_STATE
from agents.common.errors import InputError
from agents.common.jit import CompileError, checked, kernel, part, record
from agents.common.storage import digest

Values = Mapping[str, Any]  # for each parameter a number, or one for each person
_OTHERWISE = {"weigh": rule.unweighted, "bonus": rule.no_bonus, "start": rule.midway}
_UNLESS_GIVEN = {"discount": 1.0, "temperature": 1.0, "spill_every_step": 0.0}
_NONE, _NO_TABLE = np.zeros(0), np.zeros((0, 0))


class JudgmentRows(NamedTuple):
    """Steps with judgments. Each context of each block has a stretch of states of its own."""

    state: np.ndarray  # (rows,)
    following: np.ndarray  # (rows,) the next row's state, or NO_STATE at an episode's end
    stretch: np.ndarray  # (states, 2) the first state of each one's stretch, and the one after it
    neighbours: np.ndarray  # (states, 4) within the stretch; those that exist come first
    sides: np.ndarray  # (states,) how many exist
    restarts: np.ndarray  # (rows,) whether its stretch is met here first
    reward: np.ndarray  # (rows,) in widths of the rewards' range
    paid: np.ndarray
    low: float  # that range's lower end, in the same unit
    judged_after: bool


class ChoiceRows(NamedTuple):
    """Choices. Rewards are in widths of their range, from its middle."""

    order: np.ndarray  # (rows,) the rows, with each block's contexts one after another
    restarts: np.ndarray  # (rows,) whether learning starts afresh at this row
    option: np.ndarray  # (rows,) or NO_STATE for a missed choice
    reward: np.ndarray  # (rows,)
    paid: np.ndarray
    neighbours: np.ndarray  # (options, 4)
    sides: np.ndarray
    offered: np.ndarray  # (rows, slots) the options shown, or NO_STATE; no slots if all are
    fresh: np.ndarray  # likewise, whether one is shown to this learner for the first time
    middle: float  # of the rewards' range, as they stand in the file
    width: float


class CompiledModel:
    """`who` has the place of each row's parameters among the values."""

    def __init__(self, model: Model) -> None:
        self._name = model.name
        self._fields = [*model.parameters, *_UNLESS_GIVEN]
        self._record = record([(name, float) for name in self._fields])
        hooks = _OTHERWISE | model.hooks
        # Numba's cache tells functions apart by name. One's own are compiled anew, so never stale.
        names = [hook.__name__ for hook in hooks.values()] if has_built_in_hooks(model) else []
        if not names:
            _check_returns(model, self._record)
            hooks = {name: checked(hook) for name, hook in hooks.items()}

        def compiled(function: Callable[..., None]) -> Any:
            function.__qualname__ = "_".join(
                [function.__name__, *names, digest(repr(self._fields).encode())]
            )
            return kernel(function, cache=bool(names))

        self._judge = compiled(_judging(hooks["learn"], hooks["weigh"], hooks["start"]))
        self._choose = compiled(_choosing(**hooks))

    def judgments(self, walk: JudgmentRows, values: Values, who: np.ndarray) -> np.ndarray:
        """The judgment that the learner gives at each row."""
        found = np.empty(len(who))
        scratch = np.empty(len(walk.sides)), np.empty((len(walk.sides), MEMORIES))
        self._run(self._judge, walk, self._people(values), who, *scratch, found)
        return found

    def negative_log_likelihoods(
        self, bandit: ChoiceRows, values: Values, who: np.ndarray
    ) -> np.ndarray:
        """−ln of the softmax probability of each row's choice, or 0 where none was made."""
        return self._chosen(bandit, values, who, _NONE, _NO_TABLE)

    def choices(
        self,
        bandit: ChoiceRows,
        values: Values,
        who: np.ndarray,
        uniforms: np.ndarray,
        payoffs: np.ndarray = _NO_TABLE,
    ) -> np.ndarray:
        """An option drawn at each row. The learner goes on from the recorded choice or, given
        what every option would be paid at each row, from its own.
        """
        return self._chosen(bandit, values, who, uniforms, payoffs).astype(int)

    def _chosen(
        self, bandit: ChoiceRows, values: Values, who: np.ndarray, *drawing: Any
    ) -> np.ndarray:
        found = np.zeros(len(who))
        options = len(bandit.sides)
        slots = np.empty((4, bandit.offered.shape[1] or options))
        scratch = np.empty(options), slots, np.empty((options, MEMORIES))
        self._run(self._choose, bandit, self._people(values), who, *scratch, *drawing, found)
        return found

    def _people(self, values: Values) -> np.ndarray:
        columns = [values.get(name, _UNLESS_GIVEN.get(name)) for name in self._fields]
        people = np.empty((max(map(np.size, columns)), len(columns)))
        for place, column in enumerate(columns):
            people[:, place] = column
        return people.view(self._record)[:, 0]

    def _run(self, function: Any, *arguments: Any) -> None:
        try:
            function(*arguments)
        except CompileError as error:
            raise InputError(f"{self._name} cannot be compiled: {_cause(error)}") from None
        except KeyError as error:  # how Numba reports a field that a record lacks
            raise InputError(
                f"{self._name} reads p.{error.args[0]}, which is no parameter of it"
            ) from None
        except TypeError:
            raise InputError(
                f"a function of {self._name} does not always return a number"
            ) from None
        except IndexError:
            raise InputError(f"{self._name} reads or writes past the end of an array") from None


@lru_cache(64)
def _compiled(name: str, parameters: tuple, hooks: tuple) -> CompiledModel:
    return CompiledModel(Model(name, dict(parameters), **dict(hooks)))


def compiled_model(model: Model) -> CompiledModel:
    return _compiled(model.name, tuple(model.parameters.items()), tuple(model.hooks.items()))


def _check_returns(model: Model, parameters: np.dtype) -> None:
    """A rule that returns its new value would otherwise pass for one that never learns."""
    p, memory = np.ones(1, parameters)[0], np.zeros((100, MEMORIES))
    returned = None
    with suppress(Exception), np.errstate(all="ignore"):  # compiling reports any other fault
        returned = model.hooks["learn"](
            np.zeros(100), Lesson(0, 1, 0, np.ones(1, int), 1, memory), p
        )
    if returned is not None:
        raise InputError(f"{model.name}: learn must change values in place, and return nothing")


def _cause(error: CompileError) -> str:
    """Numba's first complaint, and the user's line."""
    text = re.sub(r"\x1b\[[\d;]*m|Failed in \w+ mode pipeline.*", "", str(error)).strip()
    cause = re.sub(r"Record\(.*\)", "the parameters", text.partition("\n")[0])[:200]
    place = re.search(r'File "(.*?)", line (\d+)', text)
    advice = "; a function that it calls needs @numba.njit" * ("Untyped global" in cause)
    return cause + (f" ({place[1]}, line {place[2]})" if place else "") + advice


def _judging(learn: Any, weigh: Any, start: Any) -> Callable[..., None]:
    def judge(
        walk: JudgmentRows,
        people: np.ndarray,
        who: np.ndarray,
        values: np.ndarray,
        memory: np.ndarray,
        found: np.ndarray,
    ) -> None:
        for row in range(len(who)):
            if walk.restarts[row]:
                first, end = walk.stretch[walk.state[row]]
                for state in range(first, end):
                    values[state] = walk.low + start(people[who[row]])
                    for slot in range(MEMORIES):
                        memory[state, slot] = 0
        for row in range(len(who)):
            p, state, following = people[who[row]], walk.state[row], walk.following[row]
            before = values[state]
            if not math.isnan(walk.reward[row]):
                first, end = walk.stretch[state, 0], walk.stretch[state, 1]
                future = 0.0 if following == NO_STATE else p.discount * values[following]
                near = walk.neighbours[state, : walk.sides[state]]
                reward, paid = walk.reward[row], walk.paid[row]
                step = Lesson(state - first, reward, future, near, paid, memory[first:end])
                learn(values[first:end], step, p)
            found[row] = (values[state] if walk.judged_after else before) - walk.low
        for row in range(len(who)):
            found[row] = _within(weigh(_within(found[row]), people[who[row]]))

    return judge


def _choosing(learn: Any, weigh: Any, bonus: Any, start: Any) -> Callable[..., None]:
    def choose(
        bandit: ChoiceRows,
        people: np.ndarray,
        who: np.ndarray,
        values: np.ndarray,
        slots: np.ndarray,
        memory: np.ndarray,
        uniforms: np.ndarray,
        payoffs: np.ndarray,
        found: np.ndarray,
    ) -> None:
        # A slot's score, and its weight exp(score − shift), are kept while its value and bonus
        # stay as they were.
        scored, bonuses, scores, weights = slots[0], slots[1], slots[2], slots[3]
        shift, last, person = 0.0, NO_STATE, NO_STATE
        some = bandit.offered.shape[1] > 0
        for row in bandit.order:
            p = people[who[row]]
            if bandit.restarts[row]:
                shift, last = 0.0, NO_STATE
                for option in range(len(values)):
                    _forget(values, memory, option, start(p))
            if bandit.restarts[row] or who[row] != person:
                person = who[row]
                for slot in range(len(scored)):
                    scored[slot] = math.nan
            taken = bandit.option[row]
            for slot in range(bandit.offered.shape[1]):
                if bandit.fresh[row, slot]:
                    _forget(values, memory, bandit.offered[row, slot], start(p))
                if bandit.offered[row, slot] == bandit.option[row]:
                    taken = slot
            if bandit.option[row] == NO_STATE:
                continue
            for slot in range(len(scored)):
                option = bandit.offered[row, slot] if some else slot
                if some and option == NO_STATE:
                    scored[slot], scores[slot], weights[slot] = math.nan, -math.inf, 0.0
                    continue
                value, extra = values[option], bonus(option, last, memory, p)
                if value == scored[slot] and extra == bonuses[slot]:
                    continue
                if slot and value == scored[slot - 1] and extra == bonuses[slot - 1]:
                    scores[slot], weights[slot] = scores[slot - 1], weights[slot - 1]
                else:
                    # Outside the rewards' range a value goes on rising, so β = 1 changes nothing.
                    chance = _within(value + 0.5)
                    scores[slot] = (value + (weigh(chance, p) - chance)) / p.temperature + extra
                    weights[slot] = math.exp(min(scores[slot] - shift, 500.0))
                scored[slot], bonuses[slot] = value, extra
            total = _total(weights)
            if not 1e-100 < total < 1e100:  # at a low temperature, scores leave a float's range
                shift = _rescaled(scores, weights)
                total = _total(weights)
            last, reward, paid = bandit.option[row], bandit.reward[row], bandit.paid[row]
            if len(uniforms):
                drawn = _drawn(weights, uniforms[row] * total)
                found[row] = drawn = bandit.offered[row, drawn] if some else drawn
                if len(payoffs):
                    last, paid = drawn, payoffs[row, drawn]
                    reward = (paid - bandit.middle) / bandit.width
            else:
                found[row] = math.log(total) + shift - scores[taken]
            if not math.isnan(reward):
                near = bandit.neighbours[last, : bandit.sides[last]]
                learn(values, Lesson(last, reward, 0.0, near, paid, memory), p)

    return choose


@part
def _forget(values: np.ndarray, memory: np.ndarray, option: int, start: float) -> None:
    values[option] = start - 0.5
    for place in range(MEMORIES):
        memory[option, place] = 0


@part
def _within(chance: float) -> float:
    return 0.0 if chance < 0 else 1.0 if chance > 1 else chance  # NaN stays, and is reported


@kernel(fastmath={"reassoc"})
def _total(weights: np.ndarray) -> float:
    # Summed afresh: a running total would lose the small terms when a large one leaves it.
    total = 0.0
    for option in range(len(weights)):
        total += weights[option]
    return total


@part
def _rescaled(scores: np.ndarray, weights: np.ndarray) -> float:
    shift = -math.inf
    for score in scores:
        shift = max(shift, score)
    for option in range(len(scores)):
        weights[option] = math.exp(scores[option] - shift)
    return shift


@part
def _drawn(weights: np.ndarray, threshold: float) -> int:
    for option in range(len(weights) - 1):
        threshold -= weights[option]
        if threshold < 0:
            return option
    return len(weights) - 1
