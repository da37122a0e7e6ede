"""Collects what a run is given from the chat's memory: standing facts, lessons and precedents."""

import asyncio
import logging
from dataclasses import dataclass, field

from core.domain.events import Lesson, Precedent, Prepared
from core.domain.records import Embedding, LessonGroup, Request
from core.domain.trajectory import Trajectory
from core.memory.embeddings import embed_request
from core.memory.facts import ChosenFacts, newest_facts, relevant_facts
from core.memory.lesson_ranking import recall_lessons
from core.memory.precedents import similar_precedents
from core.models.backend import ModelError
from core.runtime.services import Services

log = logging.getLogger(__name__)

LESSONS = 3
EMBEDDING_SECONDS = 10


@dataclass(frozen=True)
class Recalled:
    facts: ChosenFacts = field(default_factory=ChosenFacts)
    lessons: tuple[Lesson, ...] = ()
    precedents: list[Precedent] = field(default_factory=list)


async def recall(services: Services, request: Request, window: int) -> Recalled:
    if not request.memory:
        return Recalled()
    if shared := await _shared_context(services, request):
        facts = ChosenFacts(shared.facts, shared.facts_left_out)
        return Recalled(facts, shared.lessons, list(filter(None, [shared.precedent, shared.preferred])))

    table, chat, text = services.store.lessons, request.chat, request.text
    facts = await newest_facts(table, chat, window)
    embedding = await _embedding(services, request, "all" if facts.left_out else "recalled")
    if facts.left_out:
        facts = await relevant_facts(table, chat, window, text, embedding)
    lessons = await recall_lessons(table, chat, text, LESSONS, embedding)
    precedents = []
    if request.mode in ("auto", *services.planning_modes) or request.comparison:
        precedents = await similar_precedents(services.store.precedents, chat, text)
    return Recalled(facts, tuple(lessons), precedents)


async def _shared_context(services: Services, request: Request) -> Prepared | None:
    """Return the context of the run whose memory this one is to have, so that the two can be compared."""
    runs = services.store.runs
    first = await runs.by_origin(request.memory_of) if request.memory_of else None
    return Trajectory(first, await runs.events(first.id)).last(Prepared) if first else None


async def _embedding(services: Services, request: Request, among: LessonGroup) -> Embedding | None:
    extras = services.models.extras
    if not (extras.embedding_model and request.text) or request.watch or request.recipe:  # these save model calls
        return None
    try:
        async with asyncio.timeout(EMBEDDING_SECONDS):
            return await embed_request(request.text, request.chat, services.store.lessons, extras, among)
    except (ModelError, TimeoutError) as error:
        log.warning("MODEL_EMBEDDING failed (%r); lessons are recalled by key words alone", error)
        return None
