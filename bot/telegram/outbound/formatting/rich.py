"""Styled text as the blocks of a rich message.

Telegram parses nothing in `blocks`, unlike in `markdown` and `html`, so a model's text cannot become a picture, a
formula or a tag.
"""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it.common.normalize_url import normalizeLink

from bot.telegram.outbound.formatting.inline import is_web_address
from bot.telegram.outbound.formatting.styled import STRUCTURE, Mark, StyledText, Table
from bot.views.chat_message import utf16_length
from core.checks.citations import addresses
from core.domain.messages import Json

MAX_CHARACTERS = 32_768
MAX_BLOCKS = 500  # the rows of tables are counted too, to be safe
MAX_COLUMNS = 20

_QUOTES = ("blockquote", "expandable_blockquote")
_BLOCKS = (*_QUOTES, *STRUCTURE, "pre")
_PARAGRAPH = re.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")  # lines up to a blank one


def rich_message(styled: StyledText) -> Json | None:
    """Return the InputRichMessage, or None if the text has no table or heading, or is beyond Telegram's limits."""
    if not any(mark.kind in STRUCTURE for mark in styled.marks) or utf16_length(styled.text) > MAX_CHARACTERS:
        return None
    if any(mark.table and len(mark.table.rows[0]) > MAX_COLUMNS for mark in styled.marks):
        return None
    blocks = _blocks(styled.text, 0, len(styled.text), _outermost_first(styled.marks))
    if not blocks or _count(blocks) > MAX_BLOCKS:
        return None
    # Detection would turn a model's "@name" into a mention.
    return {"blocks": blocks, "skip_entity_detection": True}


def _outermost_first(marks: Sequence[Mark]) -> list[Mark]:
    return sorted((mark for mark in marks if mark.start < mark.end), key=lambda mark: (mark.start, -mark.end))


def _inside(marks: list[Mark], start: int, end: int) -> list[Mark]:
    return [mark for mark in marks if start <= mark.start and mark.end <= end]


def _count(blocks: list[Json]) -> int:
    return sum(1 + len(block.get("cells", [])) + _count(block.get("blocks", [])) for block in blocks)


def _blocks(text: str, start: int, end: int, marks: list[Mark]) -> list[Json]:
    blocks = []
    for index, mark in enumerate(marks):
        if mark.kind in _BLOCKS and mark.start >= start and text[mark.start : mark.end].strip():
            blocks += _paragraphs(text, start, mark.start, marks)
            blocks.append(_block(text, mark, _inside(marks[index + 1 :], mark.start, mark.end)))
            start = mark.end
    return blocks + _paragraphs(text, start, end, marks)


def _paragraphs(text: str, start: int, end: int, marks: list[Mark]) -> list[Json]:
    ranges = (found.span() for found in _PARAGRAPH.finditer(text, start, end))
    return [{"type": "paragraph", "text": _inline(text, *span, _inside(marks, *span))} for span in ranges]


def _block(text: str, mark: Mark, inner: list[Mark]) -> Json:
    if mark.table:
        return _table(mark.table)
    if mark.kind in _QUOTES:
        return {"type": "blockquote", "blocks": _blocks(text, mark.start, mark.end, inner)}
    if mark.kind == "pre":
        return {"type": "pre", "text": text[mark.start : mark.end], **mark.details}
    size = min(int(mark.details["level"]) + 2, 6)  # sizes 1 and 2 are too large for a chat
    inner = [each for each in inner if each.kind != "bold"]
    return {"type": "heading", "size": size, "text": _inline(text, mark.start, mark.end, inner)}


def _table(table: Table) -> Json:
    cells = []
    for number, row in enumerate(table.rows):
        cells.append(
            [
                {
                    "text": _inline(cell.text, 0, len(cell.text), _outermost_first(cell.marks)),
                    "align": "right" if flush_right else "left",
                    "valign": "top",
                    **({"is_header": True} if number == 0 else {}),
                }
                for cell, flush_right in zip(row, table.flush_right, strict=True)
            ]
        )
    return {"type": "table", "cells": cells, "is_bordered": True, "is_striped": True}


def _inline(text: str, start: int, end: int, marks: list[Mark], *, find_links: bool = True) -> Any:
    """Return a RichText: a string, a styled object, or a list of those."""
    pieces: list[Any] = []
    for index, mark in enumerate(marks):
        if mark.start < start or mark.kind in _BLOCKS:
            continue
        pieces += _plain(text[start : mark.start], find_links)
        inner = _inside(marks[index + 1 :], mark.start, mark.end)
        may_link = find_links and mark.kind not in ("text_link", "code")
        content = _inline(text, mark.start, mark.end, inner, find_links=may_link)
        pieces.append({"type": "url" if mark.kind == "text_link" else mark.kind, "text": content, **mark.details})
        start = mark.end
    pieces += _plain(text[start:end], find_links)
    return pieces[0] if len(pieces) == 1 else pieces or ""


def _plain(text: str, find_links: bool) -> list[Any]:
    """Return the text with its web addresses as links, since Telegram is told to detect nothing."""
    pieces: list[Any] = []
    for address in addresses(text) if find_links else []:
        url = normalizeLink(address)
        if is_web_address(url):
            before, _, text = text.partition(address)
            pieces += [before, {"type": "url", "text": address, "url": url}]
    return [piece for piece in [*pieces, text] if piece]
