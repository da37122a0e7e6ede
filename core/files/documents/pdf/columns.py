"""Puts a page's words in reading order, by dividing it at the gutters between columns of prose."""

import re
from itertools import pairwise

from core.files.documents.pdf.geometry import Interval, Word, merged
from core.files.documents.pdf.lines import WIDE, Line, lines_of
from core.files.documents.splitting import width

NARROWEST = 8  # times the font's size; a narrower column is a table's
SHORTEST = 18  # letters in a full line of prose
MAX_DEPTH = 20

_CLAUSE_MARK = re.compile("[，。、；,.،]")


def regions(words: list[Word], depth: int = 0) -> list[list[Line]]:
    """Return the lines of each part of the page that is read from top to bottom, in the order of reading."""
    lines = lines_of(words)
    found = _find_columns(lines) if depth < MAX_DEPTH else None
    if not found:
        return [lines] if lines else []
    start, end, x = found
    beside = _words(lines[start:end])
    left, right = [word for word in beside if word.x < x], [word for word in beside if word.x >= x]
    parts = _words(lines[:start]), left, right, _words(lines[end:])
    return [region for part in parts for region in regions(part, depth + 1)]


def _find_columns(lines: list[Line]) -> tuple[int, int, float] | None:
    """Return the range of lines that a gutter runs through, and its x."""
    taken = [_stretches(line) for line in lines]
    gutters: list[tuple[int, int, Interval]] = []
    for index in range(len(lines) - 1):
        least = WIDE * lines[index].size
        # Two lines are looked at together, because the lines of two columns need not be level.
        for (_, low), (high, _) in pairwise(merged(taken[index] + taken[index + 1], least)):
            if not any(index < end and gap[0] < high and low < gap[1] for _, end, gap in gutters):
                end, gap = _follow(taken, range(index, len(lines)), (low, high), least)
                above, gap = _follow(taken, range(index, -1, -1), gap, least)
                gutters.append((above, end + 1, gap))
    for start, end, gap in sorted(gutters, key=lambda gutter: gutter[0] - gutter[1]):
        x = sum(gap) / 2
        spans = merged([span for line in taken[start:end] for span in line], WIDE * lines[start].size / 2)
        if prose := _prose_beside(lines[start:end], spans, x):
            return *_trimmed(lines, range(start, end), prose, x), x
    return None


def _stretches(line: Line) -> list[Interval]:
    """Return where a line has text. The spaces of a justified line are no gutters, however wide they are."""
    space = line.gaps[len(line.gaps) // 3] if len(line.gaps) > 4 else 0
    return merged([(word.left, word.right) for word in line.words], max(WIDE * line.size, 1.1 * space))


def _follow(taken: list[list[Interval]], indexes: range, gap: Interval, least: float) -> tuple[int, Interval]:
    """Return the last of these lines through which the gap stays open, and what is left of the gap."""
    last = indexes[0]
    for index in indexes:
        edges = [(gap[0], gap[0]), *(span for span in taken[index] if span[0] < gap[1] and gap[0] < span[1])]
        free = [(low, high) for (_, low), (high, _) in pairwise([*edges, (gap[1], gap[1])]) if high - low >= least]
        if not free:
            break
        last, gap = index, free[-1]
    return last, gap


def _prose_beside(lines: list[Line], spans: list[Interval], x: float) -> list[Line]:
    """Return the lines of prose on either side of x, or none if these are the columns of a table."""
    size = sorted(line.size for line in lines)[len(lines) // 2]
    wide = []
    for low, high in spans:
        if high - low >= NARROWEST * size:
            wide.append((low, high))
        elif sum(any(low <= word.left <= high for word in line.words) for line in lines) > max(1, len(lines) / 5):
            return []
    before, after = [span for span in wide if span[1] < x], [span for span in wide if span[0] > x]
    if not before or not after:
        return []
    left, right = _prose(lines, before[-1]), _prose(lines, after[0])
    is_even = before[-1][1] - before[-1][0] > 0.8 * (after[0][1] - after[0][0])
    # Labels on the left, each beside its description, are read across.
    return left + right if left or (is_even and len(right) > len(lines) / 2) else []


def _prose(lines: list[Line], span: Interval) -> list[Line]:
    """Return the lines in a column whose sentence runs on from one to the next, if there are enough of them."""
    column = lines_of([word for word in _words(lines) if span[0] <= word.left <= span[1]])
    running = []
    for line, following in pairwise(column):
        first = following.text[0]
        is_full = width(line.text) >= SHORTEST and line.right - line.left > 0.6 * (span[1] - span[0])
        has_no_case = first.isalpha() and not first.isupper() and _CLAUSE_MARK.search(line.text + following.text)
        is_flush = following.left - span[0] < 3 * line.size
        if is_full and is_flush and (first.islower() or has_no_case):
            running += [line, following]
    return running if len(running) / 2 >= max(2, len(column) / 6) else []


def _trimmed(lines: list[Line], band: range, prose: list[Line], x: float) -> tuple[int, int]:
    """Leave out what lies across the page above and below the prose, such as a table with a gap in its middle."""
    top, bottom = min(line.y for line in prose), max(line.y for line in prose)
    start, end = band.start, band.stop
    for index in band:
        line = lines[index]
        is_row = line.left < x < line.right and (len(_stretches(line)) > 2 or line.has_number)
        if line.y < top - line.size and (is_row or lines[index + 1].y - line.y > 3 * line.size):
            start = index + 1
        if line.y > bottom + line.size and (is_row or line.y - lines[index - 1].y > 3 * line.size):
            end = min(end, index)
    last = max(index for index in range(start, end) if lines[index].right > x or index == start)
    if last + 1 < end and lines[last + 1].y > max(bottom, lines[last].y + 1.7 * lines[last].size):
        end = last + 1  # a short line under all the columns
    return start, end


def _words(lines: list[Line]) -> list[Word]:
    return [word for line in lines for word in line.words]
