"""Makes a file for the user, from the model's content or from a query."""

import re
import unicodedata
from collections.abc import Sequence

from core.domain.errors import ToolError
from core.files.queries.engine import View, capped
from core.files.queries.result_text import count, one_line
from core.files.queries.spreadsheet_writers import as_csv, as_xlsx
from core.files.queries.table_parsing import parse_table

TEXT_SUFFIXES = (".md", ".txt")
MAX_ROWS = 1_000_000
MAX_CELLS = {".csv": 4_000_000, ".xlsx": 600_000}  # what is written well within the time limit
MAX_MEGABYTES = 45
MAX_NAME = 120  # bytes before the suffix


async def export(views: Sequence[View], name: str, content: str, query: str) -> tuple[str, bytes, str]:
    """Return a safe file name, the file's bytes, and a line that says what it holds."""
    if bool(content.strip()) == bool(query.strip()):
        raise ToolError("Give either content or a query, and leave the other empty.")
    stem, suffix = safe_name(name, ".md" if content.strip() else ".xlsx")
    content = content.encode(errors="replace").decode()  # JSON can carry half of a surrogate pair
    if suffix not in TEXT_SUFFIXES:
        data, summary = await capped(table_file, views, suffix, content, query)
    elif content.strip():
        data, summary = _check_size(content.encode()), count(len(content), "character")
    else:
        raise ToolError(f"A {suffix} file is made from content. For a query, end the name in .xlsx or .csv.")
    return stem + suffix, data, summary


def safe_name(name: str, default_suffix: str) -> tuple[str, str]:
    visible = "".join(character for character in name if unicodedata.category(character)[0] != "C")
    base = re.sub(r'[<>:"|?*]', "_", " ".join(re.split(r"[/\\]", visible)[-1].split())).rstrip(". ")
    stem, suffix = base, default_suffix
    if found := re.fullmatch(r"(.*)(\.(?:7z|[a-z][a-z0-9]{0,9}))", base, re.IGNORECASE):  # "sales 2024.10" has none
        stem, suffix = found[1], found[2].lower()
    if suffix not in (allowed := (*TEXT_SUFFIXES, *MAX_CELLS)):
        raise ToolError(f"Cannot make a {suffix} file. End the name in one of: {', '.join(allowed)}.")
    stem = stem.encode()[:MAX_NAME].decode(errors="ignore").strip(". ") or "export"
    device = re.match(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem, re.IGNORECASE)  # Windows cannot save these
    return f"_{stem}" if device else stem, suffix


def table_file(views: Sequence[View], suffix: str, content: str, query: str) -> tuple[bytes, str]:
    if query.strip():
        from core.files.queries.database import select

        table = select(views, query, MAX_ROWS, MAX_CELLS[suffix])
    else:
        table = parse_table(content)
    size = f"{count(table.total, 'row')}, {count(len(table.columns), 'column')}"
    if table.total > MAX_ROWS or table.total * len(table.columns) > MAX_CELLS[suffix]:
        limits = " and ".join(f"{cells} cells in {kind}" for kind, cells in MAX_CELLS.items())
        raise ToolError(f"Too large: {size}. The limits are {MAX_ROWS} rows, {limits}. Filter or aggregate.")
    data = (as_csv if suffix == ".csv" else as_xlsx)(table.columns, table.rows)
    return _check_size(data), f"{size}: {one_line(', '.join(table.columns), 200)}"


def _check_size(data: bytes) -> bytes:
    if len(data) >= MAX_MEGABYTES * 10**6:
        raise ToolError(f"The file would be over the limit of {MAX_MEGABYTES} MB. Put less in it.")
    return data
