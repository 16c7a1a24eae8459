"""Lays a tabletop out in a picture of fixed size, in the largest type at which all of it fits."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from twelve.envs.render import canvas
from twelve.envs.render.canvas import FAINT, INK, MUTED, WHITE, WIDTH, Box, Label, text_width
from twelve.envs.render.tabletop import Chip, Tile, Zone

_MARGIN, _GAP, _PADDING, _TOP = 12, 5, 6, 40
_RING_WIDTH, _RING_CELL_HEIGHT = 480, 112
_TYPE_SIZES = range(14, 6, -1)
_TILE_WIDTHS = {"grid": 150, "piles": 300, "cards": 130}  # at least; other tiles fill their line
_OUTLINES = {"active": canvas.ORANGE, "target": canvas.RED, "reachable": canvas.BLUE, "turn": INK}
_RING = (  # column and row, clockwise from the top left corner
    (0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2), (3, 3), (2, 3), (1, 3), (0, 3), (0, 2), (0, 1)
)  # fmt: skip


class _Word(NamedTuple):
    """What a line is made of. With a `fill` it is a chip or a pawn."""

    text: str
    color: str = INK
    fill: str = ""
    outline: str = ""
    is_struck: bool = False


_NEW_LINE = _Word("")


def lay_out(
    title: str, heading: str, news: str, zones: Sequence[Zone], log: Sequence[str]
) -> list[Box | Label]:
    for size in _TYPE_SIZES:
        painter = _Painter(size)
        if painter.table(news, zones, log) <= canvas.HEIGHT:
            break
    header = [Label(_MARGIN, 20, title, 20), Label(_RING_WIDTH + 24, 20, heading, 15, MUTED)]
    return [*header, *painter.shapes]


class _Painter:
    """Each method paints from `y` down, and returns where it ended."""

    def __init__(self, size: int) -> None:
        self.size, self.line_height = size, size + size // 2
        self.shapes: list[Box | Label] = []

    def table(self, news: str, zones: Sequence[Zone], log: Sequence[str]) -> int:
        x, y, width = _MARGIN, _TOP, WIDTH - 2 * _MARGIN
        if news:
            y = self._flow(_words(news, canvas.RED), x, y, width) + _GAP
        log_top = 0
        for zone in zones:
            if zone.shape == "ring":  # the other zones go on its right
                log_top = self._ring(zone, x, y) + _GAP
                x, width = x + _RING_WIDTH + _MARGIN, width - _RING_WIDTH - _MARGIN
            else:
                y = self._flow(_words(zone.title, MUTED), x, y, width)
                columns = width // _TILE_WIDTHS.get(zone.shape, width)
                y = self._grid(zone.tiles, columns, x, y, width)
        lines = [word for line in log for word in (*_words(line), _NEW_LINE)]
        room = _RING_WIDTH if log_top else width
        return max(y, self._flow(lines, _MARGIN, log_top or y, room))

    def _ring(self, zone: Zone, x: int, y: int) -> int:
        width = (_RING_WIDTH + _GAP) // 4
        for tile, (column, row) in zip(zone.tiles, _RING, strict=True):
            top = y + row * (_RING_CELL_HEIGHT + _GAP)
            self._row([tile], x + column * width, top, width - _GAP, _RING_CELL_HEIGHT)
        inside = y + _RING_CELL_HEIGHT + _GAP
        end = self._grid(zone.inside, 1, x + width, inside, 2 * width - _GAP)
        if end > inside + 2 * (_RING_CELL_HEIGHT + _GAP):
            return canvas.HEIGHT + 1  # so that smaller type is tried
        return y + 4 * (_RING_CELL_HEIGHT + _GAP)

    def _grid(self, tiles: Sequence[Tile], columns: int, x: int, y: int, width: int) -> int:
        each = (width + _GAP) // columns - _GAP
        for first in range(0, len(tiles), columns):
            y = self._row(tiles[first : first + columns], x, y, each) + _GAP
        return y

    def _row(self, tiles: Sequence[Tile], x: int, y: int, width: int, height: int = 0) -> int:
        behind, boxes = len(self.shapes), []
        for index, tile in enumerate(tiles):
            left = x + index * (width + _GAP)
            words = _tile_words(tile, is_narrow=width < _RING_WIDTH // 3)
            end = self._flow(words, left + _PADDING, y + 3, width - 2 * _PADDING)
            height = max(height, end + 3 - y)
            fill = FAINT if tile.mark == "dead" else WHITE
            outline = _OUTLINES.get(tile.mark, FAINT)
            boxes.append(
                Box(left, y, width, 0, 6, fill, outline, 3 if tile.mark in _OUTLINES else 1)
            )
        self.shapes[behind:behind] = [box._replace(height=height) for box in boxes]
        return y + height

    def _flow(self, words: Iterable[_Word], x: int, y: int, width: int) -> int:
        size, used = self.size, 0
        for word in words:
            inset = size // 3 if word.fill else 0
            length = text_width(word.text, size) + 2 * inset
            if used and (word is _NEW_LINE or used + length > width):
                y, used = y + self.line_height, 0
            if word is _NEW_LINE:
                continue
            left, middle = x + used, y + self.line_height // 2
            if word.fill:
                height = self.line_height - 3
                self.shapes.append(Box(left, y + 1, length, height, 5, word.fill, word.outline))
            self.shapes.append(Label(left + inset, middle, word.text, size, word.color))
            if word.is_struck:
                self.shapes.append(Box(left + 2, middle, length - 4, 0, 0, MUTED, MUTED))
            used += length + size // 3
        return y + self.line_height * (used > 0)


def _words(text: str, color: str = INK) -> list[_Word]:
    return [_Word(word, color) for word in text.split()]


def _pawn(seat: int) -> _Word:
    fill, color = canvas.PAWNS[seat]
    return _Word(f" {seat} ", color, fill, INK)


def _chip(chip: Chip) -> _Word:
    if chip.mark == "held":
        return _Word(chip.label, WHITE, canvas.BLUE, canvas.BLUE)
    outline = canvas.TONES.get(chip.tone, FAINT if chip.mark else MUTED)
    return _Word(chip.label, MUTED if chip.mark else INK, WHITE, outline, chip.mark == "dead")


def _tile_words(tile: Tile, is_narrow: bool) -> Iterator[_Word]:
    """A seat's facts run on in one paragraph, since there may be nine seats."""
    if tile.seat is not None:
        yield _pawn(tile.seat)
    yield from _words(tile.title)
    yield from [_NEW_LINE] * (is_narrow and bool(tile.note))
    yield from _words(tile.note, MUTED)
    yield from [_NEW_LINE] * (is_narrow and bool(tile.note))
    if tile.badge:
        yield _Word(tile.badge, INK, canvas.PAPER, FAINT)
    yield from map(_pawn, tile.pawns)
    for row in tile.rows:
        yield from [_NEW_LINE] * (not row.label)
        yield from _words(row.label, MUTED)
        yield from map(_chip, row.chips)
