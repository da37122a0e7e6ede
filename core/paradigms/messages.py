"""What the paradigms share: how a run's context becomes messages, and what a paradigm returns."""

import json
from collections.abc import Sequence

from core.domain.errors import Halt
from core.domain.events import Problem, Role, ToolFinished
from core.domain.messages import Message
from core.models.tool_protocol import history_as_text
from core.prompts import examples, wording
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation


def say(text: str) -> Message:
    return Message("user", text)


def material(text: str) -> Message:
    """Text that may be cut to an excerpt when the window is full."""
    return Message("user", text, "material")


def evidence(results: Sequence[ToolFinished]) -> list[Message]:
    return [material(f"{result.tool}: {observation(result.outcome, result.output)}") for result in results]


def task(run: Run) -> str:
    request = run.request
    parts = [
        wording("executor", "quote", quote=request.quote) if request.quote else "",
        wording("executor", "unread_attachment") if request.unread_attachment else "",
        wording("executor", "due") if request.schedule else "",
        request.text or wording("executor", "only_file" if request.files else "only_quote"),
    ]
    return "\n\n".join(filter(None, parts))


def record_commitments(run: Run, outcome: Outcome) -> None:
    """Tell whatever follows in this run what the user answered and which effects took place."""
    for started, result in run.commitments(outcome.results):
        call = f"{started.tool} {json.dumps(started.arguments, ensure_ascii=False)}"
        aside = wording("executor", "already", call=call, result=observation(result.outcome, result.output))
        run.asides = tuple(dict.fromkeys([*run.asides, aside]))


def asides(run: Run) -> list[Message]:
    return [material(aside) for aside in run.asides]


def history(run: Run) -> list[Message]:
    return [
        message
        for turn in run.context.history
        for message in (Message("user", turn.request, "history"), Message("assistant", turn.answer, "history"))
    ]


def lessons(run: Run) -> list[Message]:
    listed = "\n".join(f"- {lesson.text}" for lesson in sorted(run.context.lessons, key=lambda one: one.created))
    return [Message("user", wording("executor", "lessons", lessons=listed), "lessons")] if listed else []


def summary(run: Run) -> list[Message]:
    return [material(wording("executor", "summary", summary=run.context.summary))] if run.context.summary else []


def files(run: Run, *, stored: bool, tables: bool = True) -> list[Message]:
    """The files that came with the request, and with `stored` the chat's others."""
    kinds = ("document", "table") if tables else ("document",)
    told = [f for f in run.context.files if f.kind in kinds and (stored or f.name in run.request.files)]
    return [say(wording("executor", "files")), *(material(file.text) for file in told)] if told else []


def pictures(run: Run) -> list[Message]:
    shown = tuple(file.file for file in run.context.files if file.kind == "picture")
    return [Message("user", wording("executor", "pictures"), pictures=shown)] if shown else []


def system(run: Run, *paragraphs: str) -> Message:
    """A system message that ends with the house rules."""
    rules = run.context.instructions and wording("executor", "house_rules", rules=run.context.instructions)
    return Message("system", "\n\n".join(filter(None, [*paragraphs, rules])))


def executor_opening(run: Run, *, tools: bool, tables: bool = True) -> list[Message]:
    """The unchanging part comes first, so that prefix caches hit."""
    manner = wording("executor", "with_tools") if tools and run.tools else ""
    citing = wording("executor", "citing") if any(file.kind == "document" for file in run.context.files) else ""
    given = [*files(run, stored=tools, tables=tables), *pictures(run), *lessons(run), *asides(run)]
    return [system(run, wording("executor", "system"), manner, citing), *summary(run), *history(run), *given]


def adviser_opening(run: Run, role: Role, instructions: Message) -> list[Message]:
    """For a role that needs the conversation but takes no part in it."""
    said = [*summary(run), *history_as_text(history(run)[-4:])]
    return [instructions, *role_examples(run, role), *said, *asides(run)]


def role_examples(run: Run, role: Role) -> list[Message]:
    """Worked examples, which only a small model gets."""
    return examples(role, run.context.tools) if run.is_small(role) else []


async def write(run: Run, notes: Sequence[Message] = (), *, preview: bool = True) -> str:
    """One call with no tools: answer the request from the notes. A reply with no answer is asked for once more."""
    tables = not (notes and run.is_small("executor"))  # a small model takes their sample values for results
    messages = [*executor_opening(run, tools=False, tables=tables), *notes, say(task(run))]
    for _ in range(2):
        if answer := (await run.act(messages, preview=preview)).answer:
            return answer
        messages.append(say(wording("executor", "answer_now")))
    raise Halt("model_error", Problem("no_answer"))


def found(findings: Sequence[Message]) -> list[Message]:
    return [say(wording("executor", "findings")), *findings, say(wording("executor", "answer"))] if findings else []
