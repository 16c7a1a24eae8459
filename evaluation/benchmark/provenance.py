"""How an agent was trained, as far as its run's folder or its model tells."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from twelve.agents.base import Agent
from twelve.agents.specs.names import split_options
from twelve.support.files import user_path
from twelve.support.folders import Manifest
from twelve.support.run_files import METRICS_FILE

BUDGET = 10_000_000
_LAST_ROLLOUT = 1.01  # a run ends with a whole rollout, a little past its steps


def provenance(agent: Agent, source: object, held_out: Collection[str]) -> dict[str, Any]:
    """`held_out` has names and identities. What cannot be told is None."""
    folder = user_path(split_options(source).stem) if isinstance(source, str | Path) else None
    if folder is not None and folder.parent.name == "checkpoints":
        folder = folder.parents[1]
    if folder is None or not folder.is_dir() or not (run := Manifest(folder, "run", 1)):
        return {
            "decisions": getattr(agent, "decisions_trained", None),
            "track": None,
            "used_held_out": None,
        }
    file, config = folder / METRICS_FILE, run["config"]
    rows = list(map(json.loads, file.read_bytes().split(b"\n")[:-1])) if file.exists() else []
    decisions = rows[-1]["step"] if rows else None
    starts = config["initial_policy"], config.get("lookahead", {}).get("prior")
    teacher = (config["warm_start"] or {}).get("teacher")
    is_from_nothing = not teacher and not any(starts)
    met = {*config["opponents"], *config["evaluation"]["opponents"], teacher}
    used = not (met | {*run.get("identities", {}).values()}).isdisjoint(held_out)
    for start in (each for each in starts if each and each != source):
        used |= bool(provenance(agent, start, held_out)["used_held_out"])
    is_in_budget = decisions is not None and decisions <= BUDGET * _LAST_ROLLOUT
    return {
        "decisions": decisions if not any(starts) else None,
        "track": "10M" if is_from_nothing and is_in_budget else "open",
        "used_held_out": used,
        "curve": [
            [row["step"], row["win_rate/greedy"]] for row in rows if "win_rate/greedy" in row
        ],
    }
