"""Recognising Chinese characters, and telling a Chinese request from an English one."""

import re
import unicodedata

# Ranges to put inside the brackets of a regular expression.
HAN = "〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"  # Chinese characters
HAN_AND_PUNCTUATION = f"{HAN}\u2e80-\u4dff\uff00-\uffef"  # also radicals, kana and full-width forms
CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # kana, Han and hangul; the stored search indexes depend on it

CHINESE = re.compile(f"[{HAN}]")
QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`|「[^」]*」')
ASKS_FOR = {
    "zh": re.compile(r"in chinese|用中文|中文版", re.I),
    "en": re.compile(r"in english|用英[文语]|英文版", re.I),
}
ENGLISH_WORDS = frozenset("a an the this that my of for by on in to and with from me please is what how".split())


def has_chinese(text: str) -> bool:
    return CHINESE.search(text) is not None


def display_width(text: str) -> int:
    """Return the columns that a text takes in a fixed-width font, where a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in text)


def language_of(request: str, fallback: str = "en") -> str:
    """Return the language of a request, "zh" or "en". An English sentence that names a Chinese column is English."""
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


def language_wanted(request: str, fallback: str = "en") -> str:
    """Return the language that a request asks for, as with "in Chinese", or else the one that it is written in."""
    asked = [language for language, words in ASKS_FOR.items() if words.search(request)]
    return asked[0] if asked else language_of(request, fallback)
