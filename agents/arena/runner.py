"""Many games with agents seated. Scripts and scorers play in compiled code, the rest in batches."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from twelve.agents import scripted
from twelve.agents.asking import Assessment, Choice
from twelve.agents.base import (
    Agent,
    BuiltIn,
    Remote,
    ask,
    has_user_code,
    subscribe_to_ending,
    wants_endings,
)
from twelve.agents.decisions import Decisions
from twelve.agents.neural import scoring
from twelve.agents.neural.policy import Scorers
from twelve.agents.remote import Requests
from twelve.envs.core import engine, single
from twelve.envs.core.chance import advance, derive, derived_seeds
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.journal import Journal, tell_endings
from twelve.envs.options import Setup

CALLER = -1  # in place of an agent: this seat's actions come from outside
_MORE_ROOM = -2  # in place of an agent: the game's trail of actions is full
_ASKED, _SCORER = -1, -2  # in place of a style
NO_ACTION = -(2**62)
_SENT = NO_ACTION + 1  # in place of an action: a remote agent is working on it
_SEAT_STREAMS = 100  # indices under a game's seed, clear of its other uses


def seat_streams(luck: np.uint64, players: int) -> Array:
    """The noise generators of one game's seats."""
    return derived_seeds(luck, _SEAT_STREAMS + np.arange(players))


@kernel
def _deal(
    games: Array, rows: Array, blank: Array, seeds: Array, luck: Array, streams: Array
) -> None:
    for row in rows:
        engine.deal(games[row], blank[0], seeds[row])
        for seat in range(streams.shape[1]):
            streams[row, seat] = derive(luck[row], _SEAT_STREAMS + seat)


@kernel
def _play_on(
    games: Array,
    rows: Array,
    actions: Array,
    seated: Array,
    styles: Array,
    streams: Array,
    sight: Array,
    trails: Array,
    lengths: Array,
    waiting_for: Array,
    noise: Array,
    scorer: scoring.Scorer | None,
    scoring_for: int,
) -> int:
    """Play each game's action, then go on while the seat to move is scripted or `scoring_for`.

    The games that wait move to the front of `rows`. Returns how many they are.
    """
    waiting, room = 0, trails.shape[1]
    for index in range(len(rows)):
        row, action = rows[index], actions[index]
        game: State = games[row]
        is_chosen = action != NO_ACTION
        if not is_chosen and game.legal_count == 1:
            action = game.legal_actions[0]
        while True:
            if action != NO_ACTION:
                engine.play_or_forfeit(game, action)
            agent = seated[row, game.seat]
            if room and is_chosen and game.offender < 0:
                trails[row, lengths[row]] = action
                lengths[row] += 1
            if game.status != Status.PLAYING:
                break
            action, is_chosen = NO_ACTION, True
            if room and lengths[row] == room:
                agent = _MORE_ROOM
            elif agent == CALLER:
                break
            elif styles[agent] != _SCORER or agent == scoring_for:
                # One stream for each seat: how often the others decided is not a seat's to know.
                noise[waiting] = advance(streams[row], game.seat)
                if styles[agent] >= 0:
                    action = scripted.choose(game, sight[0], styles[agent], noise[waiting])
                elif scorer is not None and agent == scoring_for:
                    action = scoring.choose(game, sight[0], scorer, noise[waiting])
            if action < 0:
                rows[waiting], waiting_for[waiting] = row, agent
                waiting += 1
                break
    return waiting


class GameRunner:
    """`seated[row, seat]` is an index into `agents`, or CALLER.

    With `record`, the journal keeps every game's actions. With `assess`, `assessments` keeps the
    agents' figures, by row and by the decision's place in its game. Each deal has `rotations` rows.
    """

    def __init__(
        self,
        setup: Setup,
        size: int,
        agents: Sequence[Agent],
        record: bool = False,
        assess: bool = False,
        rotations: int = 1,
    ) -> None:
        self._rotations = rotations
        self.setup, self.agents = setup, list(agents)
        self.games = setup.new_games(size)
        self.seeds = np.zeros(size, np.uint64)
        self.seated = np.full((size, setup.players), CALLER)
        self.journal = Journal(setup, size)
        self.assessments: dict[int, dict[int, Assessment]] = defaultdict(dict)
        self._records, self._assesses = record or assess, assess
        self._streams = np.zeros((size, setup.players), np.uint64)
        self._sight, self._scorers = setup.new_sight(), Scorers(setup)

    def deal(self, rows: Array, luck: Array | None = None) -> None:
        """Deal from `seeds`. The agents' noise comes from `luck`, by default the same seeds."""
        luck = self.seeds if luck is None else luck
        _deal(self.games, rows, self.setup.blank, self.seeds, luck, self._streams)
        if self._records or not all(isinstance(agent, BuiltIn) for agent in self.agents):
            self.journal.keep_actions()
        self.journal.begin(rows, self.seeds)

    def play(
        self,
        rows: Array,
        actions: Array | None = None,
        on_progress: Callable[[int], object] | None = None,
    ) -> None:
        """Play `actions`, then the agents, until each game ends or waits for the caller.

        `on_progress` is told how many games have come that far since it was last called.
        """
        actions = np.full(len(rows), NO_ACTION) if actions is None else actions
        with Requests() as requests:
            self._play(rows, actions, requests, on_progress)
        self._tell_endings(rows)

    def _play(
        self,
        rows: Array,
        actions: Array,
        requests: Requests,
        on_progress: Callable[[int], object] | None,
    ) -> None:
        styles, scorers = self._styles()
        waiting, journal = rows.copy(), self.journal
        waiting_for, noise = np.empty(len(rows), np.int64), np.empty(len(rows), np.uint64)
        seating = self.seated, styles, self._streams, self._sight
        scoring_for = next(iter(scorers), CALLER)
        while len(waiting):
            outputs = journal.trails, journal.lengths, waiting_for, noise
            scorer = scorers.get(scoring_for), scoring_for
            count = _play_on(self.games, waiting, actions, *seating, *outputs, *scorer)
            if on_progress is not None and (count < len(waiting) or requests):
                on_progress(len(waiting) - count)
            waiting, asked = waiting[:count], waiting_for[:count]
            indices = np.bincount(asked - _MORE_ROOM).nonzero()[0] + _MORE_ROOM
            actions, scored_for = np.full(count, NO_ACTION), scoring_for
            for index in indices.tolist():
                if index in scorers and index != scored_for:
                    scoring_for = index  # they take turns, one in each round
                else:  # the scorer that had its turn has failed, and asking it will tell how
                    own = asked == index if len(indices) > 1 else slice(None)
                    actions[own] = self._ask(index, waiting[own], noise[:count][own], requests)
            if requests:
                waiting, actions = self._with_answers(waiting, actions, requests)

    def _with_answers(self, rows: Array, actions: Array, requests: Requests) -> tuple[Array, Array]:
        """The games that can go on. Each does as its answer comes, and waits for no other.

        A user's agent may draw in the order of play, so with one the games keep in step instead.
        """
        if (is_ready := actions != _SENT).any():
            return rows[is_ready], actions[is_ready]
        answers = requests.answers(are_all_needed=any(map(has_user_code, self.agents)))
        rows, actions = np.array(answers, np.int64).T.copy()
        return rows, actions

    def _styles(self) -> tuple[Array, dict[int, scoring.Scorer]]:
        """How each agent plays, and the scorers among them."""
        styles, scorers = np.full(len(self.agents), _ASKED), {}
        for index, agent in enumerate(self.agents):
            if not self._assesses and (scorer := self._scorers.of(index, agent)):
                styles[index], scorers[index] = _SCORER, scorer
            elif isinstance(agent, BuiltIn):
                styles[index] = agent.style
        return styles, scorers

    def _ask(self, index: int, rows: Array, noise: Array, requests: Requests) -> Array | int:
        if index == _MORE_ROOM:
            self.journal.make_room()
            return NO_ACTION
        agent, actions = self.agents[index], np.empty(len(rows), np.int64)
        if isinstance(agent, Remote):  # each request holds one game, so rotations may go together
            table = self.setup, self.games, rows, noise, self.journal.story
            requests.send(agent, Decisions(agent.name, *table), rows.tolist())
            return _SENT
        is_split = self._rotations > 1 and has_user_code(agent)
        for group in self._apart(rows) if is_split else [np.arange(len(rows))]:
            table = self.setup, self.games, rows[group], noise[group], self.journal.story
            choice = ask(agent, *table, with_figures=self._assesses)
            if self._assesses and (choice.probabilities is not None or choice.values is not None):
                self._keep_figures(rows[group], choice)
            actions[group] = choice.actions
        return actions

    def _keep_figures(self, rows: Array, choice: Choice) -> None:
        for index, row in enumerate(rows.tolist()):
            legal = self.games["legal_actions"][row, : self.games["legal_count"][row]]
            odds, value = (None if each is None else each[index] for each in choice[1:])
            self.assessments[row][int(self.journal.lengths[row])] = Assessment.of(
                odds, value, legal
            )

    def _apart(self, rows: Array) -> list[Array]:
        """Places in `rows`, grouped so that no group has two rotations of one deal. A user's code
        could otherwise see every seat's cards across the rows of one call."""
        rotations = rows % self._rotations
        return [np.flatnonzero(rotations == each) for each in np.unique(rotations)]

    def _tell_endings(self, rows: Array) -> None:
        if all(isinstance(agent, BuiltIn) for agent in self.agents):
            return
        ended = rows[self.games["status"][rows] != Status.PLAYING]
        for index, agent in enumerate(self.agents):
            for place, seat in (
                np.argwhere(self.seated[ended] == index) if wants_endings(agent) else ()
            ):
                subscribe_to_ending(agent, self.journal.story(int(ended[place])), int(seat))
        for group in self._apart(ended):
            tell_endings(self.setup, self.games, self.journal.stories_in_use(ended[group].tolist()))

    def earned(self, seats: Array, shaping: float = 0.0) -> Array:
        """For one seat of each game: the final reward, plus the dense term so far."""
        return single.earnings(self.games, seats, shaping)
