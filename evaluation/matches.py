"""Matches: one agent among opponents, with every deal played in every rotation of the seats."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from twelve.agents.base import Agent, BuiltIn
from twelve.agents.specs.loading import AgentLike
from twelve.envs.core.chance import checked_seed
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.evaluation.deals import GAMES_AT_ONCE, MAX_GAMES, Played, deal_chunks
from twelve.evaluation.lineup import Job, Label, Lineup
from twelve.evaluation.replays import Replay
from twelve.evaluation.statistics import Estimate, paired_difference, win_rate
from twelve.support.errors import TwelveError, whole_number
from twelve.support.workers import MAX_WORKERS, run_tasks

_QUICK_GAMES = 8 * GAMES_AT_ONCE  # of compiled agents: fewer take less time than starting workers


@dataclass(frozen=True)
class Match:
    """The results of `evaluate`. An `index` counts the agents as they were given."""

    setup: Setup
    seed: int
    names: list[str]
    identities: list[str]
    trained_at: list[Setup | None]  # for an agent that learned at another table than this
    by_deal: Array  # [deal, named agent] -> mean win reward over rotations and seats
    owners: Array  # which named agent has each place in the lineup
    scores: Array | None  # [game, place in the lineup] -> final points, in a game that has them
    games: int
    truncated: int
    shared_wins: int
    no_winner: int  # finished, and nobody won
    mean_turns: float

    def win_rate(self, index: int = 0) -> Estimate:
        """The mean win reward, with its 95% interval."""
        return win_rate(self.by_deal[:, index])

    def gain_over(self, other: "Match") -> Estimate:
        """The first agents' paired difference, when both matches had the same seed and field."""
        return paired_difference(self.by_deal[:, 0], other.by_deal[:, 0])

    def _points(self, index: int) -> dict[str, float]:
        if self.scores is None:
            return {}
        places = np.flatnonzero(self.owners == index)
        rivals = [np.delete(self.scores, place, axis=1).max(axis=1).mean() for place in places]
        own = float(self.scores[:, places].mean())
        return {"mean_score": own, "mean_margin": own - float(np.mean(rivals))}

    def to_json(self) -> dict[str, Any]:
        """The table, the counts, and each agent's identity and figures."""
        counts = ("games", "truncated", "shared_wins", "no_winner", "mean_turns")
        results = [
            {
                "agent": name,
                "identity": self.identities[index],
                **dict(zip(("win_rate", "low", "high"), self.win_rate(index), strict=True)),
                **self._points(index),
                **({} if elsewhere is None else {"trained_at": elsewhere.table}),
            }
            for index, (name, elsewhere) in enumerate(zip(self.names, self.trained_at, strict=True))
        ]
        return {
            **self.setup.table,
            "seed": str(self.seed),  # as text, since many JSON readers round numbers above 2^53
            **{key: getattr(self, key) for key in counts},
            "results": results,
        }


def match_setup(game: str, **options: Any) -> Setup:
    setup = Setup(game, **options)
    if setup.shaping or setup.on_illegal != "raise":
        raise TwelveError(
            "a match counts wins and stops at an illegal action, so it takes neither "
            'reward="shaped" nor on_illegal="terminate"'
        )
    return setup


def trained_elsewhere(agent: Agent, setup: Setup) -> Setup | None:
    home = getattr(agent, "trained_on", None)
    return home if isinstance(home, Setup) and home.rules != setup.rules else None


def evaluate(
    game: str,
    agent: AgentLike,
    *opponents: AgentLike,
    games: int = 1000,
    seed: int = 0,
    on_replay: Callable[[Replay], object] | None = None,
    show_progress: bool = False,
    workers: int | None = None,
    **options: Any,
) -> Match:
    """Seat `agent` once, fill the other seats from `opponents` in order, and count wins.

    `on_replay` is called with each game. By default your own objects play, in this process. With
    `workers`, copies of them play on that many cores. `options` are those of the game.
    """
    setup = match_setup(game, **options)
    lineup = Lineup(setup, (agent, *opponents), copies=workers is not None)
    named, owners = lineup.agents, lineup.owners
    games, seed = whole_number("games", games, 1, MAX_GAMES), int(checked_seed(seed))
    at_once = lineup.games_at_once(games)
    chunks = list(deal_chunks(games, setup.players, at_once))
    record = on_replay is not None
    jobs = (lineup.job(seed, deals, record, assess=record) for deals in chunks)
    cores = 1 if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    is_compiled = at_once >= GAMES_AT_ONCE and all(isinstance(each, BuiltIn) for each in named)
    cores = 1 if is_compiled and games < _QUICK_GAMES else min(cores, len(chunks))
    by_deal, scores, counts = [], [], np.zeros(5, np.int64)
    total = chunks[-1].stop * setup.players
    with tqdm(desc="playing", total=total, unit="game", delay=2, disable=not show_progress) as bar:
        results = _in_order(jobs, cores, bar)
        with closing(results):
            for played in results:
                rewards = (played.rewards[..., owners == index] for index in range(len(named)))
                by_deal.append(np.stack([each.mean(axis=(1, 2)) for each in rewards], axis=1))
                if setup.game.has_scores:
                    scores.append(played.scores.reshape(-1, setup.players))
                counts += _counts(played)
                if on_replay is not None:
                    for replay in _replays(setup, played, lineup.labels_by_place):
                        on_replay(replay)
    total, truncated, shared, unwon, turns = counts.tolist()
    return Match(
        setup=setup,
        seed=seed,
        names=[each.name for each in named],
        identities=[label.identity for label in lineup.labels],
        trained_at=[trained_elsewhere(each, setup) for each in named],
        by_deal=np.concatenate(by_deal),
        owners=owners,
        scores=np.concatenate(scores) if scores else None,
        games=total,
        truncated=truncated,
        shared_wins=shared,
        no_winner=unwon,
        mean_turns=turns / total,
    )


def _play_numbered(numbered: tuple[int, Job]) -> tuple[int, Played]:
    return numbered[0], numbered[1]()


def _in_order(jobs: Iterator[Job], workers: int, bar: "tqdm[Any]") -> Generator[Played, None, None]:
    if workers == 1:
        yield from (job(bar.update) for job in jobs)
        return
    early: dict[int, Played] = {}
    due = 0
    with closing(run_tasks(_play_numbered, enumerate(jobs), workers)) as results:
        for number, played in results:
            bar.update(played.seeds.size)
            early[number] = played
            while due in early:
                yield early.pop(due)
                due += 1


def _counts(played: Played) -> list[int]:
    winners = np.count_nonzero(played.rewards, axis=2)
    no_winner = (winners == 0) & ~played.truncated
    return [winners.size, *map(np.sum, (played.truncated, winners > 1, no_winner, played.turns))]


def _replays(setup: Setup, played: Played, labels: Sequence[Label]) -> Iterator[Replay]:
    for row, actions in enumerate(played.actions or ()):
        by_seat = [labels[(seat - row) % setup.players] for seat in range(setup.players)]
        names, identities = map(list, zip(*by_seat, strict=True))
        seed = int(played.seeds.flat[row])
        yield Replay(setup, seed, list(actions), names, identities, played.assessments.get(row, {}))
