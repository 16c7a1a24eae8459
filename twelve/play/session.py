"""Carries out the web page's requests on a person's game. server.py does the HTTP around it.

Until a game is over, every reply holds only what the person's seat knows. Each request that changes
the game names the decision that it is meant for, so a repeated or late one does nothing.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from typing import Any, NoReturn, TypeAlias

from twelve.agents.answer_log import answers_logged
from twelve.page.opinions import reviewer_json
from twelve.page.players import HUMAN
from twelve.page.storyboard import Json, Storyboard
from twelve.play.human_game import HumanGame
from twelve.play.pacing import Pace
from twelve.support.errors import TwelveError

Reply: TypeAlias = tuple[Json | str, int]  # The body, and the HTTP status.
_POLL_SECONDS = 0.2


class Refusal(Exception):
    """A request cannot be carried out. The page shows the message to the person."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class PlaySession:
    """A person's game in the browser, and any rematches after it.

    Args:
        game: The first game.
        resume_command: Returns the shell command that continues a game. The page shows it once the
            server is gone.

    Attributes:
        game: The current game.
    """

    def __init__(self, game: HumanGame, resume_command: Callable[[HumanGame], str]) -> None:
        self._resume_command = resume_command
        self._lock = threading.Lock()
        self._rematch_files = ExitStack()
        # Decision numbers keep rising across rematches, so that a late request for one game is
        # never valid in the next.
        self._first_decision = 0
        self._games: list[HumanGame] = []
        self._reviews: dict[int, str] = {}  # The pages so far, by their index in `_games`.
        self._failure: Exception | None = None
        self._switch_to(game)

    def _switch_to(self, game: HumanGame) -> None:
        self.game = game
        self._games.append(game)
        self._storyboard = Storyboard(game.replay(), [game.person], is_played=True)

    @property
    def _current_decision(self) -> int:
        return self._first_decision + self.game.decisions_made

    def close(self) -> None:
        """Unlock the files of the rematches."""
        self._rematch_files.close()

    def wait_for_failure(self) -> NoReturn:
        """Block until the game stops, and raise the cause, such as an opponent's error."""
        while self._failure is None:
            time.sleep(_POLL_SECONDS)  # On Windows, Ctrl-C would not interrupt a wait for a lock.
        raise self._failure

    def handle(self, method: Callable[..., Reply], *arguments: Any) -> Reply:
        """Call one of the methods below for a request, while no other request is being handled."""
        with self._lock:
            if self._failure is not None:
                raise _stopped()
            try:
                return method(*arguments)
            except TwelveError as error:
                # An agent's error names the seed, which gives every card away. So the error goes
                # only to the terminal.
                print(f"twelve: {error}", file=sys.stderr)
                message = f"{self.game.adviser.name} failed. The terminal says why."
                raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, message) from error

    def state(self, shown_version: str | None = None) -> Reply:
        """Reply with the game, or with nothing if the page already shows this version of it."""
        if shown_version == self._version():
            return "", HTTPStatus.NO_CONTENT
        return self._state_json(), HTTPStatus.OK

    def move(self, decision: int, action_name: str) -> Reply:
        """Make the person's move, let the opponents answer, and reply with the game."""
        if not self._is_current(decision, needs_finished_game=False):
            return self._out_of_date()
        action = self.game.choices().get(action_name)
        if action is None:
            raise Refusal(HTTPStatus.BAD_REQUEST, "That is not one of your choices.")
        with self._stopping_on_failure():
            self.game.move(action)
        start = time.monotonic()
        self._storyboard.follow(self.game.env.actions)
        # `follow` takes longer for each opponent that passed. A pass must stay secret, since it
        # shows that the opponent held a card that it could have played. Pad the time to hide it.
        Pace().wait(start, decisions=0)
        return self.state()

    def hint(self, decision: int) -> Reply:
        """Ask the adviser (the agent that gives hints), and reply with the game and its hint."""
        if not self._is_current(decision, needs_finished_game=False):
            return self._out_of_date()
        self.game.hint()
        return self.state()

    def rematch(self, decision: int) -> Reply:
        """Start a new game after a finished one, and reply with it."""
        if not self._is_current(decision, needs_finished_game=True):
            return self._out_of_date()
        with self._stopping_on_failure():
            self._switch_to(self._rematch_files.enter_context(self.game.rematch()))
        self._first_decision = decision + 1
        print(f"The next game is saved in {self.game.path}.", flush=True)
        return self.state()

    def review(self, number: int | None = None) -> Reply:
        """Reply with a page on which the adviser reviews a game, by default the last finished one.

        `number` counts the games that this object has served, from 0.
        """
        finished = [index for index, game in enumerate(self._games) if game.env.is_over]
        if number is None and finished:
            number = finished[-1]
        if number is None or number not in finished:
            message = "The review shows every secret, so it waits for the end of the game."
            raise Refusal(HTTPStatus.FORBIDDEN, message)
        game = self._games[number]
        if number not in self._reviews:
            with answers_logged(game.answers):  # Reuse the answers that a chat model gave as hints.
                page = game.replay().page(review=game.adviser)
            page.game["file"] = str(game.path)
            self._reviews[number] = page.html
        return self._reviews[number], HTTPStatus.OK

    def _version(self) -> str:
        """Return a text that changes whenever the page has something new to show."""
        return f"{self._current_decision}-{len(self.game.hints)}"

    def _state_json(self) -> Json:
        game = self.game
        names = ["you" if name == HUMAN else name for name in game.names]
        game_json = self._storyboard.to_json(names, figures={}, review=game.hints, mistakes={})
        game_json |= {
            "reviewer": reviewer_json(game.adviser),
            "decision": self._current_decision,
            "number": len(self._games) - 1,
            "file": str(game.path),
            "resumeCommand": self._resume_command(game),
        }
        return {"version": self._version(), "game": game_json}

    def _is_current(self, decision: int, needs_finished_game: bool) -> bool:
        return decision == self._current_decision and self.game.env.is_over == needs_finished_game

    def _out_of_date(self) -> Reply:
        """Reply to a request that was repeated, or that came from a tab that had fallen behind."""
        error = {"error": "The game had moved on. This is the table now."}
        return self._state_json() | error, HTTPStatus.CONFLICT

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        """End the session on any error, which may have left the game at an opponent's decision."""
        try:
            yield
        except Exception as error:
            self._failure = error
            raise _stopped() from error


def _stopped() -> Refusal:
    message = "The game has stopped, and the terminal says why."
    return Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message)
