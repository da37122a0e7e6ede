"""What a run is told of the past: the conversation, the house rules and the lessons that fit."""

from dataclasses import replace

from core.events import Prepared
from core.files.handouts import handouts
from core.journal import Journal
from core.models.window import excerpt

HISTORY_TURNS = 10
TURN_TOKENS = 1500
LESSONS = 3


async def prepare(journal: Journal) -> Prepared:
    if prepared := journal.find("context", Prepared):
        return prepared
    services, record = journal.services, journal.trajectory.record
    request, store = record.request, services.store
    turns = await store.runs.conversation(record, HISTORY_TURNS) if request.conversation else []
    lessons = await store.lessons.recall(request.chat, request.text, LESSONS) if request.memory else []
    files = await handouts(store.files, request, turns, services.policy.limits.context_tokens)
    prepared = Prepared(
        history=tuple(
            replace(turn, request=excerpt(turn.request, TURN_TOKENS), answer=excerpt(turn.answer, TURN_TOKENS))
            for turn in turns
        ),
        lessons=tuple(lessons),
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in services.tools.offered(request, {file.kind for file in files})),
        limits=services.policy.limits,
        router_model="router" in services.models.roles,
        files=files,
    )
    return await journal.record("context", prepared)
