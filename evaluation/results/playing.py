"""Plays lineups of agents, on workers if asked, and reuses the games that a folder already has.

A lineup is the agents of one game, and a deal is one shuffle, played once in each seating. Deals
are played in chunks. The store is the folder that keeps one file for each chunk.
"""

import heapq
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from itertools import islice, takewhile, tee
from typing import Any, NamedTuple

from twelve.evaluation.results.admission import admit_agents
from twelve.evaluation.results.chunks import MAX_CHUNK_GAMES, Chunk, split_deals
from twelve.evaluation.results.deals import PlayedGames
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing_again import action_checksums
from twelve.evaluation.results.rows import as_parquet, games_from_rows
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Header, Store, StoredDeals
from twelve.support.execution import Execution
from twelve.support.progress import Progress, progress_bar
from twelve.support.workers import MAX_WORKERS, run_tasks

# Compiled agents play fewer games than this in less time than it takes to start workers.
_GAMES_WORTH_WORKERS = 8 * MAX_CHUNK_GAMES


@contextmanager
def play_lineups(
    schedule: Schedule,
    execution: Execution,
    store: Store | None = None,
    header: Header | None = None,
) -> Iterator[Iterator[tuple[Lineup, PlayedGames]]]:
    """Open the store, check the agents, and give an iterator that plays the games.

    The iterator yields a lineup and one chunk of its games at a time. Each lineup's chunks come in
    the order of their deals, whether they were stored or had to be played.

    Args:
        schedule: The games that are wanted.
        execution: Where and how to play them. Chat models (LLMs behind a server) always play in
            this process, because each process would enforce their request limits separately.
        store: The folder that has some of the games, and gets the rest.
        header: What to write into the store's manifest, the JSON file with its settings. By default
            it describes a match.

    Raises:
        TwelveError: If the store holds other work, or an agent cannot be sent to a worker.
    """
    if execution.uses_other_processes:
        _require_sendable(schedule.lineups)
    names = list(dict.fromkeys(spec.name for spec in schedule.specs))
    header = header or _match_header(schedule, names)
    with store.opened(header, names) if store else nullcontext():
        if store:
            admit_agents(schedule, store, execution.same_agents)
        with closing(_Scheduler(schedule, execution, store).results()) as results:
            yield results


def _require_sendable(lineups: list[Lineup]) -> None:
    for lineup in lineups:
        if not lineup.in_flight:
            for spec in lineup.specs:
                spec.require_sendable()


def _match_header(schedule: Schedule, names: list[str]) -> Header:
    setup = schedule.lineups[0].setup
    # The seed is text, since many JSON readers round numbers above 2^53.
    fixed = {"reward": setup.reward, "seed": str(schedule.seed), "record": schedule.record}
    return Header(setup.description | fixed, {"agents": names})


class _Task(NamedTuple):
    """Some deals of a lineup. Tasks sort by their first deal, and then by their lineup."""

    first_deal: int
    lineup_index: int
    work: Chunk | StoredDeals  # A chunk has to be played, and stored deals only have to be read.


class _Scheduler:
    """Finds the chunks that a store lacks, has them played, and puts the results in order."""

    def __init__(self, schedule: Schedule, execution: Execution, store: Store | None) -> None:
        self._schedule = schedule
        self._execution = execution
        self._store = store
        self._lineups = schedule.lineups
        self._stored_starts: dict[Lineup, list[int]] = {}  # `_reusable_deals` fills this.
        self._stored = [self._reusable_deals(lineup) for lineup in self._lineups]

    def results(self) -> Generator[tuple[Lineup, PlayedGames], None, None]:
        """Yield every chunk of every lineup."""
        indices = range(len(self._lineups))
        # Chat models go first and in this process, so that the other lineups can use the workers.
        local = [index for index in indices if self._lineups[index].in_flight]
        if local and self._schedule.may_stop:  # To stop early, all lineups must advance together.
            local = list(indices)
        others = sorted(set(indices).difference(local))
        with self._progress_bar() as bar:
            yield from self._results_in_order(local, Execution(workers=1), bar)
            yield from self._results_in_order(others, self._execution, bar)

    def _results_in_order(
        self, lineup_indices: list[int], execution: Execution, bar: Progress
    ) -> Iterator[tuple[Lineup, PlayedGames]]:
        """Yield these lineups' chunks in task order, whatever order the workers finish in."""
        tasks, tasks_for_workers = tee(heapq.merge(*map(self._tasks, lineup_indices)))
        waiting: dict[tuple[int, int], StoredDeals | PlayedGames] = {}
        with closing(self._play_missing(tasks_for_workers, execution, bar)) as finished:
            for first_deal, lineup_index, work in tasks:
                key = (first_deal, lineup_index)
                while isinstance(work, Chunk) and key not in waiting:
                    finished_key, finished_result = next(finished)
                    waiting[finished_key] = finished_result
                lineup = self._lineups[lineup_index]
                result = waiting.pop(key) if isinstance(work, Chunk) else work
                if isinstance(result, StoredDeals):
                    result = self._read(lineup, result)
                yield lineup, result

    def _read(self, lineup: Lineup, stored: StoredDeals) -> PlayedGames:
        assert self._store is not None
        rows = self._store.rows(self._schedule.provenance(lineup), stored)
        return games_from_rows(rows, lineup.setup.players)

    def _reusable_deals(self, lineup: Lineup) -> list[StoredDeals]:
        """Return the stored deals whose games are those that a fresh run would play.

        A user's agent may share one random generator among all games of a chunk, so its games
        depend on the chunk's size. With such an agent, a file is left out if it ends at an earlier
        or later deal than a fresh run's file would.
        """
        if self._store is None:
            return []
        deals = self._schedule.deals(lineup)
        parts = self._store.stored_deals(self._schedule.provenance(lineup), deals)
        if not parts or not lineup.has_user_code:
            return parts
        self._stored_starts[lineup] = [part.file_deals.start for part in parts]
        last_start = parts[-1].file_deals.start
        chunks = takewhile(lambda chunk: chunk.start <= last_start, self._chunk_deals(lineup))
        fresh_stops = {chunk.start: chunk.stop for chunk in chunks}
        next_starts = [*(part.deals.start for part in parts[1:]), deals]
        reusable = []
        for part, next_start in zip(parts, next_starts, strict=True):
            fresh_stop = fresh_stops.get(part.file_deals.start, 0)
            ends_sooner = part.file_deals.stop < fresh_stop <= next_start
            ends_later = part.file_deals.stop > deals
            if not ends_sooner and not ends_later:
                reusable.append(part)
        return reusable

    def _chunk_deals(self, lineup: Lineup) -> Iterator[range]:
        deals = self._schedule.deals(lineup)
        stored_starts = self._stored_starts.get(lineup, ())
        return split_deals(lineup, deals, self._schedule.may_stop, stored_starts)

    def _tasks(self, lineup_index: int) -> Iterator[_Task]:
        """Yield the lineup's stored deals, and chunks for the gaps between them."""
        schedule = self._schedule
        lineup = self._lineups[lineup_index]
        answers = self._store.answers_file(schedule.provenance(lineup)) if self._store else None
        stored = self._stored[lineup_index][::-1]  # A stack, with the earliest deals on top.
        next_deal = 0
        for deals in self._chunk_deals(lineup):
            while next_deal < deals.stop:
                gap_stop = min(stored[-1].deals.start, deals.stop) if stored else deals.stop
                work: Chunk | StoredDeals
                if next_deal < gap_stop:
                    chunk = schedule.chunk(lineup, range(next_deal, gap_stop))
                    work = chunk._replace(copies=self._execution.uses_copies, answers=answers)
                else:
                    work = stored.pop()
                yield _Task(next_deal, lineup_index, work)
                next_deal = work.deals.stop

    def _progress_bar(self) -> AbstractContextManager[Progress]:
        total_games = 0
        stored_games = 0
        for lineup, parts in zip(self._lineups, self._stored, strict=True):
            total_games += lineup.setup.players * self._schedule.deals(lineup)
            stored_games += lineup.setup.players * sum(len(part.deals) for part in parts)
        shared = self._execution.bar
        if shared is not None and self._execution.show_progress:
            shared.total = max(shared.total or 0, shared.n + total_games)  # It was an estimate.
            shared.update(stored_games)
            return nullcontext(shared)
        return progress_bar(
            "playing",
            self._execution.show_progress,
            total=None if self._schedule.may_stop else total_games,
            initial=stored_games,
            unit="game",
            delay=2,
        )

    def _play_missing(
        self, tasks: Iterator[_Task], execution: Execution, bar: Progress
    ) -> Generator[tuple[tuple[int, int], StoredDeals | PlayedGames], None, None]:
        """Play and store the chunks among `tasks`.

        As each chunk finishes, this yields ((its first deal, its lineup's index), its result).
        """
        missing, preview = tee(task for task in tasks if isinstance(task.work, Chunk))
        workers = _worker_count([task.work for task in islice(preview, MAX_WORKERS)], execution)
        del preview  # It would keep every task in memory.
        is_local = execution.ray is None and workers == 1
        play = partial(_play, self._store is not None, bar.update if is_local else None)
        with closing(run_tasks(play, missing, workers, execution.ray)) as results:
            for lineup_index, deals, result in results:
                lineup = self._lineups[lineup_index]
                if not is_local:
                    bar.update(len(deals) * lineup.setup.players)
                if self._store:
                    result = self._store.write(self._schedule.provenance(lineup), deals, result)
                yield (deals.start, lineup_index), result


def _worker_count(first_chunks: list[Any], execution: Execution) -> int | None:
    """Return how many workers are worth starting, judging by the first chunks to be played."""
    if execution.ray is not None:
        return execution.workers
    games = sum(len(chunk.deals) * chunk.lineup.setup.players for chunk in first_chunks)
    is_compiled = all(spec.is_compiled for chunk in first_chunks for spec in chunk.lineup.specs)
    if is_compiled and games < _GAMES_WORTH_WORKERS:
        return 1
    return min(execution.workers or 1, len(first_chunks))


def _play(
    will_be_stored: bool, on_progress: Callable[[int], object] | None, task: _Task
) -> tuple[int, range, Any]:
    """Play a task's chunk, in this process or in a worker.

    Returns:
        The lineup's index, the deals, and the games. Games that will be stored come as the content
        of their file, so that the worker does the encoding.
    """
    chunk = task.work
    assert isinstance(chunk, Chunk)
    if not will_be_stored:
        return task.lineup_index, chunk.deals, chunk.play(on_progress)
    # A later command compares a user's agent with these checksums, to see that it has not changed.
    needs_checksums = any(spec.is_checked for spec in chunk.lineup.specs)
    played = chunk._replace(record=chunk.record or needs_checksums).play(on_progress)
    checksums = action_checksums(played) if needs_checksums else []
    return task.lineup_index, chunk.deals, as_parquet(chunk, played, checksums)
