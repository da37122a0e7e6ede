"""Separate what a message asks for from the material that it quotes."""

import re
import unicodedata

from core.router import signals

# People put the request before or after what they paste, so the middle of a huge message is never read.
HEAD_CHARS = 1500
TAIL_CHARS = 500
LONGEST_LEAD = 160

_QUOTED = re.compile(r"""```.*?(?:```|\Z)|“[^“”]*”|"[^"]*"|「[^「」]*」|《[^《》]*》|(?<!\w)'[^']*'(?!\w)""", re.DOTALL)
_LEAD_END = re.compile(r":(?!//|\d\d)|\n")


def normalise(text: str) -> str:
    """A bounded, lower-case copy, with full-width digits and punctuation made plain."""
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]}\n{text[-TAIL_CHARS:]}"
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return re.sub(r"[^\S\n]+", " ", plain).strip()


def instruction(text: str) -> str:
    """The normalised text without quotations, and without a passage given to translate, summarise or edit."""
    unquoted = _QUOTED.sub("“”", text)
    lead, *rest = _LEAD_END.split(unquoted, maxsplit=1)
    last_line = unquoted.rpartition("\n")[2]
    if rest and _handles_text(lead):
        return lead
    if _handles_text(last_line) and signals.POINTS_AT_TEXT.search(last_line):
        return last_line
    return unquoted


def _handles_text(line: str) -> bool:
    tasks = (signals.TRANSLATE, signals.HOW_TO_SAY, signals.SUMMARISE, signals.EDIT)
    return len(line) <= LONGEST_LEAD and any(task.search(line) for task in tasks)
