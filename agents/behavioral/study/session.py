"""One person's way through the trials, whatever shows them."""

from collections.abc import Callable

import pandas as pd

from agents.behavioral.agent import Step
from agents.behavioral.trials import Protocol, Row
from agents.evaluation.seeds import derive


class Session:
    """Each answer is flown and saved at once. `earlier`, a saved table, is continued."""

    def __init__(
        self,
        protocol: Protocol,
        participant: str,
        seed: int,
        save: Callable[[pd.DataFrame], None],
        earlier: pd.DataFrame | None = None,
    ) -> None:
        self.protocol = protocol
        self.rows: list[Row] = []
        self.trial = 0
        self.outcome: float | None = None  # the last reward of a trial that is over
        self._participant = participant
        self._save = save
        self._begin(derive(seed, "trials", participant))
        if earlier is not None:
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

    def _replay(self, earlier: pd.DataFrame) -> None:
        edited = "the saved answers have been edited, so the study cannot go on from them"
        for saved in earlier.to_dict("records"):
            if self.complete or not isinstance(saved.get("judgment"), int | float):
                raise ValueError(edited)
            if self.outcome is not None:
                self.next_trial()
            self._fly(saved["judgment"])
            if saved | {"participant": self._participant} != self.rows[-1]:
                raise ValueError(edited)
