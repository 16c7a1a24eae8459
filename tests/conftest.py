import signal
import sys

import pytest
from chat_server import serving

from twelve.cli import main

# A shell's background jobs ignore Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def chat_server(monkeypatch):
    """The server that `chat:MODEL` reaches."""
    with serving() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setattr("twelve.play.pacing.ASSUMED_SECONDS", 0.0)
        yield server


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `twelve` in an empty folder. With `fails`, check for a one-line error that says it."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, fails=None):
        try:
            status = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            status = stop.code
        output, errors = capsys.readouterr()
        if fails is None:
            assert status == 0, errors
        else:
            assert status == 2 and fails in errors.splitlines()[-1] and "Traceback" not in errors, (
                errors
            )
        return output

    yield run
    # Several tests write a module of the same name.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
