"""Labels a passage with its file and page, for the model to cite and for code to check."""

import re
from collections.abc import Sequence

from core.domain.files import Passage


def label(name: str, passage: Passage) -> str:
    return f"{name}, p. {passage.page}" if passage.page else name


def read_label(text: str) -> tuple[str, int]:
    paged = re.fullmatch(r"(.*), p\. (\d+)", text)
    return (paged[1], int(paged[2])) if paged else (text, 0)


def labelled_passages(found: Sequence[tuple[str, Passage]]) -> tuple[str, tuple[str, ...]]:
    """Return the passages as text under their labels, and those labels."""
    text = "\n\n".join(f"[{label(name, p)}] {p.heading}".strip() + f"\n{p.text}" for name, p in found)
    return text, tuple(dict.fromkeys(label(name, passage) for name, passage in found))
