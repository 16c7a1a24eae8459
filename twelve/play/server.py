"""The local web server behind `twelve play --web`, which serves one person's game.

It listens only on the loopback address, and answers only requests that carry the random token from
the address that it printed. session.py carries out the requests.
"""

import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http import HTTPStatus
from typing import Any

from twelve.page.document import play_document
from twelve.play.session import PlaySession, Refusal, Reply
from twelve.support.errors import TwelveError, whole_number

try:
    from flask import Flask, Response, request
    from waitress import wasyncore
    from waitress.server import create_server
    from werkzeug.exceptions import HTTPException
except ImportError as missing:
    raise TwelveError("--web needs the `web` extra, which is Flask and Waitress") from missing

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 256
# This is generous: cookies ignore ports, so a browser also sends those of other local servers.
MAX_HEADER_BYTES = 32 * 1024
_SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def listening(port: int = 0) -> socket.socket:
    """Return a socket that listens on this loopback port. The default, 0, takes any free one."""
    try:
        return socket.create_server((LOOPBACK, whole_number("--port", port, 0, 65535)))
    except OSError as error:
        raise TwelveError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}"
        ) from error


@contextmanager
def serving(session: PlaySession, listener: socket.socket) -> Iterator[str]:
    """Serve the session from a background thread during the block, and yield the page's URL."""
    token = secrets.token_urlsafe(24)
    connections: dict[int, Any] = {}
    server: Any = create_server(
        _application(session, token),
        map=connections,
        sockets=[listener],
        max_request_body_size=MAX_BODY_BYTES,
        max_request_header_size=MAX_HEADER_BYTES,
    )
    stopping = threading.Event()

    def serve() -> None:
        # Waitress's own loop cannot be stopped from another thread, so this runs it round by round.
        while not stopping.is_set():
            wasyncore.loop(server.adj.asyncore_loop_timeout, map=connections, count=1)

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{server.effective_port}/?token={token}"
    finally:
        server.task_dispatcher.shutdown()  # This lets a move in progress be saved and answered.
        session.close()
        stopping.set()
        server.pull_trigger()  # This wakes the loop, by writing to a pipe.
        thread.join()
        wasyncore.close_all(connections)  # This comes last, because it closes that pipe.


def _application(session: PlaySession, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.before_request
    def check_sender() -> None:
        _refuse_strangers(token)

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        return response

    @app.errorhandler(Refusal)
    def explain_refusal(refusal: Refusal) -> Reply:
        if request.path in ("/", "/review"):  # A person reads this, and not the page's script.
            return f"<!doctype html><title>Twelve</title><p>{escape(str(refusal))}", refusal.status
        return {"error": str(refusal)}, refusal.status

    @app.errorhandler(HTTPException)
    def explain_http_error(error: HTTPException) -> Reply:
        return {"error": error.description}, error.code or HTTPStatus.INTERNAL_SERVER_ERROR

    @app.get("/")
    def page() -> str:
        return play_document()

    @app.get("/state")
    def state() -> Reply:
        return session.handle(session.state, request.args.get("shown"))

    @app.post("/move")
    def move() -> Reply:
        body = _checked_body(decision=int, action=str)
        return session.handle(session.move, body["decision"], body["action"])

    @app.post("/hint")
    def hint() -> Reply:
        return session.handle(session.hint, _checked_body(decision=int)["decision"])

    @app.post("/again")
    def again() -> Reply:
        return session.handle(session.rematch, _checked_body(decision=int)["decision"])

    @app.get("/review")
    def review() -> Reply:
        return session.handle(session.review, request.args.get("game", type=int))

    return app


def _refuse_strangers(token: str) -> None:
    """Refuse the current request unless it comes from our own page.

    Any web site that the person has open can send requests to the loopback address. By DNS
    rebinding it can even do so under its own name, which is why the `Host` header is checked too.
    """
    port = request.environ["SERVER_PORT"]
    host = request.headers.get("Host")
    if host not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
        raise Refusal(HTTPStatus.FORBIDDEN, "This server answers only under its own address.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise Refusal(HTTPStatus.FORBIDDEN, "This server answers only its own page.")
    if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
        message = "Open the whole address that twelve play printed. It is new at each start."
        raise Refusal(HTTPStatus.FORBIDDEN, message)


def _checked_body(**types: type) -> dict[str, Any]:
    """Return the request's JSON object, which must have exactly these keys with these types."""
    body = request.get_json()
    if not isinstance(body, dict) or {key: type(value) for key, value in body.items()} != types:
        message = f"The request must be a JSON object with {' and '.join(types)}."
        raise Refusal(HTTPStatus.BAD_REQUEST, message)
    return body
