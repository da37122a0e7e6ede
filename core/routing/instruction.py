"""Separate what a message asks for from the material that it quotes, and measure its shape."""

import re
import unicodedata
from dataclasses import dataclass

from core.routing import patterns as s

# People put the request before or after what they paste, so the middle of a huge message is never read.
HEAD_CHARS = 1500
TAIL_CHARS = 500
LONGEST_LEAD = 200

_QUOTED = re.compile(r"""```.*?(?:```|\Z)|“[^“”]*”|"[^"]*"|「[^「」]*」|《[^《》]*》|(?<!\w)'[^']*'(?!\w)""", re.DOTALL)
_LEAD_END = re.compile(r":(?!//|\d\d)|\n")
_TEXT_TASKS = (s.TRANSLATE, s.ABOUT_WORDS, s.SUMMARISE, s.EDIT)
# A capital marks a name only inside a sentence.
_NAME = re.compile(r"(?<=[\w,;:] )(?!I\b)[A-Z][\w-]*(?: [A-Z][\w-]*)*", re.ASCII)


@dataclass(frozen=True)
class Instruction:
    """A bounded, lower-case message. The counts are of `ask`, the part that is not quoted material."""

    whole: str
    ask: str
    has_passage: bool
    length: int
    names: int
    figures: int
    facets: int

    def has(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.ask) for pattern in patterns)

    def count(self, pattern: re.Pattern[str]) -> int:
        return len(pattern.findall(self.ask))


def read(text: str) -> Instruction:
    # Cut twice, as normalising can turn one character into eighteen.
    text = _ends(unicodedata.normalize("NFKC", _ends(text)))
    plain = re.sub(r"[^\S\n]+", " ", text.replace("’", "'")).strip()
    unquoted = _QUOTED.sub("“”", plain)
    cased = _without_passage(unquoted)
    ask, names = cased.lower(), len(set(_NAME.findall(cased)))
    # "Grows by 10%" gives no figure: that has to come from somewhere else.
    figures = len(s.NUMBER.findall(ask)) - len(s.RELATIVE.findall(ask))
    facets = len(set(s.FACET.findall(ask)))
    return Instruction(plain.lower(), ask, cased != unquoted, word_count(ask), names, figures, facets)


def word_count(text: str) -> int:
    """Two Chinese characters count as one word."""
    return len(re.findall(r"[a-z0-9']+|[\u4e00-\u9fff]{1,2}", text))


def _ends(text: str) -> str:
    return text if len(text) <= HEAD_CHARS + TAIL_CHARS else f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"


def _without_passage(text: str) -> str:
    lead, *rest = _LEAD_END.split(text, maxsplit=1)
    # What follows "look these up:" is part of the request.
    introduces = _says(lead, s.POINTS_AT_TEXT) and not _says(lead, s.GATHER, s.MEASURE, s.COMBINE)
    if rest and (introduces or _says(lead, *_TEXT_TASKS)):
        return lead
    last_line = text.rpartition("\n")[2]
    return last_line if _says(last_line, *_TEXT_TASKS) and _says(last_line, s.POINTS_BACK) else text


def _says(line: str, *patterns: re.Pattern[str]) -> bool:
    return len(line) <= LONGEST_LEAD and any(pattern.search(line.lower()) for pattern in patterns)
