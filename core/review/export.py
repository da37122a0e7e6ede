"""A run as JSON: whole, or as an example for fine-tuning."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from core.domain.events import Judged, Prepared, Steered
from core.domain.messages import Json, Message, Prompt, ToolCall
from core.domain.trajectory import Trajectory
from core.memory.facts import facts_text
from core.models.openai.request_body import request_body
from core.prompts import prompt_text
from core.tools.invoke import observation

FORMATS = ("events", "chat")


def exported(trajectory: Trajectory, form: str, good_only: bool) -> Json | None:
    if good_only and not is_good(trajectory):
        return None
    return as_chat(trajectory) if form == "chat" else as_events(trajectory)


def is_good(trajectory: Trajectory) -> bool:
    """Whether the run finished with verified figures, and no rating, verdict or expected answer counts against it."""
    finished, verdict = trajectory.finished, trajectory.last(Judged)
    if finished is None or finished.stop_reason != "done" or finished.unverified or trajectory.failures():
        return False
    if finished.correct is not None:
        return finished.correct
    return trajectory.record.rating > 0 or (trajectory.record.rating == 0 and (verdict is None or verdict.passed))


def as_events(trajectory: Trajectory) -> Json:
    record = trajectory.record
    facts = {name: getattr(record, name) for name in ("status", "mode", "stop_reason", "created", "rating")}
    events = [asdict(event, dict_factory=_without_thinking) for event in trajectory.events]
    return {"run": record.id, **facts, "request": asdict(record.request), "events": events}


def as_chat(trajectory: Trajectory) -> Json | None:
    """Return the request, the tool calls and the answer, without plans, verdicts, drafts or invalid calls."""
    context, finished = trajectory.last(Prepared), trajectory.finished
    if not (context and finished and finished.answer):
        return None
    messages = (*_context(trajectory, context), *_tool_turns(trajectory), Message("assistant", finished.answer))
    sent = request_body("", Prompt(messages), 0, {})["messages"]
    calls = [call["function"] for message in sent for call in message.get("tool_calls", ())]
    return {"messages": sent, **({"tools": _tools(calls)} if calls else {})}


def _without_thinking(fields: list[tuple[str, Any]]) -> Json:
    return {name: {} if name == "provider" else value for name, value in fields}


def _context(trajectory: Trajectory, context: Prepared) -> Iterator[Message]:
    request, lessons = trajectory.record.request, "\n".join(f"- {lesson.text}" for lesson in context.lessons)
    system = [
        prompt_text("executor", "system"),
        context.instructions and prompt_text("executor", "house_rules", rules=context.instructions),
        facts_text(context) if context.facts else "",
        lessons and prompt_text("executor", "lessons", lessons=lessons),
        context.summary and prompt_text("executor", "summary", summary=context.summary),
    ]
    yield Message("system", "\n\n".join(filter(None, system)))
    for turn in context.history:
        yield from (Message("user", turn.request or "…"), Message("assistant", turn.answer))
    quote = request.quote and prompt_text("executor", "quote", quote=request.quote)
    steers = [steer.text for steer in trajectory.all(Steered) if steer not in trajectory.late_steers()]
    parts = [*(file.text for file in context.files), quote, request.text, *steers]
    yield Message("user", "\n\n".join(filter(None, parts)))


def _tool_turns(trajectory: Trajectory) -> Iterator[Message]:
    valid = {
        use.started.digest: use for use in trajectory.tool_uses() if use.finished and use.finished.outcome != "invalid"
    }
    for number, use in enumerate(valid.values(), 1):
        assert use.finished
        call = ToolCall(use.started.tool, use.started.arguments, f"call_{number}")
        yield Message("assistant", use.started.thought, calls=(call,))
        yield Message("tool", observation(use.finished.outcome, use.finished.output), call_id=call.id)


def _tools(calls: list[Json]) -> list[Json]:
    """Derive the tools' schemas from the calls, because a tool may have changed or gone since the run."""
    types = {str: "string", bool: "boolean", int: "number", float: "number", dict: "object"}
    properties: dict[str, Json] = {}
    for call in calls:
        known = properties.setdefault(call["name"], {})
        for name, value in json.loads(call["arguments"]).items():
            known[name] = {"type": types[type(value)]} if type(value) in types else {}
    return [
        {"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": known}}}
        for name, known in properties.items()
    ]
