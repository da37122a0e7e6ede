"""Loads a table file of any format into typed tables in a DuckDB file."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from core.domain.files import Column, Table
from core.files.remarks import UnreadableFile, remark
from core.files.tables.notes import Notes, first_few
from core.support.limited_process import ProcessLimits

if TYPE_CHECKING:
    from core.files.tables.grid import Sheet

LIMITS = ProcessLimits(seconds=60, megabytes=1500)
ENGINE_MEGABYTES = 800  # leaves room for the file's text, or for calamine
NOTES_SHEET = re.compile(r"(?i)read ?me|notes?|about|cover|info|instructions|.*说明|备注|封面")


def load_tables(source: Path, database: Path) -> tuple[Table, ...]:
    """Load a file's sheets. If only one holds a table, its name is dropped."""
    from core.files.tables.sheets import read_sheets

    tables = load_sheets(read_sheets(source.read_bytes(), source.suffix.lower()), database)
    return tables if tables[1:] else (replace(tables[0], sheet=""),)


def load_sheets(sheets: Iterable["Sheet"], database: Path) -> tuple[Table, ...]:
    """Write the tables t0, t1, … and return their descriptions. The database appears only once it is complete."""
    with TemporaryDirectory(dir=database.parent) as folder:
        draft = Path(folder, "draft.duckdb")
        tables = _load(sheets, draft)
        draft.replace(database)
    return tables


def _load(sheets: Iterable["Sheet"], draft: Path) -> tuple[Table, ...]:
    # The bot imports this module too, and should not pay for these.
    import duckdb

    from core.files.queries.identifiers import quote_text
    from core.files.tables.grid import Grid
    from core.files.tables.typed_table import write_table

    found: list[tuple[str, Notes, int, tuple[Column, ...]]] = []
    skipped = []
    settings: dict[str, str | int] = {
        "threads": 2,
        "memory_limit": f"{ENGINE_MEGABYTES}MB",
        "temp_directory": str(draft.with_name("spill")),
    }
    try:
        with duckdb.connect(config={**settings, "autoinstall_known_extensions": False}) as db:
            db.execute(f"ATTACH {quote_text(str(draft))} AS draft")
            for sheet in sheets:
                grid = Grid(db, sheet, draft.with_name("cells.txt"))
                prose = NOTES_SHEET.fullmatch(sheet.name) and not sheet.names and not grid.rows("filled > 1", 1)
                if not prose and (written := write_table(grid, f"draft.t{len(found)}")):
                    found.append((sheet.name, sheet.notes, *written))
                elif grid.rows(most=1):
                    skipped.append(sheet.name)
            db.execute("CHECKPOINT draft")
    except duckdb.OutOfMemoryException:
        raise MemoryError from None
    if not found:
        raise UnreadableFile(remark("table.no_rows" if skipped else "file.empty"))
    if skipped:
        found[0][1].add("skipped_sheets", names=first_few(skipped))
    return tuple(Table(name, rows, columns, notes.remarks(), notes.choices) for name, notes, rows, columns in found)
