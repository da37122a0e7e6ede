"""Naming who said what in a group. People choose their own names, so a name is cleaned and stays between quotes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from core.domain.events import PastTurn
from core.domain.records import Request

MAX_NAME = 40  # characters
NAME_MARKS = ".-'"


def name_speakers(request: Request, turns: Sequence[PastTurn]) -> tuple[str, list[PastTurn]]:
    """Return the requester's name, and the turns with their speakers'. In a chat with one person all are empty."""
    people = {turn.user: turn.speaker for turn in turns} | {request.user: request.name}
    if len(people) == 1 and not request.in_group:
        return "", [replace(turn, speaker="") for turn in turns]
    names = {user: _cleaned(name) for user, name in people.items()}
    folded = [name.casefold() for name in names.values()]
    for user, name in names.items():
        if not name or folded.count(name.casefold()) > 1:  # so that nobody passes for another by taking their name
            names[user] = f"{name or 'User'} #{user[-4:]}"
    return names[request.user], [replace(turn, speaker=names[turn.user]) for turn in turns]


def with_speaker(name: str, text: str) -> str:
    """Put a name from `name_speakers` before the text."""
    return f'[From "{name}"] {text}' if name else text


def _cleaned(name: str) -> str:
    """Keep letters with their accents, digits and a few marks, on one line."""
    kept = [one if unicodedata.category(one)[0] in "LMN" or one in NAME_MARKS else " " for one in name]
    return " ".join("".join(kept).split())[:MAX_NAME]
