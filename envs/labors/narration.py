"""Twelve Labors in words: the titles of its pieces, the state of play, and the legal actions.

The shared text code calls `title`, `table` and `choice`. A `Viewpoint` holds one seat's view, a
dict of what that seat knows. Its lists with an entry for each seat start with the viewer. Labors
and Adventures are the quests on which players spend cards for points.
"""

from twelve.envs.core import names
from twelve.envs.labors.cards import HEROES, LABORS, ROUTES, SPACE_NAMES, Space
from twelve.envs.render.narration import joined
from twelve.envs.render.viewpoint import Viewpoint

# What each space does, in words that are short enough to be printed on it.
INSTRUCTIONS = {
    "greece": "draw, or take the top discard",
    "mycenae": "next turn, go to any empty space",
    "delphi": "see the next 7 cards",
    "mount_olympus": "draw 2",
    "black_sea": "discard 1, draw 2",
    "mediterranean": "complete the Adventure",
    "italy": "draw 3, keep 1",
    "crete": "next turn, roll two dice",
    **{start.name.lower(): f"draw, or go to {end.name.title()}" for start, end in ROUTES.items()},
}
_TITLES = {
    **{hero.name: hero.title for hero in HEROES},
    **{name: labor.title for name, labor in LABORS.items()},
    **{name: names.title(name) for name in (*SPACE_NAMES, "adventure")},
}
_NEXT_MOVES = {"roll": "", "any_empty": "moves freely next", "two_dice": "rolls two dice next"}


def title(name: str, times_played: int | None = None) -> str:
    """Return the display name of a card, Labor or space. Other names are returned unchanged.

    `times_played` is ignored here. In Brothers, copies of one card have different printed names,
    and the number of copies played so far picks one.
    """
    return _TITLES.get(name, name)


def _route_end(space: str) -> str:
    """Return the title of the space that the action `travel` leads to from `space`."""
    destination = ROUTES[Space[space.upper()]]
    return title(destination.name.lower())


def next_move_in_words(space: str, next_move: str) -> str:
    """Say how a pawn on `space` will move next turn. An ordinary roll gives an empty text."""
    if next_move == "travel":
        return f"bound for {_route_end(space)}"
    return _NEXT_MOVES[next_move]


def table(viewpoint: Viewpoint) -> list[str]:
    """Describe the state of play, with a line for each seat, face-up Labor and top Adventure."""
    view = viewpoint.view
    lines = [_seat_line(viewpoint, seat) for seat in range(viewpoint.players)]
    lines.append(f"Labors ({view['labors_left']} to go; * is a card in hand):")
    for name in view["labors"]:
        labor = LABORS[name]
        space = title(labor.space.name.lower())
        needs = _starred_needs(labor.needs.split(), view["hand"])
        lines.append(f"  {labor.title} (+{labor.points}) at {space}: {needs}")
    if adventure := view["adventure"]:
        needs = _starred_needs(adventure["needs"], view["hand"])
        lines.append(f"Adventure: {adventure['name']} (+{adventure['points']}): {needs}")
    return lines


def _seat_line(viewpoint: Viewpoint, seat: int) -> str:
    space = viewpoint.by_seat("spaces")[seat]
    points = viewpoint.by_seat("points")[seat]
    plan = next_move_in_words(space, viewpoint.by_seat("next_moves")[seat])
    where = f"{title(space)}, {plan}" if plan else title(space)
    return (
        f"  {viewpoint.names[seat]}: {points} points, on {where}; {viewpoint.hand_in_words(seat)}"
    )


def _starred_needs(needs: list[str], hand: list[str]) -> str:
    """List the kinds of card that are needed, with a star after each that is in `hand`."""
    return ", ".join(f"{title(kind)}*" if kind in hand else title(kind) for kind in needs)


def choice(action: str, viewpoint: Viewpoint) -> str:
    """Put a legal action, such as `move:delphi`, into words for the viewer who may take it."""
    verb, _, name = action.partition(":")
    view = viewpoint.view
    own_space, *opponent_spaces = view["spaces"]
    match verb:
        case "move":
            effect = "steal a card" if name in opponent_spaces else INSTRUCTIONS[name]
            return f"Move to {title(name)} ({effect})"
        case "opponent":
            victim = viewpoint.seat_at(int(name))
            return f"Steal from {viewpoint.names[victim]}"
        case "pass" if view["phase"] == "move":
            return "Roll the die instead"
        case "draw":
            return "Draw a card"
        case "take_discard":
            return f"Take {title(view['discard'][-1])} from the discard pile"
        case "travel":
            return f"Go to {_route_end(own_space)} next turn"
        case "adventure":
            adventure = view["adventure"]
            payment = joined(viewpoint.titles(adventure["needs"]))
            return f"Complete {adventure['name']} with {payment}"
        case "labor":
            return f"Complete {title(name)}"
    # The other actions are worded as their names are: "Discard Bow", "Keep Net" and "Pass".
    return f"{verb.title()} {title(name)}".strip()
