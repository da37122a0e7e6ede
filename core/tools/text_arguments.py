"""What a model may have meant by a tool's input, when it wrote text and no object."""

import ast
import re
from collections.abc import Callable, Sequence

from core.domain.messages import Json
from core.text.literals import OBJECT_START, PARSE_ERRORS, literal

TakesText = Callable[[str], bool]


def readings(given: Json | str, names: Sequence[str], required: Sequence[str], takes_text: TakesText) -> list[Json]:
    """The likeliest first. Raises ValueError if there is none."""
    if not isinstance(given, str):
        return [given]
    text = given.strip()
    if OBJECT_START.match(text):
        if not isinstance(value := literal(text), dict):
            raise ValueError("not a complete JSON object")
        return [value]
    if not text or not names or (not required and text.lower() in ("none", "null", "n/a", "无")):
        return [{}]
    bare: list[Json] = [{names[0]: text}]
    if text.startswith("[") and (items := literal(text)) is not None:
        bare.append({names[0]: items})
    keyword = re.match(r"(\w+)\s*=", text)
    by_name, several = bool(keyword and keyword[1] in names), len(names) > 1
    if not (by_name or several) or not (call := _as_call(text, names, takes_text)):
        return bare
    # Unquoted, "Paris, France" is one value if that is enough for the tool.
    return [call] if by_name or text[0] in "\"'" else [call, *bare] if len(required) > 1 else [*bare, call]


def _as_call(text: str, names: Sequence[str], takes_text: TakesText) -> Json | None:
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
        arguments[name] = None if written in ("None", "null") else written if is_text else value
    return arguments
