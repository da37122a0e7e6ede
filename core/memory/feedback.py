"""Whether a run went well, which counts for or against its lessons and decides if it becomes a precedent."""

from core.domain.events import Judged, ModelCalled, ToolFinished
from core.domain.ports import Store
from core.domain.trajectory import Trajectory
from core.memory.precedents import drop_precedents, keep_precedent

GOOD, UNKNOWN, BAD = 1, 0, -1


async def learn_from(store: Store, trajectory: Trajectory) -> None:
    """Update lessons and precedents. This is called when a run ends, and again each time it is rated."""
    record = trajectory.record
    if not (record.request.memory and record.request.learn):
        return
    verdict = _verdict(trajectory)
    if trajectory.lessons:
        await store.lessons.credit(record.id, [lesson.id for lesson in trajectory.lessons], verdict)
    if verdict == BAD:
        await drop_precedents(store.precedents, trajectory)
    elif verdict == GOOD or (trajectory.finished and trajectory.finished.stop_reason == "done"):
        await keep_precedent(store.precedents, trajectory, passed=verdict == GOOD)


def _verdict(trajectory: Trajectory) -> int:
    """A person's rating overrules the evaluator. A run that met an outage is never held against its lessons."""
    finished, rating = trajectory.finished, trajectory.record.rating
    if finished is None or not finished.answer:
        return UNKNOWN
    if rating > 0 or (rating == 0 and any(judged.passed for judged in trajectory.all(Judged))):
        return GOOD
    tool_outage = any(result.service_failed for result in trajectory.all(ToolFinished))
    if tool_outage or any(call.problem for call in trajectory.all(ModelCalled)):
        return UNKNOWN
    return BAD if rating < 0 or finished.stop_reason == "not_passed" else UNKNOWN
