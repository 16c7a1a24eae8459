"""A picture as a list of shapes, which Pillow paints."""

import functools
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 960, 672
PAPER, INK, FAINT, MUTED, WHITE = "#f6f3ec", "#1d1d1f", "#dcd7cb", "#66625a", "#ffffff"
# Okabe and Ito's colors for color-blind readers. No meaning rests on color alone.
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"
RED, PINK, SKY = "#d55e00", "#cc79a7", "#56b4e9"
TONES = {"red": RED, "blue": BLUE, "green": GREEN, "gold": ORANGE, "violet": PINK}
# By seat: the pawn's color, and one for its number.
PAWNS = (
    (BLUE, WHITE), (ORANGE, INK), (GREEN, INK), (PINK, INK), (SKY, INK),
    ("#b84a00", WHITE), ("#b5a800", INK), ("#6f4fb0", WHITE), (MUTED, WHITE),
)  # fmt: skip
_OVERSAMPLING = 2  # Pillow does not smooth the edges of shapes


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    radius: int = 6
    fill: str = WHITE
    outline: str = FAINT
    stroke: int = 1


class Label(NamedTuple):
    x: int
    y: int  # the middle of the line
    text: str
    size: int
    color: str = INK


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _printable(text: str) -> str:
    return text.replace("×", "x")  # Pillow's own font lacks the sign


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> int:
    return round(_font(size * _OVERSAMPLING).getlength(_printable(text)) / _OVERSAMPLING)


def image(shapes: list[Box | Label]) -> Image.Image:
    scale = _OVERSAMPLING
    painted = Image.new("RGB", (WIDTH * scale, HEIGHT * scale), PAPER)
    draw = ImageDraw.Draw(painted)
    for shape in shapes:
        x, y = shape.x * scale, shape.y * scale
        if isinstance(shape, Box):
            corners = (x, y, x + shape.width * scale, y + shape.height * scale)
            draw.rounded_rectangle(
                corners, shape.radius * scale, shape.fill, shape.outline, shape.stroke * scale
            )
        else:
            draw.text((x, y), _printable(shape.text), shape.color, _font(shape.size * scale), "lm")
    return painted.reduce(scale)
