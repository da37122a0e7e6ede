"""Pipe tables, laid out for a phone. Read here because the parser drops the extra cells of a ragged row."""

import re

from bot.telegram.outbound.formatting.grids import Column, grids
from bot.telegram.outbound.formatting.inline import parse_inline
from bot.telegram.outbound.formatting.styled import Mark, StyledText, Table, join

MAX_GROWTH = 20  # labels repeat on every row, so a freak table could otherwise fill thousands of messages

_EMPTY = StyledText("")
_CELL_PIECE = re.compile(r"`[^`]*`|\\\||.")
_NUMBER = re.compile(r"[-+−(]?[$¥￥€£]?[-+−]?\d[\d,. ]*+[%kKMB万亿元]{0,2}\)?|[-–—]?")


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
    marked_right = {index for index, cell in enumerate(divider) if re.fullmatch("-+:", cell)}
    flush_right = [
        index > 0 and (index in marked_right or all(_NUMBER.fullmatch(row[index].text) for row in rows[1:]))
        for index in range(columns)
    ]
    table = Table(rows, flush_right)
    laid_out = _aligned(table) or _labelled(rows[0], rows[1:])
    if not body:  # Telegram drops the links of a rich table that has only one row
        return laid_out
    return StyledText(laid_out.text, (Mark("table", 0, len(laid_out.text), table=table), *laid_out.marks))


def _cells(line: str) -> list[str]:
    cells = [""]
    for piece in _CELL_PIECE.findall(line.strip().removeprefix("|")):
        if piece == "|":
            cells.append("")
        else:
            cells[-1] += piece.replace("\\|", "|")
    return [cell.strip() for cell in (cells[:-1] if len(cells) > 1 and not cells[-1] else cells)]


def _aligned(table: Table) -> StyledText | None:
    # A pre block can hold no other entity, and these two carry meaning.
    if any(mark.kind in ("text_link", "strikethrough") for row in table.rows for cell in row for mark in cell.marks):
        return None
    texts = [[cell.text for cell in row] for row in table.rows]
    texts[0][0] = texts[0][0] or "·"  # padding at the start of a message would be trimmed
    drawn = grids(list(map(Column, zip(*texts, strict=True), table.flush_right)))
    return StyledText("\n\n".join(drawn)).marked("pre") if drawn else None


def _labelled(header: list[StyledText], body: list[list[StyledText]]) -> StyledText:
    """Return a line for each row, in which each cell follows its heading."""
    if not body:
        return join(header, " · ")
    lines = []
    for row in body:
        pairs = zip(header, row, strict=True)
        cells = [join([label, cell], ": ") if label.text else cell for label, cell in pairs if label.text or cell.text]
        lines.append(join([cell.marked("bold") for cell in cells[:1]] + cells[1:], " · "))
    return join(lines, "\n")
