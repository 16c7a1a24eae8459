"""Plays deals between agents, with every deal in every rotation of the seats.

A deal is one shuffle with all its dice, and a seed decides it. A lineup lists one agent for each
player, and a place is an index into that list. A rotation is one seating of the lineup: in rotation
r, place p sits in seat (p + r) % players. So each place gets each seat's cards once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from twelve.agents.arena import belief_scores
from twelve.agents.arena.runner import GameRunner
from twelve.agents.asking import Assessment
from twelve.agents.base import Agent
from twelve.agents.notes import Note, notes_in
from twelve.agents.specs.spec import seeded_user_randomness
from twelve.envs.core import single
from twelve.envs.core.chance import checked_seed, derived_seeds, next_noise
from twelve.envs.core.state import Status
from twelve.envs.jit.compiled import Array
from twelve.envs.options import Setup
from twelve.support.process import one_blas_thread

MAX_GAMES = 10**8
# A game's seed is derived from the user's seed and an index. Training environments count that index
# from 0, so starting here gives an evaluation other deals than a training run with the same seed.
_FIRST_DEAL_INDEX = 2**40


@dataclass(frozen=True)
class PlayedGames:
    """The results of some deals. Game number `deal * players + rotation` is one rotation of a deal.

    Attributes:
        seeds: The seed that dealt each game. Shape (deals, rotations).
        seats: The seat in which each place sat. Shape (deals, rotations, places).
        rewards: Each place's win reward, which is 1 for a win and 0 for a loss. Players who tie on
            points share the 1. Shape (deals, rotations, places).
        payoffs: Each place's final reward under the game's `reward` option. Same shape.
        scores: Each place's final points, or zeros in a game without points. Same shape.
        turns: The length of each game. Shape (deals, rotations).
        truncated: Whether `max_turns` cut each game off. Shape (deals, rotations).
        actions: Each game's actions, one byte each, if they were recorded.
        assessments: The probabilities and values that agents gave, by game and then by decision.
        notes: What agents noted, such as a chat model's answers, for each game that has any notes.
    """

    seeds: Array
    seats: Array
    rewards: Array
    payoffs: Array
    scores: Array
    turns: Array
    truncated: Array
    actions: list[bytes] | None
    assessments: Mapping[int, dict[int, Assessment]]
    notes: Mapping[int, list[Note]]


def deals_in(games: int, players: int) -> int:
    """Return how many deals give at least `games` games. A deal has one game for each player."""
    return (games + players - 1) // players


def deal_seeds(seed: int, deals: range) -> Array:
    """Return the seed of each of these deals in a match that has `seed`."""
    return derived_seeds(checked_seed(seed), _FIRST_DEAL_INDEX + np.array(deals))


def play_deals(
    setup: Setup,
    lineup: Sequence[Agent],
    seed: int,
    deals: range,
    record: bool = False,
    assess: bool = False,
    is_shuffled: bool = False,
    on_progress: Callable[[int], object] | None = None,
    score_beliefs: bool = False,
) -> PlayedGames:
    """Play some deals in every rotation. The result depends only on the arguments.

    Args:
        setup: The game, with its player count and options.
        lineup: The agent in each place. One agent may have several places.
        seed: The match's seed, from which the deals and the agents' random draws follow.
        deals: The numbers of the deals to play.
        record: Whether to keep the actions.
        assess: Whether to keep the agents' probabilities and values.
        is_shuffled: Whether each deal shuffles the places before rotating them, so that an agent
            does not always have the same neighbors.
        on_progress: Called with the number of games that have ended since the last call.
        score_beliefs: Whether to score the first agent's beliefs, in a note on each game.
    """
    players = setup.players
    seed = int(checked_seed(seed))
    agents = {id(agent): agent for agent in lineup}  # A user's agent need not be hashable.
    runner = GameRunner(setup, len(deals) * players, list(agents.values()), record, assess, players)

    seeds = deal_seeds(seed, deals)
    games = np.arange(len(runner.games))
    rotations = games % players
    first_seats = _seats_before_rotating(seeds, players, is_shuffled).repeat(players, axis=0)
    seats = (first_seats + rotations[:, None]) % players  # Shape (games, places).
    runner.seeds[:] = seeds.repeat(players)
    runner.seated[games[:, None], seats] = [list(agents).index(id(agent)) for agent in lineup]
    runner.focal_seats[:] = seats[:, 0]
    if score_beliefs:
        runner.belief_scores = belief_scores.BeliefScores(setup, len(games))
    # The rotations of a deal share its cards and dice, but the agents draw other random numbers.
    runner.deal(games, luck=runner.seeds + rotations.astype(np.uint64))

    with seeded_user_randomness(agents.values(), seed, deals.start), one_blas_thread():
        runner.play(games, on_progress=on_progress)
    return _results_of(runner, seats, record)


def _seats_before_rotating(seeds: Array, players: int, is_shuffled: bool) -> Array:
    """Return each place's seat in the first rotation of each deal. Shape (deals, places)."""
    if not is_shuffled:
        return np.tile(np.arange(players), (len(seeds), 1))
    rng_states = ~seeds  # The inverted bits keep the seating independent of the cards.
    sort_keys = np.stack([next_noise(rng_states) for _ in range(players)], axis=1)
    return sort_keys.argsort(axis=1)


def _results_of(runner: GameRunner, seats: Array, record: bool) -> PlayedGames:
    """Collect a runner's finished games. `seats` has the seat of each place in each game."""
    game_count, players = seats.shape
    games = list(range(game_count))

    def by_place(by_seat: Array) -> Array:
        return np.take_along_axis(by_seat, seats, axis=1).reshape(-1, players, players)

    rewards, payoffs, scores = single.outcomes(runner.games)
    stories = runner.journal.stories_in_use(games)
    notes = {game: notes_in(story) for game, story in stories.items() if notes_in(story)}
    if runner.belief_scores is not None:
        for game, score in runner.belief_scores.microbits().items():
            note = {"step": 0, "seat": int(seats[game, 0]), belief_scores.NOTE: score}
            notes[game] = [note, *notes.get(game, [])]
    return PlayedGames(
        seeds=runner.seeds.reshape(-1, players),
        seats=seats.reshape(-1, players, players),
        rewards=by_place(rewards),
        payoffs=by_place(payoffs),
        scores=by_place(scores).astype(np.int16),
        turns=runner.games["turn"].reshape(-1, players).copy(),
        truncated=(runner.games["status"] == Status.TRUNCATED).reshape(-1, players),
        actions=[runner.journal.actions(game) for game in games] if record else None,
        assessments=dict(runner.assessments),
        notes=notes,
    )
