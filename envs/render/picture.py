"""Lays a game out as boxes and labels, in the largest font at which it fits the picture.

The input is a list of zones, as `tabletop.py` defines them. A zone is drawn as a group of tiles, a
tile as a box, and a tile's contents as words that wrap within the box. A chip is a small boxed
label on a tile, and a mark is a state such as "dead" that changes how a tile or chip looks. Lengths
are in pixels.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twelve.envs.render import canvas
from twelve.envs.render.canvas import FAINT, INK, MUTED, WHITE, WIDTH, Box, Label, text_width
from twelve.envs.render.tabletop import Chip, Tile, Zone

_MARGIN = 12  # around the picture
_GAP = 5  # between tiles
_TILE_PADDING_X = 6
_TILE_PADDING_Y = 3
_HEADER_HEIGHT = 40
_FONT_SIZES = range(14, 6, -1)  # in the order tried
# The least width of a tile in each shape of zone. In other zones, a tile fills the whole width.
_MIN_TILE_WIDTHS = {"grid": 150, "piles": 300, "cards": 130}
_NARROW_TILE_WIDTH = 160  # In a narrower tile, the text after the title gets a line of its own.
# A tile with one of these marks gets a thick outline of this color.
_OUTLINES = {"active": canvas.ORANGE, "target": canvas.RED, "reachable": canvas.BLUE, "turn": INK}

# A board whose spaces form a ring is drawn as the border of a square grid. Its cells are (column,
# row), clockwise from the top left.
_RING_CELLS = (
    (0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (3, 3), (2, 3), (1, 3), (0, 3), (0, 2), (0, 1)
)  # fmt: skip
_CELLS_PER_SIDE = 4
_RING_WIDTH = 480
_RING_CELL_HEIGHT = 112


class _Word(NamedTuple):
    """A piece of text that is never split over two lines. One with a `fill` is drawn in a box."""

    text: str
    color: str = INK
    fill: str = ""
    outline: str = ""
    is_struck_out: bool = False


_NEW_LINE = _Word("")


def lay_out(
    title: str, heading: str, news: str, zones: Sequence[Zone], log: Sequence[str]
) -> list[Box | Label]:
    """Return the shapes of a picture, in the order in which they are to be painted.

    Args:
        title: The game's name, for the left of the header.
        heading: The text for the right of the header.
        news: A sentence to show in red under the header, or an empty text.
        zones: The board, the cards and the seats.
        log: The lines to show at the bottom.
    """
    for font_size in _FONT_SIZES:
        layout = _Layout(font_size)
        bottom = layout.add_body(news, zones, log)
        if bottom <= canvas.HEIGHT:
            break
    header_middle = _HEADER_HEIGHT // 2
    return [
        Label(_MARGIN, header_middle, title, size=20),
        Label(_RING_WIDTH + 2 * _MARGIN, header_middle, heading, size=15, color=MUTED),
        *layout.shapes,
    ]


class _Layout:
    """One attempt at a layout, at one font size.

    The methods append to `shapes`. Those that lay out an area take its top left corner as `x` and
    `y`, and return the `y` at which it ends.
    """

    def __init__(self, font_size: int) -> None:
        self.font_size = font_size
        self.line_height = font_size + font_size // 2
        self.shapes: list[Box | Label] = []

    def add_body(self, news: str, zones: Sequence[Zone], log: Sequence[str]) -> int:
        """Add all that is under the header. With a ring, the other zones go on its right."""
        x = _MARGIN
        y = _HEADER_HEIGHT
        width = WIDTH - 2 * _MARGIN
        if news:
            y = self._add_words(_words(news, canvas.RED), x, y, width) + _GAP

        ring_bottom = None
        for zone in zones:
            if zone.shape == "ring":
                ring_bottom = self._add_ring(zone, x, y)
                x += _RING_WIDTH + _MARGIN
                width -= _RING_WIDTH + _MARGIN
            else:
                y = self._add_words(_words(zone.title, MUTED), x, y, width)
                columns = width // _MIN_TILE_WIDTHS.get(zone.shape, width)
                y = self._add_grid(zone.tiles, columns, x, y, width)

        log_words = []
        for line in log:
            log_words += [*_words(line), _NEW_LINE]
        if ring_bottom is None:
            return self._add_words(log_words, _MARGIN, y, width)
        log_bottom = self._add_words(log_words, _MARGIN, ring_bottom + _GAP, _RING_WIDTH)
        return max(y, log_bottom)

    def _add_ring(self, zone: Zone, x: int, y: int) -> int:
        column_step = (_RING_WIDTH + _GAP) // _CELLS_PER_SIDE
        row_step = _RING_CELL_HEIGHT + _GAP
        for tile, (column, row) in zip(zone.tiles, _RING_CELLS, strict=True):
            left = x + column * column_step
            top = y + row * row_step
            self._add_row([tile], left, top, column_step - _GAP, min_height=_RING_CELL_HEIGHT)

        inner_cells = _CELLS_PER_SIDE - 2
        inner_top = y + row_step
        inner_width = inner_cells * column_step - _GAP
        inner_bottom = self._add_grid(zone.inside, 1, x + column_step, inner_top, inner_width)
        if inner_bottom > inner_top + inner_cells * row_step:
            return canvas.HEIGHT + 1  # The middle overflows, so make `lay_out` try a smaller font.
        return y + _CELLS_PER_SIDE * row_step

    def _add_grid(self, tiles: Sequence[Tile], columns: int, x: int, y: int, width: int) -> int:
        tile_width = (width + _GAP) // columns - _GAP
        for first in range(0, len(tiles), columns):
            y = self._add_row(tiles[first : first + columns], x, y, tile_width) + _GAP
        return y

    def _add_row(
        self, tiles: Sequence[Tile], x: int, y: int, tile_width: int, min_height: int = 0
    ) -> int:
        """Add tiles side by side, all as high as the fullest one."""
        first_shape = len(self.shapes)
        lefts = [x + index * (tile_width + _GAP) for index in range(len(tiles))]
        text_room = tile_width - 2 * _TILE_PADDING_X
        height = min_height
        for tile, left in zip(tiles, lefts, strict=True):
            words = _tile_words(tile, is_narrow=tile_width < _NARROW_TILE_WIDTH)
            bottom = self._add_words(words, left + _TILE_PADDING_X, y + _TILE_PADDING_Y, text_room)
            height = max(height, bottom + _TILE_PADDING_Y - y)
        # The boxes' height is known only now, but they must be painted before the words on them.
        self.shapes[first_shape:first_shape] = [
            _tile_box(tile, left, y, tile_width, height)
            for tile, left in zip(tiles, lefts, strict=True)
        ]
        return y + height

    def _add_words(self, words: Iterable[_Word], x: int, y: int, width: int) -> int:
        """Add words as a paragraph that wraps at `width`."""
        space_width = self.font_size // 3
        used_width = 0
        for word in words:
            padding = space_width if word.fill else 0
            word_width = text_width(word.text, self.font_size) + 2 * padding
            needs_new_line = word is _NEW_LINE or used_width + word_width > width
            if needs_new_line and used_width > 0:
                y += self.line_height
                used_width = 0
            if word is not _NEW_LINE:
                self._add_word(word, x + used_width, y, word_width, padding)
                used_width += word_width + space_width
        return y + self.line_height if used_width > 0 else y

    def _add_word(self, word: _Word, x: int, y: int, width: int, padding: int) -> None:
        middle = y + self.line_height // 2
        if word.fill:
            # The box is a little less tall than its line, so that it does not touch the next line.
            height = self.line_height - 3
            box = Box(x, y + 1, width, height, radius=5, fill=word.fill, outline=word.outline)
            self.shapes.append(box)
        self.shapes.append(Label(x + padding, middle, word.text, self.font_size, word.color))
        if word.is_struck_out:
            line = Box(x + 2, middle, width - 4, height=0, radius=0, fill=MUTED, outline=MUTED)
            self.shapes.append(line)


def _tile_box(tile: Tile, x: int, y: int, width: int, height: int) -> Box:
    fill = FAINT if tile.mark == "dead" else WHITE
    if tile.mark in _OUTLINES:
        return Box(x, y, width, height, fill=fill, outline=_OUTLINES[tile.mark], stroke=3)
    return Box(x, y, width, height, fill=fill)


def _words(text: str, color: str = INK) -> list[_Word]:
    return [_Word(word, color) for word in text.split()]


def _pawn(seat: int) -> _Word:
    fill, color = canvas.PAWNS[seat]
    return _Word(f" {seat} ", color, fill, outline=INK)


def _chip(chip: Chip) -> _Word:
    if chip.mark == "held":
        return _Word(chip.label, WHITE, fill=canvas.BLUE, outline=canvas.BLUE)
    # Any other mark, such as "dead" or "unknown", fades the chip.
    color = MUTED if chip.mark else INK
    outline = canvas.TONES.get(chip.tone, FAINT if chip.mark else MUTED)
    return _Word(chip.label, color, WHITE, outline, is_struck_out=chip.mark == "dead")


def _tile_words(tile: Tile, is_narrow: bool) -> Iterator[_Word]:
    """Yield all that is written on a tile."""
    if tile.seat is not None:
        yield _pawn(tile.seat)
    yield from _words(tile.title)
    note = _words(tile.note, MUTED)
    if is_narrow and note:
        note = [_NEW_LINE, *note, _NEW_LINE]
    yield from note
    if tile.badge:
        yield _Word(tile.badge, INK, fill=canvas.PAPER, outline=FAINT)
    yield from map(_pawn, tile.pawns)
    for row in tile.rows:
        # A row with a label continues on the current line. That saves enough height to fit the
        # tiles of a nine-player game.
        if not row.label:
            yield _NEW_LINE
        yield from _words(row.label, MUTED)
        yield from map(_chip, row.chips)
