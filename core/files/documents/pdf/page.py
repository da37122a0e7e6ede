"""Decides which of a page's words a reader sees, and what on the page cannot be read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import groupby

from pypdfium2 import PdfPage

from core.files.documents.pdf.annotations import read_annotations, unread_annotations
from core.files.documents.pdf.geometry import Box, Word, merged, upright
from core.files.documents.pdf.graphics import THIN, Graphics, read_graphics
from core.files.documents.pdf.words import UNKNOWN, Ink, main_direction, read_words

PICTURE = 0.03  # of the page's area; a smaller picture is taken for a logo
MANY_CURVES = 30  # so many small ones are a chart, or letters that were turned into outlines
MAX_TICK_BOXES = 300
STAMP = 200  # characters; a scan may carry so many as a stamp or a page number


@dataclass
class Page:
    words: list[Word]
    rules: list[Box]
    remarks: list[str]  # their keys


def read_page(page: PdfPage) -> Page:
    text = page.get_textpage()
    turns = main_direction(text)
    paper = Box(*upright(turns, *page.get_bbox()))
    graphics = read_graphics(page, turns)
    by_ink = read_words(text, turns)
    backgrounds = graphics.images + graphics.fills
    words = by_ink[Ink.DARK] + [word for word in by_ink[Ink.WHITE] if any(box.holds(word) for box in backgrounds)]
    words += _ocr_layer(by_ink[Ink.NONE], words, graphics.images)
    words = [word for word in words if paper.holds(word) and (word.height >= 1 or word.sideways)]
    remarks = ["pdf.hidden_text"] * (len(words) < sum(map(len, by_ink.values())))
    if any(UNKNOWN in word.text for word in words):
        remarks.append("pdf.unknown_characters")
    words = [word for word in _drawn_once(words) if word.text.strip(UNKNOWN + " ")]
    values = read_annotations(page, turns, graphics)
    words = _mark_struck(words, graphics.rules) + values
    if any("~~" in word.text for word in words):
        remarks.append("document.struck")
    words += _tick_boxes(graphics, words)
    if words or "pdf.unknown_characters" not in remarks:
        remarks += _pictures(graphics, words, paper)
    return Page(words, graphics.rules, remarks + sorted(unread_annotations(page)))


def _ocr_layer(invisible: list[Word], visible: list[Word], images: list[Box]) -> list[Word]:
    """Return the invisible words that lie over a picture, and not over other text."""
    over_images = [word for word in invisible if any(image.holds(word) for image in images)]
    layer = [word for word in over_images if not any(other.holds(word) for other in visible)]
    return [replace(word, starts_run=False) for word in layer]  # OCR places every word by itself


def _drawn_once(words: list[Word]) -> list[Word]:
    """Leave out words that are drawn again at almost the same place, to look bold or cast a shadow."""
    kept = []
    seen: dict[tuple[str, int], list[Word]] = defaultdict(list)
    for word in words:
        near = min(0.2 * word.height, word.width / 2)
        band = int(word.top // 10)
        twins = (other for step in (-1, 0, 1) for other in seen.get((word.text, band + step), ()))
        if not any(abs(other.left - word.left) <= near and abs(other.top - word.top) <= near for other in twins):
            seen[word.text, band].append(word)
            kept.append(word)
    return kept


def _mark_struck(words: list[Word], rules: list[Box]) -> list[Word]:
    """Put ~~ around the characters that a line passes through. A line that runs on past the text is no strike."""
    lines = sorted((rule for rule in rules if rule.height <= THIN < rule.width), key=lambda rule: rule.y)
    heights = [line.y for line in lines]
    crossed: dict[int, list[Word]] = defaultdict(list)
    for word in words:
        margin = 0.2 * word.height
        for index in range(bisect_left(heights, word.y - margin), bisect_right(heights, word.y + margin)):
            if not word.sideways and any(lines[index].left < x < lines[index].right for x in word.centres):
                crossed[index].append(word)
    strikes: dict[int, list[Box]] = defaultdict(list)
    for index, under in crossed.items():
        line, size = lines[index], under[0].height
        text = merged([(word.left, word.right) for word in under], 2 * size)
        if len(text) == 1 and text[0][0] - size < line.left and line.right < text[0][1] + size:
            for word in under:
                strikes[id(word)].append(line)
    return [_struck(word, strikes[id(word)]) if id(word) in strikes else word for word in words]


def _struck(word: Word, lines: list[Box]) -> Word:
    characters = zip(word.text, word.centres, strict=False)
    text = ""
    for struck, run in groupby(characters, lambda pair: any(line.left < pair[1] < line.right for line in lines)):
        part = "".join(character for character, _ in run)
        text += f"~~{part}~~" if struck else part
    return replace(word, text=text)


def _tick_boxes(graphics: Graphics, words: list[Word]) -> list[Word]:
    """Return a word for each tick box that is drawn beside text. A plain coloured square is a chart's legend."""
    boxes: list[Word] = []
    for square in graphics.squares[:MAX_TICK_BOXES]:
        near = Box(square.left - 3 * square.width, square.top, square.right + 3 * square.width, square.bottom)
        beside = [
            word
            for word in words + boxes
            if near.top < word.y < near.bottom and word.left < near.right and near.left < word.right
        ]
        if not beside or any(word.left < square.x < word.right or square.holds(word) for word in beside):
            continue
        is_ticked = any(square.holds(curve) and curve.width < 2 * square.width for curve in graphics.curves)
        fills = [fill.width / square.width for fill in graphics.fills if square.holds(fill)]
        is_ticked = is_ticked or any(share < 0.9 for share in fills)
        if is_ticked or not any(share < 2 for share in fills):
            boxes.append(
                Word(square.left, square.top, square.right, square.bottom, "☑" if is_ticked else "☐", spaces=1)
            )
    return boxes


def _has_bars(fills: list[Box], words: list[Word]) -> bool:
    """Whether three empty bars of one thickness and different lengths start on one line, as in a bar chart."""
    rows: dict[tuple[str, int, int], dict[int, Box]] = defaultdict(dict)
    for bar in fills:
        rows["up", round(bar.bottom), round(bar.width)][round(bar.height)] = bar
        rows["right", round(bar.left), round(bar.height)][round(bar.width)] = bar
    charts = [bars.values() for bars in rows.values() if len(bars) > 2]
    return any(sum(not any(map(bar.holds, words)) for bar in bars) > 2 for bars in charts)


def _pictures(graphics: Graphics, words: list[Word], paper: Box) -> list[str]:
    if not words:
        return ["document.pages_without_text"]
    # Text over a picture is its OCR layer, or else the picture is a background.
    unread = [image for image in graphics.images if sum(len(word.text) for word in words if image.holds(word)) < STAMP]
    area = sum(box.area for box in unread + graphics.curves)
    if area > PICTURE * paper.area or len(graphics.curves) >= MANY_CURVES or _has_bars(graphics.fills, words):
        return ["pdf.pictures"]
    return []
