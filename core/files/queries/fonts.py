"""The fonts of charts and PDFs. They are installed with Thrice, so the machine's own fonts play no part."""

import re
from functools import cache
from pathlib import Path

import matplotlib
import pylopdf_fonts_zh_cn
from matplotlib.ft2font import FT2Font

CHINESE = pylopdf_fonts_zh_cn.sans_path()  # Noto Sans SC: also Latin, traditional characters and kana
GENERAL = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")  # more alphabets, and symbols
MONOSPACED = GENERAL.with_name("DejaVuSansMono.ttf")
TEXT_FONTS = (CHINESE, GENERAL)
EMOJI = re.compile("[\U0001f000-\U0001faff\U000e0020-\U000e007f\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff]")
EMOJI_MARKS = re.compile("[\u200d\u20e3\ufe0e\ufe0f]")
# A tick or a cross in a table means something, so it gets a plain form.
PLAIN_FORMS = str.maketrans("✅❌❎⭐❗❓", "✓✗✗★!?")


def has(font: Path, character: str) -> bool:
    return _opened(font).get_char_index(ord(character)) != 0


def without_emoji(text: str) -> str:
    """Return the text without the emoji that no font has, which would be drawn as boxes."""
    text = EMOJI_MARKS.sub("", text).translate(PLAIN_FORMS)
    return EMOJI.sub(lambda found: found[0] if _is_drawable(found[0]) else "", text)


def missing_characters(text: str) -> str:
    return "".join(sorted(character for character in set("".join(text.split())) if not _is_drawable(character)))


def _is_drawable(character: str) -> bool:
    return any(has(font, character) for font in TEXT_FONTS)


@cache
def _opened(font: Path) -> FT2Font:
    return FT2Font(str(font))
