"""Loads training runs and recorded games as pandas data frames, for notebooks."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from twelve.agents.review.win_chance import untrained_options_notice, win_chances
from twelve.agents.specs.loading import AgentLike
from twelve.envs.aec import TwelveEnv
from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.evaluation.decisions.habits import habits
from twelve.evaluation.decisions.rows import decisions_frame
from twelve.evaluation.matches import evaluate
from twelve.evaluation.provenance import logged_metrics
from twelve.evaluation.replays import Replay, as_replay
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
    "decisions_frame",
    "estimates_frame",
    "events_frame",
    "favorite_auc",
    "favorite_clues",
    "habits",
    "load_metrics",
    "record_games",
    "transcripts",
    "win_chance",
]


def load_metrics(folder: str | Path) -> pd.DataFrame:
    """Load the metrics that training has logged.

    Args:
        folder: The folder of one run, or any folder with runs below it.

    Returns:
        A row for each update of each run, with a column for each metric. `run` is the run's path
        within `folder`, and `seed` is its seed. `config` is a digest that two runs share if they
        differ only in their seed. Each config key that an ablation varied also has a column.

    Raises:
        TwelveError: If the folder has no run with an update, if a metrics file is damaged, or if a
            folder from `twelve train --seeds` holds a copy of one of its runs, which would count as
            another seed.

    Example:
        >>> metrics = analysis.load_metrics("runs/brothers")
        >>> plots.learning_curve(metrics)
    """
    root = user_path(folder)
    runs = _runs_in(root)
    if not runs:
        raise TwelveError(f"{folder} holds no training run")
    for parent in {run.parent for run in runs if run != root}:
        if (parent / SEEDS_FILE).exists():
            refuse_misnamed_seeds(parent)
    rows = []
    for run in runs:
        name = root.resolve().name if run == root else run.relative_to(root).as_posix()
        labels = {"run": name, **_run_labels(run)}
        try:
            rows += [labels | metrics for metrics in logged_metrics(run)]
        except ValueError as error:
            file = run / METRICS_FILE
            raise TwelveError(f"{file} has a line that is not JSON: {error}") from error
    if not rows:
        raise TwelveError(f"no run in {folder} has made an update yet")
    return pd.DataFrame(rows)


def _runs_in(root: Path) -> list[Path]:
    """Return the folders of all training runs at or below `root`."""
    # Unlike rglob, `*/` follows a symbolic link, which may lead to a run or to a folder of runs.
    manifests = {*root.glob(RUN_FILE), *root.glob(f"*/**/{RUN_FILE}")}
    return [manifest.parent for manifest in sorted(manifests)]


def _run_labels(run: Path) -> dict[str, Any]:
    """Return the columns that are the same in all of a run's rows: its seed and its config."""
    run_manifest = read_manifest(run)
    seeds_manifest = read_manifest(run.resolve().parent, "seeds")  # It is empty for a lone run.
    config = stored_config(run_manifest["config"])
    method = {key: value for key, value in config.items() if key not in ("seed", *PLACE_KEYS)}
    # Two runs share a digest only if they met the same opponents, as told by hashes of those agents
    # and checksums of a few of their games. Training with several seeds has already checked that
    # its runs did, so the manifest of their parent folder is used for all of them.
    opponents_manifest = seeds_manifest or run_manifest
    opponents = [opponents_manifest.get(key) for key in ("identities", "short_matches")]
    recipe = [run_manifest["env_version"], method, run_manifest.get("extended_from"), opponents]
    digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:8]
    varied = {
        key: json.dumps(value) if isinstance(value, dict | list) else value
        for key, value in seeds_manifest.get("varied", {}).items()
    }
    return {"seed": config["seed"], "config": digest, **varied}


def record_games(
    game: str, agent: AgentLike, *opponents: AgentLike, **arguments: Any
) -> list[Replay]:
    """Play a match as `twelve.evaluate` does, and return its games.

    Args:
        game: "labors" or "brothers".
        agent: The agent that takes one seat.
        *opponents: The agents in the other seats.
        **arguments: Any other arguments of `twelve.evaluate`, such as `games`, `seed` and the
            game's options.

    Returns:
        A `Replay` of each game.

    Example:
        >>> replays = analysis.record_games("brothers", "champion", "greedy", games=100)
        >>> events = analysis.events_frame(replays)
    """
    replays: list[Replay] = []
    evaluate(game, agent, *opponents, on_replay=replays.append, **arguments)
    return replays


def events_frame(replays: Iterable[Replay | str | Path]) -> pd.DataFrame:
    """Return a row for each event of each game, secrets included.

    Args:
        replays: Replays, or the files that they were saved in.

    Returns:
        A frame with the columns of `Replay.events`. `game` is the index in `replays`, and `win` is
        the final reward of the event's seat.

    Raises:
        TwelveError: If there are no events, or a file cannot be loaded.
    """
    rows = []
    for game, source in enumerate(replays):
        replay = as_replay(source)
        rewards = single.final_rewards(replay.env().games)
        for event in replay.events():
            rows.append({"game": game, **event, "win": rewards[event["seat"]]})
    if not rows:
        raise TwelveError("there are no games to load")
    return pd.DataFrame(rows).astype({"other": "Int64", "number": "Int64"})


def win_chance(env: Any, player: str) -> float:
    """Estimate a player's chance of winning from what it knows, if champions play on from here.

    Args:
        env: One of Twelve's PettingZoo or Gymnasium environments, which may be wrapped.
        player: Any seat, such as "player_1", whether or not it is to move.

    Returns:
        The chance, in which a tie on points counts as a share of a win. Once the game is over, it
        is the player's result.

    Raises:
        TwelveError: If `env` has not been reset, or has no such player.

    Warns:
        UserWarning: If the game has rule options that the estimate was not trained with.

    Example:
        >>> env = twelve.env("brothers")
        >>> env.reset(seed=0)
        >>> print(analysis.win_chance(env, "player_1"))
    """
    unwrapped = getattr(env, "unwrapped", None)
    aec_env = getattr(unwrapped, "aec", unwrapped)
    if not isinstance(aec_env, TwelveEnv):
        raise TwelveError(f"win_chance takes an env of one game, not a {type(env).__name__}")
    seats = np.array([aec_env.seat_of(player)])
    if notice := untrained_options_notice(aec_env.setup):
        warnings.warn(notice, stacklevel=2)
    return float(win_chances(aec_env.setup, aec_env.games, seats)[0])


def estimates_frame(estimates: Mapping[str, Estimate], column: str) -> pd.DataFrame:
    """Put named estimates into a data frame, as `plots.intervals` needs it.

    Args:
        estimates: Values with their intervals, such as those of `Match.win_rate`, by name.
        column: What to call the column of the values.

    Returns:
        A row for each name, with the columns `column`, `low` and `high`.
    """
    columns = [column, "low", "high"]
    return pd.DataFrame(list(estimates.values()), index=list(estimates), columns=columns)


def favorite_auc(scores: Array, is_favorite: Array) -> Array:
    """Measure how well some scores pick out a seat's Favorites, the brothers it secretly backs.

    This is the area under the ROC curve: the chance that a Favorite has a higher score than a
    brother who is not one, with ties counted half.

    Args:
        scores: A guess for each brother, where higher means likelier. Shape (..., brothers).
        is_favorite: Whether each really is a Favorite. Shape (..., brothers).

    Returns:
        An array without the last axis. 0.5 is no better than chance, and 1 is a perfect guess.
    """
    is_favorite = np.asarray(is_favorite, bool)
    scores = np.asarray(scores, float)
    is_favorite_and_other = is_favorite[..., :, None] & ~is_favorite[..., None, :]
    signs = np.sign(scores[..., :, None] - scores[..., None, :])
    auc: Array = (signs.mean(axis=(-2, -1), where=is_favorite_and_other) + 1) / 2
    return auc


def favorite_clues(replays: Sequence[Replay], turns: Sequence[int]) -> pd.DataFrame:
    """Measure how much each seat's public moves in Brothers reveal which brothers it backs.

    Each brother is scored by how often the seat has saved him, less how often it has attacked him.
    The result is the `favorite_auc` of those scores.

    Args:
        replays: Games of Brothers.
        turns: The turns at which to measure. A game that is over by then is measured at its end.

    Returns:
        A row for each game, turn and seat, with `game`, `seat`, `agent`, `turn` and `auc`.

    Raises:
        TwelveError: If a replay is of another game.
    """
    rows = []
    for game, replay in enumerate(replays):
        if replay.setup.game.name != "brothers":
            raise TwelveError("only Brothers has Favorites")
        for turn, env in _positions_at(replay, turns):
            for seat, player in enumerate(env.possible_agents):
                agent = replay.agents[seat] if replay.agents else player
                auc = _auc_of_public_moves(env.view(player))
                rows.append({"game": game, "seat": seat, "agent": agent, "turn": turn, "auc": auc})
    return pd.DataFrame(rows)


def _positions_at(replay: Replay, turns: Sequence[int]) -> Iterator[tuple[int, TwelveEnv]]:
    """Yield each of the turns, with the game at its first decision from then on or at its end."""
    remaining = sorted(turns)
    for env, action in replay.steps():
        is_last = action is None
        while remaining and (is_last or env.games["turn"][0] >= remaining[0]):
            yield remaining.pop(0), env


def _auc_of_public_moves(view: dict[str, Any]) -> float:
    saves = view["saves"][0]  # A view lists the viewer's own seat first.
    attacks = view["attacks"][0]
    scores = np.array([saves[brother] - attacks[brother] for brother in BROTHER_NAMES])
    return float(favorite_auc(scores, np.isin(BROTHER_NAMES, view["favorites"])))
