"""Reads what lies on top of a page: the values of form fields, typed notes, and lines that strike text out."""

from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfPage

from core.files.documents.pdf.geometry import Box, Word, upright
from core.files.documents.pdf.graphics import Graphics

FIELD_TEXT_SIZE = 10.0
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_COMMENTS = (
    pdfium.FPDF_ANNOT_TEXT,
    pdfium.FPDF_ANNOT_HIGHLIGHT,
    pdfium.FPDF_ANNOT_UNDERLINE,
    pdfium.FPDF_ANNOT_STRIKEOUT,
    pdfium.FPDF_ANNOT_CARET,
)
_PASSWORD = 1 << 13  # a text field's flag


def read_annotations(page: PdfPage, turns: int, graphics: Graphics) -> list[Word]:
    """Return each value as a word where its field is, and add the annotations that are drawn to `graphics`."""
    words = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, index)
        pdfium.FPDFAnnot_GetRect(annotation, rectangle := pdfium.FS_RECTF())
        xs, ys = sorted((rectangle.left, rectangle.right)), sorted((rectangle.bottom, rectangle.top))
        box = Box(*upright(turns, xs[0], ys[0], xs[1], ys[1]))
        kind, text = pdfium.FPDFAnnot_GetSubtype(annotation), ""
        if pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
            pass
        elif kind == pdfium.FPDF_ANNOT_WIDGET:
            text = _field_value(page.formenv, annotation)
        elif kind == pdfium.FPDF_ANNOT_FREETEXT:
            text = _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif kind == pdfium.FPDF_ANNOT_STRIKEOUT:
            graphics.rules += _strikes(annotation, turns) or [Box(box.left, box.y, box.right, box.y)]
        elif kind in (pdfium.FPDF_ANNOT_INK, pdfium.FPDF_ANNOT_STAMP):
            graphics.images.append(box)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            words.append(_word(" ".join(text.split()), box))
    return words


def unread_annotations(page: PdfPage) -> set[str]:
    """Return the keys of the remarks on a page's comments and attached files."""
    keys = set()
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation = pdfium.FPDFPage_GetAnnot(page.raw, index)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium.FPDF_ANNOT_FILEATTACHMENT:
            keys.add("pdf.attachments")
        elif kind in _COMMENTS and _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents").strip():
            keys.add("pdf.comments")
        pdfium.FPDFPage_CloseAnnot(annotation)
    return keys


def _word(text: str, box: Box) -> Word:
    middle = min(box.y, box.top + 1.2 * FIELD_TEXT_SIZE)  # a tall field is filled from its top
    right = min(box.right, box.left + len(text) * FIELD_TEXT_SIZE / 2)
    return Word(box.left, middle - FIELD_TEXT_SIZE / 2, right, middle + FIELD_TEXT_SIZE / 2, text, spaces=1)


def _field_value(form: Any, widget: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return "☑" if pdfium.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        options = range(pdfium.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [option for option in options if pdfium.FPDFAnnot_IsOptionSelected(form, widget, option)]
        if chosen:
            return ", ".join(_string(pdfium.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    if kind < 0:  # merging PDFs often keeps the fields and loses the form that lists them
        state = _string(pdfium.FPDFAnnot_GetStringValue, widget, b"AS")
        if state:
            return "☐" if state == "Off" else "☑"
        return _string(pdfium.FPDFAnnot_GetStringValue, widget, b"V")
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)


def _strikes(annotation: Any, turns: int) -> list[Box]:
    strikes = []
    for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, corners := pdfium.FS_QUADPOINTSF())
        xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
        box = Box(*upright(turns, min(xs), min(ys), max(xs), max(ys)))
        strikes.append(Box(box.left, box.y, box.right, box.y))
    return strikes


def _string(function: Callable[..., int], *arguments: object) -> str:
    """Call a PDFium function that writes UTF-16 to a buffer."""
    length = function(*arguments, None, 0)
    buffer = create_string_buffer(length)
    function(*arguments, cast(buffer, POINTER(c_ushort)), length)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
