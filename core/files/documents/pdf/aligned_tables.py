"""Finds the tables that have no lines, by the gaps that run down between their columns."""

import re
from functools import reduce
from itertools import pairwise
from statistics import median

from core.files.documents.pdf.geometry import Grid, Interval, merged, overlapping
from core.files.documents.pdf.lines import WIDE, Line, cell_text, is_number
from core.files.documents.splitting import width

# Distances from one line to the next, in times the font's size.
MAX_ROW_STEP = 4.0
MAX_WRAP_STEP = 1.6
SHORT_CELL = 25  # letters

_YEAR = re.compile(r"(19|20)\d\d")
_LIST_MARKER = re.compile(r"[^\w\s]|[(\[（]?\w{1,3}[.)\]）、]|\d+(\.\d+)+\.?|")
_LEADER = re.compile(r"(\. ?){5}")


def aligned_tables(lines: list[Line], before: Grid | None) -> list[Line | Grid]:
    """Return the lines, with a table in place of those that make one. It may go on from the table `before`."""
    blocks: list[Line | Grid | None] = list(lines)
    free = set(range(len(lines)))
    tried: set[int] = set()
    # A full line that agrees with its neighbours shows the columns best.
    for seed in sorted(free, key=lambda index: -_aligned_phrases(lines, index)):
        if seed in tried or len(lines[seed].phrases) < 2:
            continue
        start, end, columns = _grow(lines, seed, free)
        tried.update(range(start, end))
        if grid := _table(lines[start:end], columns, before if start < 4 else None):
            blocks[start:end] = [grid, *[None] * (end - start - 1)]
            free.difference_update(range(start, end))
    return [block for block in blocks if block]


def is_header(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) > 1 and not any(is_number(cell) and not _YEAR.fullmatch(cell) for cell in filled)


def _grow(lines: list[Line], seed: int, free: set[int]) -> tuple[int, int, list[Interval]]:
    """Return the range of lines around the seed that keep to the same columns, and those columns."""
    columns, end = _columns([lines[seed]]), seed + 1
    while end in free and _fits(lines[end], lines[end - 1], columns) and not _starts_another(lines, seed, end):
        columns = _widened(columns, lines[end])
        end += 1
    end = _without_notes(lines, range(seed, end), columns)
    start = _start(lines, seed, free, _columns(lines[seed:end]))
    return start, end, _columns(lines[seed:end] + lines[start:seed][::-1])


def _start(lines: list[Line], seed: int, free: set[int], columns: list[Interval]) -> int:
    """Return a table's first line: that of its header, if it has one."""
    start = index = seed
    while index - 1 in free and _fits(lines[index - 1], lines[index], columns):
        above, step = lines[index - 1], lines[index].y - lines[index - 1].y
        is_in_columns = all(len(overlapping(columns, *span)) == 1 for span in _spans(above))
        may_be_title = above.phrases[-1].left < columns[0][1]
        is_close = step < (0.9 if may_be_title else 1.35) * above.size
        is_wrapped = index == start and is_close and is_in_columns and not above.has_number
        has_header = any(
            _looks_like_header(line) and len(line.phrases) > len(columns) / 2 for line in lines[start:][:2]
        )
        if has_header and not is_wrapped:
            break
        columns = _widened(columns, above)
        index -= 1
        if is_wrapped or len(above.phrases) > 1:
            start = index
    return start


def _without_notes(lines: list[Line], band: range, columns: list[Interval]) -> int:
    """Return where a table ends: before the notes under it, and after the lines of its wrapped cells."""
    rows = [index for index in band if len(lines[index].phrases) > 1]
    usual = median([below.y - line.y for line, below in pairwise(lines[rows[0] : rows[-1] + 1])] or [0])
    while len(rows) > 1 and not lines[rows[-1]].has_number:
        last = lines[rows[-1]]
        is_apart = last.y - lines[rows[-1] - 1].y > 1.5 * usual and len(last.phrases) <= len(columns) / 2
        if not is_apart and 2 * _aligned_phrases(lines, rows[-1]) > len(last.phrases):
            break
        rows.pop()
    end = rows[-1] + 1
    while end < band.stop and len(lines[end].phrases) == 1:
        line, step = lines[end], lines[end].y - lines[end - 1].y
        is_wrapped = line.left > columns[0][1] or line.text[0].islower() or step < 0.85 * usual
        if not is_wrapped or step > MAX_WRAP_STEP * line.size:
            break
        end += 1
    return end


def _aligned_phrases(lines: list[Line], index: int) -> int:
    """Count a line's phrases that share an edge or their centre with one in the lines nearby."""
    line = lines[index]
    nearby = lines[max(0, index - 4) : index] + lines[index + 1 : index + 5]
    edges = set().union(*(other.edges for other in nearby))
    return sum(
        any((side, round(x) + error) in edges for side, x in enumerate(phrase.sides) for error in (0, -1, 1))
        for phrase in line.phrases
    )


def _spans(line: Line) -> list[Interval]:
    return [(phrase.left, phrase.right) for phrase in line.phrases]


def _columns(lines: list[Line]) -> list[Interval]:
    return reduce(_widened, lines, [])


def _widened(columns: list[Interval], line: Line) -> list[Interval]:
    for span in _spans(line):
        if len(overlapping(columns, *span)) < 2:
            columns = merged([*columns, span])
    return columns


def _fits(line: Line, neighbour: Line, columns: list[Interval]) -> bool:
    """Whether no phrase lies across two columns. A long label may, if its row's amount is in a column."""
    step = abs(line.y - neighbour.y) / line.size
    if step > MAX_ROW_STEP or (step > MAX_ROW_STEP / 2 and len(columns) > 2 and _has_page_number(line)):
        return False
    hits = [overlapping(columns, *span) for span in _spans(line)]
    numbers = [hit[0] for hit, phrase in zip(hits, line.phrases, strict=True) if len(hit) == 1 and phrase.is_number]
    across = sum(len(hit) > 1 for hit in hits)
    return not across or (across == 1 and bool(numbers) and len(columns) > 2 and _has_wide_gap(line))


def _has_page_number(line: Line) -> bool:
    """Whether the line looks like a page's header or footer: a title, and a small whole number."""
    return len(line.phrases) == 2 and any(each.text.isdigit() and len(each.text) < 4 for each in line.phrases)


def _has_wide_gap(line: Line) -> bool:
    return any(right.left - left.right > WIDE * line.size for left, right in pairwise(line.phrases))


def _looks_like_header(line: Line) -> bool:
    return is_header([phrase.text for phrase in line.phrases])


def _starts_another(lines: list[Line], seed: int, index: int) -> bool:
    """Whether this line is the header of another table: it is set apart from the numbers above it."""
    if index - seed < 2 or not _looks_like_header(lines[index]) or len(lines[index].phrases) < len(lines[seed].phrases):
        return False
    line, above = lines[index], lines[index - 1]
    is_apart = len(above.phrases) == 1 or line.y - above.y > 1.4 * (lines[seed + 1].y - lines[seed].y)
    return is_apart and any(row.has_number for row in lines[seed:index])


def _table(lines: list[Line], columns: list[Interval], before: Grid | None) -> Grid | None:
    cells = [_cells(line, columns) for line in lines]
    top, bottom = lines[0].y - lines[0].size / 2, lines[-1].y + lines[-1].size / 2
    grid = Grid(columns[0][0], top, columns[-1][1], bottom, _rows(lines, cells), columns)
    is_rest = any(map(is_number, grid.rows[0])) and any(map(_has_wide_gap, lines))
    is_page_header = len(lines) == 1 and _has_page_number(lines[0])
    if before and is_rest and not is_page_header and grid.in_columns(before.columns):
        return grid
    if is_header(grid.rows[0]):
        _join_under_headers(grid, lines[0].size)
    elif not any(map(_has_wide_gap, lines)):
        return None  # sentences of one pattern, whose figures happen to line up
    return grid if _is_table(grid, lines[0].size) and _is_aligned(lines, columns) else None


def _cells(line: Line, columns: list[Interval]) -> list[str]:
    held: list[list[Line]] = [[] for _ in columns]
    for phrase in line.phrases:
        pieces = [phrase]
        if len(overlapping(columns, phrase.left, phrase.right)) > 1 and is_number(phrase.words[-1].text):
            pieces = [Line([word]) for word in phrase.words]  # cells so full that only a space divides them
        for piece in pieces:
            before = sum(right < piece.left for _, right in columns)
            held[min(before, len(columns) - 1)].append(piece)
    return [_text(pieces) for pieces in held]


def _text(pieces: list[Line]) -> str:
    if len(pieces) > 1:
        return Line([word for piece in pieces for word in piece.words]).text
    return pieces[0].text if pieces else ""


def _rows(lines: list[Line], cells: list[list[str]]) -> list[list[str]]:
    """Join the lines of rows whose cells wrap."""
    steps = [0.0, *(below.y - line.y for line, below in pairwise(lines)), float("inf")]
    row_step = sorted(steps[:-1])[-1 - len(lines) // 4]
    filled = [sum(map(bool, row)) for row in cells]
    amounts = _numeric_columns([row for row in cells if sum(map(bool, row)) > 1], 1)
    has_amount = [any(is_number(row[column]) for column in amounts) for row in cells]
    rows, row_has_amount = [[cells[0]]], has_amount[0]
    for index, line in enumerate(lines[1:], 1):
        step = steps[index]
        is_close = step < MAX_WRAP_STEP * line.size and (has_amount[index] or steps[index + 1] > 0.85 * step)
        is_rest = not cells[index][0] or (len(line.phrases) == 1 and line.text[0].islower())
        follows_header = len(rows) == 1 and any(sum(map(bool, row)) > 1 for row in rows[0])
        has_own_amount = has_amount[index] and (row_has_amount or follows_header)
        is_whole_row = len(rows) > 1 and filled[index] > max(2, len(cells[0]) - 2) and filled[index - 1] > 2
        if is_close and not has_own_amount and not is_whole_row and (is_rest or step < 0.85 * row_step):
            rows[-1].append(cells[index])
            row_has_amount = row_has_amount or has_amount[index]
        else:
            rows.append([cells[index]])
            row_has_amount = has_amount[index]
    return [[cell_text(list(parts)) for parts in zip(*row, strict=True)] for row in rows]


def _numeric_columns(rows: list[list[str]], start: int) -> list[int]:
    """Return the columns, from this one on, that hold mostly numbers under their header."""
    body = rows[1:] if rows and is_header(rows[0]) else rows
    columns = list(enumerate(zip(*body, strict=True)))[start:]
    return [index for index, cells in columns if 2 * sum(map(is_number, cells)) > sum(map(bool, cells))]


def _join_under_headers(grid: Grid, size: float) -> None:
    """Join a column that has no header to its neighbour, as when the header is set left and its numbers right."""
    for index in range(len(grid.columns) - 1, 0, -1):
        pairs = [row[index - 1 : index + 1] for row in grid.rows]
        is_close = grid.columns[index][0] - grid.columns[index - 1][1] < WIDE * size / 2
        if not pairs[0][1] and (is_close or not any(all(pair) for pair in pairs)) and not _heads_next(grid, index):
            _join(grid, index)
    for index in range(len(grid.columns) - 1, 0, -1):
        if not grid.rows[0][index - 1] and not any(row[index] for row in grid.rows[1:]):
            _join(grid, index)


def _heads_next(grid: Grid, index: int) -> bool:
    """Whether this column's header is the next column, which holds nothing else."""
    following = [row[index + 1] for row in grid.rows if index + 1 < len(row)]
    return bool(following) and not any(following[1:]) and any(row[index - 1] for row in grid.rows[1:-1])


def _join(grid: Grid, index: int) -> None:
    grid.columns = [
        *grid.columns[: index - 1],
        (grid.columns[index - 1][0], grid.columns[index][1]),
        *grid.columns[index + 1 :],
    ]
    for row in grid.rows:
        row[index - 1 : index + 1] = [cell_text(row[index - 1 : index + 1])]


def _is_table(grid: Grid, size: float) -> bool:
    """Tell a table from a list, a table of contents, a diagram, or labels beside their values."""
    full = [row for row in grid.rows if sum(map(bool, row)) > 1]
    if len(full) < 2:
        return False
    start = 1 if all(_LIST_MARKER.fullmatch(row[0]) for row in full) else 0
    count = len(grid.columns) - start
    filled = [cell for row in full for cell in row if cell]
    share_filled = len(filled) / (len(full) * len(grid.columns))
    has_header = is_header(full[0])
    numeric = _numeric_columns(full, start + 1)
    with_numbers = sum(any(is_number(row[column]) for column in numeric) for row in full[has_header:])
    if 2 * with_numbers > len(full) - has_header:
        if len(full) == 2:
            return count > 2 and share_filled > 0.7 and not _LEADER.search(" ".join(full[0]))
        return share_filled > 0.4 and (has_header or not _LEADER.search(" ".join(full[0])))
    # With no numbers to go by, only short cells that are well apart make a table.
    is_apart = all(right - left > WIDE * size for (_, left), (right, _) in pairwise(grid.columns))
    is_short = median(map(width, filled)) <= SHORT_CELL and not any(cell[0] == "•" for cell in filled)
    return count > 2 and len(full) > 2 and share_filled > 0.8 and is_apart and is_short


def _is_aligned(lines: list[Line], columns: list[Interval]) -> bool:
    """Whether most columns have a straight edge or centre, which the gaps in justified prose do not."""
    if 2 * sum(map(_is_justified, lines)) >= len(lines):
        return False
    if len(lines) < 3:
        return True
    straight = 0
    for low, high in columns:
        phrases = [phrase for line in lines for phrase in line.phrases if low <= phrase.left <= high]
        sides = zip(*(phrase.sides for phrase in phrases), strict=True)
        straight += any(_mostly_equal(side, 0.3 * lines[0].size) for side in sides)
    return straight > 0.7 * len(columns)


def _is_justified(line: Line) -> bool:
    """Whether the line's words are evenly spaced, and a third of them are in lower case."""
    is_even = len(line.gaps) > 1 and line.gaps[-1] - line.gaps[0] < 0.05 * line.size
    return is_even and 3 * sum(word.text.islower() for word in line.words) >= len(line.words)


def _mostly_equal(values: tuple[float, ...], tolerance: float) -> bool:
    middle = sorted(values)[len(values) // 2]
    return sum(abs(value - middle) < tolerance for value in values) >= len(values) / 2
