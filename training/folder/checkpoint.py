"""The resume checkpoint, which holds the whole state of training in one safetensors file.

Its arrays are the learner's state and the league's snapshots. Its metadata has the run's progress
and the league's win rates. The file is replaced atomically, so a killed process cannot leave half
of it.

The league is the pool of training opponents, and its snapshots are earlier weights of the policy.
The warm start is a phase of imitating a teacher before reinforcement learning.
"""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from twelve.agents.neural.storage import read_arrays, safetensors_bytes, under_prefix, with_prefix
from twelve.support.errors import TwelveError
from twelve.support.files import check_format, write_atomically
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner

FORMAT = "twelve-checkpoint"
FORMAT_VERSION = 1
_LEAGUE_PREFIX = "league/"


@dataclass
class Progress:
    """How far a run has come.

    Attributes:
        step: The number of decisions that it has learned from, not counting the warm start.
        imitated: The number of a teacher's decisions that the warm start has imitated.
        seconds: The time that it has trained for.
        evaluated_step: The step of its latest evaluation.
        best_win_rate: The best result of any evaluation, or -1 before the first.
        metrics_bytes: The size of metrics.jsonl. Resuming drops the rows that came later.
    """

    step: int = 0
    imitated: int = 0
    seconds: float = 0.0
    evaluated_step: int = 0
    best_win_rate: float = -1.0
    metrics_bytes: int = 0


def save(path: Path, learner: Learner, league: League, progress: Progress) -> None:
    """Write the checkpoint to `path`."""
    state = learner.state()
    if any(name.startswith(_LEAGUE_PREFIX) for name in state):
        raise TwelveError(
            f"a learner's state must have no name that starts with {_LEAGUE_PREFIX!r}"
        )
    league_facts, snapshots = league.state()
    arrays = state | with_prefix(_LEAGUE_PREFIX, snapshots)
    facts = {"format": FORMAT, "version": FORMAT_VERSION, "league": league_facts}
    write_atomically(path, safetensors_bytes(arrays, facts | asdict(progress)))


def read_facts(path: Path) -> dict[str, Any]:
    """Return a checkpoint's metadata, without reading its arrays."""
    try:
        with safe_open(path, "np") as file:
            facts: dict[str, Any] = json.loads(file.metadata()["facts"])
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise TwelveError(f"the checkpoint {path} is damaged: {error!r}") from error
    check_format(facts, FORMAT, FORMAT_VERSION, path)
    return facts


def restore(path: Path, learner: Learner, league: League) -> Progress:
    """Load the checkpoint at `path` into the learner and the league, and return the progress."""
    try:
        facts = read_facts(path)
        arrays = read_arrays(path)
        league.restore(facts["league"], under_prefix(_LEAGUE_PREFIX, arrays))
        state = {name: arrays[name] for name in arrays if not name.startswith(_LEAGUE_PREFIX)}
        learner.restore(state)
        return Progress(**{field.name: facts[field.name] for field in fields(Progress)})
    except Diverged as error:
        raise TwelveError(f"the run in {path.parent} diverged and cannot go on: {error}") from error
    except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise TwelveError(f"the checkpoint {path} is damaged: {error!r}") from error
