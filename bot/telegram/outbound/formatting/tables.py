"""Pipe tables, laid out for a phone. Read here because the parser drops the extra cells of a ragged row."""

import re
import unicodedata

from bot.telegram.outbound.formatting.inline import parse_inline
from bot.telegram.outbound.formatting.styled import StyledText, join
from core.text.language import display_width

PHONE_COLUMNS = 36
MAX_GROWTH = 20  # labels repeat on every row, so a freak table could otherwise fill thousands of messages

_GAP = "  "
_EMPTY = StyledText("")
_CELL_PIECE = re.compile(r"`[^`]*`|\\\||.")


def table_end(lines: list[str], start: int) -> int | None:
    """Return the index just past the table that begins at `start`, if one does."""
    divider = set(lines[start + 1]) if start + 1 < len(lines) else set()
    if "|" not in lines[start] or not {"|", "-"} <= divider <= set("|-: \t"):
        return None
    return next((end for end in range(start + 2, len(lines)) if "|" not in lines[end]), len(lines))


def layout_table(lines: list[str]) -> StyledText:
    header, divider, *body = [_cells(line) for line in lines]
    columns = max(map(len, [header, *body]))
    if (columns + len("".join(header))) * len(body) > MAX_GROWTH * sum(map(len, lines)):
        return StyledText("\n".join(lines))
    rows = [[parse_inline(cell) for cell in row] + [_EMPTY] * (columns - len(row)) for row in [header, *body]]
    widths = [max(1, *(_width(cell.text) for cell in column)) for column in zip(*rows, strict=True)]
    # A pre block can hold no other entity, and these two carry meaning.
    needs_marks = any(mark.kind in ("text_link", "strikethrough") for row in rows for c in row for mark in c.marks)
    if needs_marks or sum(widths) + len(_GAP) * (columns - 1) > PHONE_COLUMNS:
        return _labelled(rows[0], rows[1:])
    return _aligned(rows, widths, {index for index, cell in enumerate(divider) if index and re.fullmatch("-+:", cell)})


def _cells(line: str) -> list[str]:
    cells = [""]
    for piece in _CELL_PIECE.findall(line.strip().removeprefix("|")):
        if piece == "|":
            cells.append("")
        else:
            cells[-1] += piece.replace("\\|", "|")
    return [cell.strip() for cell in (cells[:-1] if len(cells) > 1 and not cells[-1] else cells)]


def _aligned(rows: list[list[StyledText]], widths: list[int], flush_right: set[int]) -> StyledText:
    def pad(index: int, text: str) -> str:
        padding = " " * (widths[index] - _width(text))
        return padding + text if index in flush_right else text + padding

    header, *body = [[cell.text for cell in row] for row in rows]
    header[0] = header[0] or "·"  # padding at the start of a message would be trimmed
    grid = [header, ["-" * width for width in widths], *body]
    lines = [_GAP.join(pad(index, text) for index, text in enumerate(row)).rstrip() for row in grid]
    return StyledText("\n".join(lines)).marked("pre")


def _labelled(header: list[StyledText], body: list[list[StyledText]]) -> StyledText:
    if not body:
        return join(header, "\n")
    blocks = []
    for row in body:
        pairs = zip(header, row, strict=True)
        lines = [join([label, cell], ": ") if label.text else cell for label, cell in pairs if label.text or cell.text]
        blocks.append(join([line.marked("bold") for line in lines[:1]] + lines[1:], "\n"))
    return join(blocks, "\n\n")


def _width(text: str) -> int:
    visible = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return display_width("".join(visible))
