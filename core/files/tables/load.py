"""Loads a CSV file or a workbook into typed tables in a DuckDB file."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from core.domain.files import Column, Table
from core.files.remarks import UnreadableFile, remark
from core.files.tables.notes import Notes, first_few
from core.support.limited_process import ProcessLimits
from core.text.decoding import NotText, decode

LIMITS = ProcessLimits(seconds=60, megabytes=1500)
ENGINE_MEGABYTES = 800  # leaves room for the file's text, or for calamine
NOTES_SHEET = re.compile(r"(?i)read ?me|notes?|about|cover|info|instructions|.*说明|备注|封面")
SAMPLE_BYTES = 2**16  # too few for a cell to pass the csv module's limit
LIST_MARK = re.compile(r"\(?\w{1,3}[.)、]|[-*•·]")  # Word puts a tab after it


def looks_like_table(data: bytes) -> bool:
    """Whether a text file is a table with tabs between its cells, such as Excel's "Unicode Text" export."""
    try:
        text, _ = decode(data[:SAMPLE_BYTES])
    except NotText:
        return False
    rows = [row for row in csv.reader(io.StringIO(text, newline=None), delimiter="\t") if "".join(row).strip()]
    if len(data) > SAMPLE_BYTES:
        del rows[-1:]  # cut short
    filled = [(len(row), [cell for cell in row if cell.strip()]) for row in rows]
    widths = Counter(width for width, cells in filled if cells[1:] and (cells[2:] or not LIST_MARK.fullmatch(cells[0])))
    even = max(widths.values(), default=0)
    return even >= max(2, 0.7 * len(rows))  # the rest may be titles and notes


def load_tables(source: Path, database: Path) -> tuple[Table, ...]:
    """Write the tables t0, t1, … and return their descriptions. The database appears only once it is complete."""
    with TemporaryDirectory(dir=database.parent) as folder:
        draft = Path(folder, "draft.duckdb")
        tables = _load(source.read_bytes(), draft)
        draft.replace(database)
    return tables


def _load(data: bytes, draft: Path) -> tuple[Table, ...]:
    # The bot imports this module too, and should not pay for these.
    import duckdb

    from core.files.queries.identifiers import quote_text
    from core.files.tables.delimited import read_delimited
    from core.files.tables.grid import Grid
    from core.files.tables.typed_table import write_table
    from core.files.tables.workbook import XLS, ZIP, read_workbook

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
            for sheet in read_workbook(data) if data.startswith((ZIP, XLS)) else [read_delimited(data)]:
                grid = Grid(db, sheet, draft.with_name("cells.txt"))
                prose = NOTES_SHEET.fullmatch(sheet.name) and not grid.rows("filled > 1", 1)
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
    return tuple(
        Table(name if found[1:] else "", rows, columns, notes.remarks(), notes.choices)
        for name, notes, rows, columns in found
    )
