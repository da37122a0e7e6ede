"""One run for review: as pages in a chat, as one text for the terminal, or as an HTML file."""

from bot.views.trace.chat import page, whole
from bot.views.trace.html_page import html

__all__ = ["html", "page", "whole"]
