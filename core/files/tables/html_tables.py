"""Reads the tables of a web page that was saved under a spreadsheet's name."""

from collections.abc import Iterator
from typing import Any

from core.files.documents.html_styles import StyleSheet, hides, strikes
from core.files.remarks import UnreadableFile, remark
from core.files.tables.cell_kinds import are_labels, is_value
from core.files.tables.grid import Sheet, cell_text
from core.files.tables.limits import MAX_COLUMNS, MAX_SHEETS, check_size
from core.files.tables.merged_cells import CellRange, fill_merged
from core.files.tables.notes import Notes

LINE_BREAK = "\ue000"  # stands for <br> while the page's own line breaks become spaces
MAX_CAPTIONS = 30
STRUCK_TAGS = ("s", "del", "strike")
TEXT_TAGS = ("span", "font", "div", "p", "a", "b", "i", "sup", "input", *STRUCK_TAGS)


def read_html(text: str, notes: Notes) -> list[Sheet]:
    """Return a sheet for each table of two rows or more, or refuse a page that has none."""
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(text.encode(), parser)
    if page is None or parser.error_log.filter_from_fatals():  # after which the rest of the page is missing
        raise UnreadableFile(remark("table.markup"))
    styles = StyleSheet("\n".join(each.text or "" for each in page.iter("style") if each.get("media") != "print"))
    etree.strip_elements(page, "script", "style", "xml", "head", with_tail=False)
    _keep_what_is_shown(page, styles, notes)
    etree.strip_tags(page, "form")  # old pages put one between a row and its cells
    _give_cells_a_row(page)
    for element in page.iter("br", "p", "div", "td", "th"):
        element.tail = (LINE_BREAK if element.tag == "br" else " ") + (element.tail or "")
    tables = list(_data_tables(page))
    if not tables:
        raise UnreadableFile(remark("table.markup"))
    if len(tables) > MAX_SHEETS:
        raise UnreadableFile(remark("table.too_many_sheets", count=len(tables), most=MAX_SHEETS))
    _place_lone_rows(page, tables, notes)
    sheets = []
    for number, table in enumerate(tables, 1):
        own_notes = notes if number == 1 else Notes()
        rows, merged = _cells(table)
        _note_styled_rows(table, styles, own_notes)
        captions = [_text(caption) for caption in table.iterfind("caption")] + _text_before(table, tables)
        sheets.append(Sheet(str(number), fill_merged(rows, merged, own_notes), own_notes, captions=tuple(captions)))
    return sheets


def _keep_what_is_shown(page: Any, styles: StyleSheet, notes: Notes) -> None:
    """Take out hidden and struck text, which would join the digits beside it, and write out fields and powers."""
    for element in page.iter(*TEXT_TAGS):
        style = styles.style_of(element) if element.attrib else {}
        is_hidden = hides(style) or element.get("hidden") is not None
        if is_hidden or element.tag in STRUCK_TAGS or strikes(style):
            if next(element.iter("td"), None) is None and (text := _text(element)):
                notes.add("unseen_text", example=text)
                element.text = None
                for inner in element.iterdescendants():
                    inner.text = inner.tail = None
        elif element.tag == "input" and element.get("type", "text").lower() in ("text", "number", "date"):
            element.text = element.get("value")
        elif element.tag == "sup" and _text(element)[:1].isdigit():
            element.text = f"^{element.text or ''}"


def _give_cells_a_row(page: Any) -> None:
    """Put the cells that stand directly in a table into rows, as a browser does."""
    for parent in list(page.iter("table", "thead", "tbody", "tfoot")):
        for cell in list(parent.iterchildren("td", "th")):
            previous = cell.getprevious()
            if previous is None or not previous.get("data-added"):
                cell.addprevious(parent.makeelement("tr", {"data-added": "1"}))
            cell.getprevious().append(cell)


def _place_lone_rows(page: Any, tables: list[Any], notes: Notes) -> None:
    """Move a header that is a table of its own into the table after it. Name other lone rows that look like data."""
    all_tables = list(page.iter("table"))
    widths = {table: len(_first_row(table)) for table in tables}
    for table, following in zip(all_tables, [*all_tables[1:], page], strict=True):
        if table in widths or len(_own_rows(table)) != 1 or table.find(".//table") is not None:
            continue
        cells = _first_row(table)
        is_inside_data = any(outer in widths for outer in table.iterancestors("table"))
        if len(cells) < 2 or len(cells) not in widths.values() or is_inside_data:
            continue
        if widths.get(following) == len(cells) and are_labels(cells) and not are_labels(_first_row(following)):
            following.insert(0, _own_rows(table)[0])
        elif any(map(is_value, cells)):
            notes.add("lone_row", example=" | ".join(cells))


def _first_row(table: Any) -> list[str]:
    return [_text(cell) for cell in _own_rows(table)[0].iterchildren("td", "th")]


def _note_styled_rows(table: Any, styles: StyleSheet, notes: Notes) -> None:
    """Say that hidden and struck rows count, as they do in a workbook."""
    for line, row in enumerate(_own_rows(table), 1):
        style = styles.style_of(row) if row.attrib else {}
        if (hides(style) or row.get("hidden") is not None) and _text(row):
            notes.add("hidden_rows", line=line)
        if strikes(style) or any("line-through" in cell.get("style", "") for cell in row):
            notes.add("struck_cells", line=line)


def _own_rows(table: Any) -> list[Any]:
    """Return a table's rows in the order shown, without those of the tables inside it."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: row.getparent().tag == "tfoot")


def _data_tables(parent: Any) -> Iterator[Any]:
    """Yield the tables of data. One that holds a table at least as long as itself only lays out the page."""
    waiting = list(reversed(parent))
    while waiting:
        element = waiting.pop()
        if element.tag == "table":
            longest_inside = max((len(_own_rows(inner)) for inner in element.iterdescendants("table")), default=1)
            if len(_own_rows(element)) > longest_inside:
                yield element
                continue
        waiting += reversed(element)


def _text_before(table: Any, tables: list[Any]) -> list[str]:
    """Return the pieces of text between a table and the one before it, which may state its unit."""
    texts = []
    for piece in reversed(table.xpath(f"preceding::text()[normalize-space()][position() <= {MAX_CAPTIONS}]")):
        holder = piece.getparent()
        is_inside = holder in tables and not piece.is_tail
        if is_inside or any(outer in tables for outer in holder.iterancestors("table")):
            break
        texts.append(cell_text(piece.replace(LINE_BREAK, " ")).strip())
    return texts


def _cells(table: Any) -> tuple[list[list[str]], list[CellRange]]:
    """Return the rows, with each cell in the column where it is shown, and the cells that span several rows."""
    rows: list[list[str]] = []
    merged: list[CellRange] = []
    covered: dict[int, int] = {}  # the last row that a cell from above covers, by column
    width = 0
    for index, element in enumerate(_own_rows(table)):
        row: list[str] = []
        for cell in element.iterchildren("td", "th"):
            while covered.get(len(row), -1) >= index:
                row.append("")
            across, down = min(_span(cell, "colspan"), MAX_COLUMNS), _span(cell, "rowspan")
            if down > 1:
                merged.append(((index, len(row)), (index + down - 1, len(row))))
                covered |= dict.fromkeys(range(len(row), len(row) + across), index + down - 1)
            row += [_text(cell)] + [""] * (across - 1)
            if len(row) > MAX_COLUMNS:
                check_size(index + 1, len(row))
        rows.append(row)
        width = max(width, len(row))
        check_size(len(rows), width)
    return [row + [""] * (width - len(row)) for row in rows], merged


def _span(cell: Any, name: str) -> int:
    written = cell.get(name, "").strip()
    return max(1, int(written[:9])) if written.isdecimal() else 1


def _text(element: Any) -> str:
    text = "".join(element.itertext()) if len(element) else element.text or ""
    return cell_text(" ".join(text.split())).replace(LINE_BREAK, "\n")
