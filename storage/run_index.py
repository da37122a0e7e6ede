"""The entries of the index of runs. Unlike key words they leave nothing out, not even "hello" or "41"."""

import unicodedata
from hashlib import sha256

from core.text.words import WORD

MAX_INDEXED = 4000  # characters of a request, and of its answer
MAX_WORDS = 12


def tokens(*texts: str | None) -> str:
    found = []
    for chinese, word in WORD.findall(_plain("\n".join((text or "")[:MAX_INDEXED] for text in texts))):
        found += [word] if word else [chinese[start : start + 2] for start in range(len(chinese))]
    return " ".join(found)


def tags(chat: str | None, user: str | None, mode: str | None) -> str:
    named = (f"{kind}{value}" for kind, value in enumerate((chat, user, mode)) if value is not None)
    return " ".join(f"t{int(sha256(name.encode()).hexdigest()[:16], 16)}" for name in named)


def all_of(text: str) -> str:
    """An FTS5 query for the runs that hold every word. Empty if the text has none."""
    wanted = []
    for chinese, word in WORD.findall(_plain(text))[:MAX_WORDS]:
        pairs = " ".join(chinese[start : start + 2] for start in range(len(chinese) - 1))
        wanted.append(f'words: "{word or pairs}"' if word or pairs else f'words: "{chinese}"*')
    return " AND ".join(wanted)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
