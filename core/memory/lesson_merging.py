"""Adding a lesson, or merging it into one that says the same. A wrong merge loses a lesson, so doubt keeps both."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from core.domain.events import Lesson
from core.domain.ports import Lessons
from core.domain.records import NewLesson
from core.memory.copied_text import is_copied
from core.memory.lesson_ranking import keyword_matches
from core.text.keywords import keywords
from core.text.words import normalize, words

MAX_LESSONS = 20_000  # in one chat
MAX_ABOUT = 2000  # characters kept of the request
MAX_COMPARED = 10
REWORDED = 0.7  # the share of words in common

FILLER = re.compile(
    r"\b(?:please|always|remember(?: that| to)?|note that|make sure(?: to)?|be sure to|the|an|our|is|are)\b|\ba(?= \w)"
    r"|请|记得|记住|注意|务必|一定要|总是|一律|^以后|我们的?|的"
)
TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[a-z]+|[^\s.,!?;:'\"“”‘’。、]")
# Numbers, negations and directions: too common to search by, yet each changes what a rule means.
DECISIVE = re.compile(
    r"\d+(?:\.\d+)?|\b(?:no|not|never|avoid|without|before|after|above|under|over|more|less|only|on|off|up|down)\b"
    r"|n['’]t\b|[不别没勿未非免]"
)


async def add_lesson(lessons: Lessons, new: NewLesson, untrusted: Sequence[str] = ()) -> int | None:
    """Return the lesson's number, or None if the chat is full or the lesson copies one of the untrusted texts."""
    if await is_copied(new.text, untrusted, new.about):
        return None
    async with lessons.transaction() as table:
        if replayed := await table.by_key(new.run, new.key):
            return replayed
        if keywords(new.text):
            matches = await keyword_matches(table, new.chat, new.text, "all")
            candidates = [match.lesson for match in matches[:MAX_COMPARED]]
        else:
            candidates = await table.by_text(new.chat, new.text)
        for older in candidates:
            if _is_duplicate(older, new):
                await _merge(table, older, new)
                return older.id
        return await table.insert(replace(new, about=new.about[:MAX_ABOUT]), MAX_LESSONS)


async def make_fact(lessons: Lessons, correction: Lesson) -> None:
    """Turn a correction into the chat's newest standing fact."""
    async with lessons.transaction() as table:
        if await table.get_many([correction.id]):
            fact = replace(correction, source="told", created=time.time())
            await table.update(fact, await table.about(correction.id))


def _is_duplicate(older: Lesson, new: NewLesson) -> bool:
    """Two reflections may be worded differently. A person's lesson may differ only in filler words."""
    if "told" in (older.source, new.source) and older.user != new.user:  # "I am vegetarian" is each person's own
        return False
    if _without_filler(older.text) == _without_filler(new.text):
        return True
    if older.source != "reflection" or new.source != "reflection":
        return False
    if DECISIVE.findall(older.text.lower()) != DECISIVE.findall(new.text.lower()):
        return False
    one, other = words(older.text), words(new.text)
    return bool(one) and SequenceMatcher(None, one, other, autojunk=False).ratio() >= REWORDED


def _without_filler(text: str) -> list[str]:
    return TOKEN.findall(FILLER.sub(" ", normalize(text)))


async def _merge(table: Lessons, older: Lesson, new: NewLesson) -> None:
    """Renew the older lesson and add the new request to it. If a person repeats it, it is no longer retired."""
    if older.source == "told" and new.source != "told":  # it stays a fact, and no newer than those told since
        return
    renewed = replace(older, created=time.time())
    if new.source == "told":
        renewed = replace(renewed, text=new.text)
    if new.source != "reflection":
        renewed = replace(renewed, source=new.source, harmed=0, speaker=new.speaker)
    lines = f"{await table.about(older.id)}\n{new.about}".split("\n")
    about = "\n".join(dict.fromkeys(line for line in lines if line))
    await table.update(renewed, about[:MAX_ABOUT])
