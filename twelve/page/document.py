"""Puts the files in static/ together as one HTML document, which loads nothing else."""

import base64
import gzip
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

# They share one scope, in this order, so no build step is needed.
_SCRIPTS = ("elements", "explain", "tabletop", "figures", "chart", "decision", "history", "viewer")


def replay_document(game: dict[str, Any]) -> str:
    # As base64, no user's text can end the element. The scripts write text nodes alone.
    packed = gzip.compress(json.dumps(game, separators=(",", ":")).encode(), mtime=0)
    return _document("replay", "'none'", base64.b64encode(packed).decode())


def play_document() -> str:
    """It holds no game, and asks the server that it came from for one."""
    return _document("play", "'self'", "")


def _document(main: str, may_connect_to: str, packed_game: str) -> str:
    style, script = (
        _static("page.css"),
        "".join(_static(f"{name}.js") for name in (*_SCRIPTS, main)),
    )
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        f"img-src data:; connect-src {may_connect_to}; base-uri 'none'; form-action 'none'"
    )
    return Template(_static("page.html")).substitute(
        policy=policy, style=style, script=script, packed_game=packed_game
    )


def _static(name: str) -> str:
    return resources.files(__package__).joinpath("static", name).read_text("ascii")


def _digest(code: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}"
