"""Converts a message's spans to Telegram's text and entities, and to a rich message."""

import re
from collections.abc import Sequence

from bot.telegram.outbound.formatting.blocks import parse_markdown
from bot.telegram.outbound.formatting.rich import rich_message
from bot.telegram.outbound.formatting.splitting import MessagePart, split
from bot.telegram.outbound.formatting.styled import StyledText, join
from bot.views.chat_message import Span
from core.domain.messages import Json

# Longer Markdown is sent as it stands: parsing holds up the event loop, and this is already eight messages.
MAX_MARKDOWN = 32_000

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")


def render(spans: Sequence[Span]) -> list[MessagePart]:
    """Return the Telegram messages that show these spans, or none if the text is blank."""
    return split(join(_styled(span) for span in spans))


def render_rich(spans: Sequence[Span]) -> Json | None:
    """Return one rich message that shows these spans, or None if it would gain nothing or not be accepted."""
    return rich_message(join(_styled(span) for span in spans))


def _styled(span: Span) -> StyledText:
    literal = StyledText(_sendable(span.text))
    match span.style:
        case "markdown" if len(literal.text) <= MAX_MARKDOWN:
            parsed = parse_markdown(literal.text)
            return parsed if parsed.text.strip() else literal
        case "markdown" | "plain":
            return literal
        case "fold":
            return literal.marked("expandable_blockquote")
        case _:
            return literal.marked(span.style)


def _sendable(text: str) -> str:
    """Replace lone surrogates, which cannot be encoded, and control characters, which Telegram drops."""
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return _CONTROLS.sub("\ufffd", re.sub(r"\r\n?|[\v\f]", "\n", text))
