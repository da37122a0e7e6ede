"""Changing values in a `.env` file, and nothing else in it."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

# Looser than the reader, so that a line which it refuses can be mended.
ASSIGNMENT = re.compile(
    r"""(?P<space>\s*)(?P<line>(?P<export>export[ \t]+)?(?P<name>\w+)[^\S\n]*[=＝:：]"""
    r"""(?:[ \t]*"(?:\\.|[^"\\])*"|[ \t]*'(?:\\.|[^'\\])*'|[^\n]*?)(?P<comment>[ \t]+#[^\n]*)?)[ \t]*\n?""",
    re.DOTALL,
)


def readable_values(text: str) -> dict[str, str]:
    readable = "".join(entry.original.string for entry in parse_stream(StringIO(text)) if not entry.error)
    return {name.upper(): value for name, value in dotenv_values(stream=StringIO(readable)).items() if value}


def with_changes(text: str, changes: Mapping[str, str]) -> str:
    """Return the file's text with new values. An empty value comments its line out, so an old key is not lost."""
    pieces, placed = [], set()
    for piece in _statements(text if text.endswith("\n") or not text else text + "\n"):
        found = ASSIGNMENT.fullmatch(piece)
        if found and (name := found["name"].upper()) in changes:
            placed.add(name)
            line = f"{found['export'] or ''}{name}={_quoted(changes[name])}{found['comment'] or ''}"
            piece = found["space"] + (line if changes[name] else re.sub("(?m)^", "# ", found["line"])) + "\n"
        pieces.append(piece)
    added = (f"{name}={_quoted(value)}\n" for name, value in changes.items() if value and name not in placed)
    return "".join([*pieces, *added])


def write_private(path: Path, text: str) -> None:
    path = path.resolve()  # a link stays a link
    descriptor, draft = tempfile.mkstemp(prefix=f"{path.name}.", dir=path.parent)  # with mode 600
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _statements(text: str) -> Iterator[str]:
    for entry in parse_stream(StringIO(text)):
        # An unclosed quote swallows the lines after it.
        yield from entry.original.string.splitlines(keepends=True) if entry.error else [entry.original.string]


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w@%+=:,./-]*", value):
        return value
    # The reader expands ${NAME} even in single quotes. It has no escape, but an unnamed variable's default gives a $.
    return "'" + re.sub(r"([\\'])", r"\\\1", value).replace("${", "${:-$}{") + "'"
