"""Information-set Monte Carlo tree search, for any number of seats and general-sum rewards.

Each simulation deals a world (a copy of the game in which all that the searcher cannot see is dealt
afresh), plays a few turns, and estimates the result with the game's `hooks.outlook`. Tree nodes are
the searcher's information sets, keyed by a hash of its sight (its observation as bytes). The other
seats, and the searcher beyond the tree, play as the scripted baseline `greedy` does, each from its
own sight.

The variance from luck is far larger than the differences between actions, so the root uses
sequential halving in place of UCB. It plays every candidate in the same worlds with the same dice,
and drops the worse half after each round.
"""

import numpy as np

from twelve.agents import hooks, scripted
from twelve.agents.base import BuiltIn
from twelve.agents.identity import digest
from twelve.agents.roster import search_of
from twelve.envs.core import engine, single
from twelve.envs.core.chance import derive, mix
from twelve.envs.core.sight import Sight
from twelve.envs.core.state import MAX_LEGAL, State, Status
from twelve.envs.jit.compiled import Array, compiled, kernel
from twelve.envs.jit.fields import Record, field, record_type
from twelve.envs.jit.records import bytes_of, copy_record, fill
from twelve.envs.options import Setup
from twelve.support.errors import whole_number

MAX_SIMULATIONS = 10**7
_MAX_TURNS = 10**6
_TREE_SIZE = 512  # the slots of the hash table that holds the nodes below the root
_TREE_DEPTH = 2  # the tree covers at most this many of the searcher's decisions below the root
# A node plays as `greedy` for this many visits, and by UCB1 after that. A node that is visited less
# often has too few samples to improve on `greedy`.
_VISITS_TO_EXPAND = 32
_EXPLORATION = 0.02  # the constant of UCB1, small because actions differ little in their values
_TIE_BREAK = 1e-9  # a head start for the action that `greedy` would play
_DROPPED = -1  # in the root's `tries`, this marks an action that is no longer a candidate
_NO_BELIEF = np.zeros((0, 0))


class _Node(Record):
    """The statistics of one information set. Its arrays follow the game's list of legal actions."""

    key: np.uint64 = field("u8")  # the hash of the information set
    visits: int = field("i8")
    tries: Array = field("i8", MAX_LEGAL)  # how often each action was played
    total_values: Array = field("f8", MAX_LEGAL)  # the sum of the values of those simulations


_NODE = record_type(_Node)


@compiled
def _find_node(tree: Array, sight: Sight, root_action: int) -> int:
    """Return the slot of the information set that has `sight` after `root_action`.

    If another information set has the slot, it is evicted unless it has had enough visits to be
    expanded. In that case the result is -1.
    """
    key = np.uint64(root_action)
    sight_bytes = bytes_of(sight)
    for index in range(len(sight_bytes)):
        if sight_bytes[index]:
            key = mix(key ^ np.uint64(index << 8 | int(sight_bytes[index])))
    slot = int(np.int64(key >> np.uint64(32))) % len(tree)
    node: _Node = tree[slot]
    if node.visits < _VISITS_TO_EXPAND and node.key != key:
        fill(bytes_of(node), 0)
        node.key = key
    return slot if node.key == key else -1


@compiled
def _select(node: _Node, legal_count: int) -> int:
    """Return the index of the legal action that UCB1 picks."""
    best_index = 0
    best_bound = -np.inf
    for index in range(legal_count):
        tries = node.tries[index]
        if tries == 0:
            return index
        mean_value = node.total_values[index] / tries
        bound = mean_value + _EXPLORATION * np.sqrt(np.log(node.visits) / tries)
        if bound > best_bound:
            best_index = index
            best_bound = bound
    return best_index


@compiled
def _simulate(
    world: State,
    root_action: int,
    turns: int,
    noise: np.uint64,
    sight: Sight,
    tree: Array,
    path: Array,
) -> float:
    """Play `root_action` and then `turns` turns, update the tree, and return the searcher's value.

    `sight` and `path` are buffers. Row d of `path` receives the slot of the tree node at depth d,
    and the index of the action that was selected there.
    """
    seat = int(world.seat)
    root_turn = int(world.turn)
    depth = 0
    action = root_action
    while True:
        engine.play(world, action)
        if world.status != Status.PLAYING or world.turn >= root_turn + turns:
            break
        # This also writes the sight of the seat to move, which `_find_node` hashes.
        action = scripted.choose(world, sight, hooks.GREEDY, derive(noise, world.turn))
        # The tree covers only the current turn. Later information sets hardly ever come up twice.
        if world.seat == seat and world.turn == root_turn and depth < _TREE_DEPTH:
            slot = _find_node(tree, sight, root_action)
            if slot >= 0:
                node: _Node = tree[slot]
                node.visits += 1
                if node.visits > _VISITS_TO_EXPAND:
                    selected = _select(node, world.legal_count)
                    action = int(world.legal_actions[selected])
                    path[depth, 0] = slot
                    path[depth, 1] = selected
                    depth += 1

    is_playing = world.status == Status.PLAYING
    value = hooks.outlook(world, seat) if is_playing else engine.win_reward(world, seat)
    for step in range(depth):
        node = tree[path[step, 0]]
        selected = path[step, 1]
        node.tries[selected] += 1
        node.total_values[selected] += value
    return value


@compiled
def _drop_worst(root: _Node, legal_count: int) -> None:
    """Drop the candidate with the lowest total. All have had the same number of simulations."""
    worst = -1
    for index in range(legal_count):
        if root.tries[index] == _DROPPED:
            continue
        if worst < 0 or root.total_values[index] < root.total_values[worst]:
            worst = index
    root.tries[worst] = _DROPPED


@kernel
def _search(
    worlds: Array,
    simulations: int,
    turns: int,
    noise: np.uint64,
    sight: Array,
    nodes: Array,
    path: Array,
) -> int:
    """Return the best action for the seat to move in `worlds[0]`.

    Args:
        worlds: Three game records. The first is the decision, with its true hidden cards already
            replaced. The other two are buffers.
        simulations: The budget, which is split evenly among the rounds of sequential halving.
        turns: The length of a simulation, counting the turns of all seats.
        noise: 64 random bits, which seed the search.
        sight: A buffer for one sight.
        nodes: Zeroed nodes: the root, and then the hash table.
        path: A buffer for `_simulate`.
    """
    root_world: State = worlds[0]
    dealt_world = worlds[1]
    world = worlds[2]
    root: _Node = nodes[0]
    tree = nodes[1:]
    candidate_count = int(root_world.legal_count)
    rounds = int(np.ceil(np.log2(candidate_count)))
    greedy_action = scripted.choose(root_world, sight[0], hooks.GREEDY, noise)
    for index in range(candidate_count):
        is_greedy = root_world.legal_actions[index] == greedy_action
        root.total_values[index] = _TIE_BREAK if is_greedy else 0.0

    while candidate_count > 1:
        worlds_this_round = max(1, simulations // (rounds * candidate_count))
        for _ in range(worlds_this_round):
            noise = mix(noise)
            copy_record(root_world, dealt_world)
            engine.resample(dealt_world, root_world.seat, noise)
            hooks.make_plausible(dealt_world, root_world.seat, _NO_BELIEF)
            for index in range(root_world.legal_count):
                if root.tries[index] != _DROPPED:
                    copy_record(dealt_world, world)
                    action = root_world.legal_actions[index]
                    value = _simulate(world, action, turns, noise, sight[0], tree, path)
                    root.total_values[index] += value
        for _ in range(candidate_count // 2):
            _drop_worst(root, root_world.legal_count)
        candidate_count -= candidate_count // 2

    survivor = 0
    while root.tries[survivor] == _DROPPED:
        survivor += 1
    return int(root_world.legal_actions[survivor])


class SearchAgent(BuiltIn):
    """The agent `ismcts`, which searches without any training.

    Args:
        name: What results call the agent.
        game: The game's name. The game supplies the defaults of the next two arguments.
        simulations: The budget for one decision.
        turns: The length of a simulation, in rounds of one turn for each seat.

    Raises:
        TwelveError: If the game does not support search, or a number is out of range.
    """

    games_at_once = 8

    def __init__(
        self, name: str, game: str, simulations: int | None = None, turns: int | None = None
    ) -> None:
        super().__init__(name, game)
        defaults = search_of(game)
        if simulations is None:
            simulations = defaults.simulations
        if turns is None:
            turns = defaults.turns
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self.turns = whole_number("turns", turns, 1, _MAX_TURNS)

    def identity(self) -> str:
        return digest("ismcts", self.game, self.simulations, self.turns)

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        worlds = setup.new_games(3)
        sight = setup.new_sight()
        path = np.zeros((_TREE_DEPTH, 2), np.int64)
        turns = self.turns * setup.players
        for index, row in enumerate(rows):
            # Replace the hidden cards first, so that the search never holds the true ones.
            single.resample(games[row : row + 1], int(games["seat"][row]), noise[index], worlds)
            nodes = np.zeros(1 + _TREE_SIZE, _NODE)
            actions[index] = _search(
                worlds, self.simulations, turns, noise[index], sight, nodes, path
            )
        return actions
