"""One run step by step, with nothing shortened."""

import json
from collections.abc import Iterator

from bot.views.answer import notices, problem_text
from bot.views.checks import footnotes, provenance
from bot.views.lists import page_buttons
from bot.views.progress import OUTCOME_MARKS, STATE_MARKS, checks_text, title, totals, verdict_text, waiting_text
from bot.views.screen import Screen, Span
from bot.views.words import Words
from core import events
from core.messages import Json
from core.trajectory import Trajectory

PAGE_UNITS = 3400  # of UTF-16, which leaves room in one message for the heading
PAGE_SECTIONS = 30

Section = tuple[str, str]


def whole(trajectory: Trajectory, t: Words) -> Screen:
    return Screen.of(*_heading(trajectory, t), *_spans(list(_sections(trajectory, t))))


def page(trajectory: Trajectory, number: int, t: Words) -> Screen:
    pages = _paged(_sections(trajectory, t))
    number = min(max(number, 1), len(pages))
    footer = f"\n\n{t('trace.page', page=number, pages=len(pages))}" if len(pages) > 1 else ""
    buttons = page_buttons(f"trace_page:{trajectory.record.id}", number, number < len(pages))
    return Screen.of(*_heading(trajectory, t), *_spans(pages[number - 1]), footer, buttons=[buttons])


def _heading(trajectory: Trajectory, t: Words) -> list[str | Span]:
    status = t(f"status.{trajectory.record.stop_reason or trajectory.record.status}")
    return [Span(title(trajectory, trajectory.route, t), "bold"), f"\n{status} · {totals(trajectory, t)}"]


def _spans(sections: list[Section]) -> Iterator[str | Span]:
    for heading, body in sections:
        yield from ("\n\n", Span(heading, "bold"), body and f"\n{body}")


def _paged(sections: Iterator[Section]) -> list[list[Section]]:
    pages: list[list[Section]] = [[]]
    used, piece = 0, PAGE_UNITS // 2 - 200
    for heading, body in sections:
        for start in range(0, len(body) or 1, piece):
            section = (heading[:150] + (" …" if start else ""), body[start : start + piece])
            size = len("".join(section).encode("utf-16-le")) // 2 + 3
            if used + size > PAGE_UNITS or len(pages[-1]) == PAGE_SECTIONS:
                pages.append([])
                used = 0
            pages[-1].append(section)
            used += size
    return pages


def _sections(trajectory: Trajectory, t: Words) -> Iterator[Section]:
    request = trajectory.record.request
    yield t("trace.request"), request.text
    if request.quote:
        yield t("trace.quote"), request.quote
    for event in trajectory.events:
        if section := _section(trajectory, event, t):
            yield section
    if figures := provenance(trajectory, t):
        yield t("trace.figures"), "\n".join(figures)


def _section(trajectory: Trajectory, event: events.Event, t: Words) -> Section | None:
    match event:
        case events.Prepared():
            lines = [t("trace.history", count=len(event.history)), t("trace.tools", names=", ".join(event.tools))]
            lines += [f"{lesson.text} ({t('list.source', run=lesson.run)})" for lesson in event.lessons]
            lines += [t("trace.files", names=", ".join(file.name for file in event.files))] if event.files else []
            return t("trace.context"), "\n".join(lines)
        case events.Routed():
            return t("trace.route"), f"{event.mode} · {t.reason(event.reason)}"
        case events.ModelCalled():
            heading = t("trace.model", role=event.role, model=event.model, tokens=event.tokens, seconds=event.seconds)
            return f"{event.key} · {heading}", _exchange(event, t)
        case events.Refused():
            return t("trace.refused"), problem_text(event.problem, t)
        case events.ToolStarted():
            return f"{event.key} · {event.tool}", _json(event.arguments)
        case events.ToolFinished():
            return f"{event.key} · {OUTCOME_MARKS[event.outcome]} {event.tool}", event.output
        case events.Planned():
            return t("progress.plan", version=event.version), "\n".join(map(_planned_step, event.steps))
        case events.StepChanged() if event.state != "running":
            return f"{STATE_MARKS[event.state]} {t('trace.step', number=event.step)} · {event.state}", event.result
        case events.Replanned():
            return t("trace.replanner", action=event.action), event.reason
        case events.Checked() if event.attempt or event.faults:
            return t("trace.checks"), checks_text(event, t) or t("trace.no_faults")
        case events.Judged() if not event.faults:
            return verdict_text(event, t), event.reason
        case events.Reflected():
            return t("trace.lesson" if event.lesson else "trace.reflection", lesson=event.lesson), event.text
        case events.Asked():
            return waiting_text(event, t), event.text
        case events.Answered():
            return f"{t(f'decision.{event.decision}')} {event.by}".strip(), event.text
        case events.Finished():
            return t("trace.answer"), "\n".join(
                [event.answer, *notices(trajectory, t), *footnotes(trajectory, t)]
            ).strip()
    return None


def _exchange(call: events.ModelCalled, t: Words) -> str:
    """What was new to the model, and its reply. System prompts and examples are in the JSON form."""
    new = call.new_messages.values()
    lines = [
        f"← {message.text}" for message in new if message.role == "user" and message.purpose in ("task", "material")
    ]
    if call.reply:
        lines += [f"→ {call.reply.text}"] if call.reply.text else []
        lines += [f"→ {asked.name} {_json(asked.arguments)}" for asked in call.reply.calls]
    if call.problem:
        lines.append(f"✗ {problem_text(call.problem, t)}")
    return "\n".join(lines)


def _planned_step(step: events.Step) -> str:
    needs = f" ← {', '.join(map(str, step.depends_on))}" if step.depends_on else ""
    return f"{step.id}. {step.text}" + (f" [{step.tool}]" if step.tool else "") + needs


def _json(arguments: Json | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
