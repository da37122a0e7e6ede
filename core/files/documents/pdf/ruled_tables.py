"""Finds the tables whose cells are drawn with lines."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import pairwise

from core.files.documents.pdf.geometry import Box, Grid, Interval, Word, merged
from core.files.documents.pdf.graphics import THIN
from core.files.documents.pdf.lines import WIDE, Line, cell_text, is_number, lines_of

SNAP = 3.0  # points; lines that are closer are one line
LONGEST_REPEATED = 200  # characters of a merged cell
MAX_LINES = 1000  # in one direction; a page with more is a drawing

Cell = tuple[int, int]  # row and column
Rules = dict[float, list[Interval]]  # by position, the stretches that are drawn


def ruled_tables(words: list[Word], rules: list[Box], before: Grid | None) -> tuple[list[Grid], list[Word]]:
    """Return the tables, and the words outside them. One may go on from the table `before`."""
    across = _joined([(rule.y, (rule.left, rule.right)) for rule in rules if rule.height <= THIN < rule.width])
    down = _joined([(rule.x, (rule.top, rule.bottom)) for rule in rules if rule.width <= THIN < rule.height])
    if max(len(across), len(down)) > MAX_LINES:
        return [], words
    tables = []
    for horizontals, verticals in _connected(across, down):
        xs, ys = _positions(verticals, horizontals), _positions(horizontals, verticals)
        frame = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [word for word in words if frame.holds(word)]
        if inside and (rows := _rows(inside, xs, ys, _merges(xs, ys, horizontals, verticals))):
            used = [
                index
                for index in range(len(xs) - 1)
                if xs[index + 1] - xs[index] > 3 * SNAP or any(row[index] for row in rows)
            ]
            rows = [[row[index] for index in used] for row in rows]
            columns = [(xs[index] + SNAP, xs[index + 1] - SNAP) for index in used]
            grid = Grid(xs[0], ys[0], xs[-1], ys[-1], rows, columns, is_ruled=True)
            if len(rows) == 1 and sum(map(bool, rows[0])) < 3 and not (before and grid.in_columns(before.columns)):
                continue  # two boxes side by side
            tables.append(grid)
            words = [word for word in words if not frame.holds(word)]
    return tables, words


def _joined(rules: list[tuple[float, Interval]]) -> list[tuple[float, Interval]]:
    """Join the pieces in which a line was drawn."""
    pieces: Rules = {}
    position = float("-inf")
    for at, stretch in sorted(rules):
        if at - position > SNAP:
            position = at
        pieces.setdefault(position, []).append(stretch)
    return [(at, stretch) for at, stretches in pieces.items() for stretch in merged(stretches, SNAP)]


def _connected(across: list[tuple[float, Interval]], down: list[tuple[float, Interval]]) -> list[tuple[Rules, Rules]]:
    """Return the horizontal and vertical lines of each set that meet one another, the narrowest set first."""
    groups: list[tuple[set[int], set[int]]] = []
    for index, (x, (top, bottom)) in enumerate(down):
        met = {
            other
            for other, (y, (left, right)) in enumerate(across)
            if top - 2 * SNAP < y < bottom + SNAP and left - 2 * SNAP < x < right + SNAP
        }
        linked = [group for group in groups if group[0] & met]
        groups = [group for group in groups if not group[0] & met]
        groups.append((met.union(*(group[0] for group in linked)), {index}.union(*(group[1] for group in linked))))
    sets = [(_by_position(across, rows), _by_position(down, columns)) for rows, columns in groups if len(rows) > 1]
    return sorted(sets, key=lambda pair: max(pair[1]) - min(pair[1]))


def _by_position(lines: list[tuple[float, Interval]], indexes: set[int]) -> Rules:
    rules: Rules = defaultdict(list)
    for index in indexes:
        rules[lines[index][0]].append(lines[index][1])
    return dict(rules)


def _positions(rules: Rules, crossing: Rules) -> list[float]:
    """Return where the lines are. A table with no outer border ends where the crossing lines do."""
    positions = sorted(rules)
    ends = [end for stretches in crossing.values() for stretch in stretches for end in stretch]
    if min(ends) < positions[0] - 3 * SNAP:
        positions.insert(0, min(ends))
    if max(ends) > positions[-1] + 3 * SNAP:
        positions.append(max(ends))
    return positions


def _merges(xs: list[float], ys: list[float], horizontals: Rules, verticals: Rules) -> dict[Cell, Cell]:
    """Map each cell to the top left cell of those that no line divides it from."""
    first: dict[Cell, Cell] = {}
    for row, (top, bottom) in enumerate(pairwise(ys)):
        for column, (left, right) in enumerate(pairwise(xs)):
            if column and not any(low < (top + bottom) / 2 < high for low, high in verticals[left]):
                first[row, column] = first[row, column - 1]
            elif row and not any(low < (left + right) / 2 < high for low, high in horizontals[top]):
                first[row, column] = first[row - 1, column]
            else:
                first[row, column] = row, column
    return first


def _rows(words: list[Word], xs: list[float], ys: list[float], first: dict[Cell, Cell]) -> list[list[str]]:
    """Return the text of the cells, or nothing if the lines are not those of a table's every row and column."""
    if len(xs) < 3 or not _is_grid(first):
        return []
    held: dict[Cell, list[Word]] = defaultdict(list)
    for word in words:
        row, column = max(bisect_left(ys, word.y) - 1, 0), min(bisect_right(xs, word.x), len(xs) - 1) - 1
        held[first[row, column]].append(word)
    cells = {cell: lines_of(inside) for cell, inside in held.items()}
    if len({column for _, column in cells}) < 2 or _lacks_lines(list(cells.values()), len(ys) - 1):
        return []
    texts = {cell: _text(lines, xs[cell[1]], xs[cell[1] + 1]) for cell, lines in cells.items()}
    rows = []
    for row in sorted({row for row, _ in cells}):
        rows.append([_shown(texts, (row, column), first[row, column]) for column in range(len(xs) - 1)])
    return rows


def _is_grid(first: dict[Cell, Cell]) -> bool:
    """Whether the cells are rectangles that mostly line up, unlike the boxes of a diagram or a form."""
    slots: dict[Cell, list[Cell]] = defaultdict(list)
    for slot, cell in first.items():
        slots[cell].append(slot)
    for (top, left), held in slots.items():
        rows, columns = zip(*held, strict=True)
        if len(held) != (max(rows) - top + 1) * (max(columns) - left + 1):
            return False
    return len(slots) >= 0.4 * len(first)


def _text(lines: list[Line], left: float, right: float) -> str:
    """Return a cell's text. A word that fills the cell, with a few letters under it and no space, was broken there."""
    parts = [lines[0].text]
    for line, rest in pairwise(lines):
        room = (right - line.right) - (line.left - left)  # beyond the cell's padding
        is_full = len(line.words) == 1 and abs(room) < 0.7 * line.size and line.left - left < line.size
        is_ending = len(rest.text) <= 4 and rest.text.islower() and not rest.words[0].spaces
        # A browser makes a column exactly as wide as its longest word, and breaks none.
        if is_full and is_ending and abs(room) > 0.02 * line.size:
            parts[-1] += rest.text
        else:
            parts.append(rest.text)
    return cell_text(parts)


def _shown(texts: dict[Cell, str], cell: Cell, first: Cell) -> str:
    """A merged label is repeated in each of its rows, but an amount counts once."""
    text = texts.get(first, "")
    is_label = len(text) <= LONGEST_REPEATED and not is_number(text)
    return text if cell == first or (cell[1] == first[1] and is_label) else ""


def _lacks_lines(cells: list[list[Line]], rows: int) -> bool:
    """Whether numbers share a cell, as on a statement with lines between its columns but none between its rows."""
    several = [lines for lines in cells if " " in cell_text([line.text for line in lines])]
    stacked = max((sum(line.has_number for line in lines) for lines in several), default=0)
    side_by_side = sum(
        left.is_number and right.is_number and right.left - left.right > WIDE * line.size
        for lines in cells
        for line in lines
        for left, right in pairwise(line.phrases)
    )
    return stacked > max(1, rows - 2) or side_by_side > max(1, rows / 3)
