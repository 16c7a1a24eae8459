"""Builds the web page as one HTML document, with the styles and scripts from static/ inlined."""

import base64
import gzip
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

# The scripts are joined in this order and share one scope, so no JavaScript bundler is needed.
_SCRIPTS = ("elements", "explain", "tabletop", "figures", "chart", "decision", "history", "viewer")


def replay_document(game: dict[str, Any]) -> str:
    """Return a page that holds a recorded game, given as JSON, and uses no network."""
    compressed = gzip.compress(json.dumps(game, separators=(",", ":")).encode(), mtime=0)
    # In base64, no text from a user or a model can close the HTML element that holds the game.
    packed_game = base64.b64encode(compressed).decode()
    return _document("replay", may_connect_to="'none'", packed_game=packed_game)


def play_document() -> str:
    """Return the page for playing. It holds no game, and asks the server that sent it for one."""
    return _document("play", may_connect_to="'self'", packed_game="")


def _document(main_script: str, may_connect_to: str, packed_game: str) -> str:
    """Fill in page.html, with a Content Security Policy that allows only our own code."""
    style = _read_static("page.css")
    script = "".join(_read_static(f"{name}.js") for name in (*_SCRIPTS, main_script))
    policy = (
        f"default-src 'none'; script-src '{_hash_source(script)}'; "
        f"style-src '{_hash_source(style)}'; img-src data:; connect-src {may_connect_to}; "
        "base-uri 'none'; form-action 'none'"
    )
    return Template(_read_static("page.html")).substitute(
        policy=policy, style=style, script=script, packed_game=packed_game
    )


def _read_static(name: str) -> str:
    return resources.files(__package__).joinpath("static", name).read_text("ascii")


def _hash_source(code: str) -> str:
    """Return the hash by which a Content Security Policy allows this inline script or style."""
    digest = hashlib.sha256(code.encode()).digest()
    return f"sha256-{base64.b64encode(digest).decode()}"
