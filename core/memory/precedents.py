"""Precedents are past runs whose mode or plan is worth following: which are kept, found again and dropped."""

import json

from core.domain.events import Planned, Precedent, Routed
from core.domain.ports import Precedents
from core.domain.trajectory import Trajectory
from core.memory.copied_text import is_copied
from core.text.words import terms

MAX_PRECEDENTS = 500  # the latest of a chat, so that a look-up costs the same however many runs there are
MAX_REQUEST = 500  # characters kept of a precedent's request
MAX_TERMS = 40
MAX_SIMILAR = 10
SIMILAR = 0.5  # the share of their words that two requests have in common


async def keep_precedent(table: Precedents, trajectory: Trajectory, *, passed: bool) -> None:
    """Store a run that went well, if its mode or its plan is worth following."""
    record = trajectory.record
    request = record.request.text[:MAX_REQUEST]
    why, plan = _why_this_mode(trajectory, passed), _unchanged_plan(trajectory)
    if not (why or plan):
        return
    if planned := trajectory.last(Planned):
        before_plan = Trajectory(record, trajectory.events[: trajectory.events.index(planned)])
        if await is_copied("\n".join(plan), before_plan.untrusted_texts(), request):
            plan = ()
    precedent = Precedent(record.id, request, trajectory.route.mode, why, plan)
    await table.put(record.request.chat, precedent, precedent_terms(request), MAX_PRECEDENTS)


async def drop_precedents(table: Precedents, trajectory: Trajectory) -> None:
    """Stop following this run, and any run whose mode it followed."""
    followed = [routed.like for routed in trajectory.all(Routed) if routed.like]
    for run in [trajectory.record.id, *followed]:
        await table.drop(run)


async def similar_precedents(table: Precedents, chat: str, text: str) -> list[Precedent]:
    """Return the precedents whose request is similar to the text, newest first."""
    wanted = precedent_terms(text)
    overlaps = await table.overlaps(chat, wanted)
    similar = [run for run, shared, size in overlaps if 2 * shared / (size + len(wanted)) >= SIMILAR]
    return await table.get_many(similar[:MAX_SIMILAR]) if similar else []


def best_for_planner(similar: list[Precedent]) -> Precedent | None:
    return next((past for past in similar if past.plan), None)


def best_for_router(similar: list[Precedent]) -> Precedent | None:
    """A mode that the user switched to comes before one that only passed."""
    return next((past for why in ("switched", "passed") for past in similar if past.why == why), None)


def precedent_terms(text: str) -> list[str]:
    return list(dict.fromkeys(term.removesuffix("s") for term in terms(text)))[:MAX_TERMS]


def precedent_entries(request: str) -> str:
    """Return the terms as a JSON list, for a migration that rebuilds the index."""
    return json.dumps(precedent_terms(request), ensure_ascii=False)


def _why_this_mode(trajectory: Trajectory, passed: bool) -> str:
    request, mode = trajectory.record.request, trajectory.route.mode
    if request.switched and request.mode == mode:
        return "switched"
    moved_up = mode == "plan" and any(routed.reason.startswith("moved_up") for routed in trajectory.all(Routed))
    return "passed" if passed or moved_up else ""


def _unchanged_plan(trajectory: Trajectory) -> tuple[str, ...]:
    """Return the plan's steps if all of them ran as first written."""
    steps = trajectory.steps()
    if len(trajectory.all(Planned)) != 1 or any(change.state != "done" for _, change in steps):
        return ()
    return tuple(f"{step.text} [{step.tool}]" if step.tool else step.text for step, _ in steps)
