"""What a run is told of the past: the conversation, the house rules, and the lessons and precedents that fit."""

import asyncio
import logging

from core.events import Lesson, Prepared
from core.files.handouts import handouts
from core.journal import Journal
from core.meaning import meaning_of
from core.models.base import ModelError
from core.ports import Conversation, Request
from core.services import Services
from core.summary import conversation

log = logging.getLogger(__name__)

LESSONS = 3
EMBEDDING_SECONDS = 10


async def prepare(journal: Journal) -> Prepared:
    if prepared := journal.find("context", Prepared):
        return prepared
    services, request = journal.services, journal.trajectory.record.request
    store, limits = services.store, services.policy.limits
    said = await conversation(journal) if request.conversation else Conversation()
    files = await handouts(store.files, request, said.turns, limits.context_tokens)
    may_follow = request.memory and request.mode in ("auto", "plan", "deep")
    alike = await store.precedents.like(request.chat, request.text) if may_follow else []
    prepared = Prepared(
        history=said.turns,
        summary=said.summary,
        lessons=tuple(await _lessons(services, request) if request.memory else ()),
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in services.tools.offered(request, {file.kind for file in files})),
        limits=limits,
        router_model="router" in services.models.roles,
        files=files,
        precedent=next((past for past in alike if past.plan), None),
        preferred=next((past for why in ("switched", "passed") for past in alike if past.why == why), None),
    )
    return await journal.record("context", prepared)


async def _lessons(services: Services, request: Request) -> list[Lesson]:
    meaning = None
    if services.models.extras.embedding_model and request.text:
        try:
            async with asyncio.timeout(EMBEDDING_SECONDS):
                meaning = await meaning_of(request.text, request.chat, services.store.lessons, services.models.extras)
        except (ModelError, TimeoutError) as error:
            log.warning("MODEL_EMBEDDING failed (%r); lessons are recalled by key words alone", error)
    return await services.store.lessons.recall(request.chat, request.text, LESSONS, meaning)
