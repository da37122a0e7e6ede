"""Finding and reading JSON or Python literals in a model's text, exactly as written."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

OBJECT_START = re.compile(r"""\{\s*(?:["']|\}|$)""")
CLOSERS = {"(": ")", "[": "]", "{": "}", "（": "）", "【": "】"}
PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError)

# An apostrophe opens a string only where a value can start. An unclosed string runs to the end.
_STRING = r""""(?:[^"\\]|\\.)*+"?|(?<=[(\[{,:=])\s*+'(?:[^'\\]|\\.)*+'?"""


def literal(text: str) -> Any:
    """Return the value of a text that is one JSON or Python literal, or else None."""
    with suppress(*PARSE_ERRORS):
        return json.loads(text, strict=False)
    with suppress(*PARSE_ERRORS):
        return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return None


def closing(text: str, start: int, *, strings: bool = True) -> int | None:
    """Return the index of the bracket that closes the one at `start`. With `strings`, skip quoted brackets."""
    opener, closer = text[start], CLOSERS[text[start]]
    brackets = f"[{re.escape(opener + closer)}]"
    depth = 0
    for token in re.compile(f"{brackets}|{_STRING}" if strings else brackets, re.S).finditer(text, start):
        depth += (token[0] == opener) - (token[0] == closer)
        if depth == 0:
            return token.start()
    return None
