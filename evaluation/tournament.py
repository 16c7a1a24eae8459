"""Tournaments: each agent in a field of each other, in chunks that any worker can play.

A finished chunk is a Parquet file, so a killed tournament loses only the chunks in flight.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from twelve.agents.base import Agent
from twelve.agents.packing import user_modules
from twelve.envs.options import Setup
from twelve.evaluation.entrants import Entrants, TournamentConfig, gather
from twelve.evaluation.matches import deal_chunks, play_deals
from twelve.evaluation.standings import GAMES_FOLDER, TOURNAMENT_VERSION, Standings, pairings
from twelve.support.configuration import read_mapping
from twelve.support.files import write_atomically
from twelve.support.folders import claim
from twelve.support.schema import validated
from twelve.support.workers import run_tasks


class Chunk(NamedTuple):
    file_name: str
    setup: Setup
    lineup: list[Agent]  # the focal agent, then the field
    seed: int
    deals: range
    record: bool


def _chunks(config: TournamentConfig, entrants: Entrants) -> Iterator[Chunk]:
    for setup in config.setups():
        agents = list(entrants.by_players[setup.players].values())
        for first, second in pairings(len(agents), setup.players):
            lineup = [agents[first], *[agents[second]] * (setup.players - 1)]
            for deals in deal_chunks(config.games, lineup):
                name = f"{setup.players}p-{first:03d}-{second:03d}-{deals.start:09d}.parquet"
                yield Chunk(name, setup, lineup, config.seed, deals, config.record)


def play_chunk(chunk: Chunk) -> tuple[str, bytes]:
    """One row for each seat of each game, as a Parquet file's name and content."""
    players = chunk.setup.players
    played = play_deals(chunk.setup, chunk.lineup, chunk.seed, chunk.deals, chunk.record)
    deal, rotation, place = np.indices(played.rewards.shape).reshape(3, -1)
    names = pa.array([agent.name for agent in chunk.lineup])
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
    if played.actions is not None:
        trails = [bytes(trail) for trail in played.actions]
        columns["actions"] = [
            None if row % players else trails[row // players] for row in range(len(deal))
        ]
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), file, compression="zstd")
    return chunk.file_name, file.getvalue().to_pybytes()


def run_tournament(
    config: str | Path | dict[str, Any],
    folder: str | Path,
    workers: int | None = None,
    ray: str | None = None,
    show_progress: bool = True,
) -> Standings:
    """Play what `folder` still lacks of a YAML file's tournament, or of the same keys in a dict."""
    is_file = not isinstance(config, dict)
    mapping = config if isinstance(config, dict) else read_mapping(config)
    checked = validated(TournamentConfig, mapping, config if is_file else "tournament")
    folder, entrants, setups = Path(folder), gather(checked), checked.setups()
    identity = {
        "env_version": setups[0].game.version,
        "config": checked.model_dump() | {"players": [setup.players for setup in setups]},
        "agents": entrants.names,
        "groups": entrants.groups,
        "weights": entrants.weight_digests(),
    }
    with claim(folder, "tournament", TOURNAMENT_VERSION, identity):
        games = folder / GAMES_FOLDER
        games.mkdir(exist_ok=True)
        done = {file.name for file in games.glob("*.parquet")}
        total = sum(1 for _ in _chunks(checked, entrants))
        if len(done) < total:
            missing = (chunk for chunk in _chunks(checked, entrants) if chunk.file_name not in done)
            modules = user_modules(entrants.by_players[setups[0].players].values())
            results = run_tasks(play_chunk, missing, workers, ray, modules)
            for name, content in tqdm(
                results,
                "playing",
                total,
                initial=len(done),
                unit="chunk",
                disable=not show_progress,
            ):
                write_atomically(games / name, content)
    return Standings(folder)
