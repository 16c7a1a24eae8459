"""A chat server on loopback, which keeps every request and answers as a test tells it to."""

import json
import random
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def choices_in(request):
    """Those that end its last message."""
    last = re.search(r"(\n  \d+: .*)+\Z", request["messages"][-1]["content"])[0]
    return {int(number): words for number, words in re.findall(r"  (\d+): (.*)", last)}


def usual_choice(request):
    return random.Random(request["messages"][-1]["content"]).choice([*choices_in(request)])


def completion(content, finish_reason="stop", **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 3}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.logins.add(self.headers["Authorization"])
            server.headers.append({name.lower(): value for name, value in self.headers.items()})
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        reply = server.answer(request) if self.path == "/v1/chat/completions" else (404, {})
        status, body, *more = completion(reply) if isinstance(reply, str) else reply
        headers = more[0] if more else {"Retry-After-Ms": "1"}
        with server.lock:
            server.open -= 1
        if status is None:
            self.close_connection = True
            for piece in body or ():
                self.wfile.write(piece)
            return
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def log_message(self, *arguments):
        pass


class ChatServer(ThreadingHTTPServer):
    """`answer` gives a request's text, or a status, a body and optionally the headers.

    With a status of None, it sends the body's pieces of raw bytes, if any, and hangs up.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.logins, self.lock = [], set(), threading.Lock()
        self.headers = []
        self.open = self.most_open = 0
        self.answer = lambda request: f"Answer: {usual_choice(request)}"


@contextmanager
def serving():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
