"""Markdown's block structure.

The parser only says which lines are special. All others are copied from the source, so list numbers,
indentation, line breaks and whatever is nested too deeply to parse stay as they were written.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from bot.telegram.outbound.formatting.inline import parse_inline
from bot.telegram.outbound.formatting.styled import StyledText, join
from bot.telegram.outbound.formatting.tables import layout_table, table_end

_QUOTE = re.compile(r"^\s*>(?: |$|(?=>+ ))")
# "+ 30" is more likely a line of a sum, and "* * *" is a divider.
_BULLET = re.compile(r"^(\s*)(?:[-*]|\+(?! +\d)) (?![-* ]+$)")
_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9_+#.-]{0,31}")
_RULES = ("---", "***", "___")
_SPECIAL = ("quote", "fence", "code_block", "heading_open")


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A run of lines that begin with "> ". The stock rule also takes ">= 5", and can need quadratic time."""

    def line(index: int) -> str:
        return state.src[state.bMarks[index] : state.eMarks[index]]

    if not line(start).strip().startswith("> "):
        return False
    if not silent:
        state.line = next((index for index in range(start + 1, end) if not _QUOTE.match(line(index))), end)
        state.push("quote", "", 0).map = [start, state.line]
    return True


def _parser() -> MarkdownIt:
    return MarkdownIt("zero").enable(["code", "fence", "heading", "hr", "list"]).disable("inline")


_INSIDE_QUOTE = _parser()  # Telegram cannot nest quotes, so inner markers stay visible
_TOP_LEVEL = _parser().enable("blockquote")
_TOP_LEVEL.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "list"]})


def parse_markdown(source: str, parser: MarkdownIt = _TOP_LEVEL) -> StyledText:
    lines = source.split("\n")
    blocks: list[StyledText] = []
    done = 0
    for token in parser.parse(source):
        if token.type in _SPECIAL and token.map and token.map[0] >= done:
            start, end = token.map
            blocks += _prose(lines[done:start])
            blocks.append(_special(token, lines[start:end]))
            done = end
    return join(blocks + _prose(lines[done:]), "\n")


def _special(token: Token, lines: list[str]) -> StyledText:
    match token.type:
        case "quote":
            return parse_markdown("\n".join(_QUOTE.sub("", line) for line in lines), _INSIDE_QUOTE).marked("blockquote")
        case "fence":
            return _fence(token, lines[0])
        case "heading_open":
            before, _, title = lines[0].partition(token.markup)
            if title.strip():
                title = title.strip().removesuffix(f" {token.markup}")
                heading = parse_inline(title).marked("bold")
                if before.strip():  # it is an item of a list
                    return join([StyledText(_bulleted(before)), heading])
                return join([StyledText(before), heading.marked("heading", level=str(len(token.markup)))])
    return StyledText("\n".join(lines))


def _fence(token: Token, opening: str) -> StyledText:
    info = token.info.strip()
    details = {"language": info} if _LANGUAGE.fullmatch(info) and token.content.strip() else {}
    code = StyledText(token.content.removesuffix("\n")).marked("pre", **details)
    # A list marker before the fence, or more than a language after it, is text too.
    caption = _bulleted(opening.partition(token.markup)[0]) + ("" if details else info)
    return join([StyledText(caption.rstrip()), code], "\n") if caption.strip() else code


def _prose(lines: list[str]) -> list[StyledText]:
    blocks = []
    start = 0
    while start < len(lines):
        if end := table_end(lines, start):
            blocks.append(layout_table(lines[start:end]))
        elif lines[start].strip() in _RULES:
            blocks.append(StyledText("———"))
        else:
            blocks.append(parse_inline(_bulleted(lines[start])))
        start = end or start + 1
    return blocks


def _bulleted(line: str) -> str:
    return _BULLET.sub(r"\1• ", line)
