"""Rewrites what anydoc would miss or misread in a Word file's XML as plain text that it reads."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from core.files.documents.list_numbers import mark_number
from core.files.documents.marks import PAGE_BREAK, placeholder
from core.files.documents.package import attribute, every, find, is_inside, local_name, remove
from core.files.documents.symbol_fonts import is_symbol_font, shown_as

TICKED, EMPTY = "☑", "☐"
MAX_STYLE_DEPTH = 20

_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-", "lastRenderedPageBreak": PAGE_BREAK}
_PROPERTIES = ("vanish", "vertAlign", "rFonts", "rStyle")
_EXPONENT = re.compile(r"[-−+]?\d|[-−]$")
_TICK_IN_BOX = re.compile(r"\\o\s*(?:\\ac)?\(□,\s*[√✓✔]\)")
_FRACTION = re.compile(r"\\f\((\w+),\s*(\w+)\)")

Properties = dict[str, Element]


class Styles:
    """The properties of text that matter here, as each style sets or inherits them."""

    def __init__(self, root: Element) -> None:
        styles = {attribute(style, "styleId"): style for style in every(root, "style") if attribute(style, "styleId")}
        self._properties: dict[str, Properties] = {}
        for name, style in styles.items():
            found = _own_properties(style)
            for _ in range(MAX_STYLE_DEPTH):
                if (base := attribute(find(style, "basedOn"))) not in styles:
                    break
                style = styles[base]
                found = _own_properties(style) | found
            self._properties[name] = found

    def runs(self, root: Element) -> Iterator[tuple[Element, Properties]]:
        """Yield each run that has any of the properties, with them."""
        paragraph, inherited = None, {}
        for run in every(root, "r"):
            if (parent := next(run.iterancestors("{*}p"), None)) is not paragraph and parent is not None:
                paragraph, inherited = parent, self._properties.get(attribute(find(parent, "pPr/pStyle")), {})
            own = _own_properties(run)
            if properties := inherited | self._properties.get(attribute(own.get("rStyle")), {}) | own:
                yield run, properties


def _own_properties(element: Element) -> Properties:
    settings = (each for group in element.iterchildren("{*}rPr") for each in group)
    return {name: each for each in settings if (name := local_name(each)) in _PROPERTIES}


def is_on(setting: Element | None) -> bool:
    return setting is not None and attribute(setting) not in ("0", "false", "off")


def rewrite(root: Element, styles: Styles) -> set[str]:
    """Rewrite a part that holds text. Return the keys of the remarks on what was left out."""
    left_out = set()
    if _accept_changes(root):
        left_out.add("tracked")
    if _apply_properties(root, styles):
        left_out.add("hidden")
    _remove_empty_paragraphs(root)
    _write_characters(root)
    _write_form_values(root)
    _write_equation_fields(root)
    _write_placeholders(root)
    _unwrap(root)
    return left_out


def mark_list_styles(numbering: Element) -> None:
    """Mark the numbers that anydoc would write as digits, and keep bullets that are tick boxes."""
    for definition in every(numbering, "abstractNum", "lvlOverride"):
        levels = every(definition, "lvl")[:9]
        formats = {attribute(level, "ilvl"): attribute(find(level, "numFmt")) for level in levels}
        for level in levels:
            label, style = find(level, "lvlText"), find(level, "numFmt")
            if label is None or style is None or is_on(find(level, "isLgl")):
                continue
            text, font = attribute(label), attribute(find(level, "rPr/rFonts"), "ascii")
            for index in range(9):
                text = text.replace(f"%{index + 1}", mark_number(f"%{index + 1}", formats.get(str(index), "")))
            shown = shown_as(text, font) if is_symbol_font(font) else text
            if attribute(style) == "bullet" and shown in (TICKED, EMPTY, "☒"):
                text = shown
                style.set(_tag(style, "val"), "decimal")
            label.set(_tag(label, "val"), text)


def _accept_changes(root: Element) -> bool:
    changes = every(root, "ins", "del", "moveFrom")
    for change in changes:
        parent = change.getparent()
        if local_name(change) == "ins" or parent is None or local_name(parent) == "rPr":
            continue
        remove(next(change.iterancestors("{*}tr"), change) if local_name(parent) == "trPr" else change)
    return bool(changes)


def _apply_properties(root: Element, styles: Styles) -> bool:
    """Remove hidden runs, and write out superscripts and symbol fonts. Return whether any text was hidden."""
    has_hidden_text, raised = False, None
    for run, properties in styles.runs(root):
        texts = list(run.iterchildren("{*}t"))
        if is_on(properties.get("vanish")):
            has_hidden_text = has_hidden_text or any((text.text or "").strip() for text in texts)
            for content in list(run):
                if local_name(content) not in ("rPr", "fldChar", "instrText"):  # a field must still begin and end
                    remove(content)
            continue
        if is_symbol_font(font := attribute(properties.get("rFonts"), "ascii")):
            for text in texts:
                text.text = shown_as(text.text or "", font)
        if texts and attribute(properties.get("vertAlign")) == "superscript" and _EXPONENT.match(texts[0].text or ""):
            if raised is None or run.getprevious() is not raised:
                texts[0].text = f"^{texts[0].text}"  # or 10² would read as 102
            raised = run
    return has_hidden_text


def _remove_empty_paragraphs(root: Element) -> None:
    """Remove paragraphs that are deleted or hidden whole, which would otherwise use up a list's numbers."""
    for paragraph in every(root, "p"):
        mark = find(paragraph, "pPr/rPr")
        is_gone = mark is not None and any(map(is_on, every(mark, "del", "moveFrom", "vanish")))
        if is_gone and not every(paragraph, "t", "sym", "drawing", "pict", "object", "fldChar", "sectPr"):
            remove(paragraph)


def _write_characters(root: Element) -> None:
    for element in every(root, "sym", "ruby", *_CHARACTERS):
        name = local_name(element)
        if name == "sym":
            _make_text(element, shown_as(chr(int(attribute(element, "char") or "20", 16)), attribute(element, "font")))
        elif name == "ruby":  # characters with their pronunciation above them
            bases = every(element, "rubyBase")
            _make_text(element, "".join(text.text or "" for base in bases for text in every(base, "t")))
        elif name == "lastRenderedPageBreak" and is_inside(element, "txbxContent"):
            remove(element)
        elif not is_inside(element, "tabs"):
            _make_text(element, _CHARACTERS[name])


def _write_form_values(root: Element) -> None:
    for field in every(root, "ffData"):
        if (box := find(field, "checkBox")) is not None:
            state = find(box, "checked")
            _add_before(field, TICKED if is_on(find(box, "default") if state is None else state) else EMPTY)
        elif (menu := find(field, "ddList")) is not None:
            chosen = int(attribute(find(menu, "result")) or attribute(find(menu, "default")) or 0)
            _add_before(field, "".join(map(attribute, every(menu, "listEntry")[chosen : chosen + 1])))
    for control in every(root, "sdt"):
        if find(control, "sdtPr/checkbox") is not None:
            ticked = is_on(find(control, "sdtPr/checkbox/checked"))
            for text in every(control, "t")[:1]:
                label = re.sub(r"^(?:\[symbol\]|\W|[xX]$)", "", (text.text or "").strip())
                text.text = (TICKED if ticked else EMPTY) + label
        elif is_on(find(control, "sdtPr/showingPlcHdr")):  # it shows a prompt, such as "Choose an item."
            for index, text in enumerate(each for each in every(control, "t") if each.text != PAGE_BREAK):
                text.text = "" if index else "[not filled in]"


def _write_equation_fields(root: Element) -> None:
    """Write out EQ fields, which store no result. Chinese forms use one to put a tick into a box."""
    code = ""
    for element in every(root, "fldChar", "instrText"):
        if local_name(element) == "instrText":
            code += element.text or ""
            continue
        if code.strip().lower().startswith("eq ") and attribute(element, "fldCharType") == "end":
            formula = _FRACTION.sub(r" \1/\2 ", _TICK_IN_BOX.sub(TICKED, code.strip()[3:]))
            for run in list(element.iterancestors("{*}r"))[:1]:
                run.addnext(_run(run, placeholder("object", "equation") if "\\" in formula else formula))
        code = ""


def _write_placeholders(root: Element) -> None:
    for element in every(root, "drawing", "pict", "object", "altChunk"):
        if is_inside(element, "Fallback") or not (text := _stand_in(element)):
            continue
        if local_name(element) == "altChunk":  # another file, which Word would merge in
            paragraph = etree.Element(_tag(element, "p"))
            paragraph.append(_run(element, text))
            element.addprevious(paragraph)
        else:
            _add_before(element, text)


def _unwrap(root: Element) -> None:
    """Replace content controls and the like with their content. anydoc skips table rows that are inside one."""
    etree.strip_elements(root, "{*}sdtPr", "{*}sdtEndPr", "{*}customXmlPr", with_tail=False)
    etree.strip_tags(root, "{*}sdt", "{*}sdtContent", "{*}customXml", "{*}ins", "{*}moveTo")


def _stand_in(element: Element) -> str:
    """Return the text that stands for a drawing, or "" if anydoc reads all of it."""
    inside = {local_name(each): each for each in element.iter()}
    description = attribute(inside.get("docPr"), "descr")
    if local_name(element) in ("object", "altChunk"):
        return placeholder("object")
    if "chart" in inside:
        return placeholder("chart", description)
    if words := attribute(inside.get("textpath"), "string"):  # WordArt, or a watermark
        return f"{words} "
    if pictures := every(element, "blip", "imagedata"):
        is_own = not is_inside(pictures[0], "txbxContent") or is_inside(element, "txbxContent")
        return placeholder("picture", description) if is_own else ""
    is_line = "line" in inside or attribute(inside.get("prstGeom"), "prst") == "line"
    if "txbxContent" in inside or is_line or attribute(inside.get("rect"), "hr"):
        return ""
    return placeholder("drawing", description)


def _tag(like: Element, name: str) -> str:
    return f"{{{etree.QName(like).namespace}}}{name}"


def _make_text(element: Element, text: str) -> None:
    element.clear()
    element.tag, element.text = _tag(element, "t"), text
    element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


def _run(like: Element, text: str) -> Element:
    run = etree.Element(_tag(like, "r"))
    _make_text(etree.SubElement(run, _tag(like, "t")), text)
    return run


def _add_before(element: Element, text: str) -> None:
    """Add text before the run that holds the element."""
    if (run := next(element.iterancestors("{*}r"), None)) is not None:
        run.addprevious(_run(run, text))
