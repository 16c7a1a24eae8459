"""The picture of Twelve Brothers."""

from twelve.envs.brothers.cards import BROTHER_NAMES
from twelve.envs.brothers.narration import attempt, deeds, first_names, title
from twelve.envs.render.canvas import BLUE, FAINT, INK, MUTED, ORANGE, RED, WHITE, Canvas
from twelve.envs.render.scene import Scene

_COLUMNS = {
    "Seat": (44, 70),
    "Hand": (112, 270),
    "Known Favorites": (388, 250),
    "Has saved": (644, 148),
    "Has attacked": (796, 146),
}


def draw(canvas: Canvas, scene: Scene) -> None:
    for index, brother in enumerate(BROTHER_NAMES):
        _draw_brother(canvas, scene, brother, 12 + 157 * (index % 6), 42 + 92 * (index // 6))
    view = scene.view
    canvas.text(16, 236, attempt(scene), 16, RED)
    if view["known_fate"]:
        canvas.text(
            16, 258, f"Fate deck, from the top: {first_names(view['known_fate'])}", 13, MUTED
        )
    for heading, (x, _) in _COLUMNS.items():
        canvas.text(x, 278, heading, 12, MUTED)
    pitch = min(230 // scene.players, 44)
    for seat, favorites in enumerate(scene.by_seat("known_favorites")):
        y, has_turn = 290 + pitch * seat, seat == scene.seat_at(view["turn_seat"])
        middle = y + (pitch - 2) // 2
        canvas.box(12, y, 936, pitch - 2, WHITE, INK if has_turn else FAINT, 1 + has_turn)
        canvas.pawn(27, middle, seat)
        cells = (
            scene.names[seat],
            scene.holding(seat),
            first_names(favorites),
            deeds(scene, "saves", seat),
            deeds(scene, "attacks", seat),
        )
        for cell, (x, room) in zip(cells, _COLUMNS.values(), strict=True):
            canvas.text(x, middle, cell, 13, room=room)


def _draw_brother(canvas: Canvas, scene: Scene, brother: str, x: int, y: int) -> None:
    view = scene.view
    status, fill, outline = "", WHITE, FAINT
    if brother in view["dead"]:
        status, fill = "DEAD", FAINT
    elif brother == view["target"]:
        status, outline = "TARGET", RED
    elif brother in view["active"]:
        status, outline = "ACTIVE", ORANGE
    canvas.box(x, y, 151, 86, fill, outline, 1 if outline == FAINT else 4)
    name, epithet = title(brother).split(" ", 1)
    canvas.text(x + 10, y + 19, name, 19, MUTED if status == "DEAD" else INK)
    canvas.text(x + 10, y + 40, epithet, 13, MUTED)
    canvas.text(x + 10, y + 68, status, 13)
    if copies := view["favorites"].count(brother):
        canvas.box(x + 66, y + 58, 78, 20, BLUE, BLUE)
        canvas.text(
            x + 105, y + 68, "Favorite" + f" x{copies}" * (copies > 1), 12, WHITE, centered=True
        )
