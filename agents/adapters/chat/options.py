"""The options that may follow `chat:MODEL:` in an agent's name."""

from typing import Annotated, Any

from pydantic import Field, Json

from twelve.support.configuration import Flag, Number, Section, Whole

MAX_IN_FLIGHT = 512
SAMPLING = {"temperature", "top_p", "max_tokens", "max_completion_tokens"}
# These options change no move. So they are left out of the agent's name in results, and out of its
# identity (the digest by which results tell whether an agent has changed).
NOT_IN_NAME = {"key_variable", "in_flight", "max_calls", "timeout", "retries", "check_length"}
_Text = Annotated[str, Field(min_length=1)]
_Tokens = Annotated[Whole, Field(ge=1)]


class ChatOptions(Section):
    """The validated options, which docs/chat.md describes."""

    url: _Text | None = None
    key_variable: _Text | None = None  # The environment variable that holds the API key.
    temperature: Annotated[Number, Field(ge=0)] | None = None
    top_p: Annotated[Number, Field(gt=0, le=1)] | None = None
    max_tokens: _Tokens | None = None
    max_completion_tokens: _Tokens | None = None
    extra: Json[dict[str, Any]] | None = None  # More fields for each request.
    prompt: _Text | None = None  # A file with instructions to use in place of the default ones.
    system: Flag = True  # Whether the model takes a message with the system role.
    history: Flag = False  # Whether a request includes the game's earlier prompts and replies.
    in_flight: Annotated[Whole, Field(ge=1, le=MAX_IN_FLIGHT)] = 32
    max_calls: Annotated[Whole, Field(ge=0)] | None = None
    timeout: Annotated[Number, Field(gt=0, le=86_400)] = 600  # In seconds.
    retries: Annotated[Whole, Field(ge=0)] = 6  # Six retries wait over a minute in all.
    check_length: Flag = True  # Whether to stop if the server seems to have shortened a prompt.

    @property
    def fields(self) -> dict[str, Any]:
        """The request's fields. Only those that were given are sent, since servers differ."""
        return (self.extra or {}) | self.model_dump(include=SAMPLING, exclude_none=True)
