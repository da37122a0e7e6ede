"""Cues are the kinds of word that hint at an operation, such as "share", "trend" and "rank"."""

from collections.abc import Iterable

from core.checks.figures.answer.tokens import ENDS, ORDINALS, Token
from core.checks.figures.vocabulary import listed, phrase_of

# The cue of each role. It never tells which way something went, so a wrong direction cannot mislead a figure's reading.
CUES = {role: role for role in ("share", "total", "average", "rate", "times", "gap", "change")}
CUES |= {role: role for role in ("unnamed", "period", "present", "afterwards", "pronoun")}
CUES |= {"rise": "trend", "fall": "trend", "positive": "balance", "negative": "balance"}
CUES |= dict.fromkeys(("more", "less", "faster", "slower"), "comparison")
CUES |= dict.fromkeys((*ENDS, *ORDINALS), "rank")
CHANGE_CUES = {"change", "gap", "trend", "comparison"}
BASELINE_CUES = ("year_on_year", "period_on_period")  # these are lines of the vocabulary


def cues_in(tokens: Iterable[Token]) -> set[str]:
    found = set()
    for token in tokens:
        if token.role in CUES:
            found.add(CUES[token.role])
        if token.text.lower() == "then":  # whose role is to start a clause
            found.add("afterwards")
        if token.role == "change":
            found.update(cue for cue in BASELINE_CUES if phrase_of(token.text) in listed(cue))
    return found
