"""One person's way through the trials, whatever shows them."""

from collections.abc import Callable, Sequence

import pandas as pd

from agents.behavioral.agent import Step
from agents.behavioral.trials import Protocol, Row
from agents.common.errors import InputError
from agents.evaluation.seeds import derive


class Session:
    """Each answer is flown and saved at once. It goes on after the `earlier` answers."""

    def __init__(
        self,
        protocol: Protocol,
        participant: str,
        seed: int,
        save: Callable[[pd.DataFrame], None],
        earlier: Sequence[float] = (),
    ) -> None:
        self.protocol = protocol
        self.rows: list[Row] = []
        self.trial = 0
        self.outcome: float | None = None  # the last reward of a trial that is over
        self._participant = participant
        self._save = save
        self._begin(derive(seed, "trials", participant))
        self._replay(earlier)

    @property
    def complete(self) -> bool:
        return self.outcome is not None and self.trial == self.protocol.trials

    def answer(self, chance: float) -> None:
        self._fly(chance)
        self._save(pd.DataFrame(self.rows))

    def next_trial(self) -> None:
        self._begin(None)

    def _begin(self, seed: int | None) -> None:
        self._context = self._observation = int(self.protocol.env.reset(seed=seed)[0])
        self.trial = self.trial + 1
        self.step = 0
        self.outcome = None

    def _fly(self, chance: float) -> None:
        env = self.protocol.env
        action = self.protocol.path[self.step]
        x, y = env.metadata["observation_sectors"][self._observation]
        self._observation, reward, terminated, truncated, _ = env.step(action)
        step = Step(self._context, self.step, x, y, action, float(reward), chance)
        self.rows.append(self.protocol.row(self._participant, self.trial, step))
        self.step += 1
        self.outcome = float(reward) if terminated or truncated else None

    def _replay(self, earlier: Sequence[float]) -> None:
        for chance in earlier:
            if self.complete:
                raise InputError("there are more saved answers than the study has questions")
            if self.outcome is not None:
                self.next_trial()
            self._fly(chance)
