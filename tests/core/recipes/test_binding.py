"""Which uploads stand in for a recipe's tables, when several look alike."""

from pathlib import Path

import pytest

from core.domain.files import Column, Table
from core.domain.recipes import SavedTable
from core.domain.records import Contents, FileOwner, StoredFile
from core.recipes.binding import bind

COLUMNS = (Column("region", "VARCHAR"), Column("amount", "BIGINT"))


def uploads(*written):
    """Each is a file's name, then those of its sheets. Later sheets have more rows."""
    files, names = [], [line.split()[0] for line in written]
    for number, line in enumerate(written, 1):
        name, *sheets = line.split()
        tables = tuple(Table(sheet, rows, COLUMNS) for rows, sheet in enumerate(sheets or [""], 1))
        version, is_earlier = names[:number].count(name), name in names[number:]
        contents = Contents("table", tables=tables)
        files.append(StoredFile(number, FileOwner("1", 0, "1"), name, Path(name), 1, contents, version, 0, is_earlier))
    return files


def bound(saved, *written):
    tables = [SavedTable(name, file, ("region", "amount"), {}, name.endswith("_v1")) for name, file in saved.items()]
    return list(bind(tables, uploads(*written), [written[-1].split()[0]]).tables.values())


@pytest.mark.parametrize(
    ("later", "wanted"),
    [(["s.csv"], ["s", "s_v2"]), (["t.csv"], ["t", "s"]), (["s.csv", "t.csv"], ["t", "s"])],
)
def test_this_week_and_last_week_are_never_swapped(later, wanted):
    assert bound({"s": 2, "s_v1": 1}, "s.csv", "s.csv", *later) == wanted


def test_last_week_s_sheet_is_not_taken_from_this_week_s_workbook():
    assert bound({"s_East": 2, "s_East_v1": 1}, *["s.xlsx East West"] * 3) == ["s_East", "s_East_v2"]
    books = [f"{name}.xlsx East West" for name in "abc"]
    assert bound({"b_East": 2, "a_East": 1}, *books) == ["c_East", "b_East"]


def test_a_sheet_keeps_its_namesake_when_another_sheet_is_gone():
    assert bound({"a_East": 1, "a_West": 1}, "a.xlsx East West", "b.xlsx West South") == ["b_South", "b_West"]


def test_files_that_look_alike_are_told_apart_by_name():
    assert bound({"south": 2, "north": 1}, "north.csv", "south.csv", "south.csv", "north.csv") == ["south", "north"]
