"""Page ranges, and a document's text a part at a time. A document that has no pages has numbered parts instead."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from core.domain.files import Passage
from core.files.documents.citation_labels import label, ranges_text

PART_BYTES = 3000  # fixed, so that a part's number means the same to every model
MAX_RANGES = 50
LAST = 100_000  # beyond any document's last page

_RANGE = re.compile(r"(\d{1,5})(?:\.(\d{1,4}))?(?:(-)(\d{1,5})?)?")
_NEXT_PART = re.compile(r'read_document with pages="([\d.,-]+)"\.\]\Z')
_WORDS = re.compile(r"pages?|parts?|pp?\.?|[第页頁\s\[\]\"']|部分")


@dataclass(frozen=True)
class Place:
    """A passage, and where it is."""

    number: int  # of its page or part
    position: int  # on that page, from 1
    passage: Passage


@dataclass(frozen=True)
class PageRange:
    first: int
    last: int
    position: int = 1  # of the passage on the first page at which to begin

    def holds(self, place: Place) -> bool:
        return (self.first, self.position) <= (place.number, place.position) and place.number <= self.last


def read_ranges(text: str) -> list[PageRange]:
    """Read "3", "3-7", "8-", "1,4-6" or "3.2-7", which begins at page 3's second passage. Raises ValueError."""
    text = re.sub("[–—~至到]|to", "-", _WORDS.sub("", text.lower().replace("end", "")))
    if text in ("", "all"):
        return [PageRange(1, LAST)]
    ranges = []
    for written in re.split("[,，、]|and", text, maxsplit=MAX_RANGES):
        found = _RANGE.fullmatch(written)
        if not found:
            raise ValueError(written)
        first, position, dash, last = found.groups()
        ranges.append(PageRange(int(first), int(last or LAST) if dash else int(first), int(position or 1)))
    if not all(1 <= each.first <= each.last for each in ranges):
        raise ValueError(text)
    return ranges


def places_of(passages: Sequence[Passage]) -> list[Place]:
    has_pages = any(passage.page for passage in passages)
    numbers = [max(passage.page, 1) for passage in passages] if has_pages else _part_numbers(passages)
    places: list[Place] = []
    for number, passage in zip(numbers, passages, strict=True):
        continues = places and places[-1].number == number
        places.append(Place(number, places[-1].position + 1 if continues else 1, passage))
    return places


def _part_numbers(passages: Sequence[Passage]) -> list[int]:
    numbers, part, used = [], 1, 0
    for passage in passages:
        size = _bytes(passage.text)
        if used and used + size > PART_BYTES:
            part, used = part + 1, 0
        used += size
        numbers.append(part)
    return numbers


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def first_that_fit(name: str, places: Sequence[Place], room: int) -> Sequence[Place]:
    """Return the whole pages that fit in `room` bytes, or else the start of the first page: one passage at least."""
    page_start = 0
    for index, place in enumerate(places):
        if place.position == 1:
            page_start = index
            room -= _bytes(_heading(name, place)) + 2
        room -= _bytes(place.passage.text) + 2
        if room < 0:
            return places[: page_start or max(index, 1)]
    return places


def ranges_for(rest: Sequence[Place], ranges: Iterable[PageRange], last: int) -> str:
    """Return the ranges that give the rest of what was asked for."""
    start = rest[0]
    numbers = {n for each in ranges for n in range(max(each.first, start.number), min(each.last, last) + 1)}
    text = ranges_text(numbers).replace(" ", "")
    return text if start.position == 1 else f"{start.number}.{start.position}{text.removeprefix(str(start.number))}"


def pages_text(name: str, places: Iterable[Place]) -> str:
    """Return the text of each page or part under its label."""
    blocks = []
    for _, on_page in groupby(places, key=lambda place: place.number):
        page = list(on_page)
        blocks.append(_heading(name, page[0]) + "\n" + "\n\n".join(place.passage.text for place in page))
    return "\n\n".join(blocks)


def _heading(name: str, place: Place) -> str:
    return f"[{label(name, place.passage)}]" if place.passage.page else f"[{name}] (part {place.number})"


def numbered_paragraphs(name: str, text: str) -> list[tuple[int, str]]:
    """Split what `pages_text` wrote into paragraphs, each with the number of its page or part."""
    heading = re.compile(rf"\[{re.escape(name)}(?:, p\. (\d+)\]|\] \(part (\d+)\))\n")
    paragraphs, number = [], 0
    for paragraph in text.split("\n\n"):
        if found := heading.match(paragraph):
            number = int(found[1] or found[2])
        paragraphs.append((number, paragraph))
    return paragraphs


def ranges_left(text: str) -> list[int]:
    """Return the pages that the note at the end of a result says are still to come."""
    found = _NEXT_PART.search(text[-1000:])
    return [number for each in read_ranges(found[1]) for number in range(each.first, each.last + 1)] if found else []
