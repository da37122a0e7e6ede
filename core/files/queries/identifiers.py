"""Quotes names and texts for SQL."""


def quote_name(name: str) -> str:
    """Quote every name, since a column may be called Group or Order."""
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
