"""The characters that symbol fonts show. In Wingdings 2, for example, the letter R is a ticked box."""

UNKNOWN = "[symbol]"


def _pairs(written: str, shown: str) -> dict[str, str]:
    return dict(zip(written, shown, strict=True))


_FONTS = {
    "wingdings": _pairs("þýx¨opqrüûnl¡¤§Øàèßç«JL(*", "☑☒☒☐☐☐☐☐✓✗■●○◉▪➢→→←←★☺☹☎✉"),
    "wingdings 2": _pairs("RQST£*0POjklmnopqrs", "☑☒☒☒☐☐☐✓✗①②③④⑤⑥⑦⑧⑨⑩"),
    "wingdings 3": _pairs("pq", "▲▼"),
    "webdings": _pairs("acr", "✓☐✗"),
    "symbol": {
        **{same: same for same in "0123456789!#%&()+,-./:;<=>?[]_{|}°±"},
        **_pairs("abcdefghiklmnpqrstuwxyz", "αβχδεφγηικλμνπθρστυωξψζ"),
        **_pairs("DFGLPQSW£³¹»´¸¥Ö·®¬¯\xadå¢×ÒÓÔ", "ΔΦΓΛΠΘΣΩ≤≥≠≈×÷∞√•→←↓↑∑′·®©™"),
    },
}


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def shown_as(text: str, font: str) -> str:
    """Return text in a symbol font as Unicode. Word stores each character as it is, or moved up to U+F000."""
    known, shown = _FONTS.get(font.lower(), {}), []
    for character in text:
        written = chr(ord(character) - 0xF000) if "\uf020" <= character <= "\uf0ff" else character
        is_symbol = written <= "\xff" and not written.isspace()
        shown.append(known.get(written, UNKNOWN) if is_symbol else written)
    return "".join(shown)
