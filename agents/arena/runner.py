"""`GameRunner`, which plays many games at once with an agent in each seat.

Scripted agents and scorers (the built-in network that rates each legal action) play inside one
compiled loop. A game leaves that loop when any other agent is to move. Python then asks each such
agent for all of its waiting games in one call, and enters the loop again.

A row is a game's index in the runner's arrays. Noise is the 64 random bits that an agent gets for
one decision. A deal is all the shuffles and dice that follow from one seed. It may be played
several times with the agents shifted round the table, and each such seating is a rotation. The
journal records each game's actions, and a style is one scripted way of playing, such as `greedy`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from twelve.agents import scripted
from twelve.agents.adapters.functions import FunctionAgent
from twelve.agents.arena.belief_scores import BeliefScores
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
from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.remote import Requests
from twelve.envs.core import engine, single
from twelve.envs.core.chance import advance, derive, derived_seeds
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.journal import Journal, tell_endings
from twelve.envs.options import Setup

# Codes that take the place of an agent's index.
CALLER = -1  # The runner's caller supplies this seat's actions.
_MORE_ROOM = -2  # The game waits until the journal's arrays are enlarged for more actions.

# Codes that take the place of a scripted agent's style number, which is 0 or more.
_ASKED = -1  # The agent is asked in Python.
_SCORER = -2

# Codes that take the place of an action.
NO_ACTION = -(2**62)
_SENT = NO_ACTION + 1  # A remote agent is working on the decision.

# Seat s derives its noise from the game's seed and 100 + s. Lower numbers have other uses.
_FIRST_SEAT_STREAM = 100


def seat_streams(seed: np.uint64, players: int) -> Array:
    """Return the first state of each seat's noise generator in a game, as a runner makes them."""
    return derived_seeds(seed, _FIRST_SEAT_STREAM + np.arange(players))


@kernel
def _deal(
    games: Array, rows: Array, blank: Array, seeds: Array, noise_seeds: Array, streams: Array
) -> None:
    """Deal a new game in each of `rows`, and restart its seats' noise generators."""
    for row in rows:
        engine.deal(games[row], blank[0], seeds[row])
        for seat in range(streams.shape[1]):
            streams[row, seat] = derive(noise_seeds[row], _FIRST_SEAT_STREAM + seat)


@kernel
def _play_compiled(
    games: Array,
    rows: Array,
    actions: Array,
    seated: Array,
    styles: Array,
    streams: Array,
    sight: Array,
    action_logs: Array,
    log_lengths: Array,
    waiting_for: Array,
    noise: Array,
    scorer: scoring.Scorer | None,
    scorer_index: int,
) -> int:
    """Play each game's action, and go on while a scripted agent or `scorer` is to move.

    Args:
        games: All of the runner's game records.
        rows: The games to play. Those that then wait for Python are written to its front.
        actions: The first action for each of `rows`, or `NO_ACTION`.
        seated: The agent's index, or `CALLER`, by row and seat.
        styles: For each agent, its scripted style, `_SCORER` or `_ASKED`.
        streams: The noise generators, by row and seat.
        sight: Scratch space for one seat's observation as a record of bytes.
        action_logs: Each row's chosen actions, which are appended. With no columns, none are kept.
        log_lengths: The number of actions in each row of `action_logs`.
        waiting_for: Output. For each waiting game, its agent's index or `_MORE_ROOM`.
        noise: Output. For each waiting game, the noise for its decision. It is not yet drawn for
            a game that waits for another scorer or for more room.
        scorer: The one scorer that plays in this call, if any.
        scorer_index: That scorer's index among the agents.

    Returns:
        The number of games that wait. A game that has ended or reached `CALLER` is not counted.
    """
    waiting = 0
    capacity = action_logs.shape[1]
    for index in range(len(rows)):
        row = rows[index]
        action = actions[index]
        game: State = games[row]
        is_chosen = action != NO_ACTION
        # A new game may start with a forced action, which is no decision and is not logged.
        if not is_chosen and game.legal_count == 1:
            action = game.legal_actions[0]
        while True:
            if action != NO_ACTION:
                engine.play_or_forfeit(game, action)
            agent = seated[row, game.seat]
            # An illegal action, which forfeits the game and sets `offender`, is not logged either.
            if capacity and is_chosen and game.offender < 0:
                action_logs[row, log_lengths[row]] = action
                log_lengths[row] += 1
            if game.status != Status.PLAYING:
                break
            action = NO_ACTION
            is_chosen = True
            if capacity and log_lengths[row] == capacity:
                agent = _MORE_ROOM
            elif agent == CALLER:
                break
            elif styles[agent] != _SCORER or agent == scorer_index:
                # Each seat has its own generator. A shared one would reveal how many decisions the
                # other seats have had, and so hint at their cards: a seat with only one legal
                # action gets no decision.
                noise[waiting] = advance(streams[row], game.seat)
                if styles[agent] >= 0:
                    action = scripted.choose(game, sight[0], styles[agent], noise[waiting])
                elif scorer is not None and agent == scorer_index:
                    action = scoring.choose(game, sight[0], scorer, noise[waiting])
            if action < 0:  # Nobody here could choose, or the scorer's output was not finite.
                rows[waiting] = row
                waiting_for[waiting] = agent
                waiting += 1
                break
    return waiting


class GameRunner:
    """Holds `size` games, and plays the agents that are seated in them.

    Fill in `seeds`, `seated` and `focal_seats`, and then call `deal` and `play`.

    Args:
        setup: The game, with its player count and options.
        size: The number of games.
        agents: All agents that play in any of the games.
        record: Whether `journal` keeps every game's actions, even if no agent reads them.
        assess: Whether to fill `assessments`. This implies `record`.
        rotations: How many consecutive rows play the same deal, with the seats rotated.

    Attributes:
        games: The game records, each of which is one game's true state.
        seeds: The seed of each game's deal.
        seated: `seated[row, seat]` is an index into `agents`, or `CALLER`.
        focal_seats: The seat of the learner or first agent in each game. The option `sees` lists
            how much hidden information each seat is shown, and that list starts at this seat.
        journal: Each game's start and actions, and what agents remember of it.
        assessments: The agents' probabilities and values, by row and then by the number of
            actions before the decision.
        belief_scores: If the caller sets this, it is given the beliefs of the focal seat's agent.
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
        self.setup = setup
        self.agents = list(agents)
        self.games = setup.new_games(size)
        self.seeds = np.zeros(size, np.uint64)
        self.seated = np.full((size, setup.players), CALLER)
        self.journal = Journal(setup, size)
        self.focal_seats = self.journal.focal_seats
        self.assessments: dict[int, dict[int, Assessment]] = defaultdict(dict)
        self.belief_scores: BeliefScores | None = None
        self._rotations = rotations
        self._keeps_actions = record or assess
        self._keeps_assessments = assess
        self._streams = np.zeros((size, setup.players), np.uint64)
        self._sight = setup.new_sight()

    def deal(self, rows: Array, luck: Array | None = None) -> None:
        """Deal a new game from `seeds` in each of `rows`.

        Args:
            rows: The games to replace.
            luck: For every row of the runner, the seed of the agents' noise. By default `seeds`.
        """
        noise_seeds = self.seeds if luck is None else luck
        _deal(self.games, rows, self.setup.blank, self.seeds, noise_seeds, self._streams)
        self.setup.rotate_games(self.games, rows, self.focal_seats)
        # Any agent that is not built in may ask for a game's history.
        if self._keeps_actions or not all(isinstance(agent, BuiltIn) for agent in self.agents):
            self.journal.keep_actions()
        self.journal.begin(rows, self.seeds)

    def play(
        self,
        rows: Array,
        actions: Array | None = None,
        on_progress: Callable[[int], object] | None = None,
    ) -> None:
        """Let the agents play until each game has ended or a `CALLER` seat is to move.

        Args:
            rows: The games to play.
            actions: The caller's action in each of those games, which is played first.
            on_progress: Called with the number of games that have stopped since its last call.
        """
        actions = np.full(len(rows), NO_ACTION) if actions is None else actions
        with Requests() as requests:
            self._play(rows, actions, requests, on_progress)
        self._tell_endings(rows)

    def earned(self, seats: Array, shaping: float = 0.0) -> Array:
        """Return what one seat of each game has earned so far.

        That is its final reward if the game is over, plus `shaping` times its dense reward.
        """
        return single.earnings(self.games, seats, shaping)

    def _play(
        self,
        rows: Array,
        actions: Array,
        requests: Requests,
        on_progress: Callable[[int], object] | None,
    ) -> None:
        """Alternate between the compiled loop and the agents that it cannot play."""
        styles, scorers = self._styles_and_scorers()
        scorer_index = next(iter(scorers), CALLER)
        rows = rows.copy()  # The compiled loop overwrites it.
        waiting_for_buffer = np.empty(len(rows), np.int64)
        noise_buffer = np.empty(len(rows), np.uint64)
        while len(rows):
            waiting = _play_compiled(
                self.games,
                rows,
                actions,
                self.seated,
                styles,
                self._streams,
                self._sight,
                self.journal.trails,
                self.journal.lengths,
                waiting_for_buffer,
                noise_buffer,
                scorers.get(scorer_index),
                scorer_index,
            )
            if on_progress is not None and (waiting < len(rows) or requests):
                on_progress(len(rows) - waiting)
            rows = rows[:waiting]
            waiting_for = waiting_for_buffer[:waiting]
            noise = noise_buffer[:waiting]

            agent_indices = sorted(set(waiting_for.tolist()))
            actions = np.full(waiting, NO_ACTION)
            last_scorer_index = scorer_index
            for index in agent_indices:
                if index in scorers and index != last_scorer_index:
                    # The compiled loop runs only one scorer per call, so switch to one that waits.
                    scorer_index = index
                else:
                    # A scorer gets here only if its output in the compiled loop was not finite.
                    # Asking it in Python then raises the error.
                    selected = waiting_for == index if len(agent_indices) > 1 else slice(None)
                    actions[selected] = self._ask(index, rows[selected], noise[selected], requests)
            if requests:
                rows, actions = self._ready_games(rows, actions, requests)

    def _styles_and_scorers(self) -> tuple[Array, dict[int, scoring.Scorer]]:
        """Return each agent's style code, and the compiled form of each scorer by its index."""
        styles = np.full(len(self.agents), _ASKED)
        scorers = {}
        for index, agent in enumerate(self.agents):
            scorer = agent.scorer(self.setup) if isinstance(agent, NeuralAgent) else None
            if scorer is not None and self._plays_in_loop(scorer):
                styles[index] = _SCORER
                scorers[index] = scorer
            elif isinstance(agent, BuiltIn):
                styles[index] = agent.style
        return styles, scorers

    def _plays_in_loop(self, scorer: scoring.Scorer) -> bool:
        """Return whether a scorer plays inside the compiled loop, or else is asked in Python."""
        if self._keeps_assessments:
            return False  # The loop gives no probabilities or values.
        if scorer.learned_belief is None:
            return True
        # The loop gives no beliefs either. And the agents that it plays decide the order in which a
        # user's agent is asked, on which that agent's stored games may depend.
        return self.belief_scores is None and not any(map(has_user_code, self.agents))

    def _ask(self, index: int, rows: Array, noise: Array, requests: Requests) -> Array | int:
        """Return the actions of the agent at `index` in `rows`, or one code for all of them."""
        if index == _MORE_ROOM:
            self.journal.make_room()
            return NO_ACTION
        agent = self.agents[index]
        stories = self.journal.story
        # A remote agent gets one game per request, so it needs no `_split_by_rotation`.
        if isinstance(agent, Remote):
            decisions = Decisions(agent.name, self.setup, self.games, rows, noise, stories)
            requests.send(agent, decisions, rows.tolist())
            return _SENT

        if self._rotations == 1 or not has_user_code(agent):
            groups = [np.arange(len(rows))]
        elif isinstance(agent, FunctionAgent):
            # A function is called for one decision at a time, so the groups can share one batch.
            groups = [(rows % self._rotations).argsort(kind="stable")]
        else:
            groups = self._split_by_rotation(rows)
        actions = np.empty(len(rows), np.int64)
        is_focal = index == self.seated[rows[0], self.focal_seats[rows[0]]]
        belief_scores = self.belief_scores if is_focal else None
        with_figures = self._keeps_assessments or belief_scores is not None
        for group in groups:
            choice = ask(
                agent, self.setup, self.games, rows[group], noise[group], stories, with_figures
            )
            has_figures = choice.probabilities is not None or choice.values is not None
            if self._keeps_assessments and has_figures:
                self._keep_assessments(rows[group], choice)
            if belief_scores is not None:
                belief_scores.add(self.games, rows[group], choice.beliefs)
            actions[group] = choice.actions
        return actions

    def _ready_games(self, rows: Array, actions: Array, requests: Requests) -> tuple[Array, Array]:
        """Return the rows that can go on, with their actions. If none can, wait for a server.

        A game normally goes on as soon as its answer comes. But if a user's agent plays, this waits
        for all answers. That agent's random draws may depend on the order in which it is asked, and
        the server's timing must not change that order.
        """
        is_ready = actions != _SENT
        if is_ready.any():
            return rows[is_ready], actions[is_ready]
        answers = requests.answers(are_all_needed=any(map(has_user_code, self.agents)))
        rows, actions = np.array(answers, np.int64).T.copy()
        return rows, actions

    def _keep_assessments(self, rows: Array, choice: Choice) -> None:
        for index, row in enumerate(rows.tolist()):
            legal_actions = self.games["legal_actions"][row, : self.games["legal_count"][row]]
            probabilities = None if choice.probabilities is None else choice.probabilities[index]
            value = None if choice.values is None else choice.values[index]
            step = int(self.journal.lengths[row])
            self.assessments[row][step] = Assessment.of(probabilities, value, legal_actions)

    def _split_by_rotation(self, rows: Array) -> list[Array]:
        """Return groups of indices into `rows`, so that no group has two rotations of one deal.

        In one call with every rotation of a deal, a user's code would see every seat's cards.
        """
        rotations = rows % self._rotations
        groups = ((rotations == rotation).nonzero()[0] for rotation in range(self._rotations))
        return [group for group in groups if len(group)]

    def _tell_endings(self, rows: Array) -> None:
        """Tell the agents, through `Agent.finish`, the results of those `rows` that have ended."""
        if all(isinstance(agent, BuiltIn) for agent in self.agents):
            return
        ended = rows[self.games["status"][rows] != Status.PLAYING]
        for index, agent in enumerate(self.agents):
            if wants_endings(agent):
                for position, seat in np.argwhere(self.seated[ended] == index):
                    subscribe_to_ending(agent, self.journal.story(int(ended[position])), int(seat))
        for group in self._split_by_rotation(ended):
            stories = self.journal.stories_in_use(ended[group].tolist())
            tell_endings(self.setup, self.games, stories)
