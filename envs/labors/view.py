"""The keys that Twelve Labors adds to a view, which is a readable dict of what one seat knows."""

from twelve.envs.core.game import View
from twelve.envs.core.names import counted
from twelve.envs.core.state import NOBODY
from twelve.envs.labors.cards import LABOR_NAMES, QUESTS, SPACE_NAMES
from twelve.envs.labors.rules import top_adventure
from twelve.envs.labors.sight import LaborsSight, Pawn
from twelve.envs.labors.state import LaborsState, NextMove


def view(game: LaborsState, sight: LaborsSight) -> View:
    """Return this game's own keys of a view.

    A list with an entry for each seat starts with the viewer, and continues with the seats to the
    viewer's left.

    Args:
        game: The game's true state, of which only public facts are read.
        sight: The viewer's observation, as a record of bytes.
    """
    pawns: list[Pawn] = [sight, *sight.opponents[: game.players - 1]]
    adventure = None
    if top_adventure(game) != NOBODY:
        quest = QUESTS[top_adventure(game)]
        adventure = {"name": quest.title, "points": quest.points, "needs": quest.needs.split()}
    return {
        "spaces": [SPACE_NAMES[pawn.space.argmax()] for pawn in pawns],
        "next_moves": [NextMove(int(pawn.next_move.argmax())).name.lower() for pawn in pawns],
        "points": [int(pawn.points) for pawn in pawns],
        "destinations": counted(sight.destinations, SPACE_NAMES),
        "labors": counted(sight.labors, LABOR_NAMES),
        "labors_done": counted(sight.labors_done, LABOR_NAMES),
        "labors_left": int(sight.labors_left),
        "adventure": adventure,
        "adventures_left": int(sight.adventures_left),
    }
