"""Spans to Telegram messages. They carry entities, not a parse mode, so no text can be refused as bad markup."""

from bot.telegram.outbound.formatting.spans import render, render_rich
from bot.telegram.outbound.formatting.splitting import MessagePart

__all__ = ["MessagePart", "render", "render_rich"]
