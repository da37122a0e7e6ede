"""Builds the messages of a prompt from a run's request and context, for every paradigm."""

import json
from collections.abc import Sequence

from core.domain.errors import Halt
from core.domain.events import Problem, Role, ToolFinished
from core.domain.messages import Message
from core.models.tool_protocol import history_as_text
from core.prompts import examples, prompt_message, prompt_text
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation


def user_message(text: str) -> Message:
    return Message("user", text)


def trimmable(text: str) -> Message:
    """Return a user message that may be cut to an excerpt when the context window is full."""
    return Message("user", text, "material")


def result_messages(results: Sequence[ToolFinished]) -> list[Message]:
    return [trimmable(f"{result.tool}: {observation(result.outcome, result.output)}") for result in results]


def request_text(run: Run) -> str:
    """Return the request as a model reads it, with any quoted text and notes on how it arrived."""
    request = run.request
    parts = [
        prompt_text("executor", "quote", quote=request.quote) if request.quote else "",
        prompt_text("executor", "unread_attachment") if request.unread_attachment else "",
        prompt_text("executor", "watch" if request.watch else "due") if request.schedule else "",
        request.text or prompt_text("executor", "only_file" if request.files else "only_quote"),
    ]
    return "\n\n".join(filter(None, parts))


def record_commitments(run: Run, outcome: Outcome) -> None:
    """Add the user's answers and the effects that took place to `run.updates`, so that no later step repeats them."""
    for started, result in run.commitments(outcome.results):
        call = f"{started.tool} {json.dumps(started.arguments, ensure_ascii=False)}"
        update = prompt_text("executor", "already", call=call, result=observation(result.outcome, result.output))
        run.updates = tuple(dict.fromkeys([*run.updates, update]))


def history_messages(run: Run) -> list[Message]:
    messages = []
    for turn in run.context.history:
        messages += [Message("user", turn.request, "history"), Message("assistant", turn.answer, "history")]
    return messages


def _summary_messages(run: Run) -> list[Message]:
    return [trimmable(prompt_text("executor", "summary", summary=run.context.summary))] if run.context.summary else []


def lesson_messages(run: Run) -> list[Message]:
    listed = "\n".join(f"- {lesson.text}" for lesson in sorted(run.context.lessons, key=lambda one: one.created))
    return [Message("user", prompt_text("executor", "lessons", lessons=listed), "lessons")] if listed else []


def file_messages(run: Run, *, stored: bool, tables: bool = True) -> list[Message]:
    """Describe the files that came with the request, and with `stored` the chat's other files too."""
    kinds = ("document", "table") if tables else ("document",)
    shown = [f for f in run.context.files if f.kind in kinds and (stored or f.name in run.request.files)]
    return [prompt_message("executor", "files"), *(trimmable(file.text) for file in shown)] if shown else []


def system_message(run: Run, *paragraphs: str) -> Message:
    """Return a system message that ends with the house rules."""
    rules = run.context.instructions and prompt_text("executor", "house_rules", rules=run.context.instructions)
    return Message("system", "\n\n".join(filter(None, [*paragraphs, rules])))


def executor_prefix(run: Run, *, tools: bool, tables: bool = True) -> list[Message]:
    """Return the executor's messages that precede the request. What never changes is first, so prefix caches hit."""
    files = run.context.files
    tool_rules = prompt_text("executor", "with_tools") if tools and run.tools else ""
    citing = prompt_text("executor", "citing") if any(file.kind == "document" for file in files) else ""
    messages = [system_message(run, prompt_text("executor", "system"), tool_rules, citing)]
    messages += _summary_messages(run) + history_messages(run) + file_messages(run, stored=tools, tables=tables)
    if pictures := tuple(file.file for file in files if file.kind == "picture"):
        messages.append(Message("user", prompt_text("executor", "pictures"), pictures=pictures))
    return [*messages, *lesson_messages(run), *map(trimmable, run.updates)]


def role_prefix(run: Run, role: Role, instructions: Message) -> list[Message]:
    """Return the first messages for a role other than the executor, with the last two turns quoted as text."""
    conversation = [*_summary_messages(run), *history_as_text(history_messages(run)[-4:])]
    return [instructions, *role_examples(run, role), *conversation, *map(trimmable, run.updates)]


def role_examples(run: Run, role: Role) -> list[Message]:
    return examples(role, run.context.tools) if run.is_small(role) else []


async def write_answer(run: Run, notes: Sequence[Message] = (), *, preview: bool = True) -> str:
    """Answer the request from the notes, with no tools. If the reply holds no answer, ask once more."""
    tables = not (notes and run.is_small("executor"))  # a small model takes their sample values for results
    messages = [*executor_prefix(run, tools=False, tables=tables), *notes, user_message(request_text(run))]
    for _ in range(2):
        if answer := (await run.executor_turn(messages, preview=preview)).answer:
            return answer
        messages.append(prompt_message("executor", "answer_now"))
    raise Halt("model_error", Problem("no_answer"))


def findings_messages(findings: Sequence[Message]) -> list[Message]:
    """Put the findings between a heading and the instruction to answer from them."""
    return [prompt_message("executor", "findings"), *findings, prompt_message("executor", "answer")] if findings else []
