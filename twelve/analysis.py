"""Loaders that turn runs and games into dataframes, for notebooks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.loading import AgentLike
from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.evaluation.matches import evaluate
from twelve.evaluation.replays import Replay, events_frame
from twelve.evaluation.standings import Standings
from twelve.support.errors import TwelveError
from twelve.support.files import read_bytes, read_json
from twelve.training.config import METRICS_FILE
from twelve.training.runs import RUN_FILE, RUN_VERSION

__all__ = ["Standings", "events_frame", "favorite_clues", "load_metrics", "record_games"]


def load_metrics(folder: str | Path) -> pd.DataFrame:
    """One row for each update of a run, or of every seed in a folder of seeds."""
    manifests = sorted([*Path(folder).glob(RUN_FILE), *Path(folder).glob(f"*/{RUN_FILE}")])
    if not manifests:
        raise TwelveError(f"{folder} holds no training run")
    rows = []
    for manifest in manifests:
        seed = read_json(manifest, "twelve-run", RUN_VERSION)["config"]["seed"]
        whole_lines = read_bytes(manifest.with_name(METRICS_FILE)).split(b"\n")[:-1]
        rows += [{"seed": seed, **json.loads(line)} for line in whole_lines]
    return pd.DataFrame(rows)


def record_games(
    game: str, agent: AgentLike, *opponents: AgentLike, **arguments: Any
) -> list[Replay]:
    """The games of `evaluate`, which takes the same arguments."""
    replays: list[Replay] = []
    evaluate(game, agent, *opponents, on_replay=replays.append, **arguments)
    return replays


def favorite_clues(replays: Sequence[Replay], turns: Sequence[int]) -> pd.DataFrame:
    """How far each seat's public attacks and saves have given its Favorites away, in Brothers.

    An onlooker ranks the twelve brothers by the seat's saves less its attacks. `auc` is the chance
    that a Favorite outranks a stranger: 0.5 tells nothing, and 1 tells all. A game that ends
    before one of the `turns` counts there as it stood at its end.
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
                    is_favorite = np.isin(BROTHER_NAMES, view["favorites"])
                    auc = (np.sign(scores[is_favorite, None] - scores[~is_favorite]).mean() + 1) / 2
                    agent = replay.agents[seat] if replay.agents else player
                    rows.append(
                        {"game": index, "seat": seat, "agent": agent, "turn": turn, "auc": auc}
                    )
    return pd.DataFrame(rows)
