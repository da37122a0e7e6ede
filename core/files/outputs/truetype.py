"""Copies the characters that a PDF needs from an OpenType font into a small TrueType font.

fpdf2 can embed the OpenType font itself, but with an encoding from which some readers cannot copy or search the text.
"""

from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

MAX_ERROR = 1  # of a curve, in thousandths of the font size


def write_subset(source: Path, characters: str, target: Path) -> None:
    with TTFont(source) as font:
        known, outlines = font.getBestCmap(), font.getGlyphSet()
        # A glyph for each character, even where two share a shape, so that copied text is what was written.
        names = {code: f"u{code:04X}" for code in sorted(set(map(ord, characters))) if code in known}
        originals = {".notdef": ".notdef"} | {name: known[code] for code, name in names.items()}
        glyphs = {}
        for name, original in originals.items():
            pen = TTGlyphPen(None)
            outlines[original].draw(Cu2QuPen(pen, MAX_ERROR, reverse_direction=True))
            glyphs[name] = pen.glyph()
        builder = FontBuilder(font["head"].unitsPerEm)
        builder.setupGlyphOrder(list(glyphs))
        builder.setupCharacterMap(names)
        builder.setupGlyf(glyphs)
        widths = {name: outlines[original].width for name, original in originals.items()}
        builder.setupHorizontalMetrics({name: (widths[name], glyph.xMin) for name, glyph in glyphs.items()})
        builder.setupHorizontalHeader(ascent=font["hhea"].ascent, descent=font["hhea"].descent)
        builder.setupNameTable({"familyName": source.stem, "styleName": "Regular", "copyright": _copyright(font)})
        builder.setupOS2(sCapHeight=font["OS/2"].sCapHeight, yStrikeoutPosition=300, yStrikeoutSize=50, fsType=0)
        builder.setupPost(underlinePosition=-125, underlineThickness=50)
        builder.save(target)


def _copyright(font: TTFont) -> str:
    return str(font["name"].getDebugName(0))
