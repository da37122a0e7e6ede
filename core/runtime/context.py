"""Collects a run's context: the conversation, house rules, lessons, precedents, files and tools."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.events import Prepared
from core.domain.messages import Message
from core.domain.records import Conversation
from core.domain.step_keys import CONTEXT, SUMMARY
from core.memory.conversation import load_conversation
from core.memory.precedents import best_for_planner, best_for_router
from core.runtime.file_context import file_contexts
from core.runtime.journal import Journal
from core.runtime.model_steps import ModelSteps
from core.runtime.recall import recall


async def prepare(journal: Journal) -> Prepared:
    """Collect and record the context. A replay gets the recorded one."""
    if prepared := journal.find(CONTEXT, Prepared):
        return prepared
    services, request = journal.services, journal.trajectory.record.request
    executor = services.models.profile("executor")
    conversation = await _conversation(journal, executor.window)
    recalled = await recall(services, request, executor.window)
    files = await file_contexts(
        services.store.files, request, conversation.turns, recalled.lessons, executor, journal.trajectory.record.id
    )
    plans = request.mode in services.planning_modes or request.recipe is not None  # a recipe may be planned afresh
    tools = services.tools.offered(request, {file.kind for file in files}, small_model=executor.is_small, plans=plans)
    prepared = Prepared(
        history=conversation.turns,
        summary=conversation.summary,
        facts=recalled.facts.given,
        facts_left_out=recalled.facts.left_out,
        lessons=recalled.lessons,
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in tools),
        limits=replace(services.policy.limits, context_tokens=executor.window),
        router_model="router" in services.models.roles,
        files=files,
        precedent=best_for_planner(recalled.precedents),
        preferred=best_for_router(recalled.precedents),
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
