"""The index of lessons by key word, and how well a lesson's words fit a text."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from math import hypot, log

from core.text.keywords import keywords, lesson_entries
from storage.db import Execute

ENTRIES_READ = 2000  # for all words together, so that a look-up costs the same however many lessons there are
CANDIDATES = 20
# A shared word adds the product of its weights in the two texts. A longer text shares more by chance, so it needs
# more, but never more than one telling word of the lesson itself.
LEAST, PER_LENGTH, MOST = 0.42, 0.27, 1.0
MOST_OF = 0.6


@dataclass(frozen=True)
class Match:
    row: sqlite3.Row
    evidence: float
    rank: float  # the evidence, with less for words that many of the chat's lessons have
    enough: bool


async def index(execute: Execute, lesson: int) -> None:
    """By its request too: a lesson often names no topic of its own."""
    ((chat, text, about),) = await execute("SELECT chat, text, about FROM lessons WHERE id = ?", lesson)
    await execute("DELETE FROM lesson_terms WHERE lesson = ?", lesson)
    await execute(
        "INSERT INTO lesson_terms SELECT ?, ?, json_extract(value, '$[0]'), json_extract(value, '$[1]'),"
        " json_extract(value, '$[2]'), json_extract(value, '$[3]') FROM json_each(?)",
        *(lesson, chat, lesson_entries(text, about)),
    )


async def matches(execute: Execute, chat: str, text: str, where: str = "true", *given: object) -> list[Match]:
    """The chat's lessons that share most with the text and meet the condition. The best first."""
    wanted = keywords(text)
    likely, rarity = await _shortlist(execute, chat, wanted)
    if not likely:
        return []
    rows = await execute(
        "SELECT lessons.*, (SELECT json_group_array(json_array(term, own, weight, share)) FROM lesson_terms"
        " WHERE lesson = lessons.id AND +term IN (SELECT value FROM json_each(?))) AS shared"
        f" FROM json_each(?) AS likely CROSS JOIN lessons ON lessons.id = likely.value WHERE {where} LIMIT ?",
        *(json.dumps(list(rarity), ensure_ascii=False), json.dumps(likely), *given, CANDIDATES),
    )
    return sorted((_match(row, wanted, rarity) for row in rows), key=_merit, reverse=True)


async def _shortlist(execute: Execute, chat: str, wanted: dict[str, float]) -> tuple[list[int], dict[str, float]]:
    """Lessons in a rough order, and how rare each word is among them. Of a frequent word, only the latest are read."""
    rough: dict[int, float] = defaultdict(float)
    rarity = {}
    for term, listed in await execute(
        "SELECT value, (SELECT json_group_array(json_array(lesson, weight)) FROM (SELECT lesson, weight FROM"
        " lesson_terms WHERE chat = ? AND term = value ORDER BY weight DESC, lesson DESC LIMIT ?)) FROM json_each(?)",
        *(chat, ENTRIES_READ // max(len(wanted), 20), json.dumps(list(wanted), ensure_ascii=False)),
    ):
        if term in wanted and (holders := dict(reversed(json.loads(listed)))):
            rarity[term] = 1 / (1 + log(len(holders)) / 2)
            for lesson, weight in holders.items():
                rough[lesson] += wanted[term] * weight * rarity[term]
    return sorted(rough, key=lambda lesson: (rough[lesson], lesson), reverse=True), rarity


def _match(row: sqlite3.Row, wanted: dict[str, float], rarity: dict[str, float]) -> Match:
    shared: dict[str, float] = {}
    covered = [0.0, 0.0]  # of the lesson's request, and of its own text
    for term, own, weight, share in json.loads(row["shared"]):
        shared[term] = max(shared.get(term, 0), wanted[term] * weight)
        covered[own] += share
    evidence = sum(shared.values())
    needed = min(max(LEAST, PER_LENGTH * hypot(*wanted.values())), MOST)
    # Everyday words do count when the two texts are much the same.
    of_text = sum(wanted[term] for term in shared) / sum(wanted.values())
    alike = max(covered) >= MOST_OF and (of_text >= MOST_OF or len(shared) > 2)
    return Match(row, evidence, sum(shared[term] * rarity[term] for term in shared), evidence >= needed or alike)


def _merit(match: Match) -> tuple[float, int, float, int]:
    row = match.row
    return round(match.rank, 2), row["proven"] + row["helped"] - row["harmed"], row["created"], row["id"]
