"""A document as the Word, PDF, HTML and Excel writers all see it. Its text is plain, and never markup."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

# The colours of every format.
INK, ACCENT, MUTED, RULE, SHADE, LINK = "#1f2430", "#1f3f73", "#666c75", "#d5d9e0", "#eef2f8", "#2a62b0"
PICTURE_WIDTH, PICTURE_HEIGHT = 360, 430  # points, at most


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""  # an http, https or mailto address


Text = tuple[Span, ...]


@dataclass(frozen=True)
class Heading:
    text: Text
    level: int  # 1 to 4


@dataclass(frozen=True)
class Paragraph:
    text: Text
    depth: int = 0  # how many lists it is inside
    marker: str = ""  # "•" or a number such as "3.", if it starts an item of a list
    quoted: bool = False


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    right_aligned: Sequence[bool]  # for each column


@dataclass(frozen=True)
class Picture:
    png: bytes

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = struct.unpack(">II", self.png[16:24])
        return width, height

    @property
    def points(self) -> tuple[float, float]:
        """Its width and height on a page."""
        width, height = self.pixels
        scale = min(PICTURE_WIDTH / width, PICTURE_HEIGHT / height)
        return width * scale, height * scale


Block = Heading | Paragraph | Code | Table | Picture


@dataclass(frozen=True)
class Document:
    title: str
    blocks: Sequence[Block]
    language: str  # "en" or "zh"

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def characters(self) -> str:
        """Each character that it has, once."""
        found = set(self.title)
        for block in self.blocks:
            if isinstance(block, Table):
                found.update(*(unstyled(cell) for row in [block.header, *block.rows] for cell in row))
            elif isinstance(block, Code):
                found.update(block.text)
            elif not isinstance(block, Picture):
                found.update(unstyled(block.text))
        return "".join(sorted(found))


def unstyled(text: Text) -> str:
    return "".join(span.text for span in text)
