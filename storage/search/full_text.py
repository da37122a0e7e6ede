"""Entries and queries for SQLite's full-text indexes. A user's text is never passed to them as a query."""

from hashlib import sha256
from pathlib import PurePath

from core.text.words import WORD, character_pairs, search_form, words

MAX_INDEXED = 4000  # characters of a request, and of its answer
MAX_REQUIRED_WORDS = 12
MAX_OPTIONAL_WORDS = 64


def tokens(*texts: str | None) -> str:
    """Return the words under which a run is indexed. None is left out, not even "hello" or "41"."""
    found = []
    for chinese, word in WORD.findall(search_form("\n".join((text or "")[:MAX_INDEXED] for text in texts))):
        found += [word] if word else [*character_pairs(chinese), chinese[-1]]
    return " ".join(found)


def passage_terms(file_name: str, heading: str, text: str) -> str:
    """Return the words under which a passage is indexed."""
    return " ".join(words(f"{PurePath(file_name).stem}\n{heading}\n{text}"))


def tags(chat: str | None, user: str | None, mode: str | None) -> str:
    """Return a token for each given value, so that the index itself can filter by chat, user and mode."""
    named = (f"{kind}{value}" for kind, value in enumerate((chat, user, mode)) if value is not None)
    return " ".join(f"t{int(sha256(name.encode()).hexdigest()[:16], 16)}" for name in named)


def all_words_query(text: str) -> str:
    """Return a query for the runs that hold every word, or "" if the text has none."""
    wanted = []
    for chinese, word in WORD.findall(search_form(text))[:MAX_REQUIRED_WORDS]:
        phrase = word or " ".join(character_pairs(chinese))
        wanted.append(f'words: "{phrase}"' if phrase else f'words: "{chinese}"*')
    return " AND ".join(wanted)


def any_word_query(text: str) -> str:
    """Return a query for the passages that hold any of the words, or "" if the text has only common ones."""
    distinct = list(dict.fromkeys(words(text)))
    return " OR ".join(f'"{word}"' for word in distinct[:MAX_OPTIONAL_WORDS])
