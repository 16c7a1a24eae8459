"""Playing lineups. With a store, only the games that it lacks are played."""

import heapq
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import islice, takewhile, tee
from typing import Any, NamedTuple

from tqdm import tqdm

from twelve.evaluation.results.admission import admit_agents
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import GAMES_AT_ONCE, Lineup
from twelve.evaluation.results.playing_again import action_checksums
from twelve.evaluation.results.rows import as_parquet, played_in
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Header, Piece, Store
from twelve.support.execution import Execution
from twelve.support.workers import MAX_WORKERS, run_tasks

# Compiled agents play fewer games than this in less time than it takes to start workers.
_QUICK_GAMES = 8 * GAMES_AT_ONCE


@contextmanager
def play_lineups(
    schedule: Schedule,
    execution: Execution,
    store: Store | None = None,
    header: Header | None = None,
) -> Iterator[Iterator[tuple[Lineup, PlayedGames]]]:
    """Give an iterator over each lineup's chunks of games, in the order of their deals.

    Args:
        schedule: The games that are wanted.
        execution: Where and how to play them. Chat models always play in this process, which
            keeps their limits.
        store: The folder that has some of the games, and gets the rest.
        header: What the store's manifest says. By default it describes a match.

    Raises:
        TwelveError: If the store holds other work, or an agent cannot be sent to a worker.
    """
    for lineup in schedule.lineups if execution.uses_other_processes else ():
        for spec in () if lineup.in_flight else lineup.specs:
            spec.require_sendable()
    names = list(dict.fromkeys(spec.name for spec in schedule.specs))
    header = header or _match_header(schedule, names)
    with store.opened(header, names) if store else nullcontext():
        if store:
            admit_agents(schedule, store, execution.same_agents)
        with closing(_Player(schedule, execution, store).results()) as results:
            yield results


def _match_header(schedule: Schedule, names: list[str]) -> Header:
    setup = schedule.lineups[0].setup
    # The seed is text, since many JSON readers round numbers above 2^53.
    fixed = {"reward": setup.reward, "seed": str(schedule.seed), "record": schedule.record}
    return Header(setup.description | fixed, {"agents": names})


class _Step(NamedTuple):
    """Some deals of a lineup. Steps sort by their first deal, and then by their lineup."""

    first_deal: int
    lineup_index: int
    work: Chunk | Piece  # A chunk has to be played, and a piece is stored already.


class _Player:
    """Finds the chunks that a store lacks, has them played, and puts the results in order."""

    def __init__(self, schedule: Schedule, execution: Execution, store: Store | None) -> None:
        self._schedule = schedule
        self._execution = execution
        self._store = store
        self._lineups = schedule.lineups
        self._stored = [self._reusable_pieces(lineup) for lineup in self._lineups]

    def results(self) -> Generator[tuple[Lineup, PlayedGames], None, None]:
        indices = range(len(self._lineups))
        # Chat models go first and by themselves, so that the rest can use the workers.
        here = [index for index in indices if self._lineups[index].in_flight]
        if here and self._schedule.may_stop:  # The caller needs all lineups to advance together.
            here = list(indices)
        elsewhere = sorted(set(indices).difference(here))
        with self._progress_bar() as bar:
            yield from self._in_order(here, Execution(workers=1), bar)
            yield from self._in_order(elsewhere, self._execution, bar)

    def _in_order(
        self, indices: list[int], execution: Execution, bar: "tqdm[Any]"
    ) -> Iterator[tuple[Lineup, PlayedGames]]:
        steps, steps_ahead = tee(heapq.merge(*map(self._steps, indices)))
        finished_early: dict[tuple[int, int], Piece | PlayedGames] = {}
        with closing(self._play_missing(steps_ahead, execution, bar)) as finished:
            for first_deal, index, work in steps:
                while isinstance(work, Chunk) and (first_deal, index) not in finished_early:
                    finished_early.update([next(finished)])
                lineup = self._lineups[index]
                result = finished_early.pop((first_deal, index), work)
                if isinstance(result, Piece) and self._store:
                    rows = self._store.rows(self._schedule.label(lineup), result)
                    result = played_in(rows, lineup.setup.players)
                assert isinstance(result, PlayedGames)
                yield lineup, result

    def _reusable_pieces(self, lineup: Lineup) -> list[Piece]:
        """Return the stored pieces that hold what a fresh run would play.

        A user's agent may draw random numbers in the order of play, so its games depend on where
        their chunk ends. A file that ends sooner or later than a fresh run's is left out.
        """
        deals = self._schedule.deals(lineup)
        pieces = self._store.pieces(self._schedule.label(lineup), deals) if self._store else []
        if not pieces or not lineup.has_user_code:
            return pieces
        last_start = pieces[-1].file_deals.start
        chunks = takewhile(lambda chunk: chunk.start <= last_start, lineup.chunks(deals))
        fresh_stops = {chunk.start: chunk.stop for chunk in chunks}
        next_starts = [*(piece.deals.start for piece in pieces[1:]), deals]
        reusable = []
        for piece, next_start in zip(pieces, next_starts, strict=True):
            fresh_stop = fresh_stops.get(piece.file_deals.start, 0)
            ends_sooner = piece.file_deals.stop < fresh_stop <= next_start
            ends_later = piece.file_deals.stop > deals
            if not ends_sooner and not ends_later:
                reusable.append(piece)
        return reusable

    def _steps(self, index: int) -> Iterator[_Step]:
        """Yield the lineup's stored pieces, and a chunk for each gap between them."""
        schedule = self._schedule
        lineup = self._lineups[index]
        answers = self._store.answers_file(schedule.label(lineup)) if self._store else None
        pieces = self._stored[index][::-1]
        done = 0
        for deals in lineup.chunks(schedule.deals(lineup), schedule.may_stop):
            while done < deals.stop:
                gap_stop = min(pieces[-1].deals.start, deals.stop) if pieces else deals.stop
                work: Chunk | Piece
                if done < gap_stop:
                    chunk = schedule.chunk(lineup, range(done, gap_stop))
                    work = chunk._replace(copies=self._execution.uses_copies, answers=answers)
                else:
                    work = pieces.pop()
                yield _Step(done, index, work)
                done = work.deals.stop

    def _progress_bar(self) -> "tqdm[Any]":
        total = stored = 0
        for lineup, pieces in zip(self._lineups, self._stored, strict=True):
            total += lineup.setup.players * self._schedule.deals(lineup)
            stored += lineup.setup.players * sum(len(piece.deals) for piece in pieces)
        return tqdm(
            desc="playing",
            total=None if self._schedule.may_stop else total,
            initial=stored,
            unit="game",
            delay=2,
            disable=not self._execution.show_progress,
        )

    def _play_missing(
        self, steps: Iterator[_Step], execution: Execution, bar: "tqdm[Any]"
    ) -> Generator[tuple[tuple[int, int], Piece | PlayedGames], None, None]:
        """Yield each chunk's result as it finishes, under its first deal and its lineup's index."""
        missing, preview = tee(step for step in steps if isinstance(step.work, Chunk))
        workers = _worker_count([step.work for step in islice(preview, MAX_WORKERS)], execution)
        del preview  # It would keep every step in memory.
        is_here = execution.ray is None and workers == 1
        play = partial(_play, self._store is not None, bar.update if is_here else None)
        with closing(run_tasks(play, missing, workers, execution.ray)) as results:
            for index, deals, result in results:
                lineup = self._lineups[index]
                if not is_here:
                    bar.update(len(deals) * lineup.setup.players)
                if self._store:
                    result = self._store.write(self._schedule.label(lineup), deals, result)
                yield (deals.start, index), result


def _worker_count(first_chunks: list[Any], execution: Execution) -> int | None:
    if execution.ray is not None:
        return execution.workers
    games = sum(len(chunk.deals) * chunk.lineup.setup.players for chunk in first_chunks)
    is_compiled = all(spec.is_compiled for chunk in first_chunks for spec in chunk.lineup.specs)
    if is_compiled and games < _QUICK_GAMES:
        return 1
    return min(execution.workers or 1, len(first_chunks))


def _play(
    is_stored: bool, on_progress: Callable[[int], object] | None, step: _Step
) -> tuple[int, range, Any]:
    """Play a chunk, on any worker. The result is a file's content if it is to be stored."""
    chunk = step.work
    assert isinstance(chunk, Chunk)
    if not is_stored:
        return step.lineup_index, chunk.deals, chunk.play(on_progress)
    is_checked = any(spec.is_checked for spec in chunk.lineup.specs)
    played = chunk._replace(record=chunk.record or is_checked).play(on_progress)
    checksums = action_checksums(played) if is_checked else []
    return step.lineup_index, chunk.deals, as_parquet(chunk, played, checksums)
