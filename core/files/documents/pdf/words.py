"""Reads a page's characters from PDFium, and groups them into words."""

import math
import unicodedata
from collections import Counter
from ctypes import c_double, c_uint, create_string_buffer
from enum import Enum, auto
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

from core.files.documents.pdf.geometry import Word, upright
from core.files.documents.pdf.graphics import WHITE
from core.files.documents.symbol_fonts import shown_as

TOUCHING = 0.12  # of the font's size; a wider gap divides words
LETTER_SPACING = 0.5  # the same within one run of text, where PDFium saw no space
UNKNOWN = "\ufffd"

_LINE_END_HYPHENS = (0x2, 0xAD, 0xFFFE)
_SYMBOL_FONTS = ("wingdings 2", "wingdings 3", "wingdings", "webdings", "symbol")


class Ink(Enum):
    DARK = auto()
    WHITE = auto()
    NONE = auto()


def main_direction(text: PdfTextPage) -> int:
    """Return by how many quarters most of the page's text is turned clockwise."""
    count = text.count_chars()
    sample = [index for index in range(0, count, count // 50 + 1) if not pdfium.FPDFText_IsGenerated(text.raw, index)]
    turns = Counter(round(pdfium.FPDFText_GetCharAngle(text.raw, index) / (math.pi / 2)) % 4 for index in sample)
    if 2 * sum(_is_above_next(text, index, count) for index in sample) > len(sample):
        return 1  # Chinese written downwards, in lines from right to left
    return max(turns, key=lambda each: turns[each], default=0)


def _is_above_next(text: PdfTextPage, index: int, count: int) -> bool:
    others = (other for other in range(index + 1, count) if not pdfium.FPDFText_IsGenerated(text.raw, other))
    following = next(others, None)
    if following is None or not _is_upright_chinese(text.raw, index):
        return False
    left, bottom, right, top = text.get_charbox(index, loose=True)
    below = text.get_charbox(following, loose=True)
    return bool(abs(below[0] - left) < (right - left) / 3 and 0.5 < (top - below[3]) / max(top - bottom, 1) < 1.3)


def _is_upright_chinese(page: Any, index: int) -> bool:
    is_wide: bool = 0x2E80 <= pdfium.FPDFText_GetUnicode(page, index) <= 0xFFEF
    return is_wide and math.cos(pdfium.FPDFText_GetCharAngle(page, index)) > 0.95


def read_words(text: PdfTextPage, turns: int) -> dict[Ink, list[Word]]:
    """Return the page's words by their ink. This loop is most of the time that a PDF takes."""
    page, rectangle = text.raw, pdfium.FS_RECTF()
    words: dict[Ink, list[Word]] = {ink: [] for ink in Ink}
    word: Word | None = None
    run, ink, spaces, line_bottom = b"", Ink.DARK, 0, 0.0
    reach = TOUCHING
    for index in range(text.count_chars()):
        character = _character(page, index)
        if character.isspace():
            spaces += not pdfium.FPDFText_IsGenerated(page, index)
            reach = TOUCHING
            if word and word.sideways and character == " ":
                word.text += " "
            elif spaces or (word and word.sideways):
                word = None
            continue
        pdfium.FPDFText_GetLooseCharBox(page, index, rectangle)
        left, top, right, bottom = upright(turns, rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        item = pdfium.FPDFText_GetTextObject(page, index)
        starts_run = bytes(item) != run
        if starts_run:
            run, before, ink, reach = bytes(item), ink, _ink(item), TOUCHING
            is_raised = word and not word.sideways and abs(bottom - line_bottom) > 0.1 * word.height
            if ink != before or is_raised:
                word = None
        if word and word.sideways and _is_sideways(page, index, turns):
            word.top, word.bottom = min(word.top, top), max(word.bottom, bottom)
        elif not (
            word and abs(bottom - line_bottom) < 0.4 * word.height and _touches(word, character, left, right, reach)
        ):
            word = _new_word(page, index, turns, (left, top, right, bottom))
            word.spaces, word.starts_run, line_bottom = spaces, starts_run, bottom
            words[ink].append(word)
        word.text += character
        word.centres += [(left + right) / 2] * len(character)
        word.left = min(word.left, left)
        word.right = max(word.right, right)
        spaces, reach = 0, LETTER_SPACING
    for each in words.values():
        _join_surrogates(each)
    return words


def _touches(word: Word, character: str, left: float, right: float, reach: float) -> bool:
    if word.sideways:
        return False
    size = word.bottom - word.top
    if "\u0590" <= character <= "\u08ff":  # Hebrew and Arabic run to the left
        return word.left - reach * size < right and left < word.right + reach * size
    return word.centres[-1] - 0.6 * size < left < word.right + reach * size


def _new_word(page: Any, index: int, turns: int, sides: tuple[float, float, float, float]) -> Word:
    left, top, right, bottom = sides
    if _is_sideways(page, index, turns):
        is_vertical_writing = turns == 1 and _is_upright_chinese(page, index)
        return Word(left, top, right, bottom, "", sideways=not is_vertical_writing)
    matrix, x, y = pdfium.FS_MATRIX(), c_double(), c_double()
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    pdfium.FPDFText_GetCharOrigin(page, index, x, y)
    size = abs(pdfium.FPDFText_GetFontSize(page, index)) * math.hypot(matrix.c, matrix.d)
    if size < (bottom - top) / 5:  # a bitmap font has a scale of its own
        size = 1.4 * (bottom - top)
    baseline = upright(turns, x.value, y.value, x.value, y.value)[1]
    return Word(left, baseline - 0.8 * size, right, baseline + 0.2 * size, "")


def _is_sideways(page: Any, index: int, turns: int) -> bool:
    pdfium.FPDFText_GetMatrix(page, index, matrix := pdfium.FS_MATRIX())
    along = math.atan2(-matrix.b, matrix.a) - turns * math.pi / 2
    return math.cos(along) < 0.95


def _character(page: Any, index: int) -> str:
    code: int = pdfium.FPDFText_GetUnicode(page, index)
    if pdfium.FPDFText_HasUnicodeMapError(page, index) or 0xE000 <= code <= 0xF8FF:
        return _symbol(page, index, code)
    if 0x20 <= code < 0x7F:
        return chr(code)
    if code in _LINE_END_HYPHENS:
        return "-"
    if code > 0x10FFFF:
        return UNKNOWN
    if 0x2F00 <= code <= 0x2FDF or 0xFB00 <= code <= 0xFB06:  # radicals that look like characters, and ligatures
        return unicodedata.normalize("NFKC", chr(code))
    return chr(code)


def _symbol(page: Any, index: int, code: int) -> str:
    """Return the character for a code that its font does not map to Unicode."""
    name = create_string_buffer(200)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    font = "".join(filter(str.isalnum, name.value.decode("latin-1").lower()))
    for family in _SYMBOL_FONTS:
        if family.replace(" ", "") in font and (0x20 <= code <= 0xFF or 0xF020 <= code <= 0xF0FF):
            return shown_as(chr(code), family)
    return UNKNOWN


def _ink(item: Any) -> Ink:
    mode = pdfium.FPDFTextObj_GetTextRenderMode(item)
    if mode == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
        return Ink.NONE
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint()
    if mode != pdfium.FPDF_TEXTRENDERMODE_FILL or not pdfium.FPDFPageObj_GetFillColor(item, red, green, blue, alpha):
        return Ink.DARK
    if not alpha.value:
        return Ink.NONE
    return Ink.WHITE if min(red.value, green.value, blue.value) >= WHITE else Ink.DARK


def _join_surrogates(words: list[Word]) -> None:
    """PDFium gives a character outside the basic plane, such as an emoji, as two halves."""
    for word in words:
        if not word.text.isascii():
            word.text = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
