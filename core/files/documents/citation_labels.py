"""Labels a passage with its file and page, for the model to cite and for code to check."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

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


def read_passages(text: str, labels: Sequence[str]) -> list[tuple[str, str]]:
    """Split what `labelled_passages` wrote into each passage's label and its text, led by its heading."""
    if not labels:
        return []
    _, *pieces = re.split(rf"(?:\A|\n\n)\[({'|'.join(map(re.escape, labels))})\] ?(.*)\n", text)
    passages = []
    for start in range(0, len(pieces), 3):
        cited, heading, body = pieces[start : start + 3]
        if heading:
            body = re.sub(rf"\A#* ?{re.escape(heading)}\s*\n", "", body)
        passages.append((cited, f"{heading}: {body}" if heading else body))
    return passages


def ranges_text(pages: Iterable[int]) -> str:
    """Return page numbers as in "1-3, 7"."""
    numbered = enumerate(sorted(set(pages)))
    runs = [[page for _, page in run] for _, run in groupby(numbered, key=lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def merged_labels(labels: Iterable[str]) -> dict[str, str]:
    """Return one label for all the pages of each document, by the document's name."""
    pages: dict[str, list[int]] = {}
    for name, page in map(read_label, labels):
        pages.setdefault(name, []).append(page)
    return {name: f"{name}, p. {ranges_text(read)}" if all(read) else name for name, read in pages.items()}
