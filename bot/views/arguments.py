"""A tool call's arguments as readable lines. Nothing is cut or left out, since a person approves what they see."""

import unicodedata
from collections.abc import Iterable, Iterator

from bot.views.chat_message import Span
from bot.views.translator import Translator

INDENT = "    "


def argument_lines(named: Iterable[tuple[str, object]], t: Translator, depth: int = 0) -> Iterator[Span]:
    """Yield a line for each value, with the members of lists and objects indented below their name."""
    for name, value in named:
        label = t("arguments.label", name=escape_invisible(name).replace("\n", "\\n"))
        yield Span(f"\n{INDENT * depth}• {label}")
        if value and isinstance(value, dict):
            yield from argument_lines(value.items(), t, depth + 1)
        elif value and isinstance(value, list):
            yield from argument_lines(((str(number), item) for number, item in enumerate(value, 1)), t, depth + 1)
        else:
            yield from _value(value, t)


def escape_invisible(text: str) -> str:
    """Spell out characters that are invisible or reorder the text around them."""
    return "".join(
        ascii(char)[1:-1] if char != "\n" and unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char
        for char in text
    )


def _value(value: object, t: Translator) -> list[Span]:
    """Text is set as code, so that it cannot pass for the bot's own words, a link or a mention."""
    if isinstance(value, bool):
        return [Span(t("arguments.yes") if value else t("arguments.no"))]
    if isinstance(value, int | float):
        return [Span(str(value))]
    if not value:
        return [Span(t("arguments.unset") if value is None else t("arguments.empty"))]
    text = escape_invisible(str(value))
    if "\n" in text:  # the bar keeps a line of the text from passing for another argument
        return [Span("\n"), Span("\n".join(f"│ {line}" for line in text.split("\n")), "pre")]
    return [Span(text if text == text.strip() else f'"{text}"', "code")]
