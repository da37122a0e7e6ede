"""Collects a run's context: the conversation, house rules, lessons, precedents, files and tools."""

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
    """Collect and record the context. A replay gets the recorded one."""
    if prepared := journal.find(CONTEXT, Prepared):
        return prepared
    services, request = journal.services, journal.trajectory.record.request
    executor = services.models.profile("executor")
    conversation = await _conversation(journal, executor.window)
    lessons, precedents = await _recall(services, request) if request.memory else ((), [])
    files = await file_contexts(
        services.store.files, request, conversation.turns, lessons, executor, journal.trajectory.record.id
    )
    plans = request.mode in services.planning_modes or request.recipe is not None  # a recipe may be planned afresh
    tools = services.tools.offered(request, {file.kind for file in files}, small_model=executor.is_small, plans=plans)
    prepared = Prepared(
        history=conversation.turns,
        summary=conversation.summary,
        lessons=lessons,
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in tools),
        limits=replace(services.policy.limits, context_tokens=executor.window),
        router_model="router" in services.models.roles,
        files=files,
        precedent=best_for_planner(precedents),
        preferred=best_for_router(precedents),
        small_roles=tuple(role for role in services.models.roles if services.models.profile(role).is_small),
    )
    return await journal.record(CONTEXT, prepared, with_next=True)


async def _conversation(journal: Journal, window: int) -> Conversation:
    record, services = journal.trajectory.record, journal.services
    if not record.request.conversation:
        return Conversation()

    async def summarise(messages: Sequence[Message]) -> str:
        called = await ModelSteps(journal, services.policy.limits).call(SUMMARY, "summariser", messages)
        return called.reply.text.strip() if called.reply else ""

    return await load_conversation(services.store.conversations, record, window, summarise)


async def _recall(services: Services, request: Request) -> tuple[tuple[Lesson, ...], list[Precedent]]:
    runs = services.store.runs
    first = await runs.by_origin(request.memory_of) if request.memory_of else None
    shared = Trajectory(first, await runs.events(first.id)).last(Prepared) if first else None
    if shared:
        return shared.lessons, [shared.precedent] if shared.precedent else []
    precedents = []
    if request.mode in ("auto", *services.planning_modes) or request.comparison:
        precedents = await similar_precedents(services.store.precedents, request.chat, request.text)
    return tuple(await _lessons(services, request)), precedents


async def _lessons(services: Services, request: Request) -> list[Lesson]:
    table, extras = services.store.lessons, services.models.extras
    embedding = None
    if extras.embedding_model and request.text and not (request.watch or request.recipe):  # these save model calls
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                embedding = await embed_request(request.text, request.chat, table, extras)
        except (ModelError, TimeoutError) as error:
            log.warning("MODEL_EMBEDDING failed (%r); lessons are recalled by key words alone", error)
    return await recall_lessons(table, request.chat, request.text, LESSONS, embedding)
