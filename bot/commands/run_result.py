"""What every front end shows when a run has ended."""

from dataclasses import replace

from bot.commands.compare import compared
from bot.views.answer import answer
from bot.views.chat_message import ChatMessage, Span
from bot.views.comparison import comparison
from bot.views.schedules import schedule_heading
from bot.views.translator import Translator
from core.domain.records import StoredFile
from core.domain.trajectory import Trajectory
from storage.store import SqliteStore


async def final_message(store: SqliteStore, trajectory: Trajectory) -> tuple[int, ChatMessage] | None:
    """Return the id of the run to post under, and the message. None until all the runs of a /compare have ended."""
    request, t = trajectory.record.request, Translator(trajectory.record.request.language)
    if request.comparison:
        runs = await compared(store, request.comparison)
        return (runs[-1].record.id, comparison(runs, t)) if runs else None
    message, heading = answer(trajectory, t), schedule_heading(request, t)
    spans = (Span(f"{heading}\n\n"), *message.spans) if heading else message.spans
    return trajectory.record.id, replace(message, spans=spans, files=await generated_files(store, trajectory))


async def generated_files(store: SqliteStore, trajectory: Trajectory) -> tuple[StoredFile, ...]:
    answer = trajectory.finished.answer if trajectory.finished else ""
    return tuple([file for made, _ in trajectory.generated_files(answer) if (file := await store.files.get(made.file))])
