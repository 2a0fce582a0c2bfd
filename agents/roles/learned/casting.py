"""Giving units their roles as they appear, and keeping those to the episode's end."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from agents.common.errors import InputError
from agents.common.observation.reader import View
from agents.common.policy import elapsed_in, episode_starts
from agents.features.duties import NEAREST, duty_of, numbered, with_roles
from agents.features.network import FULL, Packer, thinned
from agents.features.packed import Packed
from agents.roles.learned.gate import Division, RoleGate
from agents.roles.learned.traits import Survey, survey

NO_ROLE = -1
_NEEDS_THE_TEAM = (
    "this gate pools the team's sight, so under fog it needs the whole team's observation; "
    "use agents.common.parallel_actions, or train with --own-sight"
)


class Casting(Packer):
    """The network's inputs, with each unit's role.

    Attributes:
        roles: Each observer's in the last call, or NO_ROLE for the dead.
        kinds: Their kinds.
        anchors: Where their anchors were.
    """

    def __init__(self, metadata: Mapping[str, Any], gate: RoleGate) -> None:
        super().__init__(metadata, FULL)
        self.gate = gate
        self._agent_rows = np.array(metadata["agent_rows"], int)
        self._units = len(metadata["unit_names"])
        self._cast = np.zeros((0, 4), np.int64)  # role, kind, post and team size, by team and row
        self._times = np.zeros(0, np.float32)

    def __call__(self, observation: Any, view: View | None = None) -> Packed:
        view = self.read(observation) if view is None else view
        teams = episode_starts(observation).size
        if len(self._cast) != teams * self._units:
            self._cast = np.full((teams * self._units, 4), NO_ROLE)
            self._times = np.zeros(teams, np.float32)
        team = np.arange(teams).repeat(len(view.table) // teams)
        times = elapsed_in(observation).reshape(teams, -1)[:, 0]
        self._cast.reshape(teams, -1)[times < self._times] = NO_ROLE
        self._times = times.copy()
        slots = team * self._units + view.own_row
        self._cast[slots[times[team] == 0]] = NO_ROLE
        if len(new := np.flatnonzero(view.alive & (self._cast[slots, 0] == NO_ROLE))):
            if self.gate.pooled and view.fog.any() and len(slots) < len(self._agent_rows):
                raise InputError(_NEEDS_THE_TEAM)
            surveyed = survey(view, new, self._agent_rows, self.gate.pooled)
            kinds, roles, _ = self._divide(surveyed, team[new])
            cast = roles, kinds, self._posts(view, new, roles), surveyed.team_sizes()
            self._cast[slots[new]] = np.column_stack(cast)
        roles, self.kinds, posts, sizes = self._cast[slots].T
        self.roles = np.where(view.alive, roles, NO_ROLE)
        seen = super().__call__(observation, view)
        if sizes.max() > self.gate.team_size:
            seen = thinned(seen, np.minimum(self.gate.team_size / sizes[seen.place], 1))
        return self._told(seen, view, self.gate.roles[roles, 0], np.ascontiguousarray(posts))

    def _told(self, seen: Packed, view: View, duties: np.ndarray, posts: np.ndarray) -> Packed:
        seen, self.anchors = with_roles(seen, view, duties, posts)
        return seen

    def _divide(self, survey: Survey, teams: np.ndarray) -> Division:
        return self.gate.divide(survey)

    def _posts(self, view: View, observers: np.ndarray, roles: np.ndarray) -> np.ndarray:
        """The row of each one's anchor, which it keeps while it sees it, whatever comes nearer."""
        duties, numbers = self.gate.roles[roles].T
        units = view.units[view.table[observers]]
        fitting = (duty_of(units) == duties[:, None]) & units["alive"]
        named = fitting & (numbered(units, fitting) == numbers[:, None])  # as the team counts them
        fitting &= view.masks[observers, : self._units] > 0
        fitting[np.arange(len(observers)), view.own_row[observers]] = False
        nearest = np.where(fitting, view.relations["distance"][observers], np.inf).argmin(axis=1)
        found = [named.any(axis=1), fitting.any(axis=1)]
        return np.select(found, [named.argmax(axis=1), nearest], NEAREST)
