"""The two ways of offering tools, native and as text. Paradigms see only messages and turns, the same for both."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from core.domain.messages import Message, Prompt, Reply, ToolCall
from core.models.backend import OnText
from core.models.parsing.prose_calls import ProseCalls, before_calls, find_calls
from core.models.parsing.react import Action, Final, answer_so_far, read_native, read_turn
from core.models.tokens import estimate_prompt
from core.models.window import fit, has_gaps
from core.prompts import examples, prompt_text, tool_signatures
from core.text.language import has_chinese

MAX_CALLS_PER_TURN = 16
CUT_MARK = " […]"
PROTOCOL_LABELS = ("thought", "action", "final answer", "思考", "行动", "最终答案", "<tool_call")


@dataclass(frozen=True)
class Turn:
    """Holds an answer, or calls, or neither when the reply could not be read."""

    message: Message
    answer: str = ""


def native_prompt(prompt: Prompt, room: int, small_model: bool) -> Prompt:
    """Fit the messages into `room` tokens beside the tools."""
    kept = fit(prompt.messages, room - estimate_prompt((), prompt.tools), small_model=small_model)
    if prompt.gap_tools and has_gaps(kept):
        return native_prompt(_with_gap_tools(prompt), room, small_model)
    return replace(prompt, messages=_merged(kept), stop=())


def text_prompt(prompt: Prompt, room: int, small_model: bool) -> Prompt:
    """Describe the tools in the system message. Only a small model is shown worked examples too."""
    system, *rest = prompt.messages
    protocol = prompt_text("executor", "text_protocol", tools=tool_signatures(prompt.tools))
    topics = [*(tool.name for tool in prompt.tools), *(message.purpose for message in rest)]
    if prompt_text("executor", "needs_approval") in protocol:
        topics.append("effects")
    opening = [replace(system, text=f"{system.text}\n\n{protocol}")]
    if small_model:
        opening += examples("executor", topics)
    kept = fit([*opening, *map(_as_text, rest)], room, small_model=small_model)
    if prompt.gap_tools and has_gaps(kept):
        return text_prompt(_with_gap_tools(prompt), room, small_model)
    return replace(prompt, messages=_merged(history_as_text(kept)), tools=(), stop=("Observation:",))


def _with_gap_tools(prompt: Prompt) -> Prompt:
    return replace(prompt, tools=prompt.tools + prompt.gap_tools, gap_tools=())


def with_plain_examples(messages: Sequence[Message], tools: Collection[str], request: str = "") -> list[Message]:
    system, *rest = messages
    language = "chinese" if has_chinese(request) else "english"
    topics = [*tools, language, *(message.purpose for message in rest)]
    return [system, *examples("executor", topics, "plain_examples"), *rest]


def without_pictures(messages: Sequence[Message]) -> list[Message]:
    unseen = prompt_text("executor", "unread_attachment")
    return [replace(message, text=unseen, pictures=()) if message.pictures else message for message in messages]


def history_as_text(messages: Sequence[Message]) -> list[Message]:
    """Put the conversation into one message. As turns, past answers would look like examples of using no tool."""
    history = [message for message in messages if message.purpose == "history"]
    if not history:
        return list(messages)
    turns = "\n".join(f"{message.role.title()}: {message.text}" for message in history)
    start = messages.index(history[0])
    summary = Message("user", prompt_text("executor", "conversation", turns=turns), "history")
    return [*messages[:start], summary, *messages[start + len(history) :]]


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"Observation: {message.text}", message.purpose, source=message.source)
    if not message.calls:
        return message
    lines = [f"Thought: {message.text}"] if message.text else []
    for call in message.calls:
        given = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)
        lines += [f"Action: {call.name}", f"Action Input: {given}"]
    return replace(message, text="\n".join(lines), calls=())


def _merged(messages: Sequence[Message]) -> tuple[Message, ...]:
    """Join consecutive messages of the user or the system. Many chat templates refuse those, and a late system one."""
    merged: list[Message] = []
    for given in messages:
        is_late = given.role == "system" and merged and merged[-1].role != "system"
        message = replace(given, role="user") if is_late else given
        if merged and message.role == merged[-1].role and message.role in ("user", "system"):
            before = merged[-1]
            merged[-1] = replace(
                message, text=f"{before.text}\n\n{message.text}", pictures=before.pictures + message.pictures
            )
        else:
            merged.append(message)
    return tuple(merged)


def read_reply(reply: Reply, text_protocol: bool, tools: Collection[str], call_id: str, offered: bool = True) -> Turn:
    """Read an answer or calls. If the `tools` were not `offered`, a call in the text makes the reply unreadable."""
    message = Message("assistant", reply.text, "work", reply.calls[:MAX_CALLS_PER_TURN], provider=reply.provider)
    if reply.calls:
        return Turn(message)
    match _read_text(reply.text, text_protocol, tools):
        case Final(answer):
            return Turn(message, answer + CUT_MARK if reply.cut_off else answer)
        case ProseCalls(thought, calls) if calls and offered:
            numbered = _with_ids(calls[:MAX_CALLS_PER_TURN], call_id)
            # Rebuilt from the calls alone, which drops any observation that the model invented.
            return Turn(replace(message, text=thought, calls=numbered))
        case _:
            return Turn(replace(message, text=reply.text or "…"))


def _read_text(text: str, text_protocol: bool, tools: Collection[str]) -> Final | ProseCalls | None:
    turn = read_turn(text, tools) if text_protocol else read_native(text, tools)
    if isinstance(turn, Final):
        inner = read_turn(turn.answer, tools) if turn.answer.startswith("Action:") else None
        if not (isinstance(inner, Action) and inner.tool in tools):
            return find_calls(turn.answer, tools) or turn
        turn = inner
    if isinstance(turn, Action):
        return ProseCalls(turn.thought, (ToolCall(turn.tool, turn.input),))
    return None if turn.problem == "cut_off" else find_calls(text, tools)


def _with_ids(calls: Sequence[ToolCall], first_id: str) -> tuple[ToolCall, ...]:
    """Number the calls. All ids are as long as the first, because Mistral accepts only nine characters."""
    ids = [first_id, *(f"{first_id[:-2]}x{number:x}" for number in range(1, len(calls)))]
    return tuple(replace(call, id=id_) for call, id_ in zip(calls, ids, strict=True))


def previewed(on_text: OnText, text_protocol: bool, tools: Collection[str] = ()) -> OnText:
    """Wrap `on_text` so that it gets only the part of a streamed reply that is meant for the user."""

    def preview(text: str) -> None:
        opening = text[:20].lstrip(" \n*#`").lower()
        is_labelled = any(label.startswith(opening[: len(label)]) for label in PROTOCOL_LABELS)
        answer = answer_so_far(text) if text_protocol or is_labelled else text
        shown = before_calls(answer, tools)
        if shown:
            on_text(shown)

    return preview
