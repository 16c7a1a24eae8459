"""The games of a self-play run, some of which may be against other agents."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twelve.agents.base import Agent, ask, has_user_code, subscribe_to_ending, wants_endings
from twelve.envs.batch import Batch, Step
from twelve.envs.core import single
from twelve.envs.jit.compiled import Array
from twelve.envs.observing import observe_rows
from twelve.envs.options import Setup
from twelve.training.config.schema import TrainConfig

_NO_OPPONENT = -1  # In place of an opponent's index: the learner has every seat.


def training_setups(config: TrainConfig) -> list[Setup]:
    """Return a setup for each player count to train at, with stalled games cut off early."""
    setups = []
    for players in dict.fromkeys(config.selfplay.players or [config.setup.players]):
        setup = Setup(config.game, players=players, **config.options)
        max_turns = min(setup.max_turns, config.selfplay.turns_a_seat * setup.players)
        setups.append(Setup(config.game, **setup.options | {"max_turns": max_turns}))
    return setups


class TrainingGames(Batch):
    """A batch in which each new game is drawn to be self-play or against one opponent.

    In self-play the learner has every seat. Against an opponent it has one random seat, and the
    opponent has all the others. The game option `sees` is a list that says how much of the others'
    secrets each seat is shown. Each of the learner's seats gets its first entry, and an opponent's
    seats get the later ones.

    Attributes:
        rng: The generator for all that is drawn outside the games themselves: opponents, seats,
            sampled actions and minibatches.
    """

    def __init__(self, setup: Setup, size: int, seed: int, observation_dtype: DTypeLike) -> None:
        super().__init__(
            setup.game.name, size, seed, observation_dtype=observation_dtype, **setup.options
        )
        self.rng = np.random.default_rng(seed)
        self._opponents: Sequence[Agent] = ()
        self._probabilities = np.ones(1)  # Of self-play, and then of each opponent.
        self._opponent_indices = np.full(size, _NO_OPPONENT)  # For each game.
        self._learner_seats = self._journal.focal_seats  # For each game against an opponent.
        self._results: list[tuple[str, float]] = []

    def set_opponents(self, opponents: Sequence[Agent], shares: Sequence[float]) -> None:
        """Give each opponent its share of the games to come. The rest are self-play."""
        self._opponents = opponents
        self._probabilities = np.array([max(1 - sum(shares), 0), *shares])

    def _draw_seating(self, rows: Array) -> None:
        choices = self.rng.choice(len(self._probabilities), len(rows), p=self._probabilities)
        self._opponent_indices[rows] = choices - 1  # The first choice becomes `_NO_OPPONENT`.
        self._learner_seats[rows] = self.rng.integers(self.players, size=len(rows))
        self.setup.rotate_games(self.games, rows, self._learner_seats)

    def _apply_sees(self, rows: Array, step: Step) -> None:
        """Give all seats in new self-play games the learner's `sees`, and observe again."""
        setup = self.setup
        self_play_rows = rows[self._opponent_indices[rows] == _NO_OPPONENT]
        self.games["sees"][self_play_rows] = setup.for_self_play.blank["sees"]
        observations, _ = observe_rows(setup, self.games, rows, dtype=self.observation_dtype)
        step.observation[rows] = observations

    def reset(self, seed: int | None = None) -> Step:
        step = super().reset(seed)
        rows = np.arange(self.size)
        self._draw_seating(rows)
        if not self.setup.is_symmetric:
            self._apply_sees(rows, step)
        if any(map(has_user_code, self._opponents)):
            self.journal()  # Start recording, since a user's agent may read a game's history.
        return step

    def is_learners_move(self, step: Step) -> Array:
        """Return, for each game, whether the seat to move is the learner's."""
        is_self_play = self._opponent_indices == _NO_OPPONENT
        is_learner: Array = is_self_play | (step.seat == self._learner_seats)
        return is_learner

    def opponents_actions(self, step: Step) -> Array:
        """Return the opponent's action for each game, or 0 where the learner is to move."""
        actions = np.zeros(self.size, np.int64)
        movers = np.where(self.is_learners_move(step), _NO_OPPONENT, self._opponent_indices)
        for index, opponent in enumerate(self._opponents):
            rows = np.flatnonzero(movers == index)
            if not len(rows):
                continue
            stories = self.glance()  # Gives the history of the game in a row.
            if wants_endings(opponent):
                for row in rows.tolist():
                    subscribe_to_ending(opponent, stories(row), int(step.seat[row]))
            noise = self.rng.integers(2**64, size=len(rows), dtype=np.uint64)
            actions[rows] = ask(opponent, self.setup, self.games, rows, noise, stories).actions
        return actions

    def step(self, actions: ArrayLike, out: Step | None = None) -> Step:
        step = super().step(actions, out)
        if self._opponents:
            ended = np.flatnonzero(self._has_ended)
            if len(ended):
                self._record_results(ended)
                self._draw_seating(ended)
        if not self.setup.is_symmetric:
            self._apply_sees(np.flatnonzero(self._has_ended), step)
        return step

    def _record_results(self, ended: Array) -> None:
        for row, wins in zip(ended, single.outcomes(self.finals[ended]).wins, strict=True):
            index = self._opponent_indices[row]
            if index != _NO_OPPONENT:
                self._results.append((self._opponents[index].name, wins[self._learner_seats[row]]))

    def take_results(self) -> list[tuple[str, float]]:
        """Return the opponent's name and the learner's share of the win, for each new result."""
        results = self._results
        self._results = []
        return results
