"""What a run is told of the past: the conversation, the house rules, and the lessons and precedents that fit."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from core.domain.events import Lesson, Precedent, Prepared
from core.domain.messages import Message
from core.domain.records import Conversation, Request
from core.domain.step_keys import CONTEXT, SUMMARY
from core.domain.trajectory import Trajectory
from core.memory.conversation import load_conversation
from core.memory.embeddings import embed_request
from core.memory.lesson_ranking import recall_lessons
from core.memory.precedents import best_for_planner, best_for_router, similar_precedents
from core.models.backend import ModelError
from core.runtime.file_context import file_contexts
from core.runtime.journal import Journal
from core.runtime.model_steps import ModelSteps
from core.runtime.services import Services

log = logging.getLogger(__name__)

LESSONS = 3
EMBEDDING_SECONDS = 10


async def prepare(journal: Journal) -> Prepared:
    if prepared := journal.find(CONTEXT, Prepared):
        return prepared
    services, request = journal.services, journal.trajectory.record.request
    store, executor = services.store, services.models.profile("executor")
    limits = replace(services.policy.limits, context_tokens=executor.window)
    said = await _conversation(journal, executor.window)
    lessons, alike = await _recalled(services, request) if request.memory else ((), [])
    match = "\n".join([request.text, *(lesson.text for lesson in lessons)])
    files = await file_contexts(
        store.files, request, said.turns, executor.window, small_model=executor.is_small, match=match
    )
    tools = services.tools.offered(request, {file.kind for file in files}, small_model=executor.is_small)
    prepared = Prepared(
        history=said.turns,
        summary=said.summary,
        lessons=lessons,
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in tools),
        limits=limits,
        router_model="router" in services.models.roles,
        files=files,
        precedent=best_for_planner(alike),
        preferred=best_for_router(alike),
        small_roles=tuple(role for role in services.models.roles if services.models.profile(role).is_small),
    )
    return await journal.record(CONTEXT, prepared, with_next=True)


async def _conversation(journal: Journal, window: int) -> Conversation:
    record, services = journal.trajectory.record, journal.services
    if not record.request.conversation:
        return Conversation()

    async def summarise(messages: Sequence[Message]) -> str:
        called = await ModelSteps(journal, services.policy.limits).call(SUMMARY, "summariser", messages, (), False)
        return called.reply.text.strip() if called.reply else ""

    return await load_conversation(services.store.conversations, record, window, summarise)


async def _recalled(services: Services, request: Request) -> tuple[tuple[Lesson, ...], list[Precedent]]:
    runs = services.store.runs
    first = await runs.by_origin(request.memory_of) if request.memory_of else None
    if frozen := first and Trajectory(first, await runs.events(first.id)).last(Prepared):
        return frozen.lessons, [frozen.precedent] if frozen.precedent else []
    may_follow = request.mode in ("auto", "plan", "deep") or request.comparison
    alike = await similar_precedents(services.store.precedents, request.chat, request.text) if may_follow else []
    return tuple(await _lessons(services, request)), alike


async def _lessons(services: Services, request: Request) -> list[Lesson]:
    meaning = None
    if services.models.extras.embedding_model and request.text:
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                meaning = await embed_request(
                    request.text, request.chat, services.store.lessons, services.models.extras
                )
        except (ModelError, TimeoutError) as error:
            log.warning("MODEL_EMBEDDING failed (%r); lessons are recalled by key words alone", error)
    return await recall_lessons(services.store.lessons, request.chat, request.text, LESSONS, meaning)
