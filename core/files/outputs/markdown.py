"""Parses Markdown into a `Document`, and gives the run's charts their places in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode

from core.files.outputs.cell_values import is_numeric_column
from core.files.outputs.document import Block, Code, Document, Heading, Paragraph, Picture, Span, Table, Text, unstyled
from core.files.outputs.markdown_text import spans_of, writable
from core.text.language import language_of

DEEPEST_HEADING = 4
LONGEST_LABEL = 40  # characters of a bold line that serves as a heading


@dataclass(frozen=True)
class Chart:
    png: bytes
    of_report: bool = False


def parse(markdown: str, name: str, charts: Sequence[Chart] = ()) -> Document:
    """Return the document. Its title is its opening heading, or else `name`."""
    tokens = MarkdownIt("js-default").parse(markdown)  # with tables, and with HTML as plain text
    reader = _Reader(markdown, charts)
    blocks = _with_levels(list(reader.blocks(SyntaxTreeNode(tokens), Paragraph(()))))
    title = unstyled(blocks[0].text) if blocks and isinstance(blocks[0], Heading) else name
    return Document(" ".join(title.split()), _with_charts(blocks, reader.charts), language_of(markdown[:2000]))


def table_of(header: Sequence[Text], rows: Sequence[Sequence[Text]], marked_right: Sequence[int] = ()) -> Table:
    """Return a table whose columns of numbers are aligned to the right, as are those marked so."""
    columns = [[unstyled(row[x]) for row in rows] for x in range(len(header))]
    right = [x in marked_right or is_numeric_column(cells) for x, cells in enumerate(columns)]
    if len(header) > 1 and all(cell.isdigit() for cell in columns[0]):  # years or ids, which label the rows
        right[0] = 0 in marked_right
    return Table(header, rows, right)


class _Reader:
    def __init__(self, markdown: str, charts: Sequence[Chart]) -> None:
        self.charts = list(charts)  # those that have no place yet
        self._lines = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def blocks(self, parent: SyntaxTreeNode, place: Paragraph) -> Iterator[Block]:
        """Yield the blocks inside a node. `place` is an empty paragraph with their depth and the first one's marker."""
        for node in parent.children:
            if node.type == "heading":
                marker = (Span(f"{place.marker} "),) if place.marker else ()
                yield Heading(marker + _text(node), int(node.tag[1]))
            elif node.type == "paragraph" and self.charts and _stands_for_chart(node):
                yield Picture(self.charts.pop(0).png)
            elif node.type == "paragraph":
                yield replace(place, text=_text(node))
            elif node.type in ("fence", "code_block"):
                yield Code(writable(node.content).rstrip("\n").expandtabs(4))
            elif node.type == "table":
                yield self._table(node)
            elif node.type == "blockquote":
                yield from self.blocks(node, replace(place, quoted=True))
            elif node.type.endswith("_list"):
                yield from self._items(node, place)
            place = replace(place, marker="")

    def _items(self, items: SyntaxTreeNode, place: Paragraph) -> Iterator[Block]:
        if place.marker:  # an item that starts with a list, such as "- 2024. A good year"
            yield place
        for number, item in enumerate(items.children, int(items.attrs.get("start", 1))):
            marker = f"{number}." if items.type == "ordered_list" else "•"
            yield from self.blocks(item, replace(place, depth=place.depth + 1, marker=marker))

    def _table(self, table: SyntaxTreeNode) -> Table:
        header, *rows = [row for part in table.children for row in part.children]
        marked = [x for x, cell in enumerate(header.children) if "right" in str(cell.attrs.get("style"))]
        return table_of(self._cells(header), [self._cells(row) for row in rows], marked)

    def _cells(self, row: SyntaxTreeNode) -> list[Text]:
        """Return a row's cells. Any beyond the header's, which Markdown would drop, join the last."""
        cells = [_text(cell) for cell in row.children]
        line = self._lines[row.map[0]] if row.map else ""
        written = escapedSplit(line.lstrip("> \t").removeprefix("|"))
        extra = [cell.strip() for cell in written[len(cells) :] if cell.strip()]
        if extra and row.parent and row.parent.type == "tbody":
            cells[-1] += (Span(writable(" | ".join(["", *extra]))),)
        return cells


def _text(node: SyntaxTreeNode) -> Text:
    inline = node.children[0].token
    return spans_of(inline) if inline else ()


def _stands_for_chart(paragraph: SyntaxTreeNode) -> bool:
    """Whether it is only a picture with no web address, such as ![Sales](chart.png)."""
    parts = paragraph.children[0].children
    return len(parts) == 1 and parts[0].type == "image" and "//" not in str(parts[0].attrs["src"])


def _with_levels(blocks: list[Block]) -> list[Block]:
    """Number the headings' levels from 1 with no gaps, and make a heading of a bold line that labels a block."""
    levels = sorted({block.level for block in blocks if isinstance(block, Heading)})
    result: list[Block] = []
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Heading):
            block = Heading(block.text, min(levels.index(block.level) + 1, DEEPEST_HEADING))
        elif isinstance(block, Paragraph) and _is_label(block, following):
            block = Heading(block.text, min(max(len(levels), 1) + 1, DEEPEST_HEADING))
        result.append(block)
    return result


def _is_label(paragraph: Paragraph, following: Block | None) -> bool:
    introduces = isinstance(following, Table) or (isinstance(following, Paragraph) and following.depth > 0)
    if isinstance(following, Paragraph) and unstyled(paragraph.text).isalpha():  # one word, so not a statement
        introduces = True
    is_short = 0 < len(unstyled(paragraph.text)) <= LONGEST_LABEL
    return introduces and is_short and not paragraph.depth and all(span.bold for span in paragraph.text)


def _with_charts(blocks: list[Block], charts: Sequence[Chart]) -> list[Block]:
    """Put a single report's trend before its first table and its breakdown after it, and other charts last."""
    of_report = [Picture(chart.png) for chart in charts if chart.of_report]
    first = next((index for index, block in enumerate(blocks) if isinstance(block, Table)), None)
    if first is None or len(of_report) > 2:
        return [*blocks, *(Picture(chart.png) for chart in charts)]
    start = first - 1 if first > 1 and isinstance(blocks[first - 1], Heading) else first
    trend, breakdown = of_report[:-1], of_report[-1:]  # a table with no dates has no trend
    others = [Picture(chart.png) for chart in charts if not chart.of_report]
    return [*blocks[:start], *trend, *blocks[start : first + 1], *breakdown, *blocks[first + 1 :], *others]
