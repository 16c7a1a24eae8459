"""The options that may follow `chat:MODEL:` in an agent's name."""

from typing import Annotated, Any

from pydantic import Field, Json

from twelve.support.configuration import Flag, Number, Section, Whole

MAX_IN_FLIGHT = 512
SAMPLING = {"temperature", "top_p", "max_tokens", "max_completion_tokens"}
# These change no move, so they are no part of the agent's name or identity.
PRACTICAL = {"key_variable", "in_flight", "max_calls", "timeout", "retries", "check_length"}
_Text = Annotated[str, Field(min_length=1)]
_Tokens = Annotated[Whole, Field(ge=1)]


class ChatOptions(Section):
    """The validated options, which docs/chat.md describes."""

    url: _Text | None = None
    key_variable: _Text | None = None
    temperature: Annotated[Number, Field(ge=0)] | None = None
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = None
    max_tokens: _Tokens | None = None
    max_completion_tokens: _Tokens | None = None
    extra: Json[dict[str, Any]] | None = None  # more fields for each request
    prompt: _Text | None = None
    system: Flag = True
    history: Flag = False
    in_flight: Annotated[Whole, Field(ge=1, le=MAX_IN_FLIGHT)] = 32
    max_calls: Annotated[Whole, Field(ge=0)] | None = None
    timeout: Annotated[Number, Field(gt=0, le=86_400)] = 600
    retries: Annotated[Whole, Field(ge=0)] = 6  # their waits add up to more than a minute
    check_length: Flag = True

    @property
    def fields(self) -> dict[str, Any]:
        """The request's fields. Only those that were given are sent, since servers differ."""
        return (self.extra or {}) | self.model_dump(include=SAMPLING, exclude_none=True)
