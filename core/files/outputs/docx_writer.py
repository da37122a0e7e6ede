"""Writes a document as a Word file, with Word's own heading styles, lists and tables."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor

from core.files.outputs.document import (
    ACCENT,
    INK,
    LINK,
    MUTED,
    RULE,
    SHADE,
    Block,
    Code,
    Document,
    Heading,
    Paragraph,
    Picture,
    Table,
    Text,
)
from core.files.outputs.table_layout import MARGIN, FittedTable, fit, page_size

FONT, CHINESE_FONT, CODE_FONT = "Arial", "Microsoft YaHei", "Consolas"
# Each style's font size, colour, and the space before and after it.
STYLES = {
    "Normal": (10.5, INK, 0, 7),
    "Heading 1": (19, ACCENT, 12, 10),
    "Heading 2": (14, ACCENT, 14, 5),
    "Heading 3": (12, ACCENT, 12, 4),
    "Heading 4": (11, ACCENT, 10, 4),
    "Quote": (10.5, MUTED, 0, 7),
    "Footer": (9, MUTED, 0, 0),
    "Code": (9, INK, 0, 7),
    "Table Text": (9.5, INK, 2.5, 2.5),
    "Table Gap": (4, INK, 0, 4),
}
DEEPEST_LIST = 3  # that Word has a style for
SHORT_TABLE = 12  # rows; such a table stays on one page


def as_docx(document: Document) -> bytes:
    writer = _Writer(document)
    for block in document.blocks:
        writer.add(block)
    file = io.BytesIO()
    writer.word.save(file)
    return file.getvalue()


class _Writer:
    def __init__(self, document: Document) -> None:
        self.word: Any = docx.Document()
        width, height = page_size(document)
        self._room = width - 2 * MARGIN
        self._lists: dict[int, tuple[int, int]] = {}  # by depth: a numbered list's id in Word, and its last number
        _set_properties(self.word, document)
        _set_styles(self.word, document.language)
        _set_page(self.word.sections[0], width, height)

    def add(self, block: Block) -> None:
        match block:
            case Heading():
                _add_text(self.word.add_heading(level=block.level), block.text)
            case Paragraph():
                self._add_paragraph(block)
            case Code():
                self.word.add_paragraph(block.text, "Code")
            case Picture():
                paragraph = self.word.add_paragraph()
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                paragraph.add_run().add_picture(io.BytesIO(block.png), *map(Pt, block.points))
            case Table():
                for part in fit(block, self._room):
                    self._add_table(part)

    def _add_paragraph(self, block: Paragraph) -> None:
        style = "Quote" if block.quoted else None
        if block.depth:
            kind = {"•": "Bullet", "": "Continue"}.get(block.marker, "Number")
            style = f"List {kind} {min(block.depth, DEEPEST_LIST)}".removesuffix(" 1")
        paragraph = self.word.add_paragraph(style=style)
        if block.marker.endswith("."):
            self._number(paragraph, block.depth, int(block.marker[:-1]))
        _add_text(paragraph, block.text)

    def _number(self, paragraph: Any, depth: int, number: int) -> None:
        """Continue the list at this depth, or start one: Word would count on through the whole document."""
        list_id, last = self._lists.get(depth, (0, -2))
        if number != last + 1:
            numbering = self.word.part.numbering_part.element
            of_style = numbering.num_having_numId(paragraph.style.element.pPr.numPr.numId.val)
            started = numbering.add_num(of_style.abstractNumId.val)
            started.add_lvlOverride(0).add_startOverride(number)
            list_id = started.numId
        self._lists[depth] = list_id, number
        properties = paragraph._p.get_or_add_pPr().get_or_add_numPr()
        properties.get_or_add_ilvl().val = 0
        properties.get_or_add_numId().val = list_id

    def _add_table(self, fitted: FittedTable) -> None:
        rows = [fitted.table.header, *fitted.table.rows]
        table = self.word.add_table(0, len(fitted.widths), "Report Table")
        table.autofit = False
        for column, width in zip(table.columns, fitted.widths, strict=True):
            column.width = Pt(width)
        for number, cells in enumerate(rows, 1):
            stays_with_next = number < len(rows) and (number == 1 or len(rows) <= SHORT_TABLE)
            _fill_row(table.add_row(), cells, fitted, is_header=number == 1, stays_with_next=stays_with_next)
        self.word.add_paragraph(style="Table Gap")  # or Word joins it to a table that follows


def _fill_row(row: Any, cells: Sequence[Text], fitted: FittedTable, *, is_header: bool, stays_with_next: bool) -> None:
    _child(row._tr.get_or_add_trPr(), "cantSplit")
    if is_header:
        _child(row._tr.trPr, "tblHeader")  # repeated on each page
    for cell, text, is_right in zip(row.cells, cells, fitted.table.right_aligned, strict=True):
        paragraph = cell.paragraphs[0]
        paragraph._p.style = "TableText"  # by id, since a look-up by name for each cell is slow
        if stays_with_next:
            paragraph.paragraph_format.keep_with_next = True
        if is_right:
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        for run in _add_text(paragraph, text):
            run.font.size = Pt(fitted.font_size)
            if is_header:
                run.bold, run.font.color.rgb = True, _colour(ACCENT)
        if is_header:
            _child(cell._tc.get_or_add_tcPr(), "shd", val="clear", fill=SHADE[1:])


def _add_text(paragraph: Any, text: Text) -> list[Any]:
    runs = []
    for span in text:
        run = paragraph.add_run(span.text)
        for name, is_on in (("bold", span.bold), ("italic", span.italic), ("strike", span.struck)):
            if is_on:
                setattr(run.font, name, True)
        if span.code:
            run.font.name = CODE_FONT
        if span.link:
            run.underline, run.font.color.rgb = True, _colour(LINK)
            link = _child(paragraph._p, "hyperlink")
            link.set(qn("r:id"), paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
            link.append(run._r)
        runs.append(run)
    return runs


def _set_properties(word: Any, document: Document) -> None:
    properties = word.core_properties
    properties.title, properties.author, properties.comments = document.title[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    for setting in word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it in compatibility mode


def _set_styles(word: Any, language: str) -> None:
    for name, (size, colour, before, after) in STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), _colour(colour)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.1
        fonts = style.element.rPr.get_or_add_rFonts()
        fonts.attrib.clear()  # a theme's font would win over a named one
        style.font.name = CODE_FONT if name == "Code" else FONT
        fonts.set(qn("w:eastAsia"), CHINESE_FONT)
    _child(word.styles["Normal"].element.rPr, "lang", eastAsia="zh-CN")
    if language == "zh":  # quotes and dashes then come from the Chinese font
        word.styles["Normal"].element.rPr.rFonts.set(qn("w:hint"), "eastAsia")
    word.styles["Quote"].paragraph_format.left_indent = Pt(18)

    table = word.styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
    table.base_style = word.styles["Normal Table"]
    borders = _child(_child(table.element, "tblPr"), "tblBorders")
    for side in ("bottom", "insideH"):
        _child(borders, side, val="single", sz="4", color=RULE[1:])


def _set_page(section: Any, width: float, height: float) -> None:
    section.page_width, section.page_height = Pt(width), Pt(height)
    section.orientation = WD_ORIENT.LANDSCAPE if width > height else WD_ORIENT.PORTRAIT
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
    section.footer_distance = Pt(MARGIN / 2)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    _add_field(footer, "PAGE")
    footer.add_run(" / ")
    _add_field(footer, "NUMPAGES")


def _add_field(paragraph: Any, name: str) -> None:
    _child(paragraph.add_run()._r, "fldChar", fldCharType="begin")
    _child(paragraph.add_run()._r, "instrText").text = name
    _child(paragraph.add_run()._r, "fldChar", fldCharType="end")


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    """Append an element that python-docx has no method for."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(element)
    return element


def _colour(code: str) -> RGBColor:
    return RGBColor.from_string(code[1:])
