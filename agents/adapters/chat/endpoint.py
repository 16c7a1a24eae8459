"""A chat server's address and credentials. No error repeats them, since they may be secret."""

import base64
import os
import re
from urllib.parse import SplitResult, unquote, urlsplit

from twelve.agents.adapters.chat.options import ChatOptions
from twelve.support.errors import TwelveError

ADDRESS_VARIABLE = "OPENAI_BASE_URL"
KEY_VARIABLE = "OPENAI_API_KEY"
_HEADERS_VARIABLE = "OPENAI_CUSTOM_HEADERS"
_ACCOUNT_HEADERS = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}
_SHORTEST_SECRET = 8  # A shorter key is a dummy such as `x`. Hiding it would garble answers.


class Endpoint:
    """Where requests go, and the headers that they carry.

    The `OPENAI_*` variables belong to the server at `OPENAI_BASE_URL`. A server that is named by
    the option `url` gets only the key in the environment variable that the option `key_variable`
    names.
    """

    def __init__(self, options: ChatOptions) -> None:
        parts = _parsed_address(options.url)
        host = parts.netloc.rpartition("@")[2]
        self.address = parts._replace(netloc=host).geturl().rstrip("/")

        key_variable = options.key_variable or (None if options.url else KEY_VARIABLE)
        key = _header_value(key_variable) if key_variable else ""
        if options.key_variable and not key:
            raise TwelveError(
                "key_variable must be the name of an environment variable that is set"
            )
        self.headers = {"authorization": f"Bearer {key or 'none'}"}
        if not options.url:
            self.headers |= _headers_in_environment()
        password = unquote(parts.password or "")
        if parts.username or password:
            login = f"{unquote(parts.username or '')}:{password}"
            self.headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"

        secrets = [key, password]
        for name, value in self.headers.items():
            if re.search("auth|key|token|secret", name):
                secrets.append(value.rpartition(" ")[2])
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]

    def redacted(self, text: str) -> str:
        """Return a server's text without any credential that it echoes."""
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text.encode(errors="replace").decode()  # An answer may end in half an emoji.


def _parsed_address(url: str | None) -> SplitResult:
    address = url or os.environ.get(ADDRESS_VARIABLE)
    if not address:
        raise TwelveError(
            f"a chat model needs its server's address in {ADDRESS_VARIABLE} or in the option url, "
            "such as http://localhost:8000/v1 or https://api.openai.com/v1"
        )
    try:
        parts = urlsplit(address.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment or "@" in parts.path:
        source = "url" if url else ADDRESS_VARIABLE
        raise TwelveError(f"{source} must be like http://localhost:8000/v1, and have no query")
    if url and "@" in parts.netloc:
        raise TwelveError(
            f"url is stored with the results, so an address with a password goes in "
            f"{ADDRESS_VARIABLE}"
        )
    return parts


def _headers_in_environment() -> dict[str, str]:
    """Return the headers that OpenAI's own client takes from the environment."""
    headers = {name: _header_value(variable) for variable, name in _ACCOUNT_HEADERS.items()}
    for line in _header_value(_HEADERS_VARIABLE, has_lines=True).splitlines():
        name, _, value = line.partition(":")
        headers[name.strip().lower()] = value.strip()
    return {name: value for name, value in headers.items() if value}


def _header_value(variable: str, has_lines: bool = False) -> str:
    value = os.environ.get(variable, "").strip()
    characters = "".join(value.split()) if has_lines else value
    if not (characters.isascii() and characters.isprintable()):
        raise TwelveError(f"{variable} has a character that cannot be sent in a header; retype it")
    return value
