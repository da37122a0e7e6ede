"""Reads a Word file: anydoc reads the body, once `word_markup` has rewritten what it would miss."""

from lxml.etree import _Element as Element

from core.files.documents.blocks import to_document
from core.files.documents.document import Document
from core.files.documents.marks import PAGE_BREAK, without_placeholders
from core.files.documents.package import Package, attribute, every, find, is_inside, local_name
from core.files.documents.splitting import Paragraph
from core.files.documents.word_markup import Styles, is_on, mark_list_styles, rewrite


def read_docx(package: Package, main: str) -> Document:
    """`main` names the part that holds the body."""
    styles, related = Styles(package.part("word/styles.xml")), package.related(main)
    left_out = set()
    for name in (main, "word/footnotes.xml", "word/endnotes.xml"):
        left_out |= rewrite(package.part(name), styles)
    if every(package.part(main), "commentReference"):
        left_out.add("comments")
    mark_list_styles(package.part("word/numbering.xml"))
    has_pages = any(text.text == PAGE_BREAK for text in package.part(main).iter("{*}t"))

    margins: dict[str, dict[str, None]] = {"header": {}, "footer": {}}  # the different texts of each, in order
    for kind, name in dict.fromkeys(related[each] for each in _margins_shown(package, main) if each in related):
        left_out |= rewrite(package.part(name), styles)
        if kind in margins and (text := _margin_text(package.part(name))):
            margins[kind][f"[{kind}] {text}"] = None

    document = to_document(package.convert("docx"), int(has_pages), left_out)
    last_page = document.paragraphs[-1].page
    body, document.paragraphs = document.paragraphs, []
    for text in margins["header"]:
        document.add(Paragraph(text, int(has_pages)))
    document.paragraphs += body
    for text in margins["footer"]:
        document.add(Paragraph(text, last_page))
    return document


def _margins_shown(package: Package, main: str) -> list[str]:
    """Return the ids of the headers and footers. Word keeps those for first and even pages when they are turned off."""
    is_shown = {
        "first": any(map(is_on, every(package.part(main), "titlePg"))),
        "even": is_on(find(package.part("word/settings.xml"), "evenAndOddHeaders")),
    }
    references = every(package.part(main), "headerReference", "footerReference")
    return [attribute(each, "id") for each in references if is_shown.get(attribute(each, "type"), True)]


def _margin_text(root: Element) -> str:
    """Return a header or footer as one line, or "" if it holds only a page number or a logo."""
    elements = (each for each in every(root, "p", "br", "t") if not is_inside(each, "Fallback"))
    text = "".join(each.text or "" if local_name(each) == "t" else " " for each in elements)
    text = " ".join(without_placeholders(text).replace(PAGE_BREAK, "").split())
    return text if sum(map(str.isalnum, text)) > 3 or any(map(str.isalpha, text)) else ""
