"""Turns recorded games into a dataset's rows, with one row for each decision.

The games were stored as seeds and actions only. Compiled code plays them again, and notes at each
decision what the seat observed and what was really in everyone's hands. It works in blocks of rows,
so that memory does not grow with the length of the games.

A chunk is a batch of consecutive deals (shuffles), and its lineup lists the agent for each player.
A sight is one seat's observation as a record of bytes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from twelve.envs.core import engine
from twelve.envs.core.state import Sees, State
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import bytes_of, fill
from twelve.envs.options import Setup
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames

BLOCK_ROWS = 8192
# The split of a deal (a shuffle, with all its games) goes by the last digit of its number. Deals
# are independent, so this is as good as a random split, and its shares are exact.
SPLITS = ("train", "validation", "test", *["train"] * 7)


class Block(NamedTuple):
    """The same decisions in both of a dataset's tables."""

    decisions: pa.Table  # What the seat knew and did, and how its game ended.
    hidden: pa.Table  # What the seat could not know.


def blocks(chunk: Chunk, played: PlayedGames) -> Iterator[Block]:
    """Yield the rows for the recorded games of some deals. There is always at least one block."""
    assert played.actions is not None
    replayer = _Replayer(chunk.lineup.setup)
    all_actions = np.frombuffer(b"".join(played.actions), np.uint8)
    first_row_of_game = np.cumsum([0, *map(len, played.actions)])
    for first_row in range(0, max(len(all_actions), 1), BLOCK_ROWS):
        actions = all_actions[first_row : first_row + BLOCK_ROWS].astype(np.int64)
        rows = first_row + np.arange(len(actions))
        games = first_row_of_game.searchsorted(rows, "right") - 1
        seeds = played.seeds.ravel()[games]
        focal_seats = played.seats[..., 0].ravel()[games].astype(np.int64)
        steps = rows - first_row_of_game[games]
        replayed = replayer.replay(seeds, focal_seats, steps, actions)

        key = {
            "game": chunk.deals.start * chunk.lineup.setup.players + games,
            "seat": replayed.seats,
            "decision": replayed.decisions,
        }
        secrets = dict(zip(replayer.secret_names, replayed.secrets.T, strict=True))
        # The seed is hidden because it determines every card. The step (the action's index in its
        # game) is hidden because it reveals how many decisions the others made. In the game
        # Brothers, a seat is asked whether to play a Save card only if it holds one.
        hidden = pa.table({**key, "seed": seeds, "step": steps, **secrets})
        yield Block(_decisions_table(chunk, played, games, key, replayed, actions), hidden)


class _Replayed(NamedTuple):
    """What playing a block again shows. Each array has one row for each decision."""

    observations: Array
    action_masks: Array
    secrets: Array
    seats: Array
    turns: Array
    decisions: Array  # How many decisions the seat had made before this one in its game.


def _decisions_table(
    chunk: Chunk,
    played: PlayedGames,
    games: Array,
    key: dict[str, Array],
    replayed: _Replayed,
    actions: Array,
) -> pa.Table:
    """Build a block's public table. `games` has each row's game, counted within the chunk."""
    setup = chunk.lineup.setup
    # A deal is played once in each rotation of the seats, in which agent `place` of the lineup sits
    # in seat (place + rotation) % players.
    deal, rotation = np.divmod(games, setup.players)
    place = (replayed.seats - rotation) % setup.players
    deal_numbers = chunk.deals.start + deal
    columns = {
        "deal": deal_numbers,
        "split": pa.array(SPLITS).take(deal_numbers % len(SPLITS)),
        **key,
        "turn": replayed.turns,
        "agent": pa.array([spec.name for spec in chunk.lineup.specs]).take(place),
        "identity": pa.array([spec.identity for spec in chunk.lineup.specs]).take(place),
        "observation": _list_column(replayed.observations),
        "action_mask": _list_column(replayed.action_masks),
        "action": actions,
        "outcome": played.payoffs[deal, rotation, place].astype(np.float32),
        "truncated": played.truncated[deal, rotation],
    }
    if setup.game.has_scores:
        columns["score"] = played.scores[deal, rotation, place]
    return pa.table(columns)


def _list_column(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


class _Replayer:
    """Plays recorded games again. It keeps the current game, which may span several blocks.

    Attributes:
        secret_names: The hidden table's column for each secret, such as "opponent_1.hand.kill".
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._games = setup.new_games(1)
        self._blanks = setup.blanks_by_focal_seat()
        self._decisions_by_seat = np.zeros(setup.players, np.int64)
        self._sight = setup.new_sight()
        offsets = _secret_offsets(setup)
        self.secret_names = list(offsets)
        self._secret_offsets = np.array(list(offsets.values()))

    def replay(self, seeds: Array, focal_seats: Array, steps: Array, actions: Array) -> _Replayed:
        """Play the next actions.

        Each comes with its game's seed, the first agent's seat there, and its index in that game.
        """
        setup = self._setup
        size = len(actions)
        replayed = _Replayed(
            observations=np.empty((size, setup.observation_size), np.float32),
            action_masks=np.empty((size, setup.action_count), np.int8),
            secrets=np.empty((size, len(self.secret_names)), np.int8),
            seats=np.empty(size, np.int64),
            turns=np.empty(size, np.int64),
            decisions=np.empty(size, np.int64),
        )
        _replay(
            self._games,
            self._decisions_by_seat,
            self._blanks,
            self._sight,
            setup.carriers,
            self._secret_offsets,
            seeds,
            focal_seats,
            steps,
            actions,
            *replayed,
        )
        return replayed


def _secret_offsets(setup: Setup) -> dict[str, int]:
    """Return each secret's column name, and its byte offset in a sight that has all hands open.

    A sight has fields for what the seat knows each opponent to hold. With open hands, which make
    every card visible, those fields have the truth.
    """
    layout = setup.game.layout.slices(setup.players)
    names_by_part = {"hand": setup.game.kind_names, **setup.game.secrets}
    offsets = {}
    for seats_to_the_left in range(setup.players):
        holder = f"opponent_{seats_to_the_left}." if seats_to_the_left else ""
        for part, names in names_by_part.items():
            field = f"{holder}known_{part}" if seats_to_the_left else part
            for offset, name in enumerate(names, layout[field].start):
                offsets[f"{holder}{part}.{name}"] = offset
    return offsets


@kernel
def _replay(
    games: Array,
    decisions_by_seat: Array,
    blanks: Array,
    sight: Array,
    carriers: Array,
    secret_offsets: Array,
    seeds: Array,
    focal_seats: Array,
    steps: Array,
    actions: Array,
    observations: Array,
    action_masks: Array,
    secrets: Array,
    seats: Array,
    turns: Array,
    decisions: Array,
) -> None:
    """Play `actions`, and before each fill in one row of the last six arrays.

    `games` (of length 1) and `decisions_by_seat` carry the current game from call to call. A row
    whose step is 0 begins a new game from its seed, with the options in `blanks[focal_seat]`.
    """
    game: State = games[0]
    for row in range(len(actions)):
        if steps[row] == 0:
            engine.deal(game, blanks[focal_seats[row]], seeds[row])
            engine.settle(game)
            fill(decisions_by_seat, 0)
        seat = int(game.seat)
        seats[row] = seat
        turns[row] = game.turn
        decisions[row] = decisions_by_seat[seat]
        decisions_by_seat[seat] += 1
        engine.observe(game, seat, sight[0], carriers, observations[row], action_masks[row])

        # Look again with all hands open, which puts the secrets into the sight.
        sees = game.sees[seat]
        game.sees[seat] = Sees.ALL
        engine.see(game, seat, sight[0])
        game.sees[seat] = sees
        sight_bytes = bytes_of(sight[0])
        for index in range(len(secret_offsets)):
            secrets[row, index] = sight_bytes[secret_offsets[index]]

        engine.play(game, actions[row])
