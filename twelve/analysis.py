"""Loaders that turn runs and games into dataframes, for notebooks."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.specs.loading import AgentLike
from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.jit.compiled import Array
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay, events_frame
from twelve.evaluation.seed_folders import refuse_misnamed_seeds
from twelve.evaluation.statistics.intervals import Estimate
from twelve.evaluation.tournament.standings import Standings
from twelve.evaluation.transcripts import transcripts
from twelve.support.errors import TwelveError
from twelve.support.files import user_path
from twelve.support.run_files import METRICS_FILE, PLACE_KEYS, RUN_FILE, SEEDS_FILE
from twelve.training.config.stored import stored_config
from twelve.training.folder.manifest import read_manifest

__all__ = [
    "Standings",
    "estimates_frame",
    "events_frame",
    "favorite_auc",
    "favorite_clues",
    "load_metrics",
    "record_games",
    "transcripts",
]


def load_metrics(folder: str | Path) -> pd.DataFrame:
    """One row for each update of a run, or of every run below a folder.

    `run` is the run's path within `folder`. `config` is a digest that two runs share when they
    differ in their seed alone. Each key that an ablation varied has a column.
    """
    root = user_path(folder)
    # rglob does not enter a link, which may well stand for a run or a folder of seeds.
    manifests = sorted({*root.glob(RUN_FILE), *root.glob(f"*/**/{RUN_FILE}")})
    if not manifests:
        raise TwelveError(f"{folder} holds no training run")
    for parent in {manifest.parents[1] for manifest in manifests if manifest.parent != root}:
        if (parent / SEEDS_FILE).exists():
            refuse_misnamed_seeds(parent)
    rows = []
    for manifest in manifests:
        place = manifest.parent
        name = root.resolve().name if place == root else place.relative_to(root).as_posix()
        labels = {"run": name, **_labels(place)}
        if (file := place / METRICS_FILE).exists():  # a warm start comes before the first update
            *whole_lines, _ = file.read_bytes().split(b"\n")
            try:
                rows += [labels | json.loads(line) for line in whole_lines]
            except ValueError as error:
                raise TwelveError(f"{file} has a line that is not JSON: {error}") from error
    if not rows:
        raise TwelveError(f"no run in {folder} has made an update yet")
    return pd.DataFrame(rows)


def _labels(run: Path) -> dict[str, Any]:
    stored, seeds = read_manifest(run), read_manifest(run.resolve().parent, "seeds")
    config = stored_config(stored["config"])
    meaning = {key: value for key, value in config.items() if key not in ("seed", *PLACE_KEYS)}
    # A folder of seeds has seen to it that they all met the same agents and classes.
    agents = [(seeds or stored).get(key) for key in ("identities", "short_matches")]
    recipe = [stored["env_version"], meaning, stored.get("extended_from"), agents]
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:8]
    varied = {
        key: json.dumps(value) if isinstance(value, dict | list) else value
        for key, value in seeds.get("varied", {}).items()
    }
    return {"seed": config["seed"], "config": digest, **varied}


def record_games(
    game: str, agent: AgentLike, *opponents: AgentLike, **arguments: Any
) -> list[Replay]:
    """The games of `evaluate`, which takes the same arguments."""
    replays: list[Replay] = []
    evaluate(game, agent, *opponents, on_replay=replays.append, **arguments)
    return replays


def estimates_frame(estimates: Mapping[str, Estimate], column: str) -> pd.DataFrame:
    """A row for each named estimate, with `column`, `low` and `high`, for `plots.intervals`."""
    return pd.DataFrame(list(estimates.values()), list(estimates), [column, "low", "high"])


def favorite_auc(scores: Array, is_favorite: Array) -> Array:
    """The chance that a Favorite has a higher score than a stranger, with ties counted half.

    The last axis of both arrays runs over the brothers. 0.5 tells nothing, and 1 tells all.
    """
    held = np.asarray(is_favorite, bool)
    pairs = held[..., :, None] & ~held[..., None, :]
    values = np.asarray(scores, float)
    leads = np.sign(values[..., :, None] - values[..., None, :])
    auc: Array = (leads.mean(axis=(-2, -1), where=pairs) + 1) / 2
    return auc


def favorite_clues(replays: Sequence[Replay], turns: Sequence[int]) -> pd.DataFrame:
    """How far each seat's public attacks and saves have given its Favorites away, in Brothers.

    An onlooker ranks the twelve brothers by the seat's saves less its attacks. `auc` is that
    ranking's `favorite_auc`. A game that ends before one of the `turns` counts there as it stood
    at its end.
    """
    rows = []
    for index, replay in enumerate(replays):
        if replay.setup.game.name != "brothers":
            raise TwelveError("only Brothers has Favorites")
        waiting = sorted(turns)
        for env, action in replay.steps():
            while waiting and (action is None or env.games["turn"][0] >= waiting[0]):
                turn = waiting.pop(0)
                for seat, player in enumerate(env.possible_agents):
                    view = env.view(player)
                    scores = np.array(
                        [view["saves"][0][b] - view["attacks"][0][b] for b in BROTHER_NAMES]
                    )
                    auc = float(favorite_auc(scores, np.isin(BROTHER_NAMES, view["favorites"])))
                    agent = replay.agents[seat] if replay.agents else player
                    rows.append(
                        {"game": index, "seat": seat, "agent": agent, "turn": turn, "auc": auc}
                    )
    return pd.DataFrame(rows)
