"""Games in which a lookahead agent plays, turned into targets for its value.

A seat's turn ends in a position. Its target is the points that change hands until that seat's next
decision, plus the rating found there, which already averages over the seat's own draws.

The others' luck swamps the small gaps between two choices. So half of the games are twins: a twin
copies its game, takes another action and meets the same luck until that seat's next decision. The
difference between the two targets then tells the gap.
"""

from typing import Any, NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.arena.runner import CALLER, GameRunner
from twelve.agents.arena.seating import Seating
from twelve.agents.base import BuiltIn
from twelve.agents.neural.policy import PolicyOutput
from twelve.agents.roster import lookahead_of
from twelve.agents.search.expectimax import lead, standings
from twelve.agents.search.lookahead import LookaheadAgent
from twelve.envs.core import engine, single
from twelve.envs.core.chance import derived_seeds, next_noise
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.fields import Record, field, record_type
from twelve.envs.jit.records import copy_record
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.training.league import League

_TWIN_SHARPNESS = 5.0  # with which a twin picks among the other actions


class _Ending(Record):
    """The end of a seat's last turn, if it still waits for its target."""

    is_waiting: int = field("i8")
    turn: int = field("i8")
    lead: float = field("f8")


class Targets(NamedTuple):
    """The endings whose targets became known at one moment. No seat of a row has two."""

    rows: Array
    seats: Array
    features: Array
    points: Array
    discounts: Array  # of the next ending's value within `points`; 0 if the game is over
    marks: Array  # equal only for the same turn in a game and its twin


class Moment(NamedTuple):
    """What one decision in every game brought."""

    by_ratings: Targets
    by_results: Targets  # from the games that then ended
    broken: Array  # the rows in which what follows is another game


@kernel
def _note_endings(
    games: Array, actions: Array, copies: Array, sights: Array, endings: Array, features: Array
) -> None:
    """Try each action on a copy, which has the game's own luck, to see if it ends the turn."""
    copy: State = copies[0]
    for row in range(len(games)):
        game: State = games[row]
        copy_record(game, copy)
        action = actions[row]
        while True:
            engine.resolve(copy, action, False)
            if copy.turn != game.turn or copy.legal_count != 1:
                break
            action = copy.legal_actions[0]
        ending: _Ending = endings[row, game.seat]
        ending.is_waiting = copy.turn != game.turn
        if ending.is_waiting:
            ending.turn, ending.lead = game.turn, lead(copy, game.seat)
            engine.see(game, game.seat, sights[0])
            engine.see(copy, game.seat, sights[1])
            hooks.describe_ending(sights[1], sights[0], game, features[row, game.seat])


class TargetCollector:
    """`size` rows, the later half of them twins.

    Against the league's agent number `current`, the learner plays and learns in every seat.
    """

    def __init__(self, setup: Setup, size: int, seed: int, league: League, current: int) -> None:
        self._setup, self._league, self._current = setup, league, current
        self._rows = np.arange(size)
        self._seating = Seating(setup, dict(zip(league.agents(), league.weights(), strict=True)))
        self.runner = GameRunner(setup, size, self._seating.agents)
        # A user's agent may remember its game, which a twin could not copy.
        has_twins = all(isinstance(agent, BuiltIn) for agent in league.agents())
        self._first_twin = size // 2 if has_twins else size
        self._is_spent = self._rows >= self._first_twin  # twins that are to copy their game anew
        self.runner.seeds[:] = derived_seeds(np.uint64(seed), self._rows)
        self._streams = derived_seeds(np.uint64(seed), size + self._rows)
        self._learners = np.zeros(size, np.int64)
        self._endings = np.zeros((size, setup.players), record_type(_Ending))
        features = lookahead_of(setup.game.name).features
        self._cases = np.zeros((size, setup.players, len(features.cases)), np.int32)
        self._features = np.frombuffer(self._cases, features.dtype).reshape(size, -1)
        self._scratch = setup.new_games(1), np.zeros(2, setup.game.layout.dtype)
        self.wins: list[float] = []  # against the other opponents
        self._deal(self._rows)

    def follow_league(self) -> None:
        self.runner.agents[:] = self._league.agents()
        self._seating.set_weights(self._league.weights())

    def _deal(self, rows: Array) -> None:
        runner = self.runner
        while len(rows):  # a short game may be over before the learner's first decision
            self._seating.seat(rows, runner.seeds, True, runner.seated, self._learners)
            runner.seated[runner.seated == self._current] = CALLER
            self._endings["is_waiting"][rows] = False
            runner.deal(rows)
            runner.play(rows)
            rows = rows[runner.games["status"][rows] != Status.PLAYING]

    def _targets(self, rows: Array, seats: Array, points: Array, discounts: Array) -> Targets:
        marks = self.runner.seeds[rows] + self._endings["turn"][rows, seats].astype(np.uint64)
        return Targets(rows, seats, self._cases[rows, seats], points, discounts, marks)

    def step(self, agent: LookaheadAgent, gamma: float) -> Moment:
        setup, games = self._setup, self.runner.games
        output = agent.forward(setup, *observe_rows(setup, games, self._rows))
        rows = np.flatnonzero(self._endings["is_waiting"][self._rows, games["seat"]])
        seats = games["seat"][rows]
        endings: Any = self._endings[rows, seats]
        discounts = gamma ** ((games["turn"][rows] - endings["turn"]) / setup.players)
        points = (
            standings(setup, games)[rows, seats] - endings["lead"] + discounts * output.values[rows]
        )
        by_ratings = self._targets(rows, seats, points, discounts)

        noise = next_noise(self._streams)
        actions = output.pick(noise, samples=True)
        self._is_spent[rows[rows >= self._first_twin]] = True
        self._fork_twins(output, actions, noise, _TWIN_SHARPNESS / agent.sharpness)
        _note_endings(games, actions, *self._scratch, self._endings, self._features)
        self.runner.play(self._rows, actions)

        has_result = games["status"] == Status.TERMINATED
        rows, seats = np.nonzero(self._endings["is_waiting"] * has_result[:, None])
        by_results = self._targets(
            rows, seats, standings(setup, games)[rows, seats], np.zeros(len(rows))
        )
        over = np.flatnonzero(games["status"] != Status.PLAYING)
        for row in over[over < self._first_twin].tolist():
            self._record(row)
        self._is_spent[over[over >= self._first_twin]] = True
        self._deal(over)
        return Moment(by_ratings, by_results, np.union1d(over, self._rows[self._first_twin :]))

    def _fork_twins(
        self, output: PolicyOutput, actions: Array, noise: Array, softness: float
    ) -> None:
        twins = np.flatnonzero(self._is_spent)
        originals, runner = twins - self._first_twin, self.runner
        for array in (runner.games, runner.seeds, runner.seated):
            array[twins] = array[originals]
        self._endings["is_waiting"][twins] = self._is_spent[twins] = False
        logits = softness * output.logits
        logits[output.actions == actions[output.rows]] = -np.inf
        others = output._replace(logits=logits).pick(np.roll(noise, len(noise) // 2), samples=True)
        actions[twins] = others[originals]

    def _record(self, row: int) -> None:
        if (opponent := self.runner.seated[row].max()) != CALLER:
            win = single.final_rewards(self.runner.games[row : row + 1])[self._learners[row]]
            self._league.record(self.runner.agents[opponent].name, win)
            self.wins.append(win)
