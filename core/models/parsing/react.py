"""Reading an executor's turn from text: an action, a final answer, or neither."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import Literal

from core.domain.messages import Json
from core.models.parsing.thinking import visible
from core.text.literals import CLOSERS, OBJECT_START, closing, literal


@dataclass(frozen=True)
class Action:
    tool: str
    input: Json | str
    thought: str


@dataclass(frozen=True)
class Final:
    answer: str


@dataclass(frozen=True)
class Unreadable:
    problem: Literal["empty", "no_action", "cut_off"]


ParsedTurn = Action | Final | Unreadable

MAX_LABELS = 400  # bounds the work on a runaway reply

_KINDS = {
    "thought": "thought|思考|想法",
    "input": "action[ _]?input|(?:行动|动作|工具)(?:输入|参数)",
    "action": "action|行动|动作",
    "final": "final[ _]?answer|最终答案|最终回答",
    "answer": "answer|答案|回答",  # ordinary text has this label too
    "observation": "observation|观察(?:结果)?",
    "question": "question|问题",
}
_PROSE_KINDS = ("question", "answer")
# Label sequences that show a model inventing the next round. A "call" is an action that comes with an input.
_INVENTED_ROUND = re.compile(
    r"(observation )?(question )?((thought )?call|thought final)"
    r"|observation (final|thought)|question thought( answer|$)"
)
_NAMES = "|".join(f"(?P<{kind}>{names})" for kind, names in _KINDS.items())
_LABEL_OR_FENCE = re.compile(
    r"^[ \t]*+```(?P<language>[^`\n]*+)$|(?P<tag><tool_call>)(?=\s*+\{)"
    r"|(?:^[ \t]*+(?:#{1,4} )?|(?P<inline>(?<=[.!?]) |(?<=[。！？]) ?))"
    rf"(?P<bold>\*\*)?(?:{_NAMES})(?: ?\d{{1,3}})?(?:\*\* ?[:：]| ?[:：](?(bold)\*{{0,2}}))",
    re.I | re.M,
)
_FENCE = re.compile(r"^[ \t]*+```", re.M)
_PLAIN_FENCES = ("", "text", "txt", "plaintext", "markdown", "react", "xml")
_NAME = re.compile(r"""[`*"'\[]{0,2}((?i:final[ _]answer)|\w[\w./-]*+)[`*"'\]]{0,2}[ \t]*+""")
_NO_TOOL = re.compile(r"\W*+(?:(?:none|null|n/a|no action|no tool)\b|(?:无|不需要)\W*+$|$)", re.I)
_FINISH = re.compile(r"finish|final[ _]?answer|最终答案", re.I)
_SUBSCRIPT = re.compile(r"(?:[a-zA-Z]{1,2}|(?i:list|dict|set|tuple|optional))\[.*|.*?\[[-\d:, ]*+\]", re.S)


@dataclass(frozen=True)
class _Label:
    """A heading of the ReAct protocol, such as `Thought:`."""

    kind: str
    start: int
    end: int
    fenced: bool  # inside a code block
    lower_case: bool
    opens_text: bool


def read_turn(text: str, tools: Collection[str] = ()) -> ParsedTurn:
    """Parse a reply in the text protocol. `tools` tells a bare `search(x)` from code such as `print(x)`."""
    text = _shown(text)
    if not text:
        return Unreadable("empty")
    labels = _labels(text)
    thought = ""
    in_protocol = False
    for index, label in enumerate(labels):
        later = labels[index + 1 :]
        in_protocol = in_protocol or _starts_protocol(label, labels[:index], later)
        turn = None
        if _is_thought(label):
            body = text[label.end : later[0].start if later else None].strip()
            rest, _, last_line = body.rpartition("\n")
            if rest:
                turn = _bare_action(last_line.strip(), tools, rest.strip())
            thought = thought or _FENCE.split(body)[0].strip()
        elif label.kind == "action":
            turn = _labelled_action(text, label, later, thought, in_protocol)
        elif _is_final_answer(label, later, in_protocol):
            turn = _final(_answer(text, label, later))
        if turn:
            return turn
    if in_protocol:
        return Unreadable("no_action")
    return _bare_action(text, tools) or Final(text)


def read_native(text: str, tools: Collection[str]) -> ParsedTurn:
    """Parse a reply that has no native tool call. It is the answer, unless it is clearly in the text protocol."""
    turn = read_turn(text, tools)
    text = _shown(text)
    if not text:
        return turn
    labels = _labels(text)
    actions = [label for label in labels if label.kind == "action"]
    if isinstance(turn, Action) and _is_among(turn.tool, tools):
        return Final(text) if _quotes_protocol(text, actions) else turn
    if not labels:
        return turn if isinstance(turn, Final) else Final(text)
    if _opens_with_protocol(text, labels):
        return turn
    names = filter(None, (_NAME.match(_peek(text, action).strip()) for action in actions))
    if turn == Unreadable("cut_off") and any(_is_among(name[1], tools) for name in names):
        return turn
    return Final(text)


def answer_so_far(text: str) -> str:
    """Return the part of a final answer that has streamed in."""
    text = visible(text, partial=True)
    labels = _labels(text)
    for index, label in enumerate(labels):
        if label.kind == "action" and not _declines(text, label):
            break
        if label.kind == "final":
            return _answer(text, label, labels[index + 1 :])
    return ""


def _shown(text: str) -> str:
    text = visible(text).rstrip()
    return text.lstrip("\r\n") if "\n" in text.lstrip() else text.lstrip()  # code keeps its first indent


def _labels(text: str) -> list[_Label]:
    labels: list[_Label] = []
    language: str | None = None  # of the open code fence
    for found in islice(_LABEL_OR_FENCE.finditer(text), MAX_LABELS):
        if found["language"] is not None:
            language = found["language"].strip().lower() if language is None else None
        elif language is None or language in _PLAIN_FENCES:
            kind = next((kind for kind in _KINDS if found[kind]), "action")
            ends_thought = kind in ("action", "final") and _starts_with(labels[-1:], "thought")
            if found["inline"] is None or ends_thought:  # no other label counts in the middle of a line
                fenced = language is not None
                lower_case = (found[kind] or "").islower()
                opens_text = not labels and _is_opening(text[: found.start()].strip(), fenced, lower_case)
                labels.append(_Label(kind, found.start(), found.end(), fenced, lower_case, opens_text))
    return labels


def _is_opening(before: str, fenced: bool, lower_case: bool) -> bool:
    return not before or (fenced and not lower_case and re.fullmatch(r"```\w*", before) is not None)


def _starts_with(labels: list[_Label], *kinds: str) -> bool:
    return bool(labels) and labels[0].kind in kinds


def _peek(text: str, label: _Label) -> str:
    return text[label.end : label.end + 200]


def _is_thought(label: _Label) -> bool:
    return label.kind == "thought" and (label.opens_text or not label.lower_case)


def _starts_protocol(label: _Label, earlier: list[_Label], later: list[_Label]) -> bool:
    """Whether this label shows that the reply is in the protocol, rather than prose that has such a word."""
    if not _is_thought(label):
        return label.kind == "action" and label.opens_text
    follows_prompt = len(earlier) == 1 and _starts_with(earlier, "question", "observation")
    return label.opens_text or follows_prompt or _starts_with(later, "action", "final", "answer")


def _is_final_answer(label: _Label, later: list[_Label], in_protocol: bool) -> bool:
    if label.kind == "final":
        return in_protocol or label.opens_text or not label.fenced
    if label.kind != "answer":
        return False
    kinds = list(dropwhile(lambda kind: kind in _PROSE_KINDS, (each.kind for each in later)))
    is_draft = kinds[:1] == ["final"] or kinds[:2] == ["action", "input"]
    stands_alone = label.opens_text and not later and not label.lower_case
    return not is_draft and (in_protocol or stands_alone)


def _opens_with_protocol(text: str, labels: list[_Label]) -> bool:
    first, *later = labels
    if first.kind == "action":  # the minutes of a meeting can open with "Action:" too, but give it no input
        return first.opens_text and (_is_call(text, first, later) or _declines(text, first))
    return first.opens_text and first.kind in ("thought", "final")


def _quotes_protocol(text: str, actions: list[_Label]) -> bool:
    """Whether every action is in a code block with prose on both sides, as in an explanation of ReAct."""
    if not actions or text.startswith("```") or text.endswith("```"):
        return False
    return all(action.fenced for action in actions)


def _is_among(name: str, tools: Collection[str]) -> bool:
    return name.casefold() in map(str.casefold, tools)


def _declines(text: str, action: _Label) -> bool:
    line = _peek(text, action).partition("\n")[0]
    return bool(line.strip() and _NO_TOOL.match(line))


def _is_call(text: str, action: _Label, later: list[_Label]) -> bool:
    """Whether an action comes with an input, as a line of ordinary text does not."""
    head = _peek(text, action).strip()
    inline = re.match(r"""`?\w[\w.-]*(?:[\[(]| ?\(?\{| Action Input)|(?:```\w*\s*)?\{\s*["']""", head)
    return bool(inline) or _starts_with(later, "input")


def _answer(text: str, label: _Label, later: list[_Label]) -> str:
    """Return what follows a label, up to any next round that the model invented."""
    later = [each for each in later if each.fenced == label.fenced]
    kinds = " ".join(
        "call" if each.kind == "action" and _is_call(text, each, later[index + 1 : index + 2]) else each.kind
        for index, each in enumerate(later)
    )
    invented = _INVENTED_ROUND.search(kinds)
    end = later[kinds.count(" ", 0, invented.start())].start if invented else len(text)
    if _starts_with(later, "final") and "\n" not in text[label.end : later[0].start].strip():
        end = later[0].start  # the model is repeating itself
    answer = text[label.end : end]
    if text.count("**", label.start, label.end) == 1:  # **Final Answer: 42**
        answer = answer.replace("**", "", 1)
    fences = list(_FENCE.finditer(answer))
    if label.fenced and len(fences) % 2:
        answer = answer[: fences[-1].start()]
    return answer.strip()


def _final(answer: str) -> ParsedTurn:
    return Final(answer) if answer else Unreadable("empty")


def _body(text: str, label: _Label, later: list[_Label]) -> str:
    """Return the text from a label to the next one that can end it."""
    ends = (each.start for each in later if each.kind not in _PROSE_KINDS and (label.fenced or not each.fenced))
    return text[label.end : next(ends, None)].strip()


def _labelled_action(
    text: str, label: _Label, later: list[_Label], thought: str, in_protocol: bool
) -> ParsedTurn | None:
    head = _body(text, label, later)
    if _NO_TOOL.match(head) or not (in_protocol or _is_action_in_prose(text, label, later)):
        return None
    name = _NAME.match(head)
    if _starts_with(later, "input"):
        tool = name[1] if name and head[name.end() : name.end() + 1] in "([（\n\r" else head.partition("\n")[0]
        return _action(tool.strip(), _labelled_input(text, tool, label, later), thought)
    if head.startswith(("{", "```")):
        return _json_action(_input(head), thought)
    turn = _call(head, thought)
    if turn and name and _FINISH.fullmatch(name[1]):
        return _call(_answer(text, label, later), thought)
    return turn


def _is_action_in_prose(text: str, action: _Label, later: list[_Label]) -> bool:
    """Whether an `Action:` is meant as one although nothing before it was in the protocol."""
    if action.lower_case:
        return _starts_with(later, "input")
    head = _body(text, action, later)
    name = _NAME.match(head)
    return _is_call(text, action, later) or bool(name and name[0] == head and head.islower())


def _labelled_input(text: str, tool: str, action: _Label, later: list[_Label]) -> str:
    label, *rest = later
    if _FINISH.fullmatch(tool):
        return _answer(text, label, rest)  # an answer runs on past lines that look like labels
    if not action.lower_case:
        rest = [each for each in rest if not each.lower_case]  # `action: str` may be a line of code
    return _body(text, label, rest)


def _bare_action(text: str, tools: Collection[str], thought: str = "") -> ParsedTurn | None:
    """Parse a text that consists of one action with no label."""
    if text.startswith(("{", "```")):
        value = literal(text.strip("`").removeprefix("json"))
        is_call = isinstance(value, dict) and value.keys() & {"action_input", "arguments", "tool_input"}
        return _json_action(value, thought) if is_call else None
    name = _NAME.match(text)
    if not name or not text.endswith(("]", ")")) or text[name.end() : name.end() + 1] not in ("[", "("):
        return None
    if name[0] != name[1] or not (_FINISH.fullmatch(name[1]) or closing(text, name.end()) == len(text) - 1):
        return None
    known = _is_among(name[1], tools) or _FINISH.fullmatch(name[1])
    return _call(text, thought) if known or (text.endswith("]") and not _SUBSCRIPT.fullmatch(text)) else None


def _call(head: str, thought: str) -> ParsedTurn | None:
    """Read `tool[input]`, `tool(input)`, `tool {…}` or a name alone."""
    if not (name := _NAME.match(head)):
        return None
    tool, rest = name[1], head[name.end() :]
    finishes = _FINISH.fullmatch(tool)
    if inline := re.match(r",? ?action input ?[:：]|[:：]|\s*+(?=\{|```\w*\n)", rest, re.I):
        return _action(tool, rest[inline.end() :], thought)
    if not rest or rest[0] in "\r\n":
        return _action(tool, rest if finishes else "", thought)
    if rest[0] not in CLOSERS:
        return None
    quoted = re.match(r""".\s*+(?:["'{]|\w++=)""", rest)
    end = (quoted and closing(rest, 0)) or closing(rest, 0, strings=False)
    if finishes and rest.endswith(CLOSERS[rest[0]]):
        end = len(rest) - 1  # the brackets of an answer need not be balanced
    if end is None:
        return Unreadable("cut_off")
    if re.match(r" *[-+*/×÷^] *[\d(]", rest[end + 1 :]):  # the brackets of calculator(2+3)*4 belong to the input
        return _action(tool, rest.partition("\n")[0], thought)
    return _action(tool, rest[1:end], thought)


def _json_action(value: Json | str | None, thought: str) -> ParsedTurn | None:
    if not isinstance(value, dict):
        return Unreadable("cut_off") if value is None else None
    tool = value.get("action") or value.get("name") or value.get("tool")
    if not isinstance(tool, str) or _NO_TOOL.match(tool):
        return None
    keys = ("action_input", "arguments", "tool_input", "parameters", "input", "args")
    given = next((value[key] for key in keys if value.get(key) is not None), "")
    if _FINISH.fullmatch(tool):
        return _final(_as_answer(given))
    return Action(tool, given if isinstance(given, dict | str) else _as_answer(given), thought)


def _action(tool: str, written: str, thought: str) -> ParsedTurn:
    written = written.strip()
    if _FINISH.fullmatch(tool):
        value = literal(written) if written.startswith(('"', "{")) else None
        is_wrapped = isinstance(value, str) or (isinstance(value, dict) and value.keys() == {"answer"})
        return _final(_as_answer(value) if is_wrapped else written)
    given = _input(written)
    return Unreadable("cut_off") if given is None else Action(tool, given, thought)


def _as_answer(value: object) -> str:
    if isinstance(value, dict) and value.keys() == {"answer"}:
        value = value["answer"]
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _input(text: str) -> Json | str | None:
    """Return a tool's input without its quotes or code fence, or None if it is cut off. It is never repaired."""
    if text.startswith("```"):
        if not (fenced := re.match(r"```(?:\w*+[ \t\r]*+\n|json)?(.*?)```", text, re.S)):
            return None
        text = fenced[1].strip()
    elif ticked := re.fullmatch(r"`([^`]*+)`", text):
        text = ticked[1].strip()
    if OBJECT_START.match(text):
        if (end := closing(text, 0)) is None:
            return None
        value = literal(text[: end + 1])
        return value if isinstance(value, dict) else text[: end + 1]
    text = _FENCE.split(text)[0].strip() if text.count("```") == 1 else text
    if text.startswith('"') and text.count('"') == 1:
        return None
    if quoted := re.match(r"""(?:"((?:[^"\\]|\\.)*+)"|'([^']*+)'|“([^”]*+)”)[ \t\r]*+(?:\n|$)""", text, re.S):
        value = literal(quoted[0].strip()) if quoted[1] else None
        return value if isinstance(value, str) else quoted[1] or quoted[2] or quoted[3] or ""
    return text
