"""Fits tables to an A4 page, for Word and PDF: by wrapping, turning the page, smaller type, and at last in parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.files.outputs.document import Document, Table, Text, unstyled
from core.text.language import display_width

A4, MARGIN = (595.3, 841.9), 56.7  # points
FONT_SIZES = (9.5, 8.5, 7.5)
PADDING = 5  # on each side of a cell
CHARACTER = 0.62  # a digit's width in a wide font, as a share of the font size; a Chinese character takes two
LONGEST_WORD, LONGEST_NUMBER, LONGEST_LINE = 14, 26, 60  # characters; anything longer may wrap


@dataclass(frozen=True)
class FittedTable:
    table: Table
    widths: list[float]
    font_size: float


def page_size(document: Document) -> tuple[float, float]:
    """Return A4, turned on its side if a table needs that."""
    short, long = A4
    needs = [sum(_narrowest(table, FONT_SIZES[1])) for table in document.tables]
    return (long, short) if max(needs, default=0) > short - 2 * MARGIN else (short, long)


def fit(table: Table, room: float) -> list[FittedTable]:
    """Return the table, or if it is too wide, parts of it that each repeat its first column."""
    for size in FONT_SIZES:
        if sum(_narrowest(table, size)) <= room:
            return [_spread(table, size, room)]
    size = FONT_SIZES[1]
    narrowest = _narrowest(table, size)
    parts = [[0]]
    for column in range(1, len(narrowest)):
        if sum(narrowest[x] for x in [*parts[-1], column]) > room:
            parts.append([0])
        parts[-1].append(column)
    return [_spread(_columns(table, part), size, room) for part in parts]


def _columns(table: Table, chosen: list[int]) -> Table:
    header, *rows = ([row[x] for x in chosen] for row in [table.header, *table.rows])
    return Table(header, rows, [table.right_aligned[x] for x in chosen])


def _spread(table: Table, size: float, room: float) -> FittedTable:
    """Share the room: first among the columns that would wrap, then equally."""
    narrowest = _narrowest(table, size)
    columns = zip(table.header, *table.rows, strict=True)
    widest = [_points(min(_longest(cells), LONGEST_LINE), size) for cells in columns]
    lacking = [max(0, wide - narrow) for wide, narrow in zip(widest, narrowest, strict=True)]
    spare = room - sum(narrowest)
    share = min(1, spare / sum(lacking)) if any(lacking) else 0
    extra = (spare - share * sum(lacking)) / len(narrowest)
    widths = [narrow + share * lack + extra for narrow, lack in zip(narrowest, lacking, strict=True)]
    return FittedTable(table, widths, size)


def _narrowest(table: Table, size: float) -> list[float]:
    """Return the width at which each column breaks no number and no ordinary word."""
    widths = []
    for is_right, (name, *cells) in zip(table.right_aligned, zip(table.header, *table.rows, strict=True), strict=True):
        words = [word for cell in [name, *cells] for word in unstyled(cell).split()]
        characters = min(max(map(display_width, words), default=1), LONGEST_WORD)
        if is_right:
            characters = max(characters, min(_longest(cells), LONGEST_NUMBER))
        widths.append(_points(characters, size))
    return widths


def _longest(cells: Sequence[Text]) -> int:
    return max((display_width(unstyled(cell)[:LONGEST_LINE]) for cell in cells), default=0)


def _points(characters: int, size: float) -> float:
    return (characters + 0.5) * CHARACTER * size + 2 * PADDING
