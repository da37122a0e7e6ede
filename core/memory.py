"""What a run is told of the past: the conversation, the house rules and the lessons that fit."""

from core.events import PastTurn, Prepared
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
    prepared = Prepared(
        history=tuple(
            PastTurn(excerpt(turn.request, TURN_TOKENS), excerpt(turn.answer, TURN_TOKENS), turn.mode) for turn in turns
        ),
        lessons=tuple(lessons),
        instructions=services.instructions(),
        tools=tuple(tool.spec.name for tool in services.tools.offered(request)),
        limits=services.policy.limits,
        router_model="router" in services.models.roles,
    )
    return await journal.record("context", prepared)
