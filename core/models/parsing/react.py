"""Reading an executor's turn from text: an action, a final answer, or neither."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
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


Turn = Action | Final | Unreadable

MAX_LABELS = 400  # bounds the work on a runaway reply

# One letter for each kind of label, so that a sequence of labels can be matched as a string.
# There, C stands for an action that comes with an input.
_KINDS = {
    "T": "thought|思考|想法",
    "I": "action[ _]?input|(?:行动|动作|工具)(?:输入|参数)",
    "A": "action|行动|动作",
    "F": "final[ _]?answer|最终答案|最终回答",
    "W": "answer|答案|回答",  # weak: ordinary text has this one too
    "O": "observation|观察(?:结果)?",
    "Q": "question|问题",
}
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
    kind: str
    start: int
    end: int
    fenced: bool
    lower_case: bool


def read_turn(text: str, tools: Collection[str] = ()) -> Turn:
    """Read the text protocol. Only knowing the `tools` tells a bare `search(x)` from code such as `print(x)`."""
    if not (text := _shown(text)):
        return Unreadable("empty")
    labels = _labels(text)
    thought, in_protocol = "", False
    for index, label in enumerate(labels):
        later = labels[index + 1 :]
        opens = index == 0 and _opens(text, label)
        turn: Turn | None = None
        if label.kind == "T" and (opens or not label.lower_case):
            body = text[label.end : later[0].start if later else None].strip()
            rest, _, last_line = body.rpartition("\n")
            turn = _bare_action(last_line.strip(), tools, rest.strip()) if rest else None
            thought = thought or _FENCE.split(body)[0].strip()
            in_round = (later and later[0].kind in "AFW") or (index == 1 and labels[0].kind in "QO")
            in_protocol = in_protocol or opens or bool(in_round)
        elif label.kind == "A":
            turn = _labelled_action(text, label, later, thought, expected=in_protocol or opens)
            in_protocol = in_protocol or opens
        elif label.kind == "F" and (in_protocol or opens or not label.fenced):
            turn = _final(_answer(text, label, later))
        elif label.kind == "W":
            is_draft = "".join(each.kind for each in later).lstrip("QW").startswith(("F", "AI"))
            if not is_draft and (in_protocol or (opens and not later and not label.lower_case)):
                turn = _final(_answer(text, label, later))
        if turn:
            return turn
    return Unreadable("no_action") if in_protocol else _bare_action(text, tools) or Final(text)


def read_native(text: str, tools: Collection[str]) -> Turn:
    """Read content that came with no native tool call: it is the answer, unless it is clearly the text protocol."""
    turn, text = read_turn(text, tools), _shown(text)
    if not text:
        return turn
    if isinstance(turn, Action) and _is_among(turn.tool, tools):
        return Final(text) if _quotes_protocol(text) else turn
    labels = _labels(text)
    if not labels:
        return turn if isinstance(turn, Final) else Final(text)
    first = labels[0]
    # Minutes can open with "Action:" too, but they give it no input.
    opens = _opens(text, first) and (
        first.kind in "TF" or (first.kind == "A" and (_is_call(text, first, labels[1:]) or _declines(text, first)))
    )
    names = [_NAME.match(text[label.end : label.end + 200].strip()) for label in labels if label.kind == "A"]
    broke_off = turn == Unreadable("cut_off") and any(name and _is_among(name[1], tools) for name in names)
    return turn if opens or broke_off else Final(text)


def answer_so_far(text: str) -> str:
    """The part of a final answer that has streamed in."""
    text = visible(text, partial=True)
    labels = _labels(text)
    for index, label in enumerate(labels):
        if label.kind == "A" and not _declines(text, label):
            break
        if label.kind == "F":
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
            kind = next((kind for kind in _KINDS if found[kind]), "A")
            # In mid-line, a label counts only as the end of a thought.
            if found["inline"] is None or (kind in "AF" and labels and labels[-1].kind == "T"):
                lower_case = (found[kind] or "").islower()
                labels.append(_Label(kind, found.start(), found.end(), language is not None, lower_case))
    return labels


def _opens(text: str, label: _Label) -> bool:
    before = text[: label.start].strip()
    return not before or (label.fenced and not label.lower_case and re.fullmatch(r"```\w*", before) is not None)


def _quotes_protocol(text: str) -> bool:
    """Whether every action stands in a code block with prose on both sides, as in an explanation of ReAct."""
    actions = [label for label in _labels(text) if label.kind == "A"]
    return bool(actions) and all(a.fenced for a in actions) and not text.startswith("```") and not text.endswith("```")


def _is_among(name: str, tools: Collection[str]) -> bool:
    return name.casefold() in map(str.casefold, tools)


def _declines(text: str, action: _Label) -> bool:
    line = text[action.end : action.end + 200].partition("\n")[0]
    return bool(line.strip() and _NO_TOOL.match(line))


def _is_call(text: str, action: _Label, later: list[_Label]) -> bool:
    """Whether an action comes with an input, as a line of ordinary text does not."""
    head = text[action.end : action.end + 200].strip()
    inline = re.match(r"""`?\w[\w.-]*(?:[\[(]| ?\(?\{| Action Input)|(?:```\w*\s*)?\{\s*["']""", head)
    return bool(inline or (later and later[0].kind == "I"))


def _answer(text: str, label: _Label, later: list[_Label]) -> str:
    """What follows a label, up to an invented next round."""
    later = [each for each in later if each.fenced == label.fenced]
    kinds = "".join(
        "C" if each.kind == "A" and _is_call(text, each, later[index + 1 : index + 2]) else each.kind
        for index, each in enumerate(later)
    )
    invented = re.search(r"O?Q?T?C|O?Q?TF|OF|OT|QTW|QT$", kinds)
    end = later[invented.start()].start if invented else len(text)
    if kinds.startswith("F") and "\n" not in text[label.end : later[0].start].strip():
        end = later[0].start  # the model is repeating itself
    answer = text[label.end : end]
    if text.count("**", label.start, label.end) == 1:  # **Final Answer: 42**
        answer = answer.replace("**", "", 1)
    fences = list(_FENCE.finditer(answer))
    if label.fenced and len(fences) % 2:
        answer = answer[: fences[-1].start()]
    return answer.strip()


def _final(answer: str) -> Turn:
    return Final(answer) if answer else Unreadable("empty")


def _labelled_action(text: str, label: _Label, later: list[_Label], thought: str, expected: bool) -> Turn | None:
    def body(of: _Label) -> str:
        ends = (
            each.start
            for each in later
            if each.start > of.start and each.kind not in "QW" and each.fenced <= of.fenced
            if of is label or label.lower_case or not each.lower_case  # `action: str` may be a line of code
        )
        return text[of.end : next(ends, None)].strip()

    head = body(label)
    name = _NAME.match(head)
    if _NO_TOOL.match(head):
        return None
    if not expected and not _is_call(text, label, later) and not (name and name[0] == head and head.islower()):
        return None
    if not expected and label.lower_case and not (later and later[0].kind == "I"):
        return None
    if later and later[0].kind == "I":
        tool = name[1] if name and head[name.end() : name.end() + 1] in "([（\n\r" else head.partition("\n")[0]
        if _FINISH.fullmatch(tool):
            return _action(tool, _answer(text, later[0], later[1:]), thought)
        return _action(tool.strip(), body(later[0]), thought)
    if head.startswith(("{", "```")):
        return _json_action(_input(head), thought)
    turn = _call(head, thought)
    # An answer, unlike an input, runs on past lines that look like labels.
    return _call(_answer(text, label, later), thought) if turn and name and _FINISH.fullmatch(name[1]) else turn


def _bare_action(text: str, tools: Collection[str], thought: str = "") -> Turn | None:
    """An action that is the whole of a text with no label."""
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


def _call(head: str, thought: str) -> Turn | None:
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


def _json_action(value: Json | str | None, thought: str) -> Turn | None:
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


def _action(tool: str, written: str, thought: str) -> Turn:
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
    """An input without its wrapping, and never repaired. None if it is cut off."""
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
