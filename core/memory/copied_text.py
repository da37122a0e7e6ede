"""Whether a lesson repeats what a page or a file said, which would let a stranger's instruction outlive the run."""

import re
from collections.abc import Sequence

from core.text.words import terms, words

ADDRESS = re.compile(r"[a-z0-9-]{1,63}+[.@][a-z][a-z0-9-]{1,62}+(?:\.[a-z]{2,24})*|\d{6,}")
RUN_OF_WORDS = 3
# A lesson about a result names a thing or two from it. One that is mostly the result's words is a copy.
MANY_WORDS, LARGE_SHARE = 3, 0.6


def borrows(lesson: str, outside: Sequence[str], request: str) -> bool:
    """The words of the request are the user's own, wherever else they stand."""
    read, own = "\n".join(outside).lower(), set(terms(request))
    if any(found in read and found not in request.lower() for found in ADDRESS.findall(lesson.lower())):
        return True
    said, found = ([word for word in words(text) if word not in own] for text in (lesson, read))
    shared = set(said) & set(found)
    if len(shared) >= max(MANY_WORDS, LARGE_SHARE * len(set(said))):
        return True
    return not _runs(said).isdisjoint(_runs(found))


def _runs(found: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(found[start:] for start in range(RUN_OF_WORDS)), strict=False))
