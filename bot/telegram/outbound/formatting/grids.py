"""Fits a table's cells into monospace grids that are no wider than a phone."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from core.text.language import CJK, display_width

PHONE_COLUMNS = 34

_BREAK = re.compile(rf"(?<! )(?= )|(?<=[{CJK}，、])(?=[{CJK}])")  # before a space, or within Chinese


@dataclass(frozen=True)
class Column:
    cells: Sequence[str]  # the heading first
    flush_right: bool  # numbers, which are never broken


def grids(columns: list[Column]) -> list[str]:
    """Return one grid, or several that each repeat the first column, or none if the cells are too long for that."""
    if whole := _grid(columns):
        return [whole]
    first, *rest = columns
    for count in range(2, (len(rest) + 1) // 2 + 1):  # about two columns a grid at least, or a list is shorter
        cuts = [len(rest) * number // count for number in range(count + 1)]
        parts = [_grid([first, *rest[cuts[n] : cuts[n + 1]]]) for n in range(count)]
        if all(parts):
            return parts
    return []


def _grid(columns: list[Column]) -> str:
    """Narrow the gaps, then wrap the headings, then wrap cells of text to two lines. Return "" if it does not fit."""
    if 2 * len(columns) - 1 > PHONE_COLUMNS:
        return ""
    for heading_lines, cell_lines in ((1, 1), (2, 1), (3, 2)):
        narrowest = [_narrowest(column, heading_lines, cell_lines) for column in columns]
        for gap in (2, 1):
            room = PHONE_COLUMNS - gap * (len(columns) - 1)
            if sum(narrowest) <= room:
                return _drawn(columns, _widened(columns, narrowest, room), gap)
    return ""


def _narrowest(column: Column, heading_lines: int, cell_lines: int) -> int:
    heading, *cells = column.cells
    lines = 1 if column.flush_right else cell_lines
    return max(1, _least_width(heading, heading_lines), *(_least_width(cell, lines) for cell in cells))


def _least_width(text: str, lines: int) -> int:
    whole = _width(text)
    if lines > 1 and whole <= lines * PHONE_COLUMNS:
        for width in range(max(whole // lines, 1), min(whole, PHONE_COLUMNS)):
            wrapped = _wrapped(text, width)
            if len(wrapped) <= lines and max(map(_width, wrapped)) <= width:
                return width
    return whole


def _widened(columns: list[Column], widths: list[int], room: int) -> list[int]:
    """Give the spare room to the columns that it keeps from wrapping, those that need least first."""
    widths = list(widths)
    lacking = [max(1, *map(_width, column.cells)) - width for column, width in zip(columns, widths, strict=True)]
    for index in sorted(range(len(widths)), key=lacking.__getitem__):
        widths[index] += min(lacking[index], room - sum(widths))
    return widths


def _wrapped(text: str, width: int) -> list[str]:
    """Break between words. Later lines are indented, so that they do not look like rows."""
    if _width(text) <= width:
        return [text]
    lines = [""]
    for word in _BREAK.split(text):
        if lines[-1] and _width(lines[-1] + word) > width:
            lines.append(f" {word.lstrip()}")
        else:
            lines[-1] += word
    return lines


def _drawn(columns: list[Column], widths: list[int], gap: int) -> str:
    header, *body = zip(*(column.cells for column in columns), strict=True)
    lines = []
    for row in [header, tuple("-" * width for width in widths), *body]:
        for texts in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            lines.append((" " * gap).join(map(_padded, texts, widths, columns)).rstrip())
    return "\n".join(lines)


def _padded(text: str, width: int, column: Column) -> str:
    padding = " " * (width - _width(text))
    return padding + text if column.flush_right else text + padding


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return display_width("".join(visible))
