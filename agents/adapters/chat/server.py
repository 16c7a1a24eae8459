"""Sends requests to one chat server, within its limits, and repeats those that may yet succeed."""

import json
import logging
import math
import random
import re
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from twelve.agents.adapters.chat.endpoint import KEY_VARIABLE, Endpoint
from twelve.agents.adapters.chat.options import MAX_IN_FLIGHT, ChatOptions
from twelve.agents.adapters.chat.responses import Reply, RequestFailed, is_truncated, read_response
from twelve.agents.asking import Unanswered
from twelve.agents.remote import in_background
from twelve.support.errors import TwelveError

# These four are in seconds.
_CONNECT_TIMEOUT = 5
_FIRST_WAIT = 1
_LONGEST_WAIT = 600  # If a server asks for a longer wait, the command stops.
_SHORTEST_ANNOUNCED_WAIT = 2

_MOST_DOUBLINGS = 6
_MOST_JITTER = 1.25  # A random factor on each wait keeps retries from all coming at once.
_QUOTED_CHARACTERS = 500  # A server's error message is cut to this length.
_NO_SYSTEM_ROLE = re.compile("(?i)system (role|message)|'system'|developer instruction|alternate")
_logger = logging.getLogger(__name__)
_jitter = random.SystemRandom()  # A draw from the global generator would change users' games.


class Server:
    """A client for the server of the agent `name`. Making one sends nothing."""

    def __init__(self, name: str, options: ChatOptions) -> None:
        try:
            import httpx2
        except ImportError:
            raise TwelveError('a chat model needs the chat extra: pip install ".[chat]"') from None
        self._name = name
        self._options = options
        self._endpoint = Endpoint(options)
        self.address = self._endpoint.address
        self._subject = f"the server of {name}, {self.address},"  # Error messages start with it.
        self.slots = threading.Semaphore(options.in_flight)
        self._lock = threading.Lock()
        self._calls = 0
        self._answers = 0
        self._announced_until = 0.0
        self._client = httpx2.Client(
            headers={"content-type": "application/json"} | self._endpoint.headers,
            timeout=httpx2.Timeout(options.timeout, connect=_CONNECT_TIMEOUT),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=MAX_IN_FLIGHT),
            follow_redirects=False,  # another server would get the prompt and the headers
        )
        weakref.finalize(self, self._client.close)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the credentials, which a copy reads from its own environment."""
        return Server, (self._name, self._options)

    def reply(self, request: dict[str, Any]) -> Reply:
        """Return the model's answer to a chat completion request.

        Raises:
            Unanswered: If the server refuses, keeps failing or shortens the prompt, or if
                `max_calls` is reached.
        """
        self._count_call()
        retries = 0
        answers_seen = self._answers
        while True:
            headers: Mapping[str, str] = {}
            try:
                status, headers, content = self._post(request)
                return self._accepted(request, *read_response(status, content))
            except RequestFailed as error:
                failure = error  # Handled below, so that no traceback shows an echoed key.
            # While other requests are being answered, a rate limit uses up no retries.
            if failure.status == 429 and self._answers > answers_seen:
                retries = 0
            answers_seen = self._answers
            problem = self._described(failure, headers)
            asked_wait = _retry_after(headers)
            if asked_wait >= 1:
                problem += f"; it asks for a wait of {math.ceil(asked_wait)} s"
            if not failure.is_transient or asked_wait > _LONGEST_WAIT:
                raise Unanswered(problem)
            if retries == self._options.retries:
                raise Unanswered(f"{problem}; no retry is left")
            self._count_call(f"{problem}; ")
            self._sleep(_backoff(retries, asked_wait), problem)
            retries += 1

    def _count_call(self, last_problem: str = "") -> None:
        """Count a request that is about to be sent, or raise if `max_calls` is reached."""
        with self._lock:
            if self._calls == self._options.max_calls:
                raise Unanswered(
                    f"{last_problem}{self._name} has reached max_calls={self._calls}; if the work "
                    "is stored, as with --out, its answers are kept and the same command goes on "
                    "from them"
                )
            self._calls += 1

    def _post(self, request: dict[str, Any]) -> tuple[int, Mapping[str, str], bytes]:
        """Return a response's status, headers and body, if they all arrive within the timeout."""
        import httpx2

        timeout = self._options.timeout
        deadline = time.monotonic() + timeout

        def receive() -> tuple[int, Mapping[str, str], bytes]:
            url = f"{self.address}/chat/completions"
            with self._client.stream("POST", url, content=json.dumps(request)) as response:
                chunks = []
                for chunk in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise TimeoutError  # hanging up tells the server to stop generating
                    chunks.append(chunk)
            return response.status_code, response.headers, b"".join(chunks)

        try:
            # The client's own timeout starts again at every byte. To limit the total time, the
            # request runs in another thread, and this thread waits at most `timeout` for it.
            return in_background(receive).result(timeout)
        except (TimeoutError, httpx2.ReadTimeout):
            cause = f"timed out (timeout={timeout:g})"
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
        raise RequestFailed(f"gave no answer (retries={self._options.retries})", cause)

    def _accepted(self, request: dict[str, Any], reply: Reply, cached_tokens: int) -> Reply:
        """Return the reply with credentials hidden, or raise if the server shortened the prompt."""
        tokens = (reply.prompt_tokens or 0) + cached_tokens
        if self._options.check_length and is_truncated(request["messages"], tokens):
            characters = sum(len(message["content"]) for message in request["messages"])
            raise Unanswered(
                f"{self._subject} counted {tokens:,} tokens in a prompt of "
                f"{characters:,} characters, so it has dropped a part; its context length is "
                "probably too short, so raise it (OLLAMA_CONTEXT_LENGTH in Ollama), or set "
                "check_length=false if it only miscounts"
            )
        with self._lock:
            self._answers += 1
        reply.answer = self._endpoint.redacted(reply.answer)
        reply.reasoning = reply.reasoning and self._endpoint.redacted(reply.reasoning)
        return reply

    def _described(self, failure: RequestFailed, headers: Mapping[str, str]) -> str:
        """Say in one line what went wrong, and what to do about it where that is known."""
        if failure.status == 401:  # the server's words may quote a part of the key
            return f"{self._subject} refused the key (HTTP 401); {self._advice_on_key()}"
        detail = failure.detail
        if "location" in headers:
            detail = f"it redirects to {headers['location'].partition('?')[0]}; name that address"
        detail = self._endpoint.redacted(detail)[:_QUOTED_CHARACTERS]
        detail = "".join(char if char.isprintable() else " " for char in detail)
        if failure.status == 404:
            detail += "; check the model's name, and whether the address needs /v1"
        if self._options.system and _NO_SYSTEM_ROLE.search(detail):
            detail += "; if the model has no system role, set system=false"
        return f"{self._subject} {failure.problem}: {detail}"

    def _advice_on_key(self) -> str:
        if self._options.key_variable:
            return "check the key in key_variable"
        if self._options.url:
            return "with url, name one by key_variable"
        return f"check {KEY_VARIABLE}"

    def _sleep(self, seconds: float, problem: str) -> None:
        """Sleep before a retry. Requests that wait at the same time give one warning."""
        now = time.monotonic()
        if seconds >= _SHORTEST_ANNOUNCED_WAIT and now + seconds / 2 > self._announced_until:
            self._announced_until = now + seconds
            _logger.warning("%s; trying again in %.0f s", problem, seconds)
        time.sleep(seconds)


def _backoff(retries: int, asked_wait: float) -> float:
    """Return the seconds to wait: no less than the server asks, and twice as long each time."""
    first_wait = min(asked_wait or _FIRST_WAIT, _FIRST_WAIT)
    doubled = first_wait * 2.0 ** min(retries, _MOST_DOUBLINGS)
    return max(asked_wait, doubled * _jitter.uniform(1, _MOST_JITTER))


def _retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that the server asks a client to wait, or 0 if it names no wait."""
    seconds = 0.0
    retry_after = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif date := parsedate_tz(retry_after):
            seconds = mktime_tz(date) - time.time()
        else:
            seconds = float(retry_after)
    return seconds if 0 < seconds < math.inf else 0.0
