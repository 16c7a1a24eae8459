"""The game in progress behind an OpenSpiel state.

The engine's game record, a NumPy record of one game's true state, has no history. OpenSpiel also
wants each seat's rewards so far and its information state, a text of all that the seat has seen.
A `Course` keeps those beside the record.
"""

from typing import Any, Self

import numpy as np

from twelve.envs.core import single
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Start, games_at, stored
from twelve.open_spiel.parameters import stored_options
from twelve.open_spiel.transcript import Transcript, decision_line
from twelve.support.files import check_format

FORMAT = "twelve-open-spiel-state"
FORMAT_VERSION = 1


# Serialized states are pickles that name this class and its module, so neither can be renamed.
class Course:
    """One game from its start up to now.

    Args:
        setup: The game with its player count and options.
        start: The seed that deals the game, or the bytes of the game record that it starts from.
        pasts: By seat, the information state at `start`, if `start` is the middle of a game that
            the seat has been following.

    Attributes:
        games: An array that holds the one game record.
        mover: The seat to move, or `single.OVER` once the game has ended.
        actions: The actions chosen since the start. Forced actions, which the engine plays by
            itself when only one is legal, are not among them.
        rewards: What the last action paid each seat.
        returns: The sum of all that each seat has been paid.
    """

    def __init__(self, setup: Setup, start: Start, pasts: dict[int, str] | None = None) -> None:
        self.setup = setup
        self.start = start
        self._pasts = pasts or {}
        self.games = games_at(setup, start)
        single.settle(self.games)  # Play the forced actions before the first decision.
        is_playing = self.games["status"][0] == Status.PLAYING
        self.mover = int(self.games["seat"][0]) if is_playing else single.OVER
        self.actions = bytearray()
        self._transcripts = {seat: Transcript(text, start, 0) for seat, text in self._pasts.items()}
        # These arrays are only ever replaced, never written to, so they can be shared.
        zeros = np.zeros(setup.players)
        self.rewards = zeros
        self.returns = zeros
        self._unpaid = zeros  # what each seat has earned since it last decided

    @classmethod
    def dealt(cls, setup: Setup, seed: int) -> Self:
        """Return the game that `env.reset(seed)` starts.

        If that game ends before anyone has a decision, the following seeds are tried in turn.
        """
        course = cls(setup, seed)
        while course.mover == single.OVER:
            seed = int(single.seed_after(np.uint64(seed)))
            course = cls(setup, seed)
        return course

    def legal_actions(self) -> list[int]:
        """Return the legal actions of the seat to move, in ascending order."""
        count = self.games["legal_count"][0]
        return list(self.games["legal_actions"][0, :count].tolist())

    def play(self, action: int) -> None:
        """Play an action, and the forced actions that follow it.

        Raises:
            IllegalAction: If the action is not legal. The game is then unchanged.
        """
        setup = self.setup
        earned = np.empty(setup.players)
        forfeits = False  # An illegal action is reported, and does not end the game.
        mover = single.step(self.games, action, forfeits, setup.shaping, earned)
        if mover == single.ILLEGAL:
            raise setup.illegal(action, self.games)
        self.mover = mover
        self.actions.append(action)
        if setup.shaping or mover == single.OVER:  # Otherwise nobody has earned anything.
            self._pay(earned)

    def _pay(self, earned: Array) -> None:
        """Pay the seat to move all that it has earned since it last decided. At the end, pay all.

        OpenSpiel's learners read a seat's reward only at those times. Also, the reward of the last
        step alone would show whether another seat had decided in between. That must stay secret,
        because a seat decides only when it has a choice, and that can depend on its hidden cards.
        """
        owed = self._unpaid + earned
        if self.mover == single.OVER:
            self.rewards = owed
        else:
            self.rewards = self._for_mover_only(owed)
        self.returns = self.returns + self.rewards
        self._unpaid = owed - self.rewards

    def _for_mover_only(self, amounts: Array) -> Array:
        """Return amounts by seat, with zeros for all but the seat to move."""
        return np.where(np.arange(self.setup.players) == self.mover, amounts, 0.0)

    def _transcript_text(self, seat: int) -> str:
        """Return all that a seat has seen and done. The text is built on demand, and cached."""
        transcript = self._transcripts.get(seat)
        if transcript is not None and transcript.decision_count == len(self.actions):
            return transcript.text
        if transcript is None:
            transcript = Transcript.opening(self.setup, self.start, seat)
        transcript = transcript.extended(self.setup, seat, self.actions)
        self._transcripts[seat] = transcript
        return transcript.text

    def information_state(self, seat: int) -> str:
        """Return all that a seat has seen and done, including any decision that it now faces."""
        text = self._transcript_text(seat)
        if seat == self.mover:
            text += decision_line(self.setup, self.games, seat)
        return text

    def resampled(self, seed: np.uint64) -> Self:
        """Return a copy in which all that the seat to move cannot know is dealt afresh.

        The copy keeps that seat's information state and rewards, and nothing else of the past.
        """
        world = self.setup.copy_of(self.games)
        single.resample(self.games, self.mover, seed, world)
        pasts = {self.mover: self._transcript_text(self.mover)}
        course = type(self)(self.setup, world.tobytes(), pasts)
        if self.setup.shaping:
            course.rewards = self.rewards  # These are already zero for the other seats.
            course.returns = self._for_mover_only(self.returns)
        return course

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy only what play changes in place, since a search clones states very often."""
        clone = object.__new__(type(self))
        clone.__dict__ = self.__dict__.copy()
        clone.games = self.setup.copy_of(self.games)
        clone.actions = self.actions.copy()
        clone._transcripts = self._transcripts.copy()
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Return versioned plain data, since a later release may lay the record out differently."""
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "game": self.setup.game.name,
            "env_version": self.setup.game.version,
            "options": stored_options(self.setup),
            "start": stored(self.setup, self.start),
            "pasts": self._pasts,
            "actions": list(self.actions),
            "pay": [self.rewards.tolist(), self.returns.tolist(), self._unpaid.tolist()],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        """Rebuild the game by playing the saved actions from the saved start."""
        check_format(saved, FORMAT, FORMAT_VERSION, "the serialized state")
        setup = Setup(saved["game"], **saved["options"])
        setup.game.check_version(saved["env_version"], "the serialized state")
        start = saved["start"]
        if isinstance(start, dict):
            from twelve.envs import positions  # pydantic is slow to import

            # A saved position leaves nothing to be dealt, so the seed has no effect.
            start = positions.load(setup, start, np.uint64(0)).tobytes()
        Course.__init__(self, setup, start, saved["pasts"])
        for action in saved["actions"]:
            self.play(action)
        self.rewards, self.returns, self._unpaid = map(np.array, saved["pay"])
