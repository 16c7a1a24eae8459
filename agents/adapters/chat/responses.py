"""Tells a model's answer from a server's failure, whatever the HTTP status says."""

import json
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from twelve.envs.render.answers import without_reasoning

# With one of these values of `finish_reason`, the reply counts as the model's answer, even if it
# was cut off. Any other value means that the server failed.
_FINISHED = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call"}
_CUT_OFF = {"length", "max_tokens", "model_length", "content_filter", "repetition"}
# The HTTP status for an error that arrives inside HTTP 200 with a name in place of a number.
_STATUS_BY_NAME = {
    "invalid_api_key": 401,
    "insufficient_quota": 402,
    "context_length_exceeded": 400,
    "invalid_request_error": 400,
}
_TRANSIENT_STATUSES = {408, 409, 429, *range(500, 600)}
# Our prompts have 3 to 4 characters to a token. These bounds leave room for other tokenizers.
_FEWEST_CHARACTERS_PER_TOKEN = 2.5
_MOST_CHARACTERS_PER_TOKEN = 6
_SHORTEST_CONTEXT = 1000  # In tokens. A smaller count cannot be a context length.


class Reply(BaseModel):
    """One answer of the model. The token counts are None if the server reports none."""

    reasoning: str | None = None
    answer: str
    cut_off: bool
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class RequestFailed(Exception):
    """A request brought no answer. `detail` is what the server said, which may hold a secret."""

    def __init__(self, problem: str, detail: object = "", status: int | None = None) -> None:
        self.problem = problem
        self.detail = str(detail)
        self.status = status

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status is None or self.status in _TRANSIENT_STATUSES


def read_response(status: int, content: bytes) -> tuple[Reply, int]:
    """Return the reply in a response, and the number of prompt tokens that came from a cache.

    Raises:
        RequestFailed: If the response is an error, or holds neither a whole nor a cut-off answer.
    """
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = content.decode(errors="replace").strip()
    error = body.get("error") if isinstance(body, dict) else None
    if status >= 300:
        raise RequestFailed(
            f"refused a request (HTTP {status})", _message_in(error or body), status
        )
    if error:
        raise _reported_failure(error)
    try:
        completion = _Completion.model_validate(body)
    except ValidationError:
        raise RequestFailed("sent no chat completion", body) from None
    choice = completion.choices[0]
    if choice.error:
        raise _reported_failure(choice.error)

    message = choice.message or _Message()
    usage = completion.usage or _Usage()
    answer = message.content or message.refusal or ""
    if not isinstance(answer, str):
        answer = "".join(part.text for part in answer if part.type == "text")
    reason = (choice.finish_reason or "").lower()
    # Some servers never give a `finish_reason`, so an answer without one counts as finished. The
    # exception is a count of 0 completion tokens, which other servers report when they break off.
    if not reason and answer.strip() and usage.completion_tokens != 0:
        reason = "stop"
    if reason not in _CUT_OFF and (reason not in _FINISHED or choice.message is None):
        detail = f"its finish_reason is {json.dumps(choice.finish_reason)}"
        raise RequestFailed("did not finish an answer", detail)
    reply = Reply(
        reasoning=message.reasoning_content or message.reasoning or None,
        answer=answer,
        cut_off=reason in _CUT_OFF,
        prompt_tokens=usage.prompt_tokens,
        completion_tokens=usage.completion_tokens,
    )
    cached_tokens = usage.prompt_tokens_details and usage.prompt_tokens_details.cached_tokens
    return reply, cached_tokens or usage.cache_read_input_tokens or 0


def is_truncated(messages: list[dict[str, str]], tokens: int) -> bool:
    """Return whether a server that counted `tokens` must have dropped a part of the messages."""
    # Chat templates leave out the reasoning in earlier answers.
    lengths = []
    for message in messages:
        content = message["content"]
        if message["role"] == "assistant":
            content = without_reasoning(content)
        lengths.append(len(content))
    if tokens < _SHORTEST_CONTEXT or sum(lengths) <= tokens * _MOST_CHARACTERS_PER_TOKEN:
        return False
    # A server may count only what it has not cached: the last answer and the new message.
    new_length = sum(lengths[1:][-2:])
    return not _FEWEST_CHARACTERS_PER_TOKEN <= new_length / tokens <= _MOST_CHARACTERS_PER_TOKEN


def _message_in(error: Any) -> Any:
    if isinstance(error, dict):
        return error.get("message") or error.get("detail") or error
    return error


def _reported_failure(error: Any) -> RequestFailed:
    """Convert an error inside HTTP 200. A gateway puts the true status in the error's `code`."""
    fields = error if isinstance(error, dict) else {}
    code = str(fields.get("code") or fields.get("type") or "no code")
    is_status = len(code) == 3 and code.isdecimal() and int(code) >= 400
    status = int(code) if is_status else _STATUS_BY_NAME.get(code)
    return RequestFailed("reported an error", f"{_message_in(error)} ({code})", status)


# The parts of a chat completion that are read.


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _PromptDetails(BaseModel):
    cached_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    cache_read_input_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
