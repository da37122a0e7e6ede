"""The limits on the size of a table file."""

from core.files.remarks import UnreadableFile, remark

MAX_SHEETS = 30
MAX_COLUMNS = 500
MAX_ROWS = 2_000_000
MAX_CELLS = 12_000_000  # empty ones too: calamine gives 32 bytes to each cell of the used range
MAX_UNPACKED_MB = 250


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UnreadableFile(remark("table.too_wide", columns=columns, most=MAX_COLUMNS))
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise UnreadableFile(remark("table.too_long", rows=rows, columns=columns))
