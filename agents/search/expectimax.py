"""Rating actions by expectimax search over the rest of the searcher's turn.

The engine plays the turn in a world: a full game state that is built from the searcher's sight (its
observation), with the searcher in seat 0. Choices are maximized, and chance is averaged.

A rating is in the game's points. It is the change in the lead over the average opponent during this
turn, plus what the value network expects after it. A turn that ends the game is rated by the
result instead.
"""

from typing import Any, NamedTuple

import numpy as np

from twelve.agents import hooks
from twelve.agents.features.categorical import CategoricalNetwork, read, start_afresh
from twelve.agents.neural.belief import believe
from twelve.agents.roster import lookahead_of
from twelve.agents.search.chance_nodes import (
    ChanceNode,
    ChanceSource,
    compute_card_probabilities,
    detect_chance,
    has_outcomes_left,
    rig_next_outcome,
)
from twelve.agents.search.worlds import resample_from_sight
from twelve.envs.core import engine
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import State, Status
from twelve.envs.jit.compiled import Array, compiled, inlined, kernel
from twelve.envs.jit.fields import field, record_type
from twelve.envs.jit.records import copy_record
from twelve.envs.options import Setup

_NO_ACTION = -1
_NO_DISCARD = -1


class _Node(ChanceNode):
    """A node of the search: a choice node if its `source` is NONE, and otherwise a chance node."""

    action: int = field("i8")  # chance node: the action whose outcomes it averages
    tried: int = field("i8")  # choice node: how many of the legal actions have been gone through
    last_discard: int = field("i8")  # choice node: the kind whose discard led here, or _NO_DISCARD
    probability: float = field("f8")  # chance node: the probability of the current outcome
    rating: float = field("f8")  # the maximum or the weighted sum of the children so far


_NODE = record_type(_Node)


class Workspace(NamedTuple):
    """The settings and buffers of a search. They are passed in, as compiled code cannot allocate.

    Attributes:
        win_points: The difference between winning and losing, in points.
        die_sides: The number of sides of the game's die.
        first_discard: The action that discards card kind 0.
        worlds: The world at each depth of the current path. Depth 0 is the real decision.
        nodes: The node at each depth of that path.
        leaf_sight: Room for one sight, which the value network is to judge.
        held_probabilities: The belief network's probability that an opponent holds an unseen card,
            by [opponent, kind].
        priors: That network's other output, which this search does not use.
        card_probabilities: The probability of each kind, for an unseen card drawn from the deck
            (row 0) and for a card stolen from seat s (row s).
        values_without: For each kind that is held at the real decision, the value of that position
            after discarding one such card.
    """

    win_points: float
    die_sides: int
    first_discard: int
    worlds: Array
    nodes: Array
    leaf_sight: Array
    held_probabilities: Array
    priors: Array
    card_probabilities: Array
    values_without: Array


def workspace(setup: Setup) -> Workspace:
    """Allocate the buffers that `rate_actions` needs for games of this setup."""
    settings = lookahead_of(setup.game.name)
    kind_count = len(setup.game.kind_names)
    held_probabilities, priors, card_probabilities = np.zeros((3, setup.players, kind_count))
    return Workspace(
        win_points=settings.win_points,
        die_sides=settings.die_sides,
        first_discard=settings.first_discard,
        worlds=setup.new_games(settings.max_depth),
        nodes=np.zeros(settings.max_depth, _NODE),
        leaf_sight=setup.new_sight(),
        held_probabilities=held_probabilities,
        priors=priors,
        card_probabilities=card_probabilities,
        values_without=np.zeros(kind_count),
    )


@compiled
def lead(game: State, seat: int) -> float:
    """Return the seat's points less the mean of its opponents' points."""
    points = engine.score(game, seat)
    total = 0
    for other in range(game.players):
        total += engine.score(game, other)
    return points - (total - points) / (int(game.players) - 1)


@compiled
def _result_in_points(game: State, seat: int, win_points: float) -> float:
    """Convert a finished game's win reward (1 for a win) to points, so that an even share is 0."""
    return win_points * (engine.win_reward(game, seat) - 1 / int(game.players))


@kernel
def _standings(games: Array, win_points: float, points: Array) -> None:
    for row in range(len(games)):
        game: State = games[row]
        is_terminated = game.status == Status.TERMINATED
        for seat in range(points.shape[1]):
            result = _result_in_points(game, seat, win_points)
            points[row, seat] = result if is_terminated else lead(game, seat)


def standings(setup: Setup, games: Array) -> Array:
    """Return how well each seat stands in each game, in points, with shape (games, players).

    That is the seat's `lead` or, once the game has terminated, its result converted to points.
    """
    points = np.empty((len(games), games["players"][0]))
    _standings(games, lookahead_of(setup.game.name).win_points, points)
    return points


@compiled
def _leaf_value(
    leaf_sight: Sight, root_sight: Sight, world: State, value_network: CategoricalNetwork
) -> float:
    """Return the points that the searcher can expect to gain after its turn ends like this."""
    hooks.describe_ending(leaf_sight, root_sight, world, value_network.features[0])
    return read(value_network, 0)


@inlined
def _evaluate_discards(sight: Sight, value_network: CategoricalNetwork, work: Workspace) -> None:
    """Fill `work.values_without`, which shows roughly which card would be missed least."""
    after_discard: Sight = work.leaf_sight[0]
    for kind in range(len(sight.hand)):
        if sight.hand[kind]:
            copy_record(sight, after_discard)
            after_discard.hand[kind] -= 1
            after_discard.hand_size -= 1
            after_discard.discard[kind] += 1
            value = _leaf_value(after_discard, sight, work.worlds[0], value_network)
            work.values_without[kind] = value


@inlined
def _is_discard_worth_trying(
    kind: int, last_discard: int, hand: Array, root_hand: Array, values_without: Array
) -> bool:
    """Prune the discards below the root, of which there are too many to try them all.

    A card is new if it was gained since the root, and old otherwise. Every new card is tried, but
    to avoid permutations only in ascending order of kinds, and never after an old card. Among the
    old cards, only the one that would be missed least is tried.
    """
    if hand[kind] > root_hand[kind]:
        follows_old = last_discard != _NO_DISCARD and hand[last_discard] < root_hand[last_discard]
        return kind >= last_discard and not follows_old
    is_least_missed = True
    for other in range(len(hand)):
        # `&` in place of `and` avoids branches that the processor would mispredict.
        is_old = (hand[other] > 0) & (hand[other] <= root_hand[other])
        is_least_missed &= not (is_old & (values_without[other] > values_without[kind]))
    return is_least_missed


@inlined
def _next_action(node: _Node, world: State, work: Workspace) -> int:
    """Return the next action to search at a choice node, or _NO_ACTION if it is finished."""
    hand = world.hands[0]
    root_hand = work.worlds[0].hands[0]
    while node.tried < world.legal_count:
        action = int(world.legal_actions[node.tried])
        node.tried += 1
        kind = action - work.first_discard
        is_discard = 0 <= kind < len(hand)
        all_others_pruned = node.tried == world.legal_count and node.rating == -np.inf
        if (
            not is_discard
            or all_others_pruned
            or _is_discard_worth_trying(
                kind, node.last_discard, hand, root_hand, work.values_without
            )
        ):
            return action
    return _NO_ACTION


@inlined
def _back_up(node: _Node, child_rating: float) -> None:
    if node.source == ChanceSource.NONE:
        node.rating = max(node.rating, child_rating)
    else:
        node.rating += node.probability * child_rating


@inlined
def _rate_action(
    sight: Sight, root_action: int, value_network: CategoricalNetwork, work: Workspace
) -> float:
    """Return the expectimax rating of playing `root_action` in `work.worlds[0]`.

    The search is depth-first. It keeps its own stack, since compiled functions cannot recurse.
    """
    worlds = work.worlds
    nodes = work.nodes
    root: _Node = nodes[0]
    root.source = ChanceSource.NONE
    root.rating = -np.inf
    root.tried = worlds[0].legal_count  # so the root searches nothing after `root_action`
    depth = 0
    action = root_action
    while True:
        node: _Node = nodes[depth]
        world = worlds[depth]
        after = worlds[depth + 1]

        # Pick the node's next branch. If there is none, hand its rating to its parent.
        if action == _NO_ACTION and node.source == ChanceSource.NONE:
            action = _next_action(node, world, work)
        elif action == _NO_ACTION and has_outcomes_left(node):
            action = node.action
        if action == _NO_ACTION:
            if depth == 0:
                return node.rating
            depth -= 1
            _back_up(nodes[depth], node.rating)
            continue

        # Play the branch in a copy of the world.
        child: _Node = nodes[depth + 1]
        copy_record(world, after)
        if node.source != ChanceSource.NONE:
            node.probability = rig_next_outcome(
                after, node, work.card_probabilities, work.die_sides
            )
        engine.resolve(after, action, False)  # one step, without the forced actions after it
        child.source = ChanceSource.NONE
        child.last_discard = _NO_DISCARD
        if node.source == ChanceSource.NONE:
            detect_chance(world, after, child)
            discarded_kind = action - work.first_discard
            if 0 <= discarded_kind < len(work.values_without):
                child.last_discard = discarded_kind

        if child.source != ChanceSource.NONE:
            # The action proved to be random. Undo it, and let a chance node play every outcome.
            copy_record(world, after)
            child.action = action
            child.rating = 0.0
            depth += 1
        elif after.status == Status.TERMINATED:
            _back_up(node, _result_in_points(after, 0, work.win_points))
        elif after.status == Status.TRUNCATED or after.turn != world.turn:
            # The turn is over, so this is a leaf.
            engine.see(after, 0, work.leaf_sight[0])
            gain = lead(after, 0) - lead(worlds[0], 0)
            _back_up(node, gain + _leaf_value(work.leaf_sight[0], sight, after, value_network))
        else:
            # The turn goes on with another choice.
            child.tried = 0
            child.rating = -np.inf
            depth += 1
        action = _NO_ACTION


@kernel
def rate_actions(
    blank: Array,
    sights: Array,
    action_masks: Array,
    value_network: CategoricalNetwork,
    belief_network: CategoricalNetwork,
    work: Workspace,
    ratings: Array,
) -> None:
    """Rate the actions of a batch of decisions.

    Args:
        blank: An array of one game record that holds only the options and the player count.
        sights: The sight of the seat to move, for each decision.
        action_masks: The actions to rate, of shape (decisions, actions). They must be legal.
        value_network: Judges the end of a turn.
        belief_network: Estimates which unseen cards the opponents hold.
        work: The buffers from `workspace`.
        ratings: Receives the ratings where `action_masks` is set, and is left alone elsewhere.
    """
    world: State = work.worlds[0]
    for row in range(len(sights)):
        sight: Any = sights[row]
        resample_from_sight(sight, blank[0], world)
        believe(sight, world, belief_network, work.held_probabilities, work.priors)
        compute_card_probabilities(sight, world, work.held_probabilities, work.card_probabilities)
        start_afresh(value_network)
        _evaluate_discards(sight, value_network, work)
        for index in range(world.legal_count):
            action = int(world.legal_actions[index])
            if action_masks[row, action]:
                ratings[row, action] = _rate_action(sight, action, value_network, work)
