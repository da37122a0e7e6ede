"""Matches column names against the word lists in vocabulary.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

# An amount beside one of these is of that kind: "Tax Amount" is a charge.
SPECIFIC_ROLES = ("charge", "cost", "profit", "quantity", "balance", "measurement", "sales")
NUMBERED = re.compile(r"[\d一二三四五六七八九十]")


def mentions(text: str, list_name: str) -> bool:
    """Whether the text holds a term of the named list."""
    return _last_match(_spaced(text), _terms("lists")[list_name]) is not None


def is_term(text: str, list_name: str) -> bool:
    """Whether the whole text is a term of the named list."""
    return text.strip().lower() in map(str.strip, _terms("lists")[list_name])


def role_of_name(name: str) -> str:
    """What a column of numbers with this name holds, or "" if the name does not say."""
    text = _spaced(name)
    for qualifier in _terms("lists")["qualifiers"]:
        text = text.replace(qualifier, " ")
    for role, terms in _terms("overrides").items():
        if _last_match(text, terms):
            return role
    if mentions(name, "count_of"):
        return "quantity"
    matches = {}
    for role, terms in _terms("roles").items():
        match = _last_match(text, terms)
        if match:
            matches[role] = match
    last = max(matches, key=matches.__getitem__, default="")
    if last == "amount":
        return next((role for role in SPECIFIC_ROLES if role in matches), last)
    if last == "calendar" and NUMBERED.search(name):  # "1月" or "Week 2" holds that period's figures
        return ""
    return last


def _spaced(name: str) -> str:
    """Return the name in lower case, with a space on both sides of each English word."""
    split = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name.replace("#", " no "))
    words = re.findall(r"[a-z]+|\d+|%|[^\W\da-z_]+", split.lower())
    return f" {' '.join(words)} "


def _last_match(text: str, terms: list[str]) -> tuple[int, int] | None:
    """Return the end and the length of the term that ends last."""
    return max(((text.rfind(term) + len(term), len(term)) for term in terms if term in text), default=None)


@cache
def _terms(section: str) -> dict[str, list[str]]:
    source = files("core.files.reports").joinpath("vocabulary.toml").read_text(encoding="utf-8")
    lists = {}
    for name, written in tomllib.loads(source)[section].items():
        terms = [term.strip() for term in written.split(",")]
        lists[name] = [f" {term} " if term.isascii() else term for term in terms]
    return lists
