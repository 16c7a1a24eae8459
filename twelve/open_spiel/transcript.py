"""A seat's information state: its opening view, its events and its own decisions, a line each."""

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
    view = observing.view_of(setup, games, seat)
    return f"player_{seat} {json.dumps(view, separators=(',', ':'))}"


def observation_of(setup: Setup, games: Array, seat: int) -> tuple[Array, Array]:
    """The observation and the mask."""
    seen, mask = np.empty(setup.observation_size, np.float32), np.empty(setup.action_count, np.int8)
    single.observe(games, seat, setup.new_sight(), setup.carriers, seen, mask)
    return seen, mask


def _digest(setup: Setup, games: Array, seat: int) -> str:
    seen, mask = observation_of(setup, games, seat)
    return hashlib.blake2b(seen.tobytes() + mask.tobytes(), digest_size=8).hexdigest()


def decision_line(setup: Setup, games: Array, seat: int) -> str:
    """With a digest of the observation and mask, equal information states have equal observations
    even where no event tells what was seen, as under `open_hands`."""
    return f"\ndecides on {_digest(setup, games, seat)}"


def _event_line(happening: GameEvent) -> str:
    _, seat, event, subjects, other, number, _ = happening
    words = [f"\nplayer_{seat}", event, *subjects]
    if other is not None:
        words.append(f"player_{other}")
    if number is not None:
        words.append(str(number))
    return " ".join(words)


class Transcript(NamedTuple):
    """The text up to some point of a game. It is immutable, so that clones can share it."""

    text: str
    point: Start  # the true game there, from which the text goes on
    decisions: int  # taken by then, of all seats

    @classmethod
    def opening(cls, setup: Setup, start: Start, seat: int) -> "Transcript":
        games = games_at(setup, start)
        if isinstance(start, int):
            return cls(view_text(setup, games, seat), start, 0)
        # A search deals a world for each simulation, and views would take a third of its time.
        return cls(f"player_{seat} joins on {_digest(setup, games, seat)}", start, 0)

    def extended(self, setup: Setup, seat: int, actions: bytearray) -> "Transcript":
        """Given all of the game's actions, of which only the new ones are played."""
        chronicle, lines, told = Chronicle(setup, self.point), [self.text], 0
        for action in actions[self.decisions :]:
            if chronicle.games["seat"][0] == seat:
                seen = chronicle.seen_by(seat)
                lines += map(_event_line, seen[told:])
                lines.append(decision_line(setup, chronicle.games, seat))
                lines.append(f": {setup.game.action_names[action]}")
                told = len(seen)
            chronicle.follow([action])
        lines += map(_event_line, chronicle.seen_by(seat)[told:])
        return Transcript("".join(lines), chronicle.games.tobytes(), len(actions))
