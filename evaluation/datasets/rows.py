"""Finished games into rows: compiled code plays them again, a block of decisions at a time."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from twelve.envs.core import engine
from twelve.envs.core.state import State
from twelve.envs.jit.compiled import Array, kernel
from twelve.envs.jit.records import bytes_of, fill
from twelve.envs.options import Setup
from twelve.evaluation.results.chunks import Chunk
from twelve.evaluation.results.deals import PlayedGames

BLOCK_ROWS = 8192
# By a deal's last digit. Deals are independent, so this is as good as a draw, and has exact shares.
SPLITS = ("train", "validation", "test", *["train"] * 7)


@kernel
def _replay(
    games: Array,
    decided: Array,
    blank: Array,
    sight: Array,
    carriers: Array,
    offsets: Array,
    seeds: Array,
    steps: Array,
    actions: Array,
    observations: Array,
    masks: Array,
    truths: Array,
    seats: Array,
    turns: Array,
    decisions: Array,
) -> None:
    """`games` holds the game in progress between calls, and `decided` its seats' counts."""
    game: State = games[0]
    for row in range(len(actions)):
        if steps[row] == 0:
            engine.deal(game, blank[0], seeds[row])
            engine.settle(game)
            fill(decided, 0)
        seat, open_hands = int(game.seat), game.open_hands
        seats[row], turns[row], decisions[row] = seat, game.turn, decided[seat]
        decided[seat] += 1
        engine.observe(game, seat, sight[0], carriers, observations[row], masks[row])
        game.open_hands = 1
        engine.see(game, seat, sight[0])
        game.open_hands = open_hands
        facts = bytes_of(sight[0])
        for index in range(len(offsets)):
            truths[row, index] = facts[offsets[index]]
        engine.play(game, actions[row])


def _secret_offsets(setup: Setup) -> dict[str, int]:
    """Each count in the hidden table, and where a sight with all hands open has it."""
    layout = setup.game.layout.slices(setup.players)
    secrets = {"hand": setup.game.kind_names, **setup.game.secrets}
    offsets = {}
    for places in range(setup.players):
        holder, known = (f"opponent_{places}.", "known_") if places else ("", "")
        for part, names in secrets.items():
            for offset, name in enumerate(names, layout[f"{holder}{known}{part}"].start):
                offsets[f"{holder}{part}.{name}"] = offset
    return offsets


def _vectors(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def blocks(chunk: Chunk, played: PlayedGames) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Rows of the decisions table and of the hidden table. There is always at least one block."""
    assert played.actions is not None
    setup, deals = chunk.lineup.setup, chunk.deals
    players, offsets = setup.players, _secret_offsets(setup)
    all_actions = np.frombuffer(b"".join(played.actions), np.uint8)
    starts = np.cumsum([0, *map(len, played.actions)])
    names = pa.array([spec.name for spec in chunk.lineup.specs])
    identities = pa.array([spec.identity for spec in chunk.lineup.specs])
    in_progress = setup.new_games(1), np.zeros(players, np.int64)
    constants = setup.blank, setup.new_sight(), setup.carriers, np.array([*offsets.values()])
    for first in range(0, max(len(all_actions), 1), BLOCK_ROWS):
        actions = all_actions[first : first + BLOCK_ROWS].astype(np.int64)
        size, rows = len(actions), first + np.arange(len(actions))
        game = starts.searchsorted(rows, "right") - 1
        deal, rotation = np.divmod(game, players)
        seeds, steps = played.seeds[deal, rotation], rows - starts[game]
        observations = np.empty((size, setup.observation_size), np.float32)
        masks = np.empty((size, setup.action_count), np.int8)
        truths = np.empty((size, len(offsets)), np.int8)
        seats, turns, decisions = np.empty((3, size), np.int64)
        found = observations, masks, truths, seats, turns, decisions
        _replay(*in_progress, *constants, seeds, steps, actions, *found)

        place = (seats - rotation) % players
        key = {"game": deals.start * players + game, "seat": seats, "decision": decisions}
        scores = {"score": played.scores[deal, rotation, place]} if setup.game.has_scores else {}
        public = {
            "deal": deals.start + deal,
            "split": pa.array(SPLITS).take((deals.start + deal) % len(SPLITS)),
            **key,
            "turn": turns,
            "agent": names.take(place),
            "identity": identities.take(place),
            "observation": _vectors(observations),
            "action_mask": _vectors(masks),
            "action": actions,
            "outcome": played.payoffs[deal, rotation, place].astype(np.float32),
            "truncated": played.truncated[deal, rotation],
            **scores,
        }
        # The seed deals every card. The step tells how often the others were asked, and a seat is
        # asked to save only if it holds a Save.
        hidden = {**key, "seed": seeds, "step": steps, **dict(zip(offsets, truths.T, strict=True))}
        yield pa.table(public), pa.table(hidden)
