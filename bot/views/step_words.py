"""A tool call as one short line in the user's language. Each built-in tool's wording is in steps.toml."""

import re
from collections import defaultdict

from bot.views.query_words import query_words
from bot.views.translator import Translator, shorten
from core.domain.messages import Json
from core.domain.trajectory import ToolUse
from core.text.language import display_width
from core.tools.registry import traits_of

LINE_WIDTH = 64  # a Chinese character counts as two
DETAIL_WIDTH = 40

_CODE = re.compile(
    r"[{}`]|\[ ?[\"'\[]|\w\(\)|\w\([\"'*]|==|=>|</\w"  # JSON, calls, operators and tags
    r"|\bSELECT\b|\bGROUP BY\b|\b(?:INSERT INTO|DELETE FROM|(?:CREATE|DROP|ALTER) TABLE)\b|\bdef \w+\("
    r"|(?i:\b(?:sum|avg|count|print)\([^\d]|\bupdate \S+ set\b|\bselect (?:\*|[\w\".]+(?:, ?[\w\".]+)*) from\b)"
)


def call_words(tool: str, arguments: Json | str | None, t: Translator) -> str:
    """Return what a call does. A tool that has no wording is named, with those of its arguments that are words."""
    given = arguments if isinstance(arguments, dict) else {}
    details = {name: _detail(value) for name, value in given.items()}
    if wording := t.template(f"doing.{tool}"):
        line = wording.format_map(defaultdict(str, details))
    elif traits_of(tool).runs_sql:
        line = query_words(str(given.get("query", arguments)), t)
    else:
        listed = t("step.comma").join(filter(None, details.values()))
        name = re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", tool)
        line = t("step.other_tool", tool=_fitted(name, DETAIL_WIDTH), arguments=_fitted(listed, DETAIL_WIDTH))
    return line.rstrip(":： ")


def result_words(use: ToolUse, t: Translator) -> str:
    """Return a call's result if it is a few words. Most built-in tools write theirs for a model, in English."""
    if use.finished is None or use.finished.outcome != "ok":
        return ""
    tool, traits = use.started.tool, traits_of(use.started.tool)
    is_for_model = traits.runs_sql or bool(t.template(f"doing.{tool}"))
    if is_for_model and not (traits.instant or traits.asks_user):
        return ""
    return if_brief(use.finished.output)


def if_brief(text: str) -> str:
    """Return the text if it is a few words on one line, and otherwise ""."""
    line = in_words(text, DETAIL_WIDTH)
    return line if line == text.strip() else ""


def in_words(text: str, width: int = LINE_WIDTH) -> str:
    """Return the text cut to one short line, or "" if it holds SQL, code or JSON."""
    return "" if _CODE.search(shorten(text, 300)) else _fitted(text, width)


def _detail(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or "\n" in str(value).strip():
        return ""
    return in_words(str(value).removeprefix("https://"), DETAIL_WIDTH)


def _fitted(text: str, width: int) -> str:
    line = shorten(text, width)
    while display_width(line) > width:
        line = line[:-2] + "…"
    return line
