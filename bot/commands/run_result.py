"""What every front end shows when a run has ended."""

from dataclasses import replace

from bot.commands.compare import compared
from bot.views.answer import answer
from bot.views.chat_message import ChatMessage, Span
from bot.views.comparison import comparison
from bot.views.schedules import mark
from bot.views.translator import Translator
from core.domain.records import StoredFile
from core.domain.trajectory import Trajectory
from storage.store import SqliteStore


async def ending(store: SqliteStore, trajectory: Trajectory) -> tuple[int, ChatMessage] | None:
    """With the run whose answer it counts as. None while others of its comparison are still at work."""
    request, t = trajectory.record.request, Translator(trajectory.record.request.language)
    if request.comparison:
        runs = await compared(store, request.comparison)
        return (runs[-1].record.id, comparison(runs, t)) if runs else None
    screen, heading = answer(trajectory, t), mark(request, t)
    spans = (Span(f"{heading}\n\n"), *screen.spans) if heading else screen.spans
    return trajectory.record.id, replace(screen, spans=spans, files=await made_in(store, trajectory))


async def made_in(store: SqliteStore, trajectory: Trajectory) -> tuple[StoredFile, ...]:
    answer = trajectory.finished.answer if trajectory.finished else ""
    return tuple([file for made, _ in trajectory.generated_files(answer) if (file := await store.files.get(made.file))])
