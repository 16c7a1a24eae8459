"""The picture of Twelve Labors."""

import math
import textwrap

from twelve.envs.labors.cards import LABORS, SPACE_COUNT, SPACE_NAMES
from twelve.envs.labors.narration import INSTRUCTIONS, next_move, title
from twelve.envs.render.canvas import BLUE, FAINT, INK, MUTED, PAPER, WHITE, Canvas
from twelve.envs.render.scene import Scene

_CENTER_X, _CENTER_Y, _RING, _SPACE = 256, 280, 192, 47
_PANEL_X, _PANEL_WIDTH = 520, 428


def draw(canvas: Canvas, scene: Scene) -> None:
    _draw_board(canvas, scene)
    view = scene.view
    canvas.text(
        _CENTER_X, 222, f"Adventure ({view['adventures_left']} left)", 13, MUTED, centered=True
    )
    if adventure := view["adventure"]:
        _draw_quest(
            canvas,
            scene,
            _CENTER_X - 122,
            238,
            244,
            adventure["name"],
            adventure["points"],
            adventure["needs"],
        )
    canvas.text(_CENTER_X, 320, f"{view['labors_left']} Labors to go", 15, centered=True)
    canvas.text(_CENTER_X, 342, "Filled needs are in the hand", 12, MUTED, centered=True)
    for index, labor in enumerate(map(LABORS.__getitem__, view["labors"])):
        heading = f"{labor.title}, at {title(labor.space.name.lower())}"
        _draw_quest(
            canvas,
            scene,
            _PANEL_X,
            42 + 66 * index,
            _PANEL_WIDTH,
            heading,
            labor.points,
            labor.needs.split(),
        )
    pawns = zip(*map(scene.by_seat, ("spaces", "next_moves", "points")), strict=True)
    for seat, (space, how, points) in enumerate(pawns):
        y = 316 + 51 * seat
        has_turn = seat == scene.seat_at(view["turn_seat"])
        canvas.box(_PANEL_X, y, _PANEL_WIDTH, 46, WHITE, INK if has_turn else FAINT, 1 + has_turn)
        canvas.pawn(_PANEL_X + 20, y + 23, seat)
        canvas.text(_PANEL_X + 40, y + 14, f"{scene.names[seat]}: {points} points", 15)
        canvas.text(_PANEL_X + 230, y + 14, next_move(space, how), 13, MUTED)
        canvas.text(_PANEL_X + 40, y + 33, scene.holding(seat), 12, MUTED, _PANEL_WIDTH - 46)


def _draw_board(canvas: Canvas, scene: Scene) -> None:
    canvas.disc(_CENTER_X, _CENTER_Y, _RING + 4, PAPER, FAINT, 8)
    for index, space in enumerate(SPACE_NAMES):
        angle = 2 * math.pi * index / SPACE_COUNT
        x, y = (
            round(_CENTER_X + _RING * math.sin(angle)),
            round(_CENTER_Y - _RING * math.cos(angle)),
        )
        is_reachable = space in scene.view["destinations"]
        canvas.disc(x, y, _SPACE, WHITE, BLUE if is_reachable else MUTED, 4 if is_reachable else 1)
        canvas.text(x, y - 14, title(space), 11 if len(space) > 10 else 14, centered=True)
        for row, words in enumerate(
            textwrap.wrap(INSTRUCTIONS[space], 10 if "," in INSTRUCTIONS[space] else 14)
        ):
            canvas.text(x, y + 1 + 11 * row, words, 10, MUTED, centered=True)
        here = [seat for seat, at in enumerate(scene.by_seat("spaces")) if at == space]
        for place, seat in enumerate(here):
            canvas.pawn(x + 21 * place - 21 * (len(here) - 1) // 2, y + 31, seat)


def _draw_quest(
    canvas: Canvas,
    scene: Scene,
    x: int,
    y: int,
    width: int,
    heading: str,
    points: int,
    needs: list[str],
) -> None:
    canvas.box(x, y, width, 60)
    canvas.text(x + 10, y + 16, heading, 15, room=width - 44)
    canvas.text(x + width - 18, y + 16, f"+{points}", 15, centered=True)
    canvas.chips(
        x + 10, y + 42, scene.titles(needs), [kind in scene.view["hand"] for kind in needs], 12
    )
