"""Finding a loop at the end of a reply: one passage written again and again."""

import re
from collections import deque
from collections.abc import Sequence

MIN_COPIES = 4
SHORT_LOOP = 1500  # bytes; a user may well ask for this much repetition
LONG_LOOP = 4000
FILLER = 10  # bytes; a shorter passage may be padding or a row of zeros
LONG_DOUBTFUL_LOOP = 16_000
RECENT_NUMBERS = 8  # how far back a counter's previous value may stand
MIN_COUNTED_LETTERS = 20  # bytes; with fewer beside the counter, the text is a list of numbers or labels
CHECK_GROWTH = 1.1  # checking at each tenth of growth keeps the total work linear
COUNTER = "<counter>"

_NUMBER_OR_CHARACTER = re.compile(r"[0-9]{1,9}|.", re.DOTALL)
_TABLE_OR_CODE = re.compile(r"[|\t={}]|\w\(")


def without_loop(text: str, min_bytes: int = SHORT_LOOP) -> str:
    """Return the text up to the first copy of the loop that it ends in, or all of it if it ends in none.

    A loop is at least four copies of a passage, `min_bytes` long together. Copies of prose that differ
    only in a counter are a loop at twice that length. Where long loops are allowed, these and filler
    may be longer still.
    """
    if _bytes(text) < min_bytes:
        return text
    filler_bytes, counted_bytes = min_bytes, 2 * min_bytes
    if min_bytes >= LONG_LOOP:
        filler_bytes = counted_bytes = LONG_DOUBTFUL_LOOP
    start, period = _repeating_end(text)
    is_filler = _bytes(text[start : start + period]) < FILLER
    if period and _bytes(text[start:]) >= (filler_bytes if is_filler else min_bytes):
        return text[: start + period]
    return _without_counted_loop(text, counted_bytes)


class LoopDetector:
    """Watches a growing text for a loop."""

    def __init__(self, max_tokens: int | None) -> None:
        # A model with little room to write is stopped sooner.
        self.min_bytes = min(max(max_tokens or LONG_LOOP, SHORT_LOOP), LONG_LOOP)
        self._pieces: list[str] = []
        self._size = 0
        self._next_check = float(self.min_bytes)

    def add(self, piece: str) -> bool:
        """Append a piece of the text, and return whether a loop has been found."""
        self._pieces.append(piece)
        self._size += _bytes(piece)
        if self._size < self._next_check:
            return False
        self._next_check = self._size * CHECK_GROWTH
        text = "".join(self._pieces)
        return without_loop(text, self.min_bytes) != text


def _without_counted_loop(text: str, min_bytes: int) -> str:
    if _bytes(text) < min_bytes or text.count("```") % 2:
        return text
    # A stream can pause inside a number.
    pieces = _NUMBER_OR_CHARACTER.findall(text.rstrip("0123456789"))
    start, period = _repeating_end(_with_counters_masked(pieces))
    passage = "".join(pieces[start : start + period])
    letters = "".join(filter(str.isalpha, passage))
    if _bytes(letters) < MIN_COUNTED_LETTERS or _TABLE_OR_CODE.search(passage):
        return text
    if _bytes("".join(pieces[start:])) < min_bytes:
        return text
    whole_lines = passage.rpartition("\n")[0]
    return "".join(pieces[:start]) + (whole_lines or passage)


def _with_counters_masked(pieces: Sequence[str]) -> list[str]:
    """Mask each number that is one more than a recent number."""
    recent: deque[int] = deque(maxlen=RECENT_NUMBERS)
    masked = list(pieces)
    for index, piece in enumerate(pieces):
        if piece.isascii() and piece.isdigit():
            if int(piece) - 1 in recent:
                masked[index] = COUNTER
            recent.append(int(piece))
    return masked


def _repeating_end(items: Sequence[str]) -> tuple[int, int]:
    """Return the start and period of the longest ending that repeats one passage. The period is 0 if none does."""
    # This is the Knuth-Morris-Pratt failure function of the reversed items.
    backwards = items[::-1]
    borders = [0] * len(backwards)
    border = longest = longest_period = 0
    for index in range(1, len(backwards)):
        item = backwards[index]
        while border and item != backwards[border]:
            border = borders[border - 1]
        if item == backwards[border]:
            border += 1
            length = index + 1
            if length >= MIN_COPIES * (length - border):
                longest, longest_period = length, length - border
        borders[index] = border
    return len(items) - longest, longest_period


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
