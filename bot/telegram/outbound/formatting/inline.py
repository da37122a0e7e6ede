"""Markdown within one line: emphasis, code and links. Escapes, HTML and character references stay as text."""

import ipaddress
import re
from collections import defaultdict

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, link

from bot.telegram.outbound.formatting.emphasis import emphasis
from bot.telegram.outbound.formatting.styled import Mark, StyledText

MAX_URL = 2000

_KINDS = {"strong": "bold", "em": "italic", "s": "strikethrough"}
_URL = re.compile(r"https?://(?P<host>[a-z0-9.-]+)(?::(?P<port>[0-9]{1,5}))?(?:[/?#][!-~]*)?", re.IGNORECASE)
_DOMAIN = re.compile(r"(?:[a-z0-9][a-z0-9-]{0,62}\.)+[a-z][a-z0-9-]{1,62}", re.IGNORECASE)


def is_web_address(url: str) -> bool:
    """Stricter than Telegram, which may refuse a whole message over one bad address."""
    found = _URL.fullmatch(url)
    if not found or len(url) > MAX_URL or not 0 < int(found["port"] or 80) < 2**16:
        return False
    try:
        return bool(_DOMAIN.fullmatch(found["host"]) or ipaddress.IPv4Address(found["host"]))
    except ValueError:
        return False


def _web_link(state: StateInline, silent: bool) -> bool:
    """A link, or an image read as one. Anything else, such as `handlers[0]()`, is left as text."""
    start = state.pos
    if state.src.startswith("![", start) and not state.src[start - 1 : start].isalnum():
        state.pos += 1
    label = state.pos
    # Looking ahead first leaves no tokens behind when the brackets turn out to be text.
    if state.src[label] == "[" and link(state, True) and "://" in state.src[label : state.pos].rpartition("](")[2]:
        if not silent:
            state.pos = label
            link(state, False)
        return True
    state.pos = start
    return False


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


_PARSER = _Parser("zero", {"maxNesting": 4}).enable(["backticks", "emphasis", "strikethrough", "link"])
_PARSER.inline.ruler.disable("strikethrough")  # its markers are found by our rule, and only paired by the parser
_PARSER.inline.ruler.at("emphasis", emphasis)
_PARSER.inline.ruler.at("link", _web_link)


def parse_inline(line: str) -> StyledText:
    text = ""
    marks: list[Mark] = []
    starts: defaultdict[str, list[int]] = defaultdict(list)
    url = title = ""
    for token in _PARSER.inline.parse(line, _PARSER, {}, []):
        if token.type == "code_inline" and not starts["a"]:  # Telegram allows no code inside a link
            marks.append(Mark("code", len(text), len(text) + len(token.content)))
        text += token.content
        if token.type == "link_open":
            url, title = str(token.attrs["href"]), str(token.attrs.get("title", ""))
        if token.nesting > 0:
            starts[token.tag].append(len(text))
        elif token.type == "link_close":
            start = starts["a"].pop()
            text += "" if text[start:].strip() else url
            marks.append(Mark("text_link", start, len(text), {"url": url}))
            text += f" ({title})" if title else ""
        elif token.nesting < 0:
            start = starts[token.tag].pop()
            if not starts[token.tag]:  # bold within bold adds nothing
                marks.append(Mark(_KINDS[token.tag], start, len(text)))
    return StyledText(text, tuple(marks))
