"""Paints a list of boxes and labels into an image, with Pillow. Lengths are in pixels."""

import functools
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

WIDTH = 960
HEIGHT = 672
PAPER = "#f6f3ec"  # the background
INK = "#1d1d1f"  # ordinary text
MUTED = "#66625a"  # secondary text
FAINT = "#dcd7cb"  # outlines
WHITE = "#ffffff"
# These are Okabe and Ito's colors for color-blind readers. No meaning rests on color alone.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PINK = "#cc79a7"
SKY = "#56b4e9"
# The color for each `tabletop.Tone`.
TONES = {"red": RED, "blue": BLUE, "green": GREEN, "gold": ORANGE, "violet": PINK}
# For each seat, the color of its pawn and the color of the number on it.
PAWNS = (
    (BLUE, WHITE), (ORANGE, INK), (GREEN, INK), (PINK, INK), (SKY, INK),
    ("#b84a00", WHITE), ("#b5a800", INK), ("#6f4fb0", WHITE), (MUTED, WHITE),
)  # fmt: skip
# Pillow does not smooth the edges of shapes, so the image is painted larger and then shrunk.
_OVERSAMPLING = 2


class Box(NamedTuple):
    """A rectangle with rounded corners, whose top left corner is at (x, y)."""

    x: int
    y: int
    width: int
    height: int
    radius: int = 6
    fill: str = WHITE
    outline: str = FAINT
    stroke: int = 1  # the outline's thickness


class Label(NamedTuple):
    """One line of text, whose left end is at x and whose vertical middle is at y."""

    x: int
    y: int
    text: str
    size: int
    color: str = INK


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def _printable(text: str) -> str:
    return text.replace("×", "x")  # Pillow's default font has no multiplication sign.


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> int:
    """Return how wide `text` is painted at this font size."""
    return round(_font(size * _OVERSAMPLING).getlength(_printable(text)) / _OVERSAMPLING)


def image(shapes: list[Box | Label]) -> Image.Image:
    """Paint the shapes in order, so that later ones cover earlier ones."""
    scale = _OVERSAMPLING
    painted = Image.new("RGB", (WIDTH * scale, HEIGHT * scale), PAPER)
    draw = ImageDraw.Draw(painted)
    for shape in shapes:
        x = shape.x * scale
        y = shape.y * scale
        if isinstance(shape, Box):
            draw.rounded_rectangle(
                (x, y, x + shape.width * scale, y + shape.height * scale),
                radius=shape.radius * scale,
                fill=shape.fill,
                outline=shape.outline,
                width=shape.stroke * scale,
            )
        else:
            font = _font(shape.size * scale)
            draw.text((x, y), _printable(shape.text), fill=shape.color, font=font, anchor="lm")
    return painted.reduce(scale)
