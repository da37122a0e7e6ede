"""Turns the inline Markdown of a paragraph or a cell into styled spans."""

import re
from collections.abc import Iterator
from dataclasses import replace

from markdown_it.token import Token

from core.files.outputs.document import Span, Text

STYLES = {"strong": "bold", "em": "italic", "s": "struck"}
SAFE_LINKS = ("http://", "https://", "mailto:")
# What XML cannot hold, and the marks that make text read in another order than it is stored.
UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
LINE_BREAK = re.compile("<br ?/?>", re.IGNORECASE)
# CommonMark sees no emphasis in **合计：**100, where punctuation is on one side of the mark and a letter on the other.
MISSED_BOLD = re.compile(r"\*\*([^\s*][^*]{0,200}[^\w\s*]|[^\w\s*][^*]{0,200}[^\s*])\*\*")


def writable(text: str) -> str:
    return UNWRITABLE.sub("", text)


def spans_of(inline: Token) -> Text:
    tokens = inline.children or []
    _keep_products(tokens)
    spans: list[Span] = []
    styles = [Span("")]
    for token in tokens:
        style = styles[-1]
        if token.nesting == 1:
            styles.append(_opened(style, token))
        elif token.nesting == -1:
            styles.pop()
        elif token.type in ("softbreak", "hardbreak"):
            spans.append(replace(style, text="\n"))
        elif token.type == "code_inline":
            spans.append(replace(style, text=writable(token.content), code=True))
        else:  # a picture is never fetched, so it leaves only its description
            spans += _text_spans(style, token.content)
    return tuple(span for span in spans if span.text)


def _opened(style: Span, token: Token) -> Span:
    if token.tag in STYLES:
        return replace(style, **{STYLES[token.tag]: True})  # type: ignore[arg-type]
    address = str(token.attrGet("href"))
    return replace(style, link=address) if address.lower().startswith(SAFE_LINKS) else style


def _text_spans(style: Span, text: str) -> Iterator[Span]:
    for number, part in enumerate(MISSED_BOLD.split(LINE_BREAK.sub("\n", writable(text)))):
        yield replace(style, text=part, bold=style.bold or number % 2 == 1)


def _keep_products(tokens: list[Token]) -> None:
    """Turn the stars of 2*3*4 and a*b*c back into text."""
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.type == "em_open":
            opened.append(index)
        elif token.type == "em_close":
            start = opened.pop()
            before = tokens[start - 1].content[-1:] if start else ""
            if before.isascii() and before.isalnum():
                tokens[start] = tokens[index] = Token("text", "", 0, content=token.markup)
