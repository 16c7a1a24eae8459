"""The cost of a move: the chance of winning that it gives up against a reviewer's choice.

The reviewer, which may be any agent, only chooses. Every action's chance comes from this module, so
all reviewers' costs have one unit. Those chances use only what the seat to move knows, so hindsight
never enters. A world is a copy of a game in which all else has been dealt afresh.
"""

import functools

import numpy as np

from twelve.agents.base import BuiltIn
from twelve.agents.neural.belief import beliefs
from twelve.agents.neural.policy import Policy
from twelve.agents.review.win_chance import estimated_chances, opponents_points, win_chances
from twelve.agents.roster import ROSTERS, lookahead_of
from twelve.agents.search.guided import deal_worlds
from twelve.agents.search.lookahead import LookaheadAgent
from twelve.agents.specs.loading import agent_for
from twelve.envs.afterstates import afterstates_of
from twelve.envs.core import engine
from twelve.envs.core.chance import derive, derived_seeds
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.observing import mask_rows, observe_rows
from twelve.envs.options import Setup
from twelve.support.process import one_blas_thread

WORLDS = 32
_BLOCK_ROWS = 64  # This limits the memory for the worlds of a long game.


def public_noise(games: Array) -> Array:
    """Return 64 random bits for each game, which follow from its turn and so hold no secret."""
    return derived_seeds(np.uint64(0), games["turn"].astype(np.int64))


def preferred_actions(reviewer: BuiltIn, setup: Setup, games: Array) -> Array:
    """Return a built-in agent's choice in each game. A policy takes its likeliest action."""
    rows = np.arange(len(games))
    with one_blas_thread():
        probabilities, _, _ = reviewer.explain(setup, games, rows)
        if probabilities is None:
            return reviewer.decide(setup, games, rows, public_noise(games))
    actions: Array = probabilities.argmax(axis=1)
    return actions


def costs_of(chances: Array, preferred: Array) -> Array:
    """Return the cost of every action, from `action_chances` and the reviewer's choices.

    An action that seems better than the reviewer's costs 0.
    """
    costs: Array = np.take_along_axis(chances, preferred[:, None], axis=1) - chances
    return costs.clip(min=0)


def action_chances(setup: Setup, games: Array) -> Array:
    """Return the chance that the seat to move wins each game after each action.

    The shape is (games, actions), with NaN for an illegal action.
    """
    has_ratings = ROSTERS[setup.game.name].lookahead is not None
    chances_in = chances_by_ratings if has_ratings else chances_by_afterstates
    chances = np.empty((len(games), setup.action_count))
    with one_blas_thread():
        for start in range(0, len(games), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            chances[block] = chances_in(setup, games[block])
    return chances


@functools.cache
def _champion(game: str, players: int) -> Policy:
    champion = agent_for("champion-v2", Setup(game, players=players))
    assert isinstance(champion, Policy)
    return champion


def _worlds(setup: Setup, games: Array, count: int) -> Array:
    """Return `count` worlds for each game in turn, dealt by the champion's belief."""
    observations, _ = observe_rows(setup, games, np.arange(len(games)))
    belief_weights = _champion(setup.game.name, setup.players).learned_belief
    priors = beliefs(setup, belief_weights, observations).priors
    worlds = setup.new_games(len(games) * count)
    for row, noise in enumerate(public_noise(games)):
        own_worlds = worlds[row * count : (row + 1) * count]
        deal_worlds(games[row : row + 1], priors[row], noise, own_worlds, count)
    return worlds


@kernel
def _step(worlds: Array, rows: Array, actions: Array, seats: Array, noise: Array) -> int:
    """Play an action in each of `worlds[rows]`, and return how many of them wait for a response.

    A response is a decision in the same turn by a seat other than that of `seats`. The waiting
    worlds are moved to the front of `rows`, and `noise` receives the random bits for their moves.
    """
    waiting = 0
    for index in range(len(rows)):
        row = rows[index]
        world: State = worlds[row]
        turn = world.turn
        engine.play(world, actions[index])
        if world.status == Status.PLAYING and world.turn == turn and world.seat != seats[row]:
            rows[waiting] = row
            noise[waiting] = derive(world.stream, world.seat)
            waiting += 1
    return waiting


def chances_by_afterstates(setup: Setup, games: Array) -> Array:
    """Play each action in the same worlds, so that luck cancels, and average the chances after it.

    The champion first makes the other seats' responses. An observation does not show who has passed
    on saving a brother, so in the middle of an attack it cannot tell a pass from a wait.
    """
    rows, actions = mask_rows(setup, games, np.arange(len(games))).nonzero()
    world_indices = WORLDS * rows[:, None] + np.arange(WORLDS)
    worlds = setup.copy_of(_worlds(setup, games, WORLDS), world_indices.ravel())
    seats = worlds["seat"].astype(np.int64)

    champion = _champion(setup.game.name, setup.players)
    playing = np.arange(len(worlds))
    moves = actions.repeat(WORLDS)
    noise = np.empty(len(worlds), np.uint64)
    while waiting := _step(worlds, playing, moves, seats, noise):
        playing = playing[:waiting]
        moves = champion.decide(setup, worlds, playing, noise[:waiting])

    chances = np.full((len(games), setup.action_count), np.nan)
    chances[rows, actions] = win_chances(setup, worlds, seats).reshape(-1, WORLDS).mean(axis=1)
    return chances


def chances_by_ratings(setup: Setup, games: Array) -> Array:
    """Convert the champion's ratings, which are in points, into chances.

    A rating is an average over the cards and dice of the rest of the turn. It tells good moves from
    bad far better than an afterstate does. The best-rated action keeps the position's chance, and
    the others give up what their lower ratings are worth there.
    """
    observations, action_masks = observe_rows(setup, games, np.arange(len(games)))
    champion = _champion(setup.game.name, setup.players)
    assert isinstance(champion, LookaheadAgent)
    ratings = champion.ratings(setup, observations, action_masks)
    chances = np.where(action_masks, estimated_chances(setup, observations)[:, None], np.nan)
    gaps = ratings.max(axis=1, keepdims=True) - ratings
    rows, actions = np.nonzero((action_masks > 0) & (gaps > 0))
    chances[rows, actions] -= _chance_given_up(
        setup, observations[rows], chances[rows, actions], gaps[rows, actions]
    )

    # An action that wins or loses at once needs no estimate, and no hidden card affects it.
    worlds = _worlds(setup, games, 1)
    worlds["pays_margin"] = False  # An afterstate's reward is then its share of the win.
    after = afterstates_of(setup, worlds, np.arange(len(worlds)), 0.0, np.float32)
    ends = after.terminated
    chances[after.slot[ends], after.action[ends]] = after.reward[ends]
    return chances


def _chance_given_up(setup: Setup, observations: Array, chances: Array, gaps: Array) -> Array:
    """Return what a rating that is `gaps` lower is worth, in positions with these chances."""
    # Giving every opponent that many points shows what one point of lead is worth here.
    columns = opponents_points(setup)
    behind = observations.copy()
    behind[:, columns] += gaps[:, None] * setup.scales[columns]
    chance_per_point = (chances - estimated_chances(setup, behind)).clip(min=0) / gaps
    # A point of lead adds 1 to a rating, and also raises the expected bonus for winning.
    rating_per_point = 1 + lookahead_of(setup.game.name).win_points * chance_per_point
    given_up: Array = gaps / rating_per_point * chance_per_point
    return given_up
