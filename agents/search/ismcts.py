"""Information-set Monte Carlo tree search, for any number of seats and general-sum rewards.

Each simulation deals a world afresh around the searcher's knowledge, plays a few turns and asks
the game's `outlook`. Tree nodes are the searcher's information sets, keyed by a hash of its sight.
The other seats, and the searcher beyond the tree, play `greedy` from their own sights.

Luck swamps the gap between moves, so the root does not use UCB. It plays every candidate in the
same worlds with the same dice, and drops the worse half after each round.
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
_TREE_SIZE = 512
_TREE_DEPTH = 2  # of the searcher's decisions below the root
_VISITS_TO_EXPAND = 32  # a rarer information set has too few samples to improve on `greedy`
_EXPLORATION = 0.02
_NO_BELIEF = np.zeros((0, 0))


class _Node(Record):
    key: np.uint64 = field("u8")
    visits: int = field("i8")
    tries: Array = field("i8", MAX_LEGAL)
    totals: Array = field("f8", MAX_LEGAL)


_NODE = record_type(_Node)


@compiled
def _find_node(tree: Array, sight: Sight, first_action: int) -> int:
    """The slot of this information set, or -1 if another has taken it."""
    key, facts = np.uint64(first_action), bytes_of(sight)
    for index in range(len(facts)):
        if facts[index]:
            key = mix(key ^ np.uint64(index << 8 | int(facts[index])))
    slot = int(np.int64(key >> np.uint64(32))) % len(tree)
    node: _Node = tree[slot]
    if node.visits < _VISITS_TO_EXPAND and node.key != key:
        fill(bytes_of(node), 0)
        node.key = key
    return slot if node.key == key else -1


@compiled
def _select(node: _Node, legal_count: int) -> int:
    """UCB1."""
    best, best_bound = 0, -np.inf
    for index in range(legal_count):
        tries = node.tries[index]
        if tries == 0:
            return index
        bound = node.totals[index] / tries + _EXPLORATION * np.sqrt(np.log(node.visits) / tries)
        if bound > best_bound:
            best, best_bound = index, bound
    return best


@compiled
def _simulate(
    world: State,
    first_action: int,
    turns: int,
    noise: np.uint64,
    sight: Sight,
    tree: Array,
    path: Array,
) -> float:
    seat, first_turn, depth = int(world.seat), int(world.turn), 0
    action = first_action
    while True:
        engine.play(world, action)
        if world.status != Status.PLAYING or world.turn >= first_turn + turns:
            break
        action = scripted.choose(world, sight, hooks.GREEDY, derive(noise, world.turn))
        # Once the dice have rolled again, the same information set hardly ever comes twice.
        if world.seat == seat and world.turn == first_turn and depth < _TREE_DEPTH:
            slot = _find_node(tree, sight, first_action)
            if slot >= 0:
                node: _Node = tree[slot]
                node.visits += 1
                if node.visits > _VISITS_TO_EXPAND:
                    path[depth, 0], path[depth, 1] = slot, _select(node, world.legal_count)
                    action = int(world.legal_actions[path[depth, 1]])
                    depth += 1
    is_playing = world.status == Status.PLAYING
    value = hooks.outlook(world, seat) if is_playing else engine.win_reward(world, seat)
    for step in range(depth):
        node = tree[path[step, 0]]
        node.tries[path[step, 1]] += 1
        node.totals[path[step, 1]] += value
    return value


@compiled
def _drop_worst(root: _Node, legal_count: int) -> None:
    worst = -1
    for index in range(legal_count):
        if root.tries[index] >= 0 and (worst < 0 or root.totals[index] < root.totals[worst]):
            worst = index
    root.tries[worst] = -1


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
    """`worlds[0]` is already free of the truth. The other two are scratch space."""
    known: State = worlds[0]
    root: _Node = nodes[0]  # here, -1 tries marks a dropped candidate
    dealt, world, tree = worlds[1], worlds[2], nodes[1:]
    candidates = int(known.legal_count)
    rounds = int(np.ceil(np.log2(candidates)))
    habit = scripted.choose(known, sight[0], hooks.GREEDY, noise)
    for index in range(candidates):
        root.totals[index] = 1e-9 * (known.legal_actions[index] == habit)  # breaks ties
    while candidates > 1:
        for _ in range(max(1, simulations // (rounds * candidates))):
            noise = mix(noise)
            copy_record(known, dealt)
            engine.resample(dealt, known.seat, noise)
            hooks.make_plausible(dealt, known.seat, _NO_BELIEF)
            for index in range(known.legal_count):
                if root.tries[index] >= 0:
                    copy_record(dealt, world)
                    action = known.legal_actions[index]
                    root.totals[index] += _simulate(
                        world, action, turns, noise, sight[0], tree, path
                    )
        for _ in range(candidates // 2):
            _drop_worst(root, known.legal_count)
        candidates -= candidates // 2
    index = 0
    while root.tries[index] < 0:
        index += 1
    return int(known.legal_actions[index])


class SearchAgent(BuiltIn):
    """`simulations` is one decision's budget. Each runs for `turns` turns of every seat."""

    games_at_once = 8

    def __init__(
        self, name: str, game: str, simulations: int | None = None, turns: int | None = None
    ) -> None:
        super().__init__(name, game)
        usual = search_of(game)
        simulations = usual.simulations if simulations is None else simulations
        self.simulations = whole_number("simulations", simulations, 1, MAX_SIMULATIONS)
        self.turns = whole_number("turns", usual.turns if turns is None else turns, 1, 10**6)

    def identity(self) -> str:
        return digest("ismcts", self.game, self.simulations, self.turns)

    def decide(self, setup: Setup, games: Array, rows: Array, noise: Array) -> Array:
        actions, worlds, sight = (
            np.empty(len(rows), np.int64),
            setup.new_games(3),
            setup.new_sight(),
        )
        path, turns = np.zeros((_TREE_DEPTH, 2), np.int64), self.turns * setup.players
        for index, row in enumerate(rows):
            single.resample(games[row : row + 1], int(games["seat"][row]), noise[index], worlds)
            nodes = np.zeros(1 + _TREE_SIZE, _NODE)
            actions[index] = _search(
                worlds, self.simulations, turns, noise[index], sight, nodes, path
            )
        return actions
