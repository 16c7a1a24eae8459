"""Playing games with a lookahead agent, and turning them into targets for its value.

A lookahead agent rates each action, in points, by searching to the end of its own turn and applying
a learned value there. The value judges an ending, which is the position at the end of a seat's
turn. An ending's target is known at that seat's next decision. It is the change in the seat's lead
in points since then, plus the discounted value that the agent's search gives that decision, which
already averages over the seat's own card draws and dice.

The opponents' luck swamps the small gap in value between two actions. So half of the games are
twins. A twin copies its original game, takes another action, and meets the same luck until that
seat's next decision. The difference between the two targets then measures the gap.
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

# A twin samples its other action from a softmax of the ratings times this factor. The factor is
# low, so that twins explore.
_TWIN_SHARPNESS = 5.0


class _Ending(Record):
    """What is kept of a seat's latest ending."""

    is_waiting: int = field("i8")  # Whether it has no target yet.
    turn: int = field("i8")
    lead: float = field("f8")  # The seat's score less the mean of its opponents' scores.


class Targets(NamedTuple):
    """Endings whose targets have become known. Each array has an entry for each ending.

    Attributes:
        rows: The game's row in the batch.
        seats: The seat whose turn ended.
        cases: The category index of each of the ending's categorical features.
        points: The one-step target for its value.
        discounts: The discount on the next rating within `points`, or 0 if the game is over.
        twin_keys: A number that is equal only for the same turn in a game and its twin.
    """

    rows: Array
    seats: Array
    cases: Array
    points: Array
    discounts: Array
    twin_keys: Array


class StepTargets(NamedTuple):
    """What one decision in every game has yielded.

    Attributes:
        bootstrapped: The targets of the seats that made those decisions.
        terminal: The targets from the games that then ended, which are their results.
        cut_rows: The rows at which a multi-step return must stop, because their next targets belong
            to another line of play. These are the ended games and all twins.
    """

    bootstrapped: Targets
    terminal: Targets
    cut_rows: Array


@kernel
def _note_endings(
    games: Array,
    actions: Array,
    scratch_game: Array,
    sights: Array,
    endings: Array,
    features: Array,
) -> None:
    """Fill the mover's `endings` and `features` in each game whose action ends the turn.

    The action is tried on a copy of the game record, which has the same dice to come. `sights` is a
    buffer for the mover's observations before and after it.
    """
    copy: State = scratch_game[0]
    for row in range(len(games)):
        game: State = games[row]
        copy_record(game, copy)
        action = actions[row]
        while True:  # Play the action, and then the forced ones that follow in the same turn.
            engine.resolve(copy, action, False)
            if copy.turn != game.turn or copy.legal_count != 1:
                break
            action = copy.legal_actions[0]
        ending: _Ending = endings[row, game.seat]
        ending.is_waiting = copy.turn != game.turn
        if ending.is_waiting:
            ending.turn = game.turn
            ending.lead = lead(copy, game.seat)
            engine.see(game, game.seat, sights[0])
            engine.see(copy, game.seat, sights[1])
            hooks.describe_ending(sights[1], sights[0], game, features[row, game.seat])


class TargetCollector:
    """A batch of games against the league's opponents, whose second half are twins of the first.

    Args:
        setup: The game with its player count and options.
        size: The number of games, with the twins.
        seed: The seed for the deals and the actions.
        league: The pool of opponents.
        current_index: The index of the current policy among the league's agents. In a game against
            it, the learner plays and learns in every seat.

    Attributes:
        runner: It holds the games and plays the opponents. It stops at the seats that are marked
            `CALLER`, which are the learner's.
        wins: The learner's reward for winning, from 0 to 1, in each finished game against another
            agent.
    """

    def __init__(
        self, setup: Setup, size: int, seed: int, league: League, current_index: int
    ) -> None:
        self._setup = setup
        self._league = league
        self._current_index = current_index
        self._rows = np.arange(size)
        self._seating = Seating(setup, dict(zip(league.agents(), league.weights(), strict=True)))
        self.runner = GameRunner(setup, size, self._seating.agents)
        self._learner_seats = self.runner.focal_seats
        self.runner.seeds[:] = derived_seeds(np.uint64(seed), self._rows)
        self._noise_streams = derived_seeds(np.uint64(seed), size + self._rows)
        self.wins: list[float] = []

        # A user's agent may keep a memory of its game, which a twin could not copy.
        has_twins = all(isinstance(agent, BuiltIn) for agent in league.agents())
        self._first_twin = size // 2 if has_twins else size
        self._needs_fork = self._rows >= self._first_twin  # Twins that must copy their game anew.

        # Each seat's latest ending. `_cases` and `_features` are two views of the same memory.
        self._endings = np.zeros((size, setup.players), record_type(_Ending))
        features = lookahead_of(setup.game.name).features
        self._cases = np.zeros((size, setup.players, len(features.cases)), np.int32)
        self._features = np.frombuffer(self._cases, features.dtype).reshape(size, -1)
        self._scratch_game = setup.new_games(1)
        self._scratch_sights = np.zeros(2, setup.game.layout.dtype)
        self._deal(self._rows)

    def follow_league(self) -> None:
        """Switch to the league's latest agents, and to how often it now wants each to be met."""
        self.runner.agents[:] = self._league.agents()
        self._seating.set_weights(self._league.weights())

    def _deal(self, rows: Array) -> None:
        """Start new games in these rows, and play them up to the learner's first decision."""
        runner = self.runner
        while len(rows):  # A short game may be over before that decision, and is dealt again.
            self._seating.seat(rows, runner.seeds, True, runner.seated, self._learner_seats)
            runner.seated[runner.seated == self._current_index] = CALLER
            self._endings["is_waiting"][rows] = False
            runner.deal(rows)
            self_play_rows = rows[(runner.seated[rows] == CALLER).all(axis=1)]
            runner.games["sees"][self_play_rows] = self._setup.for_self_play.blank["sees"]
            runner.play(rows)
            rows = rows[runner.games["status"][rows] != Status.PLAYING]

    def step(self, agent: LookaheadAgent, gamma: float) -> StepTargets:
        """Let the agent make one decision in every game. `gamma` discounts a round of turns."""
        games = self.runner.games
        observations, action_masks = observe_rows(self._setup, games, self._rows)
        output = agent.forward(self._setup, observations, action_masks)
        bootstrapped = self._bootstrapped_targets(output.values, gamma)
        self._release_twins(bootstrapped.rows)

        noise = next_noise(self._noise_streams)
        actions = output.pick(noise, samples=True)
        self._fork_twins(output, actions, noise, logit_scale=_TWIN_SHARPNESS / agent.sharpness)
        _note_endings(
            games, actions, self._scratch_game, self._scratch_sights, self._endings, self._features
        )
        self.runner.play(self._rows, actions)

        terminal = self._terminal_targets()
        ended = np.flatnonzero(games["status"] != Status.PLAYING)
        for row in ended[ended < self._first_twin].tolist():
            self._record_result(row)
        self._release_twins(ended)
        self._deal(ended)
        cut_rows = np.union1d(ended, self._rows[self._first_twin :])
        return StepTargets(bootstrapped, terminal, cut_rows)

    def _bootstrapped_targets(self, values: Array, gamma: float) -> Targets:
        """Return the target for each seat to move whose last ending is waiting for one."""
        games = self.runner.games
        rows = np.flatnonzero(self._endings["is_waiting"][self._rows, games["seat"]])
        seats = games["seat"][rows]
        endings: Any = self._endings[rows, seats]
        rounds = (games["turn"][rows] - endings["turn"]) / self._setup.players
        discounts = gamma**rounds
        gains = standings(self._setup, games)[rows, seats] - endings["lead"]
        return self._targets(rows, seats, gains + discounts * values[rows], discounts)

    def _terminal_targets(self) -> Targets:
        """Return the result, in points, for each waiting ending in a game that has terminated."""
        games = self.runner.games
        is_terminated = games["status"] == Status.TERMINATED
        rows, seats = np.nonzero((self._endings["is_waiting"] != 0) & is_terminated[:, None])
        points = standings(self._setup, games)[rows, seats]
        return self._targets(rows, seats, points, discounts=np.zeros(len(rows)))

    def _targets(self, rows: Array, seats: Array, points: Array, discounts: Array) -> Targets:
        twin_keys = self.runner.seeds[rows] + self._endings["turn"][rows, seats].astype(np.uint64)
        return Targets(rows, seats, self._cases[rows, seats], points, discounts, twin_keys)

    def _release_twins(self, rows: Array) -> None:
        """Mark the twins among these rows as done, so that they copy their originals again."""
        self._needs_fork[rows[rows >= self._first_twin]] = True

    def _fork_twins(
        self, output: PolicyOutput, actions: Array, noise: Array, logit_scale: float
    ) -> None:
        """Reset each finished twin to its original game, and set a different action for it."""
        twins = np.flatnonzero(self._needs_fork)
        originals = twins - self._first_twin
        for array in (self.runner.games, self.runner.seeds, self.runner.seated):
            array[twins] = array[originals]
        self._endings["is_waiting"][twins] = False
        self._needs_fork[twins] = False

        logits = logit_scale * output.logits
        logits[output.actions == actions[output.rows]] = -np.inf
        twins_noise = np.roll(noise, len(noise) // 2)  # Each original gets its twin's random bits.
        other_actions = output._replace(logits=logits).pick(twins_noise, samples=True)
        actions[twins] = other_actions[originals]

    def _record_result(self, row: int) -> None:
        opponent = self.runner.seated[row].max()  # Any opponent's index exceeds `CALLER` (< 0).
        if opponent != CALLER:
            win = single.final_rewards(self.runner.games[row : row + 1])[self._learner_seats[row]]
            self._league.record(self.runner.agents[opponent].name, win)
            self.wins.append(win)
