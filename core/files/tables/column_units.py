"""Gives the columns of numbers the unit that a note or their name states. No figure is rescaled."""

import re
from collections import defaultdict
from collections.abc import Collection

from core.domain.files import Remark
from core.files.reports.vocabulary import role_of_name
from core.files.tables.cell_kinds import KEY_NAME
from core.files.tables.column_shapes import Reading
from core.files.tables.grid import Grid, line_in
from core.files.tables.header import Header
from core.files.tables.notes import first_few, shorten
from core.files.tables.unit_notes import is_money, is_unit_note, split_unit, stated_units, with_scale

EDGE_ROWS = 5  # at each end of the data, where a note may stand
MONEY_ROLES = ("", "sales", "amount", "cost", "profit", "charge", "balance", "price")
OTHER_ROLES = ("", "quantity", "balance", "measurement", "amount")
OWN_UNIT = re.compile(r"(?i)[%％‰]|per share|\beps\b|每股|[(（][\u4e00-\u9fff/]*[人个件台次吨天年月股米家户][)）]")
PLACE_IN_A_SERIES = re.compile(
    r"(?i)(fiscal |calendar )?(year|yr|fy|quarter|qtr|month|week|day|hour|date|time)|.*\b(number|num)|notes?"
    r"|[年月日周]|[年月]度|季度|周次|星期|日期|时间|行次|附注"
)
YEAR = re.compile(r"(?i)(fy ?)?(19|20)\d\d年?度?")


def take_unit_notes(grid: Grid, header: Header) -> list[str]:
    """Return the texts around the table that may state its unit, and remove those that are rows of their own."""
    titles = [" ".join(row.texts) for row in header.titles]
    title_cells = [cell for row in header.titles for cell in row.texts]
    return [*grid.captions, *titles, *title_cells, *_notes_in_header(header), *_take_note_rows(grid, header)]


def _notes_in_header(header: Header) -> list[str]:
    """Return the header's cells that speak of the whole table, and not of their own column."""
    notes = []
    for row in header.rows:
        if header.kinds[0] != "number" and _states_a_scale(row.cells[0]):
            notes.append(row.cells[0])
        for cell, kind in zip(row.cells, header.kinds, strict=True):
            if is_unit_note(cell) and (kind != "number" or len(row.texts) == 1):
                notes.append(cell)
    return notes


def _take_note_rows(grid: Grid, header: Header) -> list[str]:
    """Return the notes among the first and last rows of data. Those that say nothing but a unit are removed."""
    if not header.rows or len(header.rows[-1].texts) < 2:
        return []
    data = f"line >= {header.first_line}"
    edges = grid.rows(data, EDGE_ROWS) + grid.rows(data, EDGE_ROWS, "line DESC")
    lone = {row.line: row.texts[0] for row in edges if len(row.texts) == 1 and not row.has_value}
    if lines := [line for line, text in lone.items() if is_unit_note(text)]:
        grid.db.execute(f"DELETE FROM grid WHERE {line_in(lines)}")
    return [text for line, text in lone.items() if line in lines or _states_a_scale(text)]


def _states_a_scale(text: str) -> bool:
    return any(map(_scale, stated_units(text)))


def column_units(
    grid: Grid, notes: list[str], names: dict[str, str], numbers: dict[str, Reading], scaled: Collection[str]
) -> dict[str, str]:
    """Return the unit of each column of numbers. The cells of the columns in `scaled` have a scale of their own."""
    units = {column: reading.unit for column, reading in numbers.items()}
    undecided = {}
    for column, unit in units.items():
        in_name = stated_units(names[column])
        if column in grid.shortened:
            grid.notes.add("shortened", column=names[column])
        elif column in scaled or unit in ("%", "h"):
            continue
        elif len(in_name) == 1 and _scale(in_name[0]):
            units[column] = _combined(unit, in_name[0])
        elif not in_name and not OWN_UNIT.search(names[column]):
            undecided[column] = numbers[column]
    return units | _from_notes(grid, notes, names, undecided)


def _from_notes(grid: Grid, notes: list[str], names: dict[str, str], undecided: dict[str, Reading]) -> dict[str, str]:
    """Return the units that the notes give to the columns, and say so."""
    notes = [note for note in notes if stated_units(note)]
    if not (notes and undecided):
        return {}
    stated = stated_units(", ".join(dict.fromkeys(unit for note in notes for unit in stated_units(note))))
    given, columns_by_unit = {}, defaultdict(list)
    for column, reading in undecided.items():
        if unit := _fitting(stated, names[column], reading):
            given[column] = unit
            columns_by_unit[unit].append(shorten(names[column]))
    if given:
        text = "; ".join(f"{unit} ({first_few(columns)})" for unit, columns in columns_by_unit.items())
        grid.notes.add("units", units=Remark(text, text))  # a plain string would be cut short
    elif not set(stated) <= {reading.unit for reading in undecided.values()}:
        grid.notes.add("unit_unplaced", example=_shortest_part(notes[0]))
    return given


def _shortest_part(note: str) -> str:
    """Return the note from where it starts to speak of units, since a long one is cut short."""
    start = re.search(r"(?i)\w{0,2}[单單]位[:：]|\bin ", note)
    return note[start.start() :] if start else note


def _scale(unit: str) -> str:
    return split_unit(unit)[0]


def _role(name: str, type_: str) -> str:
    """Return what the column holds, or "" if it may hold amounts of any kind, as "Last year" and 门店销售 may."""
    if KEY_NAME.search(name) or PLACE_IN_A_SERIES.fullmatch(name):
        return "identifier"
    role = role_of_name(YEAR.sub(" ", name))
    is_id = type_ == "BIGINT" and (name.isascii() or role_of_name(name[-2:]) == "identifier")
    return "" if role == "calendar" or (role == "identifier" and not is_id) else role


def _fitting(stated: list[str], name: str, reading: Reading) -> str:
    """Return the one stated unit that suits a column of this name, or "" if none or several do."""
    role, own = _role(name, reading.type), reading.unit
    fitting = []
    for unit in stated:
        is_bare_scale = not split_unit(unit)[1]
        if role in (MONEY_ROLES if is_money(unit) or is_bare_scale else OTHER_ROLES):
            fitting.append(unit)
    if len(fitting) != 1 or own == "mixed":
        return ""
    combined = _combined(own, fitting[0])
    return "" if combined == own else combined


def _combined(own: str, stated: str) -> str:
    """Return the unit of cells that are written with `own`, such as $, under a note such as "in thousands"."""
    scale, unit = split_unit(stated)
    if not own:
        return stated
    return with_scale(own, scale) if unit in ("", own) and own != "mixed" else own
