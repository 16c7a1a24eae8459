"""A picture as a list of shapes. Pillow paints it here, and so does the replay page."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 960, 672
PAPER, INK, FAINT, MUTED, WHITE = "#f6f3ec", "#1d1d1f", "#dcd7cb", "#66625a", "#ffffff"
# Okabe and Ito's colors for color-blind readers. No meaning rests on color alone.
BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442"
)  # fmt: skip
_SEAT_COLORS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, INK, WHITE)
_OVERSAMPLING = 2  # Pillow does not smooth the edges of shapes


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    radius: int
    fill: str
    outline: str
    stroke: int


class Label(NamedTuple):
    x: int
    y: int  # the middle of the line
    text: str
    size: int
    color: str
    centered: bool


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.lru_cache(maxsize=4096)
def text_width(text: str, size: int) -> int:
    return round(_font(size * _OVERSAMPLING).getlength(text) / _OVERSAMPLING)


class Canvas:
    def __init__(self) -> None:
        self.shapes: list[Box | Label] = [Box(0, 0, WIDTH, HEIGHT, 0, PAPER, PAPER, 0)]

    def box(
        self,
        x: int,
        y: int,
        width: int,
        height: int,
        fill: str = WHITE,
        outline: str = FAINT,
        stroke: int = 1,
    ) -> None:
        self.shapes.append(Box(x, y, width, height, 6, fill, outline, stroke))

    def disc(self, x: int, y: int, radius: int, fill: str, outline: str, stroke: int = 1) -> None:
        size = 2 * radius
        self.shapes.append(Box(x - radius, y - radius, size, size, radius, fill, outline, stroke))

    def text(
        self,
        x: int,
        y: int,
        text: str,
        size: int = 14,
        color: str = INK,
        room: int = WIDTH,
        centered: bool = False,
    ) -> None:
        """Text that is cut short to fit `room` pixels."""
        text = " ".join(text.split())[:200]
        while len(text) > 3 and text_width(text, size) > room:
            text = text[:-4] + "..."
        if text:
            self.shapes.append(Label(x, y, text, size, color, centered))

    def chips(
        self, x: int, y: int, texts: Sequence[str], marked: Sequence[bool] = (), size: int = 14
    ) -> int:
        """A row of cards, the marked ones filled. Returns where the row ends."""
        for index, text in enumerate(texts):
            is_marked = index < len(marked) and marked[index]
            width = text_width(text, size) + size - 2
            self.box(
                x,
                y - size + 2,
                width,
                2 * size - 4,
                BLUE if is_marked else WHITE,
                BLUE if is_marked else MUTED,
            )
            self.text(x + width // 2, y, text, size, WHITE if is_marked else INK, centered=True)
            x += width + 4
        return x

    def pawn(self, x: int, y: int, seat: int) -> None:
        color = _SEAT_COLORS[seat]
        self.disc(x, y, 10, color, INK)
        self.text(
            x, y, str(seat), 13, WHITE if color in (BLUE, GREEN, RED, INK) else INK, centered=True
        )

    def image(self) -> Image.Image:
        scale = _OVERSAMPLING
        image = Image.new("RGB", (WIDTH * scale, HEIGHT * scale))
        draw = ImageDraw.Draw(image)
        for shape in self.shapes:
            x, y = shape.x * scale, shape.y * scale
            if isinstance(shape, Box):
                corners = (x, y, x + shape.width * scale, y + shape.height * scale)
                draw.rounded_rectangle(
                    corners, shape.radius * scale, shape.fill, shape.outline, shape.stroke * scale
                )
            else:
                anchor = "mm" if shape.centered else "lm"
                draw.text((x, y), shape.text, shape.color, _font(shape.size * scale), anchor)
        return image.reduce(scale)
