"""Reads a PowerPoint file, with each slide as a page."""

from lxml import etree
from lxml.etree import _Element as Element

from core.files.documents.blocks import to_document
from core.files.documents.document import Document, listed_pages
from core.files.documents.marks import PAGE_BREAK, placeholder
from core.files.documents.package import Package, attribute, every, find, is_inside, local_name, remove
from core.files.documents.symbol_fonts import is_symbol_font, shown_as
from core.files.remarks import UnreadableFile, remark

MAIN = "ppt/presentation.xml"
MAX_SLIDES = 2000

_TRUE, _FALSE = ("1", "true"), ("0", "false")
_SHAPES = ("sp", "pic", "graphicFrame", "grpSp")
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
_FRAMES = {"table": "", "chart": "chart", "chartex": "chart", "diagram": "drawing"}  # anything else is an object


def read_pptx(package: Package) -> Document:
    slides = _slide_names(package)
    hidden, left_out = [], set()
    for number, name in enumerate(slides, 1):
        slide, related = package.part(name), dict(package.related(name).values())
        notes = package.part(related.get("notesSlide", ""))
        shapes = find(slide, "cSld/spTree")
        if shapes is None:  # every later slide would get a wrong number
            raise UnreadableFile(remark("file.corrupt"))
        if slide.get("show") in _FALSE:
            hidden.append(number)
            shapes.clear()
            notes.clear()
        if "comments" in related:
            left_out.add("comments")
        if _remove_hidden_shapes(shapes):
            left_out.add("hidden")
        _rewrite(shapes)
        _label_notes(notes)
        if number > 1:
            shapes.insert(0, _text_box(shapes, PAGE_BREAK))
    document = to_document(package.convert("pptx"), 1, left_out)
    if hidden:
        document.remarks.append(remark("document.hidden_slides", pages=listed_pages(hidden)))
    return document


def _slide_names(package: Package) -> list[str]:
    related = package.related(MAIN)
    listed = package.part(MAIN).findall("{*}sldIdLst/{*}sldId")
    if not listed:
        raise UnreadableFile(remark("document.no_text"))
    if len(listed) > MAX_SLIDES:
        raise UnreadableFile(remark("document.too_many_pages", pages=MAX_SLIDES))
    return [related[value][1] for slide in listed for key, value in slide.items() if key.endswith("}id")]


def _properties(shape: Element) -> Element | None:
    return shape.find("*/{*}cNvPr")


def _remove_hidden_shapes(shapes: Element) -> bool:
    hidden = [shape for shape in every(shapes, *_SHAPES) if attribute(_properties(shape), "hidden") in _TRUE]
    for shape in hidden:
        remove(shape)
    return bool(hidden)


def _rewrite(shapes: Element) -> None:
    """Put the title first, write out superscripts and symbols, and name what cannot be read."""
    for shape in list(shapes):
        if attribute(find(shape, "nvSpPr/nvPr/ph"), "type") in ("title", "ctrTitle"):
            shapes.insert(0, shape)
    for run in every(shapes, "r"):
        text, baseline = find(run, "t"), attribute(find(run, "rPr"), "baseline")
        if text is None:
            continue
        if is_symbol_font(font := attribute(find(run, "rPr/latin"), "typeface")):
            text.text = shown_as(text.text or "", font)
        elif is_symbol_font(font := attribute(find(run, "rPr/sym"), "typeface")):  # it is only for inserted symbols
            text.text = "".join(shown_as(each, font) if each >= "\uf020" else each for each in text.text or "")
        is_raised = baseline[:1] not in ("", "-", "0")
        if is_raised and (text.text or "").lstrip("-−")[:1].isdigit():
            text.text = f"^{text.text}"
    for shape in every(shapes, "pic", "graphicFrame"):
        kind = "picture"
        if local_name(shape) == "graphicFrame":
            kind = _FRAMES.get(attribute(find(shape, "graphic/graphicData"), "uri").rpartition("/")[2], "object")
        if kind and not is_inside(shape, "graphicFrame"):
            shape.addprevious(_text_box(shapes, placeholder(kind, attribute(_properties(shape), "descr"))))


def _label_notes(notes: Element) -> None:
    bodies = [shape for shape in every(notes, "sp") if attribute(find(shape, "nvSpPr/nvPr/ph"), "type") == "body"]
    texts = [text for body in bodies for text in every(body, "t") if (text.text or "").strip()]
    for text in texts[:1]:
        text.text = f"[speaker's notes] {text.text}"


def _text_box(like: Element, text: str) -> Element:
    namespace = etree.QName(like).namespace
    shape = etree.Element(etree.QName(namespace, "sp"))
    inner = etree.SubElement(shape, etree.QName(namespace, "txBody"))
    for name in ("p", "r", "t"):
        inner = etree.SubElement(inner, etree.QName(_DRAWING, name))
    inner.text = text
    return shape
