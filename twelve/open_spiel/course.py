"""One dealt game on the engine, with what OpenSpiel asks of it beside the record."""

from typing import Any, Self

import numpy as np

from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.options import Setup
from twelve.envs.render.history import Start, games_at, stored
from twelve.open_spiel.transcript import Transcript, decision_line
from twelve.support.files import check_format

FORMAT, FORMAT_VERSION = "twelve-open-spiel-state", 1


class Course:
    """A start and the actions since. `pasts` has the text of a seat that saw more before it."""

    def __init__(self, setup: Setup, start: Start, pasts: dict[int, str] | None = None) -> None:
        self.setup, self.start, self._pasts = setup, start, pasts or {}
        self.games = games_at(setup, start)
        single.settle(self.games)
        self.mover = int(self.games["seat"][0])
        if self.games["status"][0] != Status.PLAYING:
            self.mover = single.OVER
        self.actions = bytearray()
        self._transcripts = {seat: Transcript(text, start, 0) for seat, text in self._pasts.items()}
        # By seat. These arrays are replaced and never written to, so copies share them.
        self.rewards = self.returns = self._owed = np.zeros(setup.players)

    @classmethod
    def dealt(cls, setup: Setup, seed: int) -> Self:
        """The game of `env.reset(seed)`, which skips deals that end before any decision."""
        while (course := cls(setup, seed)).mover == single.OVER:
            seed = int(single.seed_after(np.uint64(seed)))
        return course

    def legal_actions(self) -> list[int]:
        return list(self.games["legal_actions"][0, : self.games["legal_count"][0]].tolist())

    def play(self, action: int) -> None:
        setup = self.setup
        earned = np.empty(setup.players)
        mover = single.step(self.games, action, False, setup.shaping, earned)
        if mover == single.ILLEGAL:
            raise setup.illegal(action, self.games)
        self.mover = mover
        self.actions.append(action)
        if setup.shaping or mover == single.OVER:
            # A seat is paid when it next decides. OpenSpiel's learners read a reward only then,
            # and the last step's reward alone would show whether another seat had paused.
            owed = self._owed + earned
            is_due = mover == single.OVER or np.arange(setup.players) == mover
            self.rewards = np.where(is_due, owed, 0.0)
            self.returns, self._owed = self.returns + self.rewards, owed - self.rewards

    def _past(self, seat: int) -> str:
        told = self._transcripts.get(seat)
        if told is None or told.decisions < len(self.actions):
            told = told or Transcript.opening(self.setup, self.start, seat)
            told = self._transcripts[seat] = told.extended(self.setup, seat, self.actions)
        return told.text

    def information_state(self, seat: int) -> str:
        past = self._past(seat)
        return past + decision_line(self.setup, self.games, seat) if seat == self.mover else past

    def resampled(self, seed: np.uint64) -> Self:
        """A world dealt afresh around the mover, which keeps only the mover's past and pay."""
        world = self.setup.copy_of(self.games)
        single.resample(self.games, self.mover, seed, world)
        course = type(self)(self.setup, world.tobytes(), {self.mover: self._past(self.mover)})
        if self.setup.shaping:
            course.rewards = self.rewards
            is_mover = np.arange(self.setup.players) == self.mover
            course.returns = np.where(is_mover, self.returns, 0.0)
        return course

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin.games, twin.actions = self.setup.copy_of(self.games), self.actions[:]
        twin._transcripts = self._transcripts.copy()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Plain data with versions: a record's bytes would not outlive a change of its layout."""
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "game": self.setup.game.name,
            "env_version": self.setup.game.version,
            "options": self.setup.options,
            "start": stored(self.setup, self.start),
            "pasts": self._pasts,
            "actions": list(self.actions),
            "pay": [each.tolist() for each in (self.rewards, self.returns, self._owed)],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        check_format(saved, FORMAT, FORMAT_VERSION, "the serialized state")
        setup, start = Setup(saved["game"], **saved["options"]), saved["start"]
        setup.game.check_version(saved["env_version"], "the serialized state")
        if isinstance(start, dict):
            from twelve.envs import positions  # pydantic is slow to import

            start = positions.load(setup, start, np.uint64(0)).tobytes()
        Course.__init__(self, setup, start, saved["pasts"])
        for action in saved["actions"]:
            self.play(action)
        self.rewards, self.returns, self._owed = map(np.array, saved["pay"])
