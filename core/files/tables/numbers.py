"""Building the SQL that reads a column as exact numbers. It works on shapes: cells with every digit replaced by 9."""

import re
from collections.abc import Iterable

from core.files.queries.identifiers import quote_text
from core.files.tables.cell_formats import NumberFormat, number
from core.files.tables.cell_kinds import KEY_NAME
from core.files.tables.column_shapes import ColumnShapes, Reading, Shape
from core.files.tables.grid import Grid

LONGEST_INTEGER = 15  # digits; anything longer is an identifier
MOST_PLACES = 8  # a product of three such columns still has 14 digits before the point
NOISE_PLACES, NOISE = 4, 1e-13
PLAIN_KEY = re.compile(r"-?\d+(\.0+)?")
CODE = re.compile(r"[A-Z]+-?9{3,}|9{4,}-?[A-JLN-Z]|9{5}-9{4}")


def number_formats(column: ColumnShapes) -> dict[Shape, NumberFormat]:
    """Return the format of each numeric shape, or nothing if the column holds text or identifiers."""
    numbers = {shape: found for shape in column.shapes if (found := number(shape.text))}
    if not column.mostly(list(numbers)):
        return {}
    texts = [shape.text for shape in column.shapes]
    if all(re.fullmatch(r"(9+\.){3}9+", text) for text in texts):  # network addresses
        return {}
    if KEY_NAME.search(column.name) and not all(PLAIN_KEY.fullmatch(shape.example) for shape in column.shapes):
        return {}
    whole = all(not found.digits.strip("9") and not found.unit for found in numbers.values())
    return {} if whole and any(map(_is_identifier, column.shapes)) else numbers


def _is_identifier(shape: Shape) -> bool:
    text = shape.text.lstrip("'")
    if not text.strip("9"):
        return len(text) > LONGEST_INTEGER or (shape.zero_first and len(text) > 1)
    return bool(CODE.fullmatch(text) or re.fullmatch(r"\+9{10,}", text))


def proven_points(numbers: Iterable[tuple[Shape, NumberFormat]]) -> set[str]:
    """Return the decimal marks that some shape leaves no doubt about, as 1.234,5 does."""
    return {points for shape, found in numbers if len(points := _points(shape, found)) == 1}


def _points(shape: Shape, found: NumberFormat) -> str:
    """Return the decimal marks that a shape allows. In 0,125 and 1.234e5 the mark cannot separate thousands."""
    marks = set(found.digits) & set(".,")
    if len(found.points) == 2 and marks and (shape.zero_first or found.scientific):
        return marks.pop()
    return found.points


def read_numbers(grid: Grid, column: ColumnShapes, numbers: dict[Shape, NumberFormat], elsewhere: set[str]) -> Reading:
    """Return the column's SQL and type. `elsewhere` has the decimal marks that the whole table proves."""
    point = _choose_point(grid, column, numbers, elsewhere)
    unit = _unit(grid, column, numbers)
    # A shape that only one mark can explain is read by that mark.
    marks = {shape.text: point if point in found.points else found.points for shape, found in numbers.items()}
    formats = {shape.text: found for shape, found in numbers.items()}
    sizes = [_size(found, marks[text]) for text, found in formats.items()]
    whole, places = map(max, zip(*sizes, strict=True))
    places = max(places, 0)
    symbols = "".join(sorted(set("".join(formats)) - set("9.,")))

    def read_as(type_: str) -> str:
        casts = {t: _cast_sql(column.cell, t, found, marks[t], symbols, type_) for t, found in formats.items()}
        return column.by_shape(casts)

    came_from_floats = any(after > NOISE_PLACES and before + after >= LONGEST_INTEGER for before, after in sizes)
    is_scientific = any(found.scientific for found in formats.values())
    if came_from_floats or is_scientific or places > MOST_PLACES or whole > 24:
        value = read_as("DOUBLE")
        return Reading(value, _type_without_noise(grid, value), unit)
    # 18 digits parse much faster than 38, but products need the room.
    exact = read_as(f"DECIMAL({18 if whole + places <= 18 else 38}, {places})")
    if places == 1 and grid.one(f"SELECT count(*) FROM (FROM grid WHERE ({exact}) % 1 != 0 LIMIT 1)") == (0,):
        places = 0  # pandas writes 12 as 12.0 in a column with gaps
    return Reading(exact, f"DECIMAL(38,{places})" if places or whole > 18 else "BIGINT", unit)


def _size(found: NumberFormat, point: str) -> tuple[int, int]:
    """Return the number of digits before and after the decimal point."""
    whole, _, fraction = found.digits.partition(point)
    return whole.count("9") + found.power, len(fraction) - found.power


def _cast_sql(cell: str, shape: str, found: NumberFormat, point: str, symbols: str, type_: str) -> str:
    """Return the SQL that strips the symbols from cells of one shape and casts them."""
    negative = found.negative
    if found.scientific:
        cell = f"regexp_extract({cell}, '[0-9.,]+[eE][-+]?[0-9]+')"
    elif not symbols.strip("-") and not shape.endswith("-"):
        negative = False  # there is nothing else to strip, so the cast can read the minus sign
    elif "." in shape.replace(found.digits, "") or len(symbols) > 6:
        cell = f"regexp_replace({cell}, '[a-z][.]|[^0-9.,]', '', 'g')"
    else:
        for character in symbols:
            cell = f"replace({cell}, {quote_text(character)}, '')"
    cell = f"replace({cell}, ',', '')" if point == "." else f"replace(replace({cell}, '.', ''), ',', '.')"
    if found.power and found.scientific:
        return f"{'-' * negative}TRY_CAST({cell} AS DOUBLE) * 1e{found.power}"
    if found.power:
        cell += f" || 'e{found.power}'"
    return f"{'-' * negative}TRY_CAST({cell} AS {type_})"


def _type_without_noise(grid: Grid, value: str) -> str:
    """Return an exact type if the values are short decimals that went through a float, like 0.30000000000000004."""
    errors = ", ".join(f"max(abs(x - round(x, {places})))" for places in range(NOISE_PLACES + 1))
    largest, *worst = grid.one(f"SELECT max(abs(x)), {errors} FROM (SELECT {value} AS x FROM grid)")
    for places, error in enumerate(worst):
        if largest is not None and largest < 10**LONGEST_INTEGER and error <= min(largest * NOISE, 1e-5):
            return f"DECIMAL(38,{places})" if places else "BIGINT"
    return "DOUBLE"


def _choose_point(grid: Grid, column: ColumnShapes, numbers: dict[Shape, NumberFormat], elsewhere: set[str]) -> str:
    """Return the column's decimal mark, with a note for the user if it had to be guessed."""
    proven = proven_points(numbers.items())
    if len(proven) == 1:
        return proven.pop()
    if proven:
        comma = next(shape for shape, found in numbers.items() if _points(shape, found) == ",")
        grid.notes.add("mixed_points", column=column.name, example=comma.example, line=comma.line)
        return "."
    doubtful = next((shape for shape, found in numbers.items() if set(found.digits) & set(".,")), None)
    if not doubtful:
        return "."
    mark = "," if "," in numbers[doubtful].digits else "."
    if (mark == "." and column.source in grid.fractional) or numbers[doubtful].power < 0:
        return mark
    if len(elsewhere) == 1:
        return next(iter(elsewhere))
    # Semicolons come with decimal commas. Yet beside 950, a lone 1,234 is likelier the larger number.
    small = any(found.digits == "999" for found in numbers.values())
    point = "," if grid.delimiter == ";" and not (mark == "," and small) else "."
    key = "as_decimal" if point == mark else "as_thousands"
    grid.notes.add(key, column=column.name, example=doubtful.example, line=doubtful.line)
    return point


def _unit(grid: Grid, column: ColumnShapes, numbers: dict[Shape, NumberFormat]) -> str:
    """Return the numbers' currency sign or unit, "%", "mixed", or "" for none. Percentages get a note."""
    units: dict[str, Shape] = {}
    for shape, found in numbers.items():
        if found.unit:
            units.setdefault(found.unit, shape)
    if shares := [shape for shape, found in numbers.items() if found.power < 0]:
        grid.notes.add("percent", column=column.name)
        plain = [shape for shape, found in numbers.items() if found.power >= 0 and shape.example != "0"]
        units = {"%": shares[0]} | ({"": plain[0]} if plain else {})
    if shares and len(units) > 1:
        first, other, *_ = units.values()
        grid.notes.add("mixed_units", column=column.name, first=first.example, example=other.example, line=other.line)
    if shares:
        return "%"
    return "mixed" if len(units) > 1 else "".join(units)
