"""All that a run needs to go on, in one safetensors file that is replaced atomically."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from twelve.agents.neural.storage import read_arrays, safetensors_bytes
from twelve.support.errors import TwelveError
from twelve.support.files import check_format, write_atomically
from twelve.training.league import League
from twelve.training.learner import Diverged, Learner

FORMAT, FORMAT_VERSION = "twelve-checkpoint", 1
_LEAGUE = "league/"


@dataclass
class Progress:
    step: int = 0
    imitated: int = 0
    seconds: float = 0.0
    evaluated_step: int = 0
    best_win_rate: float = -1.0
    metrics_bytes: int = 0  # how much of the metrics file the checkpoint accounts for


def save(path: Path, learner: Learner, league: League, progress: Progress) -> None:
    state, (league_facts, snapshots) = learner.state(), league.state()
    if any(name.startswith(_LEAGUE) for name in state):
        raise TwelveError(f"a learner's state must have no name that starts with {_LEAGUE!r}")
    arrays = state | {_LEAGUE + name: array for name, array in snapshots.items()}
    facts = {"format": FORMAT, "version": FORMAT_VERSION, "league": league_facts}
    write_atomically(path, safetensors_bytes(arrays, facts | asdict(progress)))


def facts_in(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "np") as file:
            facts: dict[str, Any] = json.loads(file.metadata()["facts"])
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise TwelveError(f"the checkpoint {path} is damaged: {error!r}") from error
    check_format(facts, FORMAT, FORMAT_VERSION, path)
    return facts


def restore(path: Path, learner: Learner, league: League) -> Progress:
    try:
        facts, arrays = facts_in(path), read_arrays(path)
        snapshots = [name for name in arrays if name.startswith(_LEAGUE)]
        league.restore(
            facts.pop("league"), {name[len(_LEAGUE) :]: arrays.pop(name) for name in snapshots}
        )
        learner.restore(arrays)
        return Progress(**{each.name: facts[each.name] for each in fields(Progress)})
    except Diverged as error:
        raise TwelveError(f"the run in {path.parent} diverged and cannot go on: {error}") from error
    except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise TwelveError(f"the checkpoint {path} is damaged: {error!r}") from error
