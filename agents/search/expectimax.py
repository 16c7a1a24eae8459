"""Expectimax over the rest of the mover's turn, played by the engine in a resampled world.

A rating is in points: the change in the lead over the average opponent during this turn, plus what
the value network expects after it. The turn that ends the game is paid by the result instead.
"""

from typing import Any, NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import Network, read, start_afresh
from twelve.agents.neural.belief import believe
from twelve.agents.roster import lookahead_of
from twelve.agents.search.chance_nodes import (
    Luck,
    Source,
    arrange_next_outcome,
    find_luck,
    has_outcomes_left,
    tabulate_shares,
)
from twelve.agents.search.worlds import resample_from_sight
from twelve.envs.core import engine
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import NOBODY, State, Status
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.envs.jit.fields import field, record_type
from twelve.envs.jit.records import copy_record
from twelve.envs.options import Setup


class _Node(Luck):
    """A choice if its source of luck is NONE, and otherwise the outcomes of `action`."""

    action: int = field("i8")
    tried: int = field("i8")  # of the legal actions
    last_discard: int = field("i8")  # the kind just discarded, if that led here
    weight: float = field("f8")  # the chance of the outcome that is being looked at
    rating: float = field("f8")


_NODE = record_type(_Node)


class Workspace(NamedTuple):
    """Scratch space. Entry 0 of `worlds` is the decision, and each next one lies a node deeper."""

    win_points: float  # the first three are as in the game's `Lookahead`
    die_sides: int
    first_discard: int
    worlds: Array
    nodes: Array
    ending: Array  # a sight
    chances: Array
    priors: Array
    shares: Array
    without: Array  # by kind: the value of the hand without one such card


def workspace(setup: Setup) -> Workspace:
    kinds, game = setup.game.kind_names, lookahead_of(setup.game.name)
    chances, priors, shares = np.zeros((3, setup.players, len(kinds)))
    return Workspace(
        game.win_points,
        game.die_sides,
        game.first_discard,
        setup.new_games(game.most_nodes),
        np.zeros(game.most_nodes, _NODE),
        setup.new_sight(),
        chances,
        priors,
        shares,
        np.zeros(len(kinds)),
    )


@compiled
def lead(game: State, seat: int) -> float:
    """Over the average opponent."""
    own, total = engine.score(game, seat), 0
    for other in range(game.players):
        total += engine.score(game, other)
    return own - (total - own) / (int(game.players) - 1)


@compiled
def _final_points(game: State, seat: int, win_points: float) -> float:
    return win_points * (engine.win_reward(game, seat) - 1 / int(game.players))


@kernel
def _standings(games: Array, win_points: float, points: Array) -> None:
    for row in range(len(games)):
        game: State = games[row]
        is_over = game.status == Status.TERMINATED
        for seat in range(points.shape[1]):
            final = _final_points(game, seat, win_points)
            points[row, seat] = final if is_over else lead(game, seat)


def standings(setup: Setup, games: Array) -> Array:
    """By game and seat: the lead or, once the game has reached its end, the result in points."""
    points = np.empty((len(games), games["players"][0]))
    _standings(games, lookahead_of(setup.game.name).win_points, points)
    return points


@compiled
def _value(ending: Sight, sight: Sight, world: State, value: Network) -> float:
    hooks.describe_ending(ending, sight, world, value.features[0])
    return read(value)


@inlined
def _price_cards(sight: Sight, value: Network, space: Workspace) -> None:
    """Judge roughly which card would be missed least."""
    poorer: Sight = space.ending[0]
    for kind in range(len(sight.hand)):
        if sight.hand[kind]:
            copy_record(sight, poorer)
            poorer.hand[kind] -= 1
            poorer.hand_size -= 1
            poorer.discard[kind] += 1
            space.without[kind] = _value(poorer, sight, space.worlds[0], value)


@inlined
def _is_worth_trying(
    kind: int, last_discard: int, hand: Array, first_hand: Array, without: Array
) -> bool:
    """Deeper discards are of the new cards, in one order only, and then of the cheapest old one."""
    if hand[kind] > first_hand[kind]:
        follows_old = last_discard != NOBODY and hand[last_discard] < first_hand[last_discard]
        return kind >= last_discard and not follows_old
    is_cheapest = True
    for other in range(len(hand)):
        is_old = (hand[other] > 0) & (hand[other] <= first_hand[other])
        is_cheapest &= not (is_old & (without[other] > without[kind]))
    return is_cheapest


@inlined
def _next_action(node: _Node, world: State, space: Workspace) -> int:
    """The next action to try at a choice, or NOBODY."""
    hand, first_hand = world.hands[0], space.worlds[0].hands[0]
    while node.tried < world.legal_count:
        action = int(world.legal_actions[node.tried])
        node.tried += 1
        kind = action - space.first_discard
        is_last_chance = node.tried == world.legal_count and node.rating == -np.inf
        if (
            not 0 <= kind < len(hand)
            or is_last_chance
            or _is_worth_trying(kind, node.last_discard, hand, first_hand, space.without)
        ):
            return action
    return NOBODY


@inlined
def _back_up(node: _Node, rating: float) -> None:
    if node.source == Source.NONE:
        node.rating = max(node.rating, rating)
    else:
        node.rating += node.weight * rating


@inlined
def _rate(sight: Sight, first_action: int, value: Network, space: Workspace) -> float:
    """A depth-first walk with a stack of its own, since compiled functions cannot recurse."""
    worlds, nodes, depth = space.worlds, space.nodes, 0
    root: _Node = nodes[0]
    root.source, root.rating, root.tried = Source.NONE, -np.inf, worlds[0].legal_count
    action = first_action
    while True:
        node: _Node = nodes[depth]
        world, after = worlds[depth], worlds[depth + 1]
        if action == NOBODY and node.source == Source.NONE:
            action = _next_action(node, world, space)
        elif action == NOBODY and has_outcomes_left(node):
            action = node.action
        if action == NOBODY:
            if depth == 0:
                return node.rating
            depth -= 1
            _back_up(nodes[depth], node.rating)
            continue
        child: _Node = nodes[depth + 1]
        copy_record(world, after)
        if node.source != Source.NONE:
            node.weight = arrange_next_outcome(after, node, space.shares, space.die_sides)
        engine.resolve(after, action, False)
        child.source, child.last_discard = Source.NONE, NOBODY
        if node.source == Source.NONE:
            find_luck(world, after, child)
            if 0 <= action - space.first_discard < len(space.without):
                child.last_discard = action - space.first_discard
        if child.source != Source.NONE:
            copy_record(world, after)
            child.action, child.rating, depth = action, 0.0, depth + 1
        elif after.status == Status.TERMINATED:
            _back_up(node, _final_points(after, 0, space.win_points))
        elif after.status == Status.TRUNCATED or after.turn != world.turn:
            engine.see(after, 0, space.ending[0])
            gain = lead(after, 0) - lead(worlds[0], 0)
            _back_up(node, gain + _value(space.ending[0], sight, after, value))
        else:
            child.tried, child.rating, depth = 0, -np.inf, depth + 1
        action = NOBODY


@kernel
def rate_actions(
    blank: Array,
    sights: Array,
    masks: Array,
    value: Network,
    belief: Network,
    space: Workspace,
    ratings: Array,
) -> None:
    """Fill `ratings` wherever `masks` is set, which must be at legal actions only."""
    world: State = space.worlds[0]
    for row in range(len(sights)):
        sight: Any = sights[row]
        resample_from_sight(sight, blank[0], world)
        believe(sight, world, belief, space.chances, space.priors)
        tabulate_shares(sight, world, space.chances, space.shares)
        start_afresh(value)
        _price_cards(sight, value, space)
        for index in range(world.legal_count):
            action = int(world.legal_actions[index])
            if masks[row, action]:
                ratings[row, action] = _rate(sight, action, value, space)
