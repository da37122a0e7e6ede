"""Standing facts: what a person told the bot to remember. Every run of the chat gets them, as far as they fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.domain.events import Lesson, Prepared
from core.domain.ports import Lessons
from core.domain.records import Embedding
from core.memory.lesson_ranking import recall_lessons
from core.memory.speakers import MAX_NAME
from core.models.tokens import estimate
from core.prompts import prompt_text
from core.text.language import ASKS_FOR, language_of, language_wanted

WINDOW_PARTS = 10  # the facts get one such part of the context window
MAX_FACTS = 1000  # in one prompt, however large the window
MAX_RELEVANT = 10


@dataclass(frozen=True)
class ChosenFacts:
    given: tuple[Lesson, ...] = ()  # oldest first, so that the later of two that differ is the newer
    left_out: int = 0


async def newest_facts(table: Lessons, chat: str, window: int) -> ChosenFacts:
    """Return all of the chat's facts or, if they outgrow their part of the window, the newest."""
    newest, total = await table.facts(chat, MAX_FACTS)
    return _chosen(_fitting(newest, window // WINDOW_PARTS), total)


async def relevant_facts(table: Lessons, chat: str, window: int, text: str, embedding: Embedding | None) -> ChosenFacts:
    """Choose among too many facts: up to half the room for those that fit the text, and the rest for the newest."""
    room = window // WINDOW_PARTS
    relevant = await recall_lessons(table, chat, text, MAX_RELEVANT, embedding, facts=True)
    newest, total = await table.facts(chat, MAX_FACTS)
    return _chosen(_fitting(dict.fromkeys([*_fitting(relevant, room // 2), *newest]), room), total)


def speaker_of(fact: Lesson) -> str:
    """Return who said the fact, or "" in a private chat, which has its person's id."""
    if fact.chat == fact.user:
        return ""
    return " ".join(fact.speaker.split())[:MAX_NAME] or fact.user


def facts_text(context: Prepared) -> str:
    """Return a run's facts as a model reads them."""
    heading = "group_facts" if any(map(speaker_of, context.facts)) else "facts"
    text = prompt_text("executor", heading, facts=fact_lines(context.facts))
    if context.facts_left_out:
        text += "\n" + prompt_text("executor", "facts_left_out", count=context.facts_left_out)
    return text


def language_reminder(facts: Sequence[Lesson], request: str) -> str:
    """Name the request's language if a fact is written in the other one, which a small model would then answer in."""
    wanted = language_wanted(request)
    is_mixed = any(language_of(fact.text, wanted) != wanted for fact in facts)
    sets_language = any(words.search(fact.text) for fact in facts for words in ASKS_FOR.values())
    return prompt_text("executor", f"write_in_{wanted}") if is_mixed and not sets_language else ""


def fact_lines(facts: Iterable[Lesson]) -> str:
    """List the facts, each on one line, so that no text can pass for another person's fact."""
    lines = []
    for fact in facts:
        speaker, text = speaker_of(fact), " ".join(fact.text.split())
        lines.append(f"- {speaker} said: {text}" if speaker else f"- {text}")
    return "\n".join(lines)


def _fitting(facts: Iterable[Lesson], room: int) -> list[Lesson]:
    """Return those that fit, in their order. The first is always taken, or a long fact could never be given."""
    kept: list[Lesson] = []
    for fact in facts:
        size = estimate(fact_lines([fact]))
        if size <= room or not kept:
            kept.append(fact)
            room -= size
    return kept


def _chosen(given: Sequence[Lesson], total: int) -> ChosenFacts:
    return ChosenFacts(tuple(sorted(given, key=lambda fact: (fact.created, fact.id))), total - len(given))
