"""Gives the columns of numbers the unit that a note or their name states. No figure is rescaled."""

import re
from collections.abc import Collection

from core.domain.files import Remark
from core.files.reports.vocabulary import role_of_name
from core.files.tables.column_shapes import Reading
from core.files.tables.grid import Grid, line_in
from core.files.tables.header import Header
from core.files.tables.notes import first_few, shorten
from core.files.tables.unit_notes import is_money, is_unit_note, split_unit, stated_units, with_scale

EDGE_ROWS = 5  # at each end of the data, where a note may stand
MONEY_ROLES = ("", "sales", "amount", "cost", "profit", "charge", "balance", "price")
OTHER_ROLES = ("", "quantity", "balance", "measurement", "amount")
OWN_UNIT = re.compile(r"(?i)[%％‰]|per share|\beps\b|每股|[(（][\u4e00-\u9fff/]*[人个件台次吨天年月股米家户][)）]")
YEAR = re.compile(r"(?i)(fy ?)?(19|20)\d\d年?度?")


def take_unit_notes(grid: Grid, header: Header) -> list[str]:
    """Return the texts around the table that may state its unit, and remove those that are rows of their own."""
    texts = [*grid.captions, *(" ".join(row.texts) for row in header.titles)]
    texts += [cell for row in header.titles if row.texts[1:] for cell in row.texts]
    for row in header.rows:
        for cell, kind in zip(row.cells, header.kinds, strict=True):
            is_corner = cell == row.cells[0] and kind != "number" and any(map(_scale, stated_units(cell)))
            if cell and (is_corner or (is_unit_note(cell) and (kind != "number" or len(row.texts) == 1))):
                texts.append(cell)
    if header.rows and len(header.rows[-1].texts) > 1:
        data = f"line >= {header.first_line}"
        edges = grid.rows(data, EDGE_ROWS) + grid.rows(data, EDGE_ROWS, "line DESC")
        lone = {row.line: row.texts[0] for row in edges if len(row.texts) == 1 and not row.has_value}
        texts += [text for text in lone.values() if is_unit_note(text) or any(map(_scale, stated_units(text)))]
        if notes := [line for line, text in lone.items() if is_unit_note(text)]:
            grid.db.execute(f"DELETE FROM grid WHERE {line_in(notes)}")
    return texts


def column_units(
    grid: Grid, notes: list[str], names: dict[str, str], numbers: dict[str, Reading], scaled: Collection[str]
) -> dict[str, str]:
    """Return the unit of each column of numbers. The cells of the columns in `scaled` have a scale of their own."""
    units = {column: reading.unit for column, reading in numbers.items()}
    for column in numbers:
        if column in grid.shortened:
            grid.notes.add("shortened", column=names[column])
    in_full = {*scaled, *grid.shortened}
    plain = [column for column in numbers if column not in in_full and units[column] not in ("%", "h")]
    named = {column: stated_units(names[column]) for column in plain}
    for column, own in named.items():
        if len(own) == 1 and _scale(own[0]):
            units[column] = _combined(units[column], own[0])
    stating = {note: found for note in notes if (found := stated_units(note))}
    stated = stated_units(", ".join(unit for found in stating.values() for unit in found))
    if not (stated and plain):
        return units
    unnamed = [column for column in plain if not named[column] and not OWN_UNIT.search(names[column])]
    given = {column: _fitting(stated, names[column], units[column]) for column in unnamed}
    given = {column: unit for column, unit in given.items() if unit}
    parts = []
    for unit in dict.fromkeys(given.values()):
        columns = [names[column] for column, each in given.items() if each == unit]
        parts.append(f"{unit} ({first_few([shorten(name) for name in columns])})")
    if parts:
        text = "; ".join(parts)
        grid.notes.add("units", units=Remark(text, text))  # a plain string would be cut short
    elif not any(named.values()) and not set(stated) <= set(units.values()):
        grid.notes.add("unit_unplaced", example=_shortest_part(next(iter(stating))))
    return units | given


def _shortest_part(note: str) -> str:
    """Return the note from where it starts to speak of units, since a long one is cut short."""
    start = re.search(r"(?i)\w{0,2}[单單]位[:：]|\bin ", note)
    return note[start.start() :] if start else note


def _scale(unit: str) -> str:
    return split_unit(unit)[0]


def _fitting(stated: list[str], name: str, own: str) -> str:
    """Return the one stated unit that suits a column of this name, or "" if none or several do."""
    role = role_of_name(YEAR.sub(" ", name))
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
