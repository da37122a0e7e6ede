"""What is too large to read."""

from core.files.remarks import UnreadableFile, remark

MOST_SHEETS = 30
MOST_COLUMNS = 500
MOST_ROWS = 2_000_000
MOST_CELLS = 12_000_000  # empty ones too: calamine gives 32 bytes to each cell of the used range
MOST_UNPACKED_MB = 250


def check_size(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise UnreadableFile(remark("table.too_wide", columns=columns, most=MOST_COLUMNS))
    if rows > MOST_ROWS or rows * columns > MOST_CELLS:
        raise UnreadableFile(remark("table.too_long", rows=rows, columns=columns))
