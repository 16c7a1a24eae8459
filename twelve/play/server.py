"""Serves one person's game to their own browser. All that it sends is their seat's to know."""

import os
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from twelve.agents.answer_log import answers_logged
from twelve.page.document import play_document
from twelve.page.opinions import described
from twelve.page.players import HUMAN
from twelve.page.storyboard import Json, Storyboard
from twelve.play.human_game import HumanGame
from twelve.play.pacing import Pace
from twelve.support.errors import TwelveError, whole_number

try:
    from flask import Flask, Response, abort, request
    from waitress import wasyncore
    from waitress.server import create_server
    from werkzeug.exceptions import HTTPException
except ImportError as missing:
    raise TwelveError("--web needs the `web` extra, which is Flask and Waitress") from missing

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 256
MAX_HEADER_BYTES = 32 * 1024  # cookies ignore ports, so other local servers' ones come along
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_Reply = tuple[Json | str, int]


class Table:
    """One game after another, as the browser may have them. One request is handled at a time.

    `resume_command` gives what goes on with a game, for the page to show once the server is gone.
    """

    def __init__(self, game: HumanGame, resume_command: Callable[[HumanGame], str]) -> None:
        self._resume_command, self._lock = resume_command, threading.Lock()
        self.rematches = ExitStack()  # holds their files
        self._earlier_positions = 0  # so that no request for one game fits the next
        self._finished: HumanGame | None = None
        self._review: str | None = None
        self._failure: Exception | None = None
        self._lay(game)

    def _lay(self, game: HumanGame) -> None:
        self.game = game
        self._storyboard = Storyboard(game.replay(), [game.person], is_played=True)

    @property
    def _decision(self) -> int:
        return self._earlier_positions + self.game.decisions_made

    def wait_for_failure(self) -> NoReturn:
        """Raises what stopped the game, such as an opponent's error or a full disk."""
        while self._failure is None:
            time.sleep(0.2)  # on Windows, Ctrl-C does not end the wait for a lock
        raise self._failure

    def handle(self, action: Callable[..., _Reply], *arguments: Any) -> _Reply:
        """An agent's error names the seed and its legal actions, so it goes to the terminal."""
        with self._lock:
            if self._failure is not None:
                _stopped()
            try:
                return action(*arguments)
            except TwelveError as error:
                print(f"twelve: {error}", file=sys.stderr)
                abort(500, f"{self.game.adviser.name} failed. The terminal says why.")

    def state(self, shown: str | None = None) -> _Reply:
        game = self.game
        version = f"{self._decision}-{len(game.hints)}"
        if shown == version:
            return "", 204
        names = ["you" if name == HUMAN else name for name in game.names]
        story = self._storyboard.to_json(names, {}, game.hints, {}) | {
            "reviewer": described(game.adviser),
            "decision": self._decision,
            "file": str(game.path),
            "resumeCommand": self._resume_command(game),
        }
        return {"version": version, "game": story}, 200

    def move(self, decision: int, action: str) -> _Reply:
        if refusal := self._refusal(decision):
            return refusal
        if (legal := self.game.choices().get(action)) is None:
            abort(400, "That is not one of your choices.")
        with self._stopping_on_failure():
            self.game.move(legal)
        start = time.monotonic()
        self._storyboard.follow(self.game.env.actions)
        Pace().wait(start, 0)  # following takes a little longer for each pass
        return self.state()

    def hint(self, decision: int) -> _Reply:
        if refusal := self._refusal(decision):
            return refusal
        self.game.hint()
        return self.state()

    def again(self, decision: int) -> _Reply:
        if refusal := self._refusal(decision, is_for_the_end=True):
            return refusal
        self._remember_if_finished()
        with self._stopping_on_failure():
            self._lay(self.rematches.enter_context(self.game.rematch()))
        self._earlier_positions = decision + 1
        return self.state()

    def review(self) -> _Reply:
        """Of the last game that has ended."""
        self._remember_if_finished()
        if (game := self._finished) is None:
            abort(403, "The review shows every secret, so it waits for the end of the game.")
        with answers_logged(game.answers):  # a hint is not paid for again
            self._review = self._review or game.replay().page(review=game.adviser).html
        return self._review, 200

    def _remember_if_finished(self) -> None:
        if self.game.env.is_over and self._finished is not self.game:
            self._finished, self._review = self.game, None

    def _refusal(self, decision: int, is_for_the_end: bool = False) -> _Reply | None:
        """For a request that was repeated, or came from a tab that had fallen behind."""
        if decision == self._decision and self.game.env.is_over == is_for_the_end:
            return None
        state: Any = self.state()[0]
        return state | {"error": "The game had moved on. This is the table now."}, 409

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failure = error  # the game may stand at an opponent's decision
            _stopped()


def _stopped() -> NoReturn:
    abort(503, "The game has stopped, and the terminal says why.")


def _fields(**kinds: type) -> list[Any]:
    body = request.get_json()
    if not isinstance(body, dict) or {key: type(value) for key, value in body.items()} != kinds:
        abort(400, f"The request must be a JSON object with {' and '.join(kinds)}.")
    return [body[key] for key in kinds]


def _application(table: Table, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def admit() -> None:
        # Another site's page can reach loopback, under its own name too if it controls its DNS.
        port, host = request.environ["SERVER_PORT"], request.headers.get("Host")
        if host not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
            abort(403, "This server answers only under its own address.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This server answers only its own page.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "Open the whole address that twelve play printed. It is new at each start.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> _Reply:
        return {"error": error.description}, error.code or 500

    @app.get("/")
    def page() -> str:
        return play_document()

    @app.get("/state")
    def state() -> _Reply:
        return table.handle(table.state, request.args.get("shown"))

    @app.post("/move")
    def move() -> _Reply:
        return table.handle(table.move, *_fields(decision=int, action=str))

    @app.post("/hint")
    def hint() -> _Reply:
        return table.handle(table.hint, *_fields(decision=int))

    @app.post("/again")
    def again() -> _Reply:
        return table.handle(table.again, *_fields(decision=int))

    @app.get("/review")
    def review() -> _Reply:
        return table.handle(table.review)

    return app


def listening(port: int = 0) -> socket.socket:
    """By default on any free port."""
    try:
        return socket.create_server((LOOPBACK, whole_number("--port", port, 0, 65535)))
    except OSError as error:
        raise TwelveError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}"
        ) from error


@contextmanager
def serving(table: Table, listener: socket.socket) -> Iterator[str]:
    """Serve in the background. Yields the address to open."""
    token = secrets.token_urlsafe(24)
    connections: dict[int, Any] = {}
    server: Any = create_server(
        _application(table, token),
        map=connections,
        sockets=[listener],
        max_request_body_size=MAX_BODY_BYTES,
        max_request_header_size=MAX_HEADER_BYTES,
    )
    stopping = threading.Event()

    def serve() -> None:
        while not stopping.is_set():
            wasyncore.loop(server.adj.asyncore_loop_timeout, map=connections, count=1)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{server.effective_port}/?token={token}"
    finally:
        server.task_dispatcher.shutdown()  # lets a move in progress be saved and answered
        table.rematches.close()
        stopping.set()
        server.pull_trigger()
        thread.join()
        wasyncore.close_all(connections)  # last, as it closes the pipe that the trigger writes to
