"""Tells which elements of an HTML file its own styles hide or strike out."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml.etree import _Element as Element

MAX_RULES_A_NAME = 100
HIDING = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden|collapse"),
    "opacity": re.compile(r"0(?:\.0*)?%?"),
    "mso-hide": re.compile("all"),
}

_PROPERTIES = {*HIDING, "font-size", "text-decoration", "text-decoration-line"}
_COMPOUND = re.compile(r"[.#]?[\w-]+(?:[.#][\w-]+)*")
_NAME = re.compile(r"[.#]?[\w-]+")

Style = dict[str, str]
Rank = tuple[int, int, int]  # ids, classes, and place in the file


class StyleSheet:
    """Rules for a tag, classes and an id. Where a rule has more conditions, it may show an element but not hide it."""

    def __init__(self, css: str) -> None:
        self._rules: dict[str, list[tuple[Rank, set[str], Style]]] = defaultdict(list)
        for place, (selector, style, is_conditional) in enumerate(_rules(css)):
            *context, last = re.split(r"[\s>+~]+", selector)
            if context or is_conditional:
                style = {name: value for name, value in style.items() if name in HIDING and not hides({name: value})}
            if style and _COMPOUND.fullmatch(last):
                names = _NAME.findall(last)
                if len(rules := self._rules[names[-1]]) < MAX_RULES_A_NAME:
                    rules.append(((selector.count("#"), selector.count("."), place), set(names), style))

    def style_of(self, element: Element) -> Style:
        names = {str(element.tag), f"#{element.get('id')}", *(f".{each}" for each in element.get("class", "").split())}
        matching = [rule for name in names for rule in self._rules.get(name, ()) if rule[1] <= names]
        style: Style = {}
        for _, _, declared in sorted(matching, key=lambda rule: rule[0]):
            style |= declared
        return style | _declarations(element.get("style", ""))


def hides(style: Style) -> bool:
    return any(name in style and hiding.fullmatch(style[name]) for name, hiding in HIDING.items())


def has_no_size(style: Style) -> bool:
    return bool(re.fullmatch("0[a-z%]*", style.get("font-size", "")))


def strikes(style: Style) -> bool:
    return any("line-through" in value for value in style.values())


def _rules(css: str) -> Iterator[tuple[str, Style, bool]]:
    """Yield each selector with its style, and whether it is inside a block such as @media. Print styles are skipped."""
    css = re.sub(r"/\*.*?(?:\*/|\Z)|<!--|-->", "", css, flags=re.S)
    pieces = re.split("([{}])", css)
    opened: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2].strip())
        elif opened:
            selectors, style = opened.pop(), _declarations(text)
            if style and not (opened and "print" in opened[0]):
                yield from ((selector.strip(), style, bool(opened)) for selector in selectors.split(","))


def _declarations(text: str) -> Style:
    pairs = (each.partition(":") for each in text.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _PROPERTIES}
