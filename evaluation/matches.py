"""Matches: one agent among opponents, with every deal played in every rotation of the seats."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from twelve.agents.specs.loading import AgentLike
from twelve.agents.specs.spec import specs_of
from twelve.envs.core.chance import checked_seed
from twelve.envs.options import Setup
from twelve.evaluation.entrants import runs_of
from twelve.evaluation.match_results import Match
from twelve.evaluation.replays import Replay, replays_of
from twelve.evaluation.results.deals import MAX_GAMES, PlayedGames, deals_in
from twelve.evaluation.results.lineups import Lineup, places_of
from twelve.evaluation.results.playing import play_lineups
from twelve.evaluation.results.schedule import Schedule
from twelve.evaluation.results.store import Store
from twelve.evaluation.tallies import Tally
from twelve.support.errors import TwelveError, whole_number
from twelve.support.execution import Execution
from twelve.support.files import user_path

Method: TypeAlias = "AgentLike | Sequence[AgentLike]"  # an agent, or one for each training seed
GAMES = 1000
NEGLIGIBLE = 0.005  # `until_decided` gives up on a difference that is known as closely as this


def match_setup(game: str, **options: Any) -> Setup:
    setup = Setup(game, **options)
    if setup.shaping or setup.on_illegal != "raise":
        raise TwelveError(
            "a match or dataset counts wins and stops at an illegal action, so it takes neither "
            'reward="shaped" nor on_illegal="terminate"'
        )
    return setup


def evaluate(
    game: str,
    agent: Method,
    *opponents: AgentLike,
    games: int | None = None,
    seed: int = 0,
    compare: "Method | None" = None,
    precision: float | None = None,
    until_decided: bool = False,
    folder: str | Path | None = None,
    same_agents: bool = False,
    on_replay: Callable[[Replay], object] | None = None,
    show_progress: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    **options: Any,
) -> Match:
    """Seat `agent` once, fill the other seats from `opponents` in order, and count wins.

    `compare` is put in the same seat, field and deals. Either may be a folder of seeds or a list of
    runs. There are 1,000 `games`, unless `precision` or `until_decided` says when to stop, and then
    `games` is a cap. A `folder` stores the games, and only those that it lacks are played.

    `on_replay` is called with each game of `agent`. By default your own objects play, in this
    process. With `workers` or `ray`, copies of them do. `options` are those of the game.
    """
    setup = match_setup(game, **options)
    seed = int(checked_seed(seed))
    execution = Execution(workers, ray, same_agents, show_progress)
    methods = [runs_of(each, game) for each in (agent, compare) if each is not None]
    is_enough = _stopping_rule(precision, until_decided, [len(runs) for _, runs in methods])
    default_games = GAMES if is_enough is None else MAX_GAMES
    games = whole_number("games", default_games if games is None else games, 1, MAX_GAMES)
    store = None if folder is None else Store(user_path(folder), "match")

    sources = [run for _, runs in methods for run in runs]
    stored_identities = store.identities(setup.players) if store else None
    specs = specs_of([*sources, *opponents], setup, stored_identities)
    field = specs[len(sources) :]
    lineups = [Lineup.of(spec, field) for spec in specs[: len(sources)]]
    first_name, first_runs = methods[0]
    own_lineups = lineups[: len(first_runs)]
    rival_lineups = lineups[len(first_runs) :]
    tallies = {lineup: Tally() for lineup in lineups}
    owners = np.array(places_of(len(opponents), setup.players))

    def match_after(deals: int) -> Match:
        def of(name: str | None, side: list[Lineup], rival: Match | None = None) -> Match:
            runs = [(lineup.specs[0], tallies[lineup].first(deals)) for lineup in side]
            return Match.of(seed, name, runs, field, owners, until_decided, rival)

        rival = of(methods[1][0], rival_lineups) if rival_lineups else None
        return of(first_name, own_lineups, rival)

    schedule = Schedule(
        dict.fromkeys(lineups, games),
        seed,
        record=on_replay is not None,
        assess=on_replay is not None,
        may_stop=is_enough is not None,
    )
    deals = deals_in(games, setup.players)
    looks = _looks(deals)
    next_look = next(looks)
    held_back: list[tuple[Lineup, int, PlayedGames]] = []  # Until it is known how many deals count.
    with play_lineups(schedule, execution, store) as results:
        for lineup, played in results:
            if on_replay and lineup in own_lineups:
                held_back.append((lineup, tallies[lineup].deals, played))
            tallies[lineup].add(played)
            reached = min(tally.deals for tally in tallies.values())
            while is_enough and next_look < deals and next_look <= reached:
                if is_enough(match_after(next_look)):
                    deals = next_look
                else:
                    next_look = next(looks)
            if on_replay and (is_enough is None or reached >= deals):
                _hand_over(held_back, deals, on_replay)
            if reached >= deals:
                break
    return match_after(deals)


def _stopping_rule(
    precision: float | None, until_decided: bool, runs: list[int]
) -> Callable[[Match], bool] | None:
    if precision is None and not until_decided:
        return None
    if precision is not None and not (isinstance(precision, float) and 1e-4 <= precision < 1):
        raise TwelveError(f"precision must be a number from 0.0001 to below 1, not {precision!r}")
    if until_decided and len(runs) == 1:
        raise TwelveError("until-decided is about a difference, so it needs an agent to compare")
    if max(runs) > 1:
        raise TwelveError(
            "precision and until-decided are for single agents, since no number of games settles "
            "how seeds vary; give the games, and the verdict says if more would help"
        )

    def is_enough(match: Match) -> bool:
        found = match.comparison
        _, low, high = found.difference if found else match.win_rate()
        is_decided = until_decided and found is not None and found.decided
        return is_decided or high - low <= 2 * (precision or NEGLIGIBLE)

    return is_enough


def _looks(deals: int) -> Iterator[int]:
    """After how many deals to ask whether they suffice, whoever plays them and in what chunks."""
    look = 0
    while True:
        yield (look := min(look + max(look // 12, 4), deals))


def _hand_over(
    held: list[tuple[Lineup, int, PlayedGames]], deals: int, on_replay: Callable[[Replay], object]
) -> None:
    for lineup, first, played in held:
        names, identities = zip(*((spec.name, spec.identity) for spec in lineup.specs), strict=True)
        replays = replays_of(lineup.setup, played, names, identities)
        for replay in islice(replays, max(deals - first, 0) * len(names)):
            on_replay(replay)
    held.clear()
