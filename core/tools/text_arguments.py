"""Reading a tool's arguments when the model wrote text instead of a JSON object."""

import ast
import re
from collections.abc import Callable, Sequence

from core.domain.messages import Json
from core.text.literals import OBJECT_START, PARSE_ERRORS, literal

TakesText = Callable[[str], bool]


def readings(given: Json | str, names: Sequence[str], required: Sequence[str], takes_text: TakesText) -> list[Json]:
    """Return the possible arguments, the likeliest first, or raise ValueError."""
    if not isinstance(given, str):
        return [given]
    text = given.strip()
    if OBJECT_START.match(text):
        value = literal(text)
        if not isinstance(value, dict):
            raise ValueError("not a complete JSON object")
        return [value]
    if not text or not names or (not required and text.lower() in ("none", "null", "n/a", "无")):
        return [{}]
    bare: list[Json] = [{names[0]: text}]
    if text.startswith("[") and (items := literal(text)) is not None:
        bare.append({names[0]: items})
    keyword = re.match(r"(\w+)\s*=", text)
    by_name = bool(keyword and keyword[1] in names)
    call = _as_call(text, names, takes_text) if by_name or len(names) > 1 else None
    if not call:
        return bare
    if by_name or text[0] in "\"'":
        return [call]
    # Unquoted, "Paris, France" is one value if that is enough for the tool.
    return [call, *bare] if len(required) > 1 else [*bare, call]


def _as_call(text: str, names: Sequence[str], takes_text: TakesText) -> Json | None:
    """Read the text as the arguments of a Python call."""
    source = f"call({text})"
    try:
        call = ast.parse(source, mode="eval").body
    except PARSE_ERRORS:
        return None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        return None
    nodes = dict(zip(names, call.args, strict=False)) | {str(each.arg): each.value for each in call.keywords}
    if not len(nodes) == len(call.args) + len(call.keywords) <= len(names) + 1:
        return None
    arguments: Json = {}
    for name, node in nodes.items():
        written = ast.get_source_segment(source, node) or ""
        value = literal(written)
        # An unquoted id such as A-7 or 1.10 is text as it stands.
        is_text = value is None or (takes_text(name) and not isinstance(value, str))
        if written in ("None", "null"):
            arguments[name] = None
        else:
            arguments[name] = written if is_text else value
    return arguments
