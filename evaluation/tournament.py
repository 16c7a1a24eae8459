"""Tournaments: each agent in a field of each other, in chunks that any worker can play.

A finished chunk is a Parquet file, so a killed tournament loses only the chunks in flight.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from twelve.agents.base import Agent, FunctionAgent
from twelve.agents.specs.packing import Packed
from twelve.evaluation.deals import GAMES_AT_ONCE, Chunk, deal_chunks, games_at_once
from twelve.evaluation.entrants import (
    Entrants,
    TournamentConfig,
    gather,
    seat_key,
    with_objects_named,
)
from twelve.evaluation.matches import trained_elsewhere
from twelve.evaluation.standings import GAMES_FOLDER, TOURNAMENT_VERSION, Standings, pairings
from twelve.support.configuration import override, read_mapping
from twelve.support.files import read_json, user_path, write_atomically
from twelve.support.folders import claim, manifest_name
from twelve.support.schema import validated
from twelve.support.workers import run_tasks


class Task(NamedTuple):
    file_name: str
    names: list[str]  # the focal agent, then the field in each other seat
    chunk: Chunk


def _games_at_once(agent: Agent, games: int) -> int:
    """A folder's files are named by their first deal, so these sizes can never change."""
    return GAMES_AT_ONCE if isinstance(agent, FunctionAgent) else games_at_once(agent, games)


def _tasks(
    config: TournamentConfig, entrants: Entrants, packed: dict[int, list[Packed]]
) -> Iterator[Task]:
    for setup in config.setups():
        players, agents = setup.players, entrants.by_players[setup.players].values()
        sizes = [_games_at_once(agent, config.games) for agent in agents]
        for first, second in pairings(len(agents), players):
            places = [first, *[second] * (players - 1)]
            names = [entrants.names[place] for place in places]
            lineup = [packed[players][place] for place in places]
            for deals in deal_chunks(config.games, players, min(sizes[first], sizes[second])):
                name = f"{players}p-{first:03d}-{second:03d}-{deals.start:09d}.parquet"
                yield Task(name, names, Chunk(setup, lineup, config.seed, deals, config.record))


def _play(task: Task) -> tuple[str, int, bytes]:
    """A Parquet file's name, its games, and its content: one row for each seat of each game."""
    chunk, players = task.chunk, task.chunk.setup.players
    played = chunk.play()
    deal, rotation, place = np.indices(played.rewards.shape).reshape(3, -1)
    names = pa.array(task.names)
    columns: dict[str, Any] = {
        "players": np.full(len(deal), players, np.int8),
        "focal": names.take(np.zeros_like(deal)),
        "field": names.take(np.ones_like(deal)),
        "deal": deal + chunk.deals.start,
        "rotation": rotation.astype(np.int8),
        "seed": played.seeds[deal, rotation],
        "seat": ((place + rotation) % players).astype(np.int8),
        "agent": names.take(place),
        "is_focal": place == 0,
        "reward": played.rewards.ravel(),
        "winners": np.count_nonzero(played.rewards, axis=2)[deal, rotation].astype(np.int8),
        "turns": played.turns[deal, rotation],
        "truncated": played.truncated[deal, rotation],
    }
    if chunk.setup.game.has_scores:
        columns["score"] = played.scores.ravel()
    if played.actions is not None:
        columns["actions"] = [
            None if row % players else played.actions[row // players] for row in range(len(deal))
        ]
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), file, compression="zstd")
    return task.file_name, played.seeds.size, file.getvalue().to_pybytes()


def _identities_so_far(folder: Path) -> dict[str, str] | None:
    if not (manifest := folder / manifest_name("tournament")).exists():
        return None
    return dict(read_json(manifest, "twelve-tournament", TOURNAMENT_VERSION).get("identities", {}))


def run_tournament(
    config: str | Path | dict[str, Any],
    folder: str | Path,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = True,
    changes: Sequence[str] = (),
) -> Standings:
    """Play what `folder` still lacks of a YAML file's tournament, or of the same keys in a dict.

    In a dict, an agent may be an object as well as a name. `changes` are `key=value` texts.
    """
    is_file = not isinstance(config, dict)
    mapping, objects = (
        with_objects_named(config) if isinstance(config, dict) else (read_mapping(config), {})
    )
    override(mapping, changes)
    checked = validated(TournamentConfig, mapping, config if is_file else "tournament")
    folder, setups = user_path(folder), checked.setups()
    entrants = gather(checked, objects, _identities_so_far(folder))
    seated = {setup: entrants.by_players[setup.players] for setup in setups}
    identity = {
        "env_version": setups[0].game.version,
        "config": checked.model_dump() | {"players": [setup.players for setup in setups]},
        "agents": entrants.names,
        "groups": entrants.groups,
        "weights": entrants.weight_digests(),
        "identities": entrants.identities(),
        "trained_at": {
            seat_key(name, setup.players): str(home)
            for setup, agents in seated.items()
            for name, agent in agents.items()
            if (home := trained_elsewhere(agent, setup))
        },
    }
    packed = {
        setup.players: [Packed(agent, setup, ray is not None) for agent in agents.values()]
        for setup, agents in seated.items()
    }
    with claim(folder, "tournament", TOURNAMENT_VERSION, identity):
        games = folder / GAMES_FOLDER
        games.mkdir(exist_ok=True)
        done, played, total = {file.name for file in games.iterdir()}, 0, 0
        for task in _tasks(checked, entrants, packed):
            size = len(task.chunk.deals) * task.chunk.setup.players
            played, total = played + size * (task.file_name in done), total + size
        if played < total:
            missing = (t for t in _tasks(checked, entrants, packed) if t.file_name not in done)
            bar = tqdm(
                None, "playing", total, initial=played, unit="game", disable=not show_progress
            )
            with bar, closing(run_tasks(_play, missing, workers, ray)) as results:
                for name, size, content in results:
                    write_atomically(games / name, content)
                    bar.update(size)
    return Standings(folder)
