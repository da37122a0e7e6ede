"""What a finished run teaches besides its reflections. It is weighed when it ends, and again when it is rated."""

from core.domain.events import Judged, ModelCalled, Planned, Precedent, Routed, ToolFinished
from core.domain.ports import Store
from core.domain.trajectory import Trajectory

MAX_REQUEST = 500  # characters kept of a precedent's request


async def learn_from(store: Store, trajectory: Trajectory) -> None:
    record, request = trajectory.record, trajectory.record.request
    if not (request.memory and request.learn):
        return
    verdict = _verdict(trajectory)
    if trajectory.lessons:
        await store.lessons.credit(record.id, [lesson.id for lesson in trajectory.lessons], verdict)
    done = trajectory.finished is not None and trajectory.finished.stop_reason == "done"
    went_well = verdict > 0 or (done and verdict == 0)
    why, plan = _why_this_mode(trajectory, verdict), _plan(trajectory)
    if went_well and (why or plan):
        precedent = Precedent(record.id, request.text[:MAX_REQUEST], trajectory.route.mode, why, plan)
        planned = trajectory.last(Planned)
        read = (
            Trajectory(record, trajectory.events[: trajectory.events.index(planned)]).untrusted_texts()
            if planned
            else []
        )
        await store.precedents.put(request.chat, precedent, read)
    elif verdict < 0:
        await disown(store, trajectory)


async def disown(store: Store, trajectory: Trajectory) -> None:
    """The run is no precedent, and neither is the one that it followed."""
    for run in filter(None, [trajectory.record.id, *(routed.like for routed in trajectory.all(Routed))]):
        await store.precedents.drop(run)


def _verdict(trajectory: Trajectory) -> int:
    """1, -1, or 0 for unknown. A person's word counts above the evaluator's, and an outage is nobody's fault."""
    finished, rating = trajectory.finished, trajectory.record.rating
    broke = any(result.service_failed for result in trajectory.all(ToolFinished))
    outage = broke or any(call.problem for call in trajectory.all(ModelCalled))
    if finished is None or not finished.answer:
        return 0
    if rating > 0 or (not rating and any(verdict.passed for verdict in trajectory.all(Judged))):
        return 1
    return -1 if not outage and (rating < 0 or finished.stop_reason == "not_passed") else 0


def _why_this_mode(trajectory: Trajectory, verdict: int) -> str:
    request, mode = trajectory.record.request, trajectory.route.mode
    if request.switched and request.mode == mode:
        return "switched"
    moved_up = mode == "plan" and any(routed.reason.startswith("moved_up") for routed in trajectory.all(Routed))
    return "passed" if verdict > 0 or moved_up else ""


def _plan(trajectory: Trajectory) -> tuple[str, ...]:
    """Only one that ran as first written."""
    steps = trajectory.steps()
    if len(trajectory.all(Planned)) != 1 or any(change.state != "done" for _, change in steps):
        return ()
    return tuple(step.text + (f" [{step.tool}]" if step.tool else "") for step, _ in steps)
