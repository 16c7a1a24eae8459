"""`twelve.evaluate`, which measures how often one agent wins against given opponents.

A deal is one shuffle with its dice. Each deal is played once in every rotation of the seats, so
that luck falls on all agents alike. A lineup is the agents of one game. A match has one lineup for
each agent or training run that it measures, all with the same opponents.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from twelve.agents import champions
from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed
from twelve.envs.options import Setup
from twelve.evaluation.entrants import AgentOrRuns, Entrant, Runs, entrants_of, runs_of
from twelve.evaluation.match_results import Match
from twelve.evaluation.replays import Replay, replays_of
from twelve.evaluation.results.deals import MAX_GAMES, PlayedGames, deals_in
from twelve.evaluation.results.lineups import Lineup
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store
from twelve.evaluation.reviews.error_rates import Review, RunCosts, review_of
from twelve.evaluation.reviews.reviewer import Reviewer
from twelve.evaluation.tallies import Tally
from twelve.support.errors import TwelveError, whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path
from twelve.support.progress import progress_bar

DEFAULT_GAMES = 1000
_FINEST_PRECISION = 1e-4
_DEFAULT_PRECISION = 0.005  # `until_decided` gives up once a difference is known this closely.
# A match that may stop early checks whether to stop each time its number of deals has grown by a
# twelfth, or by four if that is more.
_CHECK_DIVISOR = 12
_MIN_DEALS_BETWEEN_CHECKS = 4


def evaluate(
    game: str,
    agent: AgentOrRuns,
    *opponents: AgentLike,
    games: int | None = None,
    seed: int = 0,
    compare: "AgentOrRuns | None" = None,
    precision: float | None = None,
    until_decided: bool = False,
    review: "bool | AgentLike | None" = None,
    folder: str | Path | None = None,
    same_agents: bool = False,
    on_replay: Callable[[Replay], object] | None = None,
    show_progress: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    **options: Any,
) -> Match:
    """Play an agent against opponents, and return the win rates with their 95% intervals.

    Every deal (a shuffle with its dice) is played once in each rotation of the seats.

    Args:
        game: "labors" or "brothers".
        agent: The agent to measure, which takes one seat. It is anything that `twelve.agent`
            takes. To measure a training method, give a folder of seeds or a list with one agent
            for each seed. To choose what the results call it, give a dict, as in `{"Ours": agent}`.
        *opponents: The agents in the other seats, in order. They repeat if there are more seats.
        games: How many games each measured agent or seed plays, rounded up to a multiple of the
            players. The default is 1,000. With `precision` or `until_decided` it is only an upper
            limit, and by default there is none.
        seed: Decides the deals and all that the agents draw at random.
        compare: A second agent or method, which plays the same deals against the same opponents.
            The result's `comparison` then has the difference.
        precision: Stop once half the width of the win rate's interval is at most this. With
            `compare`, the interval of the difference is used.
        until_decided: Stop once it is clear whether `agent` or `compare` is better, or else once
            their difference is known to `precision`, which is 0.005 by default.
        review: An agent that goes over the measured agents' decisions, or True for "champion".
            The result's `review` then has their error rates.
        folder: Where to store the games. Only games that it lacks are played.
        same_agents: Reuse the games in `folder` even if an agent now plays differently when some of
            them are played again as a check.
        on_replay: Called with a `Replay` of each game of `agent`.
        show_progress: Whether to show a progress bar.
        workers: The number of processes in which copies of the agents play. By default the agents
            themselves play, in this process.
        ray: The address of a Ray cluster to play on, or "local".
        **options: The game's options, such as `players` and `max_turns`.

    Returns:
        A `Match`, with each agent's results.

    Raises:
        TwelveError: If an argument is invalid, if an agent cannot be loaded or fails in a game, or
            if `folder` holds other work.

    Example:
        >>> match = twelve.evaluate("brothers", "champion", "greedy", games=2000, players=5)
        >>> print(match.win_rate())
    """
    setup = match_setup(game, **options)
    seed = int(checked_seed(seed))
    execution = Execution(workers, ray, same_agents, show_progress)
    sides = [runs_of(agent, game)]
    if compare is not None:
        sides.append(runs_of(compare, game))
    should_stop = _stopping_rule(precision, until_decided, sides)
    if games is None:
        games = DEFAULT_GAMES if should_stop is None else MAX_GAMES
    games = whole_number("games", games, 1, MAX_GAMES)
    store = None if folder is None else Store(user_path(folder), "match")
    reviewer = _reviewer_for(review, setup, store)
    folder_has_actions = store is not None and store.manifest.get("record", False)

    scoreboard = _Scoreboard(
        setup, seed, sides, opponents, store, until_decided, is_reviewed=reviewer is not None
    )
    record = on_replay is not None or reviewer is not None or folder_has_actions
    schedule = Schedule(
        dict.fromkeys(scoreboard.tallies, games),
        seed,
        record=record,
        # Stored moves may be made into replays later, and those show the agents' figures.
        assess=on_replay is not None or (record and store is not None),
        may_stop=should_stop is not None,
    )
    most_deals = deals_in(games, setup.players)
    with play_lineups(schedule, execution, store) as results:
        deals = _collect(results, scoreboard, most_deals, should_stop, on_replay)
    match = scoreboard.match_after(deals)
    if reviewer is None:
        return match
    return replace(match, review=scoreboard.review(reviewer, deals, show_progress))


def _reviewer_for(
    review: "bool | AgentLike | None", setup: Setup, store: Store | None
) -> Reviewer | None:
    """Load the reviewer, and refuse a review that would fail only after the games were played."""
    if review is None or review is False:
        return None
    if store is not None and not store.manifest.get("record", True):
        raise TwelveError(
            f"the games in {store.folder} were stored without their moves, so they cannot be "
            "reviewed; choose another folder"
        )
    reviewer = Reviewer(champions.LATEST if review is True else review)
    reviewer.agent(setup)
    return reviewer


def match_setup(game: str, **options: Any) -> Setup:
    """Return the game with these options, refusing those that make no sense when counting wins."""
    setup = Setup(game, **options)
    if setup.shaping or setup.on_illegal != "raise":
        raise TwelveError(
            "a match or dataset counts wins and stops at an illegal action, so it takes neither "
            'reward="shaped" nor on_illegal="terminate"'
        )
    return setup


class _Scoreboard:
    """Loads the agents of a match, and keeps the results so far.

    Attributes:
        tallies: The deals that each lineup has played.
        evaluated_lineups: The lineups of the `agent` given to `evaluate`. The other lineups are
            those of `compare`.
        to_review: If the games are to be reviewed, those that each lineup has played.
    """

    def __init__(
        self,
        setup: Setup,
        seed: int,
        sides: list[Runs],
        opponents: Sequence[AgentLike],
        store: Store | None,
        anytime: bool,
        is_reviewed: bool,
    ) -> None:
        self._seed = seed
        self._anytime = anytime
        self._setup = setup
        sources = [source for side in sides for source in side.sources]
        stored_identities = store.identities(setup.players) if store else None
        specs = specs_of([*sources, *opponents], setup, stored_identities)
        runs = specs[: len(sources)]
        self._opponents = specs[len(sources) :]
        self._sides = entrants_of(sides, runs)
        self._lineups = {run: Lineup.of(run, self._opponents) for run in runs}
        self.tallies = {lineup: Tally() for lineup in self._lineups.values()}
        self.evaluated_lineups = [self._lineups[run] for run in self._sides[0].runs]
        self.to_review: dict[Lineup, list[PlayedGames]] = {}
        if is_reviewed:
            self.to_review = {lineup: [] for lineup in self.tallies}

    def add(self, lineup: Lineup, played: PlayedGames) -> None:
        """Add a lineup's next deals."""
        self.tallies[lineup].add(played)
        if self.to_review:
            self.to_review[lineup].append(played)

    @property
    def finished_deals(self) -> int:
        """The number of deals that every lineup has played."""
        return min(tally.deals for tally in self.tallies.values())

    def match_after(self, deals: int) -> Match:
        """Return the results of the first `deals` deals."""
        compared = self._match_of(self._sides[1], deals) if len(self._sides) > 1 else None
        return self._match_of(self._sides[0], deals, compared)

    def review(self, reviewer: Reviewer, deals: int, show_progress: bool) -> Review:
        """Return the measured agents' error rates in the first `deals` deals."""
        players = self._setup.players
        games = deals * players
        costs = {}
        total = games * len(self.to_review)
        with progress_bar("reviewing", show_progress, total=total, unit="game", delay=2) as bar:
            for lineup, chunks in self.to_review.items():
                replays = chain.from_iterable(_replays(lineup, played) for played in chunks)
                costs[lineup] = RunCosts.of(islice(replays, games), reviewer, players, bar.update)
        by_side = [[costs[self._lineups[run]] for run in side.runs] for side in self._sides]
        return review_of(self._setup, reviewer, by_side)

    def _match_of(self, side: Entrant, deals: int, compared: Match | None = None) -> Match:
        results = [self.tallies[self._lineups[run]].first(deals) for run in side.runs]
        return Match.of(
            self._seed, side.name, side.runs, results, self._opponents, self._anytime, compared
        )


class _RecordedChunk(NamedTuple):
    """Some consecutive deals whose replays have not been handed to the caller yet."""

    lineup: Lineup
    first_deal: int
    played: PlayedGames


def _collect(
    results: Iterable[tuple[Lineup, PlayedGames]],
    scoreboard: _Scoreboard,
    deals: int,
    should_stop: Callable[[Match], bool] | None,
    on_replay: Callable[[Replay], object] | None,
) -> int:
    """Add results to the scoreboard until the match is over, and return how many deals count.

    That is `deals`, unless the match stops early. Deals that were played past the stop are ignored.
    """
    checks = _deals_to_check_at(deals)
    next_check = next(checks)
    recorded: list[_RecordedChunk] = []
    for lineup, played in results:
        if on_replay and lineup in scoreboard.evaluated_lineups:
            recorded.append(_RecordedChunk(lineup, scoreboard.tallies[lineup].deals, played))
        scoreboard.add(lineup, played)

        while should_stop and next_check < deals and next_check <= scoreboard.finished_deals:
            if should_stop(scoreboard.match_after(next_check)):
                deals = next_check
            else:
                next_check = next(checks)

        is_over = scoreboard.finished_deals >= deals
        # In a match that may stop early, replays wait until it is known which deals count.
        if on_replay and (is_over or should_stop is None):
            _send_replays(recorded, deals, on_replay)
            recorded.clear()
        if is_over:
            break
    return deals


def _send_replays(
    recorded: list[_RecordedChunk], deals: int, on_replay: Callable[[Replay], object]
) -> None:
    """Call `on_replay` with each recorded game that belongs to the match's first `deals`."""
    for lineup, first_deal, played in recorded:
        games = max(deals - first_deal, 0) * lineup.setup.players
        for replay in islice(_replays(lineup, played), games):
            on_replay(replay)


def _replays(lineup: Lineup, played: PlayedGames) -> Iterator[Replay]:
    names = [spec.name for spec in lineup.specs]
    identities = [spec.identity for spec in lineup.specs]
    return replays_of(lineup.setup, played, names, identities)


def _stopping_rule(
    precision: float | None, until_decided: bool, sides: list[Runs]
) -> Callable[[Match], bool] | None:
    """Return a function that says whether a match may stop, or None if it plays all its games."""
    if precision is None and not until_decided:
        return None
    is_in_range = isinstance(precision, float) and _FINEST_PRECISION <= precision < 1
    if precision is not None and not is_in_range:
        raise TwelveError(
            f"precision must be a number from {_FINEST_PRECISION} to below 1, not {precision!r}"
        )
    if until_decided and len(sides) == 1:
        raise TwelveError("until-decided is about a difference, so it needs an agent to compare")
    if any(len(side.sources) > 1 for side in sides):
        raise TwelveError(
            "precision and until-decided are for single agents, since more games cannot remove the "
            "differences between training seeds; set the number of games instead"
        )
    widest_interval = 2 * (precision or _DEFAULT_PRECISION)

    def should_stop(match: Match) -> bool:
        comparison = match.comparison
        if until_decided and comparison is not None and comparison.decided:
            return True
        estimate = comparison.difference if comparison else match.win_rate()
        return estimate.high - estimate.low <= widest_interval

    return should_stop


def _deals_to_check_at(most_deals: int) -> Iterator[int]:
    """Yield the numbers of deals after which a match checks whether it may stop.

    They are fixed in advance, so that where a match stops does not depend on the workers.
    """
    deals = 0
    while True:
        step = max(deals // _CHECK_DIVISOR, _MIN_DEALS_BETWEEN_CHECKS)
        deals = min(deals + step, most_deals)
        yield deals
