"""What the paradigms share: how a run's context becomes messages, and what a paradigm returns."""

import json
from collections.abc import Sequence

from core.domain.errors import Halt
from core.domain.events import Problem, Role, ToolFinished
from core.domain.messages import Message
from core.models.tool_protocol import history_as_text
from core.prompts import examples, prompt_text
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation


def user_message(text: str) -> Message:
    return Message("user", text)


def trimmable(text: str) -> Message:
    """Text that may be cut to an excerpt when the window is full."""
    return Message("user", text, "material")


def result_messages(results: Sequence[ToolFinished]) -> list[Message]:
    return [trimmable(f"{result.tool}: {observation(result.outcome, result.output)}") for result in results]


def request_text(run: Run) -> str:
    request = run.request
    parts = [
        prompt_text("executor", "quote", quote=request.quote) if request.quote else "",
        prompt_text("executor", "unread_attachment") if request.unread_attachment else "",
        prompt_text("executor", "due") if request.schedule else "",
        request.text or prompt_text("executor", "only_file" if request.files else "only_quote"),
    ]
    return "\n\n".join(filter(None, parts))


def record_commitments(run: Run, outcome: Outcome) -> None:
    """Tell whatever follows in this run what the user answered and which effects took place."""
    for started, result in run.commitments(outcome.results):
        call = f"{started.tool} {json.dumps(started.arguments, ensure_ascii=False)}"
        update = prompt_text("executor", "already", call=call, result=observation(result.outcome, result.output))
        run.updates = tuple(dict.fromkeys([*run.updates, update]))


def update_messages(run: Run) -> list[Message]:
    return [trimmable(update) for update in run.updates]


def history_messages(run: Run) -> list[Message]:
    return [
        message
        for turn in run.context.history
        for message in (Message("user", turn.request, "history"), Message("assistant", turn.answer, "history"))
    ]


def lesson_messages(run: Run) -> list[Message]:
    listed = "\n".join(f"- {lesson.text}" for lesson in sorted(run.context.lessons, key=lambda one: one.created))
    return [Message("user", prompt_text("executor", "lessons", lessons=listed), "lessons")] if listed else []


def summary_messages(run: Run) -> list[Message]:
    return [trimmable(prompt_text("executor", "summary", summary=run.context.summary))] if run.context.summary else []


def file_messages(run: Run, *, stored: bool, tables: bool = True) -> list[Message]:
    """The files that came with the request, and with `stored` the chat's others."""
    kinds = ("document", "table") if tables else ("document",)
    told = [f for f in run.context.files if f.kind in kinds and (stored or f.name in run.request.files)]
    return [user_message(prompt_text("executor", "files")), *(trimmable(file.text) for file in told)] if told else []


def picture_messages(run: Run) -> list[Message]:
    shown = tuple(file.file for file in run.context.files if file.kind == "picture")
    return [Message("user", prompt_text("executor", "pictures"), pictures=shown)] if shown else []


def system_message(run: Run, *paragraphs: str) -> Message:
    """A system message that ends with the house rules."""
    rules = run.context.instructions and prompt_text("executor", "house_rules", rules=run.context.instructions)
    return Message("system", "\n\n".join(filter(None, [*paragraphs, rules])))


def executor_prefix(run: Run, *, tools: bool, tables: bool = True) -> list[Message]:
    """The unchanging part comes first, so that prefix caches hit."""
    manner = prompt_text("executor", "with_tools") if tools and run.tools else ""
    citing = prompt_text("executor", "citing") if any(file.kind == "document" for file in run.context.files) else ""
    given = [
        *file_messages(run, stored=tools, tables=tables),
        *picture_messages(run),
        *lesson_messages(run),
        *update_messages(run),
    ]
    return [
        system_message(run, prompt_text("executor", "system"), manner, citing),
        *summary_messages(run),
        *history_messages(run),
        *given,
    ]


def role_prefix(run: Run, role: Role, instructions: Message) -> list[Message]:
    """For a role that needs the conversation but takes no part in it."""
    said = [*summary_messages(run), *history_as_text(history_messages(run)[-4:])]
    return [instructions, *role_examples(run, role), *said, *update_messages(run)]


def role_examples(run: Run, role: Role) -> list[Message]:
    """Worked examples, which only a small model gets."""
    return examples(role, run.context.tools) if run.is_small(role) else []


async def write_answer(run: Run, notes: Sequence[Message] = (), *, preview: bool = True) -> str:
    """One call with no tools: answer the request from the notes. A reply with no answer is asked for once more."""
    tables = not (notes and run.is_small("executor"))  # a small model takes their sample values for results
    messages = [*executor_prefix(run, tools=False, tables=tables), *notes, user_message(request_text(run))]
    for _ in range(2):
        if answer := (await run.executor_turn(messages, preview=preview)).answer:
            return answer
        messages.append(user_message(prompt_text("executor", "answer_now")))
    raise Halt("model_error", Problem("no_answer"))


def findings_messages(findings: Sequence[Message]) -> list[Message]:
    return (
        [user_message(prompt_text("executor", "findings")), *findings, user_message(prompt_text("executor", "answer"))]
        if findings
        else []
    )
