"""Breaks styled text into lines and draws them in a PDF.

fpdf2's own wrapping breaks only at spaces, which Chinese lacks, and the Chinese font has no bold or italic face.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from fpdf import FPDF
from fpdf.enums import TextMode

from core.files.outputs.document import LINK, Document, Span, Text
from core.files.outputs.truetype import write_subset
from core.files.queries import fonts
from core.text.language import HAN_AND_PUNCTUATION

# What a line does not break inside: a word or a Chinese character, with the punctuation and spaces that cling to it.
UNBROKEN = re.compile(
    rf"\n|[（“‘《「【]*(?:[^ \n{HAN_AND_PUNCTUATION}]+|[^\n])[，。、；：！？）”’》」】…]* *",
)
BOLD_STROKE = 0.035  # as a share of the font size
ITALIC_DEGREES = 11
MISSING = "□"
# The Chinese font draws these as wide as a character, which suits only the quotes of Chinese text.
NARROW = {"zh": "·•", "en": "·•‘’“”…"}


@dataclass(frozen=True)
class Style:
    size: float
    colour: str
    bold: bool = False


@dataclass(frozen=True)
class Character:
    text: str
    span: Span  # its style, with no text
    font: Path
    width: float


Line = list[Character]


def width_of(line: Line) -> float:
    return sum(character.width for character in line)


class Typesetter:
    def __init__(self, pdf: FPDF, document: Document, folder: Path) -> None:
        """`folder` holds a font until the PDF is written."""
        self.lacks_font = False  # some character had to be drawn as a box
        self._pdf = pdf
        self._known: dict[tuple[str, bool], tuple[str, Path, float]] = {}
        self._narrow = NARROW[document.language]
        needed = fonts.without_emoji(document.characters) + string.printable + MISSING
        write_subset(fonts.CHINESE, needed, folder / "text.ttf")
        pdf.add_font(fonts.CHINESE.stem.lower(), fname=folder / "text.ttf")

    def lines(self, text: Text, style: Style, room: float) -> list[Line]:
        lines: list[Line] = [[]]
        used = 0.0
        for piece in self._pieces(text, style, room):
            if piece[0].text == "\n" or (lines[-1] and used + width_of(_trimmed(piece)) > room):
                lines.append([])
                used = 0
            if piece[0].text != "\n":
                lines[-1] += piece
                used += width_of(piece)
        return [_trimmed(line) for line in lines]

    def draw(self, line: Line, style: Style, x: float, baseline: float) -> None:
        for (span, font), grouped in groupby(line, lambda character: (character.span, character.font)):
            characters = list(grouped)
            self._draw_run(replace(span, text="".join(each.text for each in characters)), font, style, x, baseline)
            width = width_of(characters)
            if span.link:
                self._pdf.link(x, baseline - style.size, width, 1.25 * style.size, span.link)
            x += width

    def _draw_run(self, span: Span, font: Path, style: Style, x: float, baseline: float) -> None:
        pdf, colour = self._pdf, LINK if span.link else style.colour
        self._use(font, style.size, ("U" if span.link else "") + ("S" if span.struck else ""))
        pdf.set_text_color(colour)
        mode = TextMode.FILL_STROKE if span.bold or style.bold else TextMode.FILL
        with pdf.local_context(text_mode=mode, draw_color=colour, line_width=BOLD_STROKE * style.size):
            if span.italic:
                with pdf.skew(ax=ITALIC_DEGREES, x=x, y=baseline):
                    pdf.text(x, baseline, span.text)
            else:
                pdf.text(x, baseline, span.text)

    def _pieces(self, text: Text, style: Style, room: float) -> Iterator[Line]:
        """Yield the parts between which a line may break. One that is wider than a line comes a character at a time."""
        characters = []
        for span in text:
            bare = replace(span, text="")
            for written in fonts.without_emoji(span.text.replace("\t", " ")):
                shown, font, width = self._look_up(written, span.code)
                characters.append(Character(shown, bare, font, width * style.size))
        for found in UNBROKEN.finditer("".join(character.text for character in characters)):
            piece = characters[found.start() : found.end()]
            if width_of(_trimmed(piece)) > room:
                yield from ([character] for character in piece)
            else:
                yield piece

    def _look_up(self, character: str, is_code: bool) -> tuple[str, Path, float]:
        """Return what to draw for a character, its font, and its width at size 1."""
        if character == "\n":
            return character, fonts.CHINESE, 0
        if (character, is_code) not in self._known:
            choices = [fonts.GENERAL] if character in self._narrow else list(fonts.TEXT_FONTS)
            if is_code:
                choices.insert(0, fonts.MONOSPACED)
            font = next((font for font in choices if fonts.has(font, character)), None)
            self.lacks_font |= font is None
            shown, font = (character, font) if font else (MISSING, fonts.CHINESE)
            self._use(font, 1)
            self._known[character, is_code] = shown, font, self._pdf.get_string_width(shown)
        return self._known[character, is_code]

    def _use(self, font: Path, size: float, lines: str = "") -> None:
        family = font.stem.lower()
        if family not in self._pdf.fonts:
            self._pdf.add_font(family, fname=font)
        self._pdf.set_font(family, lines, size)


def _trimmed(line: Line) -> Line:
    end = len(line)
    while end and line[end - 1].text == " ":
        end -= 1
    return line[:end]
