"""Finds installed fonts that have a chart's characters."""

import re
from pathlib import Path

from matplotlib import font_manager, ft2font

from core.text.language import HAN_AND_PUNCTUATION

BUNDLED = "DejaVu Sans"
# Parts of file names, best first. Any other font that has the characters comes after these.
PREFERRED = (
    *("notosanscjk-regular", "notosanscjksc-regular", "notosanssc-regular", "sourcehansans", "pingfang", "msyh.tt"),
    *("wqy-microhei", "hiragino sans gb", "wqy", "simhei", "heiti", "droidsansfallback", "cjk"),
)


def fonts_for(text: str) -> tuple[list[str], str]:
    """Return the font families to draw the text with, and a warning if some of it has no font."""
    families = [BUNDLED]
    missing = _missing_from(font_manager.findfont(BUNDLED), set("".join(text.split())))
    # The folders are searched afresh, since matplotlib's cache misses a font that was installed later.
    for path in sorted(font_manager.findSystemFonts(), key=_rank) if missing else ():
        if missing and (rest := _missing_from(path, missing)) != missing:
            font_manager.fontManager.addfont(path)
            if faces := [font.name for font in font_manager.fontManager.ttflist if font.fname == path]:
                families.append(min(faces, key=lambda name: ("Mono" in name, not name.endswith(" SC"))))
                missing = rest
    if not missing:
        return families, ""
    if re.search(f"[{HAN_AND_PUNCTUATION}]", "".join(missing)):
        fix = "The owner can install one: apt install fonts-wqy-microhei"
        return families, f"Chinese text shows as boxes, because no installed font has it. {fix}"
    examples = "".join(sorted(missing))[:20]
    return families, f"These characters show as boxes, because no installed font has them: {examples}"


def _rank(path: str) -> tuple[int, str]:
    name = Path(path).name.lower()
    return next((place for place, part in enumerate(PREFERRED) if part in name), len(PREFERRED)), name


def _missing_from(path: str, characters: set[str]) -> set[str]:
    try:
        font = ft2font.FT2Font(path)
    except (OSError, RuntimeError):
        return characters
    if not font.scalable or re.search("Last ?Resort|Colou?r ?Emoji", font.family_name):  # boxes, or not drawable
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
