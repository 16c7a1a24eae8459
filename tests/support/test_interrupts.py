"""Ctrl-C ends the command even where Python would lose the exception."""

import signal
import subprocess
import sys

import pytest

AGENT = """
import signal

def act(observation, mask):
    {in_play}
    return mask.argmax()

class Litter:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

try:
    {at_import}
except BaseException:
    pass
"""


@pytest.mark.parametrize(
    "places",
    [
        {"at_import": "signal.raise_signal(signal.SIGINT)", "in_play": ""},
        {"at_import": "pass", "in_play": "Litter()"},
    ],
    ids=["an import that swallows it", "a destructor"],
)
def test_ctrl_c_is_never_lost(places, tmp_path):
    (tmp_path / "mine.py").write_text(AGENT.format(**places))
    line = "-m twelve evaluate labors mine:act greedy --games 2 --workers 1 --set max_turns=2"
    done = subprocess.run(
        [sys.executable, *line.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 128 + signal.SIGINT
    assert done.stderr.splitlines()[-1] == "twelve: interrupted" and "Traceback" not in done.stderr
