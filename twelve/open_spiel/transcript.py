"""Writes a seat's information state, the text of all that it has seen and done in a game.

The first line says what the seat knew at the start. After it comes a line for each event that the
seat saw, and for each of its own decisions. Throughout, `games` is an array that holds one game
record, the NumPy record of a game's true state.
"""

import hashlib
import json
from typing import NamedTuple

import numpy as np

from twelve.envs import observing
from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.envs.render.history import Chronicle, GameEvent, Start, games_at


def view_text(setup: Setup, games: Array, seat: int) -> str:
    """Return a seat's name, followed by what it knows now as compact JSON."""
    view = observing.view_of(setup, games, seat)
    return f"player_{seat} {json.dumps(view, separators=(',', ':'))}"


def observation_of(setup: Setup, games: Array, seat: int) -> tuple[Array, Array]:
    """Return a seat's observation and its action mask."""
    observation = np.empty(setup.observation_size, np.float32)
    action_mask = np.empty(setup.action_count, np.int8)
    single.observe(games, seat, setup.new_sight(), setup.carriers, observation, action_mask)
    return observation, action_mask


def _observation_digest(setup: Setup, games: Array, seat: int) -> str:
    observation, action_mask = observation_of(setup, games, seat)
    return hashlib.blake2b(observation.tobytes() + action_mask.tobytes(), digest_size=8).hexdigest()


def decision_line(setup: Setup, games: Array, seat: int) -> str:
    """Return the line for a decision that the seat now faces, with a digest of what it observes.

    The digest ensures that equal information states have equal observations and masks. Events alone
    would not ensure that. With `sees="blind"`, for example, a seat sees the piles change although
    no event tells it so.
    """
    return f"\ndecides on {_observation_digest(setup, games, seat)}"


def _event_line(event: GameEvent) -> str:
    words = [f"\nplayer_{event.seat}", event.event, *event.subjects]
    if event.other is not None:
        words.append(f"player_{event.other}")
    if event.number is not None:
        words.append(str(event.number))
    return " ".join(words)


class Transcript(NamedTuple):
    """A seat's information state up to some point. It is immutable, so clones can share it."""

    text: str
    resume_from: Start  # the true game at that point, as a seed or as the bytes of its record
    decision_count: int  # how many decisions all the seats had made by then

    @classmethod
    def opening(cls, setup: Setup, start: Start, seat: int) -> "Transcript":
        """Return a transcript that has only its first line."""
        games = games_at(setup, start)
        if isinstance(start, int):
            text = view_text(setup, games, seat)
        else:
            # A game starts from a record when a search has dealt its hidden cards again. That
            # happens in each simulation, and `view_text` would take a third of the search's time,
            # so a digest is written instead.
            text = f"player_{seat} joins on {_observation_digest(setup, games, seat)}"
        return cls(text, start, decision_count=0)

    def extended(self, setup: Setup, seat: int, actions: bytearray) -> "Transcript":
        """Return this transcript brought up to date, by replaying the actions that it lacks.

        Args:
            setup: The game and its options.
            seat: The seat whose transcript this is.
            actions: All of the game's actions from its start, and not only the new ones.
        """
        chronicle = Chronicle(setup, self.resume_from)  # It replays the game and lists the events.
        pieces = [self.text]
        events_written = 0
        for action in actions[self.decision_count :]:
            if chronicle.games["seat"][0] == seat:
                seen = chronicle.seen_by(seat)
                pieces += map(_event_line, seen[events_written:])
                events_written = len(seen)
                pieces.append(decision_line(setup, chronicle.games, seat))
                pieces.append(f": {setup.game.action_names[action]}")
            chronicle.follow([action])
        pieces += map(_event_line, chronicle.seen_by(seat)[events_written:])
        return Transcript("".join(pieces), chronicle.games.tobytes(), len(actions))
