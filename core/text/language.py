"""Telling Chinese text from English."""

import re

CHINESE = re.compile("[\u3400-\u9fff]")
QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`|「[^」]*」')
ENGLISH_WORDS = frozenset("a an the this that my of for by on in to and with from me please is what how".split())


def language_of(request: str, fallback: str = "en") -> str:
    """The language of a request, "zh" or "en". An English sentence that names a Chinese column is English."""
    text = QUOTED.sub(" ", request)
    characters = len(CHINESE.findall(text))
    words = re.findall("[a-z]+", text.lower())
    if not characters and not words:
        return "zh" if fallback == "zh" else "en"
    if not characters:
        return "en"
    starts_in_english = re.match(r"\W*[A-Za-z]+ [A-Za-z]", text) is not None
    has_english_grammar = not ENGLISH_WORDS.isdisjoint(words)
    return "en" if (starts_in_english or has_english_grammar) and characters < 4 * len(words) else "zh"
