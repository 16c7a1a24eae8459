"""Twelve Labors in words: titles, sentences, the table as text, and choices for a person."""

from twelve.envs.core import names
from twelve.envs.labors.cards import HEROES, LABORS, ROUTES, Space
from twelve.envs.render.narration import joined
from twelve.envs.render.viewpoint import Viewpoint

INSTRUCTIONS = {  # short enough to be printed on the space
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
    **{name: names.title(name) for name in (*INSTRUCTIONS, "adventure")},
}


def title(name: str, times_played: int | None = None) -> str:
    return _TITLES.get(name, name)


def _route(space: str) -> str:
    return title(ROUTES[Space[space.upper()]].name.lower())


def next_move(space: str, how: str) -> str:
    if how == "travel":
        return f"bound for {_route(space)}"
    return {"roll": "", "any_empty": "moves freely next", "two_dice": "rolls two dice next"}[how]


def _needs(scene: Viewpoint, needs: list[str]) -> str:
    return ", ".join(title(kind) + "*" * (kind in scene.view["hand"]) for kind in needs)


def table(scene: Viewpoint) -> list[str]:
    rows, view = [], scene.view
    pawns = zip(*map(scene.by_seat, ("spaces", "next_moves", "points")), strict=True)
    for seat, (space, how, points) in enumerate(pawns):
        where = ", ".join(filter(None, [title(space), next_move(space, how)]))
        rows.append(f"  {scene.names[seat]}: {points} points, on {where}; {scene.holding(seat)}")
    rows.append(f"Labors ({view['labors_left']} to go; * is a card in hand):")
    for labor in map(LABORS.__getitem__, view["labors"]):
        place = title(labor.space.name.lower())
        rows.append(
            f"  {labor.title} (+{labor.points}) at {place}: {_needs(scene, labor.needs.split())}"
        )
    if adventure := view["adventure"]:
        needs = _needs(scene, adventure["needs"])
        rows.append(f"Adventure: {adventure['name']} (+{adventure['points']}): {needs}")
    return rows


def choice(action: str, scene: Viewpoint) -> str:
    verb, _, name = action.partition(":")
    view = scene.view
    match verb:
        case "move":
            effect = "steal a card" if name in view["spaces"][1:] else INSTRUCTIONS[name]
            return f"Move to {title(name)} ({effect})"
        case "opponent":
            return f"Steal from {scene.names[scene.seat_at(int(name))]}"
        case "pass" if view["phase"] == "move":
            return "Roll the die instead"
        case "draw":
            return "Draw a card"
        case "take_discard":
            return f"Take {title(view['discard'][-1])} from the discard pile"
        case "travel":
            return f"Go to {_route(view['spaces'][0])} next turn"
        case "adventure":
            quest = view["adventure"]
            return f"Complete {quest['name']} with {joined(scene.titles(quest['needs']))}"
        case "labor":
            return f"Complete {title(name)}"
    return f"{verb.title()} {title(name)}".strip()
