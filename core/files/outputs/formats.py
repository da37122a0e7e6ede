"""Hands content or a query's rows to the writer of a format. For the child process only."""

import re
from collections.abc import Sequence

from core.domain.errors import ToolError
from core.files.outputs.document import Document, Heading, Picture, Span, Text
from core.files.outputs.export import ChartFile, Export
from core.files.outputs.markdown import Chart, parse, table_of
from core.files.outputs.markdown_text import writable
from core.files.outputs.spreadsheet_writers import as_csv, as_xlsx
from core.files.outputs.table_parsing import parse_table, values_of, without_fence
from core.files.queries.engine import QueryResult, View
from core.files.queries.result_text import count, one_line, plain
from core.text.language import language_of

MAX_ROWS = 1_000_000
# What is written well within the time limit.
MAX_CELLS = {".csv": 4_000_000, ".xlsx": 600_000, ".html": 100_000, ".docx": 10_000, ".pdf": 10_000}
MAX_TABLES, MAX_PARAGRAPHS = 100, 3000
SPREADSHEETS = (".csv", ".xlsx")
# A first line that cannot be the header of a CSV: it has Markdown, ends as a sentence does, or has a number like 1,200.
PROSE = re.compile(r"^(#+|[-*>]|\d+\.) |\*\*|[.。!！:：]$|\d,\d{3}\b")


def from_query(views: Sequence[View], stem: str, suffix: str, query: str) -> Export:
    from core.files.queries.database import select

    result = select(views, query, MAX_ROWS, MAX_CELLS[suffix])
    if suffix in SPREADSHEETS:
        return _spreadsheet(stem, suffix, result)
    _check_size(result, suffix)
    header, *rows = ([_cell(cell) for cell in row] for row in [result.columns, *result.rows])
    blocks = (Heading((Span(stem),), 1), table_of(header, rows))
    return _document(stem, suffix, Document(stem, blocks, language_of(" ".join([stem, *result.columns]))))


def from_content(stem: str, suffix: str, content: str, charts: Sequence[ChartFile] = ()) -> Export:
    content = without_fence(content.lstrip("\ufeff"))
    document = parse(content, stem, [Chart(chart.path.read_bytes(), chart.of_report) for chart in charts])
    if suffix == ".csv":
        return _csv_file(stem, content, document)
    if suffix == ".xlsx" and not document.tables and not PROSE.search(content.strip().partition("\n")[0].strip()):
        return _spreadsheet(stem, suffix, parse_table(content))
    cells = sum(len(table.rows) * len(table.header) for table in document.tables)
    if cells > MAX_CELLS[suffix] or len(document.tables) > MAX_TABLES:
        size = f"{count(len(document.tables), 'table')} with {cells} cells"
        raise ToolError(f"Too large: {size}. The limits are {MAX_TABLES} tables and {MAX_CELLS[suffix]} cells.")
    if len(document.blocks) > MAX_PARAGRAPHS:
        raise ToolError(f"Too long: {len(document.blocks)} paragraphs. The limit is {MAX_PARAGRAPHS}.")
    return _document(stem, suffix, document)


def _csv_file(stem: str, content: str, document: Document) -> Export:
    if not document.tables:
        return _spreadsheet(stem, ".csv", parse_table(content))
    if len(document.tables) > 1:
        raise ToolError("The content holds several tables. Send one in each file, or end the name in .xlsx.")
    note = ". The text around the table is left out; an .xlsx would keep it" if len(document.blocks) > 1 else ""
    return _spreadsheet(stem, ".csv", values_of(document.tables[0]), note)


def _spreadsheet(stem: str, suffix: str, table: QueryResult, note: str = "") -> Export:
    _check_size(table, suffix)
    data = (as_csv if suffix == ".csv" else as_xlsx)(table.columns, table.rows)
    return Export(stem + suffix, data, f"{_size(table)}: {one_line(', '.join(table.columns), 200)}{note}")


def _document(stem: str, suffix: str, document: Document) -> Export:
    """Each writer is imported only when it is used, because their libraries are slow to load."""
    lacks_font = False
    if suffix == ".pdf":
        from core.files.outputs.pdf_writer import as_pdf

        data, lacks_font = as_pdf(document)
    elif suffix == ".docx":
        from core.files.outputs.docx_writer import as_docx

        data = as_docx(document)
    elif suffix == ".xlsx":
        from core.files.outputs.xlsx_writer import as_workbook

        data = as_workbook(document)
    else:
        from core.files.outputs.html_writer import as_html

        data = as_html(document)
    pictures = sum(isinstance(block, Picture) for block in document.blocks)
    summary = f"{count(len(document.tables), 'table')}, {count(pictures, 'chart')}"
    return Export(stem + suffix, data, summary, lacks_font)


def _cell(value: object) -> Text:
    return () if value is None else (Span(writable(plain(value))),)


def _size(table: QueryResult) -> str:
    return f"{count(table.total, 'row')}, {count(len(table.columns), 'column')}"


def _check_size(table: QueryResult, suffix: str) -> None:
    if table.total > MAX_ROWS or table.total * len(table.columns) > MAX_CELLS[suffix]:
        limits = ", ".join(f"{cells} cells in {kind}" for kind, cells in MAX_CELLS.items())
        raise ToolError(f"Too large: {_size(table)}. The limits are {MAX_ROWS} rows, {limits}. Filter or aggregate.")
