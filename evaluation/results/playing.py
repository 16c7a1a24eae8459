"""Resuming, adding games, adding agents and stopping early are one step: play what is missing."""

import heapq
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, takewhile, tee
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.evaluation.results.deals import GAMES_AT_ONCE, Chunk, Lineup, Played, deals_in
from twelve.evaluation.results.rows import LineupKey, as_parquet, played_in
from twelve.evaluation.results.store import Piece, Store
from twelve.support.errors import whole_number
from twelve.support.workers import MAX_WORKERS, run_tasks

_QUICK_GAMES = 8 * GAMES_AT_ONCE  # of compiled agents: fewer take less time than starting workers


class _Step(NamedTuple):
    start: int
    lineup: int
    work: Chunk | Piece  # to play, or stored already


@dataclass(frozen=True)
class Schedule:
    """`games` of each lineup. Without `workers` or `ray`, the agents that were given play here.

    So do chat models, always, since their limits are kept in this process.
    """

    lineups: Sequence[Lineup]
    games: int
    seed: int
    store: Store | None = None
    record: bool = False
    assess: bool = False
    may_stop: bool = False
    workers: int | None = None
    ray: str | None = None
    show_progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)
        if self.ray is not None or (self.workers or 1) > 1:
            sent = [lineup for lineup in self.lineups if not lineup.in_flight]
            for spec in {spec for lineup in sent for spec in lineup.specs}:
                spec.require_sendable()

    def play_missing(self) -> None:
        """Into the store. Chat models come first, so that the others can go to the workers."""
        for has_requests in (True, False):
            if lineups := [each for each in self.lineups if bool(each.in_flight) == has_requests]:
                replace(self, lineups=lineups)._fill_store()

    def _fill_store(self) -> None:
        stored = self._stored()
        steps = (each for index, own in enumerate(stored) for each in self._steps(index, own))
        with self._bar(stored) as bar, closing(self._results(steps, bar)) as results:
            for _ in results:
                pass

    def in_order(self) -> Generator[tuple[int, Played], None, None]:
        """Each lineup's number with its next deals, be they stored or played now."""
        stored = self._stored()
        due, ahead = tee(heapq.merge(*(self._steps(*each) for each in enumerate(stored))))
        early: dict[tuple[int, int], Piece | Played] = {}
        with self._bar(stored) as bar, closing(self._results(ahead, bar)) as results:
            for start, index, work in due:
                while isinstance(work, Chunk) and (start, index) not in early:
                    early.update([next(results)])
                found = early.pop((start, index), work)
                if isinstance(found, Piece) and self.store is not None:
                    key = LineupKey.of(self.lineups[index])
                    found = played_in(self.store.rows(key, found), len(key.names))
                assert isinstance(found, Played)
                yield index, found

    def _deals(self, lineup: Lineup) -> int:
        return deals_in(self.games, lineup.setup.players)

    def _stored(self) -> list[list[Piece]]:
        """Of a user's agent, a chunk that was cut short is left out, and so is played again."""
        stored = []
        for lineup in self.lineups:
            deals = self._deals(lineup)
            pieces = self.store.pieces(LineupKey.of(lineup), deals) if self.store else []
            if pieces and lineup.is_users:
                begun = takewhile(partial(_starts_by, pieces[-1].first), lineup.chunks(deals))
                stops = {chunk.start: chunk.stop for chunk in begun}
                nexts = [*(piece.deals.start for piece in pieces[1:]), deals]
                pieces = [
                    piece
                    for piece, following in zip(pieces, nexts, strict=True)
                    if not piece.deals.stop < stops.get(piece.first, 0) <= following
                ]
            stored.append(pieces)
        return stored

    def _steps(self, index: int, pieces: list[Piece]) -> Iterator[_Step]:
        lineup, waiting, done = self.lineups[index], pieces[::-1], 0
        terms = self.record, self.assess, self.workers is not None or self.ray is not None
        answers = self.store.answers(LineupKey.of(lineup)) if self.store else None
        for chunk in lineup.chunks(self._deals(lineup), self.may_stop):
            while done < chunk.stop:
                gap = range(
                    done, min(waiting[-1].deals.start, chunk.stop) if waiting else chunk.stop
                )
                work = Chunk(lineup, self.seed, gap, *terms, answers) if gap else waiting.pop()
                yield _Step(done, index, work)
                done = work.deals.stop

    def _bar(self, stored: list[list[Piece]]) -> "tqdm[Any]":
        sizes = [lineup.setup.players for lineup in self.lineups]
        total = sum(size * deals_in(self.games, size) for size in sizes)
        done = sum(
            size * len(p.deals) for size, own in zip(sizes, stored, strict=True) for p in own
        )
        shown = {"unit": "game", "initial": done, "delay": 2, "disable": not self.show_progress}
        return tqdm(None, "playing", None if self.may_stop else total, **shown)  # type: ignore[call-overload, no-any-return]

    def _results(
        self, steps: Iterator[_Step], bar: "tqdm[Any]"
    ) -> Generator[tuple[tuple[int, int], Piece | Played], None, None]:
        missing, first = tee(step for step in steps if isinstance(step.work, Chunk))
        workers = self._workers([step.work for step in islice(first, MAX_WORKERS)])
        del first  # which would keep every step in memory
        if workers == 0:
            return
        ray = self.ray
        if any(lineup.in_flight for lineup in self.lineups):
            workers, ray = 1, None
        is_here = ray is None and workers == 1
        play = partial(_play, self.store is not None, bar.update if is_here else None)
        with closing(run_tasks(play, missing, workers, ray)) as results:
            for index, deals, result in results:
                key = LineupKey.of(self.lineups[index])
                bar.update(0 if is_here else len(deals) * len(key.names))
                yield (
                    (deals.start, index),
                    (result if self.store is None else self.store.write(key, deals, result)),
                )

    def _workers(self, chunks: list[Any]) -> int | None:
        """From the first chunks that are missing."""
        if self.ray is not None:
            return self.workers if chunks else 0
        games = sum(len(chunk.deals) * chunk.lineup.setup.players for chunk in chunks)
        is_quick = games < _QUICK_GAMES and all(
            spec.is_compiled for chunk in chunks for spec in chunk.lineup.specs
        )
        return min(1 if is_quick else self.workers or 1, len(chunks))


def _starts_by(deal: int, chunk: range) -> bool:
    return chunk.start <= deal


def _play(is_stored: bool, on_progress: Any, step: _Step) -> tuple[int, range, Any]:
    chunk = step.work
    assert isinstance(chunk, Chunk)
    played = chunk.play(on_progress)
    return step.lineup, chunk.deals, as_parquet(chunk, played) if is_stored else played
