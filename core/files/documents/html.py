"""Reads an HTML file as a browser shows it without scripts. Nothing that it links to is fetched."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from core.files.documents.blocks import to_document
from core.files.documents.document import Document
from core.files.documents.html_styles import StyleSheet, has_no_size, hides, strikes
from core.files.documents.marks import placeholder
from core.files.documents.package import check_tags, convert
from core.files.remarks import UnreadableFile, remark

_NOT_SHOWN = ("head", "script", "style", "template", "noscript", "datalist", "rt", "rp", "annotation")
_UNREAD = {"img": "picture", "svg": "drawing", "canvas": "drawing"}
_UNREAD |= dict.fromkeys(("iframe", "object", "video", "audio"), "object")
_TABLE_PARTS = ("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td")
_KEPT = {*_TABLE_PARTS, "body", "p", "br", "pre", "ol", "ul", "li", "del", "h1", "h2", "h3", "h4", "h5", "h6"}
_MATHML = "math mrow mi mn mo mtext mfrac msqrt mroot msub msup msubsup munder mover munderover mfenced mtable mtr mtd"
_KEPT.update(_MATHML.split())
_CHILDREN = {"ul": ("li",), "ol": ("li",), "table": _TABLE_PARTS[1:], "tr": ("td", "th")}
_CHILDREN |= dict.fromkeys(("thead", "tbody", "tfoot"), ("tr", "td", "th"))
_BLOCKS = """address article aside blockquote center dd details dialog dl dt fieldset figcaption figure footer form
    header hr legend main nav section summary textarea"""
_RENAMED = {"s": "del", "strike": "del", **dict.fromkeys(_BLOCKS.split(), "div")}
_KEPT_ATTRIBUTES = ("colspan", "rowspan", "start", "type", "value")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdef\ufffe\uffff]")
# anydoc reads HTML only as the chapter of an e-book.
_BOOK = {
    "META-INF/container.xml": b'<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": b'<package><manifest><item id="a" href="page.xhtml" media-type="application/xhtml+xml"/></manifest>'
    b'<spine><itemref idref="a"/></spine></package>',
}


def read_html(text: str) -> Document:
    root = _parse(text)
    sheet = StyleSheet("\n".join(each.text or "" for each in root.iter("style") if each.get("media") != "print"))
    etree.strip_elements(root, *_NOT_SHOWN, with_tail=False)
    left_out = ["hidden"] if _apply_styles(root, sheet) else []
    _write_as_text(root)
    _unwrap_layout_tables(root)
    _simplify(root)
    _move_stray_content(root)
    page = _NOT_XML.sub("", etree.tostring(root, encoding="unicode")).encode()
    return to_document(convert({**_BOOK, "page.xhtml": page}, "epub"), 0, left_out)


def _parse(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    text = re.sub(r"</(?:body|html)\s*>", "", _NOT_XML.sub("", text), flags=re.I)  # a browser reads on after these
    data = text.encode("utf-8", "replace")
    check_tags(data)
    root = etree.fromstring(data, parser)
    if parser.error_log.filter_from_fatals():  # the parser has stopped before the end
        raise UnreadableFile(remark("document.too_complex"))
    if root is None or root.find("body") is None:
        raise UnreadableFile(remark("document.no_text"))
    return root


def _apply_styles(root: Element, sheet: StyleSheet) -> bool:
    """Empty the hidden elements, and mark the struck ones. Return whether any text was hidden."""
    has_hidden_text = False
    for element in root.findall("body//*"):
        style = sheet.style_of(element)
        is_closed = element.tag == "dialog" and element.get("open") is None
        if hides(style) or is_closed or element.get("hidden") is not None or (has_no_size(style) and not len(element)):
            has_hidden_text = has_hidden_text or any(str(text).strip() for text in element.itertext())
            _make_text(element, "")
        elif strikes(style):
            for each in list(element.iter("td", "th")) or [element]:
                mark = etree.Element("del")
                mark.text, each.text = each.text, None
                mark.extend(list(each))
                each.append(mark)
    return has_hidden_text


def _write_as_text(root: Element) -> None:
    for element in list(root.iter("input", "select", "sup", "button", *_UNREAD)):
        if element.tag == "input":
            _make_text(element, _input_text(element))
        elif element.tag == "select":
            options = list(element.iter("option"))
            chosen = [each for each in options if each.get("selected") is not None] or options[:1]
            _make_text(element, f" {', '.join(each.text or '' for each in chosen)} ")
        elif element.tag == "button":
            element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
        elif element.tag == "sup":
            if re.match(r"[-−]?\d", "".join(map(str, element.itertext()))):
                element.text = f"^{element.text or ''}"
        else:
            _make_text(element, placeholder(_UNREAD[str(element.tag)], element.get("alt", "")))


def _input_text(element: Element) -> str:
    kind = element.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☐" if element.get("checked") is None else "☑"
    return "" if kind in ("hidden", "password") else f" {element.get('value', '')} "


def _make_text(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", _NOT_XML.sub("", text)


def _unwrap_layout_tables(root: Element) -> None:
    """Turn the tables that only arrange a page, and hold its headings or other tables, into plain blocks."""
    layout = {next(inner.iterancestors("table"), None) for inner in root.iter("table", "h1", "h2")}
    layout.update(table for table in root.iter("table") if table.get("role") in ("presentation", "none"))
    parts = [
        part
        for part in root.iter(*_TABLE_PARTS)
        if (part if part.tag == "table" else next(part.iterancestors("table"), None)) in layout
    ]
    for part in parts:
        part.tag = "div"


def _simplify(root: Element) -> None:
    """Keep only the tags and attributes that give structure. The others may not be valid in XML."""
    for element in list(root.iter()):
        tag = _RENAMED.get(str(element.tag), str(element.tag))
        kept = {name: value for name in _KEPT_ATTRIBUTES if (value := element.get(name, "")).isalnum()}
        element.attrib.clear()
        element.attrib.update(kept)
        if tag == "div":  # anydoc would join the text of one to the next
            start = etree.Element("p")
            start.tail, element.text = element.text, None
            element.insert(0, start)
            etree.SubElement(element, "p")
        element.tag = tag if tag in _KEPT or element is root else "span"
    etree.strip_tags(root, "span")


def _move_stray_content(root: Element) -> None:
    """Move what stands directly in a list or table, which a browser shows and anydoc would drop."""
    for parent in list(root.iter(*_CHILDREN)):
        outer = parent if parent.tag in ("ul", "ol", "table") else next(parent.iterancestors("table"), parent)
        item, row = None, None
        for child in _children_and_texts(parent):
            if child.tag not in _CHILDREN[parent.tag]:
                (outer.addprevious if item is None else item.append)(child)
            elif child.tag in ("td", "th") and parent.tag != "tr":
                if row is None:
                    child.addprevious(row := etree.Element("tr"))
                row.append(child)
            else:
                item, row = child if child.tag == "li" else None, None


def _children_and_texts(parent: Element) -> list[Element]:
    """Return an element's children, with each text between them taken out as a paragraph of its own."""
    found = []
    for child, text in [(None, parent.text), *((child, child.tail) for child in parent)]:
        if child is not None:
            child.tail = None
            found.append(child)
        if text and text.strip():
            found.append(etree.Element("p"))
            found[-1].text = text
    parent.text = None
    return found
