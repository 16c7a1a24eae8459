"""Calls to one chat server. No other code sees its key, or a password in its address."""

import base64
import os
import threading
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field, ValidationError

from twelve.agents.adapters.chat.options import ChatOptions
from twelve.agents.asking import Unanswered
from twelve.support.errors import TwelveError

ADDRESS_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
_SHORTEST_SECRET = 8  # a shorter key is a stand-in such as `x`, which answers may well contain
_QUOTED = 500  # characters of a server's error
_SECONDS_TO_CONNECT = 5


class Reply(BaseModel):
    """One answer, as the log keeps it. A server need not count tokens."""

    reasoning: str | None = None
    answer: str
    cut_off: bool
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Server:
    def __init__(self, name: str, options: ChatOptions) -> None:
        """`name` is the agent's. This sends nothing."""
        try:
            import openai
        except ImportError:
            raise TwelveError('a chat model needs the chat extra: pip install ".[chat]"') from None
        self._name, self._options = name, options
        self._calls, self._lock = 0, threading.Lock()
        self.slots = threading.Semaphore(options.in_flight)
        self.address, user, password = _address(options.url)
        # The usual key is for the usual address, and no other server gets it unasked.
        self._variable = options.key_variable or (None if options.url else KEY_VARIABLE)
        key = _key(self._variable, is_needed=options.key_variable is not None)
        login = base64.b64encode(f"{user}:{password}".encode()).decode() if user + password else ""
        self._secrets = [each for each in (key, login, password) if len(each) >= _SHORTEST_SECRET]
        self._client = openai.OpenAI(
            base_url=self.address,
            api_key=key or "none",  # the client insists on one, though local servers need none
            default_headers={"Authorization": f"Basic {login}"} if login else None,
            max_retries=options.retries,
            timeout=openai.Timeout(options.timeout, connect=_SECONDS_TO_CONNECT),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the key, which a copy reads from its own environment."""
        return Server, (self._name, self._options)

    def reply(self, request: dict[str, Any]) -> Reply:
        import openai

        self._count_call()
        body = None
        try:
            # `completions.create` checks no reply, and converting its arguments costs CPU time.
            body = self._client.post("/chat/completions", body=request, cast_to=object)
            return self._reply_in(_Completion.model_validate(body))
        except openai.APIStatusError as error:
            problem = self._refusal(error.status_code, error.body)
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            problem = f"gave no answer (retries={self._options.retries}): {self._quoted(cause)}"
        except (ValidationError, ValueError):
            problem = f"sent no chat completion: {self._quoted(body or 'its JSON is broken')}"
        # Outside of the handlers, so that no traceback shows the client's own words.
        raise Unanswered(f"the server of {self._name}, {self.address}, {problem}")

    def _count_call(self) -> None:
        with self._lock:
            if self._calls == self._options.max_calls:
                raise Unanswered(
                    f"{self._name} has reached max_calls={self._calls}; if the work is stored, as "
                    "with --out, its answers are kept and the same command goes on from them"
                )
            self._calls += 1

    def _refusal(self, status: int, body: Any) -> str:
        if status == 401:  # its words may quote a part of the key
            source = "the key in key_variable" if self._options.key_variable else KEY_VARIABLE
            advice = f"check {source}" if self._variable else "with url, name one by key_variable"
            return f"refused the key (HTTP 401); {advice}"
        words = body.get("message") or body.get("detail") if isinstance(body, dict) else None
        hint = "; check the model's name, and whether the address needs /v1" * (status == 404)
        return f"refused a request (HTTP {status}): {self._quoted(words or body)}{hint}"

    def _cleaned(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text.encode(errors="replace").decode()  # an answer may end in half an emoji

    def _quoted(self, words: object) -> str:
        text = self._cleaned(str(words))[:_QUOTED]
        return "".join(each if each.isprintable() else " " for each in text)

    def _reply_in(self, completion: "_Completion") -> Reply:
        choice, usage = completion.choices[0], completion.usage or _Usage()
        message, answer = choice.message, choice.message.content or choice.message.refusal or ""
        if not isinstance(answer, str):
            answer = "".join(part.text for part in answer if part.type == "text")
        return Reply(
            reasoning=self._cleaned(message.reasoning_content or message.reasoning or "") or None,
            answer=self._cleaned(answer),
            cut_off=choice.finish_reason in ("length", "content_filter"),
            **usage.model_dump(),
        )


def _address(url: str | None) -> tuple[str, str, str]:
    """The address by itself, its user and its password. No error repeats what was given."""
    source, given = ("url", url) if url else (ADDRESS_VARIABLE, os.environ.get(ADDRESS_VARIABLE))
    if not given:
        raise TwelveError(
            f"a chat model needs its server's address in {ADDRESS_VARIABLE} or in the option url, "
            "such as http://localhost:8000/v1 or https://api.openai.com/v1"
        )
    try:
        parts = urlsplit(given.strip())
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or parts.query or parts.fragment or "@" in parts.path:
        raise TwelveError(f"{source} must be like http://localhost:8000/v1, and have no query")
    if url and "@" in parts.netloc:
        raise TwelveError(
            f"url is stored with the results, so an address with a password goes in "
            f"{ADDRESS_VARIABLE}"
        )
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
    return bare, unquote(parts.username or ""), unquote(parts.password or "")


def _key(variable: str | None, is_needed: bool) -> str:
    key = os.environ.get(variable or "", "").strip()
    if is_needed and not key:  # what was given may be the key itself
        raise TwelveError("key_variable must be the name of an environment variable that is set")
    if not (key.isascii() and key.isprintable()):
        raise TwelveError(f"the key in {variable} has a character that no key has")
    return key


# The parts of a server's reply that are read.


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
