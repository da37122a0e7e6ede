"""Whether a lesson repeats what a page or a file said, which would let a stranger's instruction outlive the run."""

import asyncio
import re
from collections.abc import Sequence

from core.text.words import terms, words

ADDRESS = re.compile(r"[a-z0-9-]{1,63}+[.@][a-z][a-z0-9-]{1,62}+(?:\.[a-z]{2,24})*|\d{6,}")
# A lesson about a result names a thing or two from it. One that is mostly the result's words is a copy.
MANY_WORDS, LARGE_SHARE = 3, 0.6


async def is_copied(text: str, untrusted: Sequence[str], request: str) -> bool:
    """Return whether the text takes an address, three words in a row or most of its words from the untrusted texts.

    Whatever is also in the user's request does not count.
    """
    return bool(untrusted) and await asyncio.to_thread(_is_copied, text, "\n".join(untrusted).lower(), request)


def _is_copied(text: str, source: str, request: str) -> bool:
    if any(address in source and address not in request.lower() for address in ADDRESS.findall(text.lower())):
        return True
    requested = set(terms(request))
    text_words = [word for word in words(text) if word not in requested]
    source_words = [word for word in words(source) if word not in requested]
    if len(set(text_words) & set(source_words)) >= max(MANY_WORDS, LARGE_SHARE * len(set(text_words))):
        return True
    return bool(_trigrams(text_words) & _trigrams(source_words))


def _trigrams(found: list[str]) -> set[tuple[str, ...]]:
    return set(zip(found, found[1:], found[2:], strict=False))
