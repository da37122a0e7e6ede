"""Names and texts as they are written in SQL."""

import re

TEXT_LITERAL = re.compile(r"'((?:[^']|'')*)'")


def quote_name(name: str) -> str:
    """Always quoted: a column may be called Group or Order."""
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
