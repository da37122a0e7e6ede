"""The forms in which a lesson is indexed: weighted key words, and a vector."""

import json
import struct
from collections.abc import Sequence
from math import hypot

from core.text.keywords import keywords

REQUEST_WEIGHT = 0.8  # a lesson often names no topic, so the words of its request count too, but for less


def lesson_entries(text: str, about: str | None) -> str:
    """Return a JSON list of [term, whether it is from the lesson's own text, weight, share of that text's weight]."""
    entries = []
    for own, factor, found in ((True, 1, keywords(text)), (False, REQUEST_WEIGHT, keywords(about or ""))):
        total = sum(found.values())
        entries += [(term, own, weight * factor, weight / total) for term, weight in found.items()]
    return json.dumps(entries, ensure_ascii=False)


def pack_vector(vector: Sequence[float]) -> bytes:
    """Return the vector scaled to length 1, as little-endian 16-bit floats."""
    length = hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *(value / length for value in vector))
