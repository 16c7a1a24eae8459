"""Records are typed, so the rules cannot misspell a field."""

from helpers import ROOT, python

RULE = """
from twelve.envs.brothers.state import BrothersState

def rule(game: BrothersState) -> int:
    return game.deck_size + game.turns_since_death + game.turns_since_deth
"""


def test_mypy_catches_a_misspelt_field(tmp_path):
    # The libraries are left unread, which takes seconds in place of a minute.
    options = ["--no-site-packages", "--follow-imports=silent", f"--cache-dir={tmp_path}"]
    code = f"from mypy import api; print(api.run({[*options, '-c', RULE]!r})[0])"
    report = python("-c", code, cwd=ROOT).stdout
    assert report.count("has no attribute") == 1 and 'no attribute "turns_since_deth"' in report
