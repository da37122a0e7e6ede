"""Reads the text files that the owner supplies: .env, instructions and JSON lines."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from core.text.decoding import NotText, decode

MAX_BYTES = 50_000_000


class BadFile(Exception):
    """A file cannot be read. The message names the file, and the line where there is one."""


def read_bytes(path: Path, limit: int) -> bytes:
    """Return at most `limit` + 1 bytes, so that the caller can tell whether the file is too large."""
    try:
        with path.expanduser().open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadFile(f"{path}: {error.strerror}") from None


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    data = read_bytes(path, limit)
    if len(data) > limit:
        raise BadFile(f"{path} is larger than {limit:,} bytes")
    try:
        text, _ = decode(data)
    except NotText:
        raise BadFile(f"{path} is not text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_env_file(path: Path) -> dict[str, str]:
    """Return the variables that have a value. A malformed line is an error: skipping it could drop a limit."""
    if not path.exists() or path.is_dir():  # a virtual environment may have the same name
        return {}
    text = re.sub("[\ufeff\u200b]", "", read_text(path))  # joined files and pasted lines bring these
    for entry in parse_stream(StringIO(text)):
        if entry.error or (entry.key and not re.fullmatch(r"[\w.-]+", entry.key, re.ASCII)):
            written = entry.original.string
            number = entry.original.line + written.removesuffix(written.lstrip()).count("\n")
            raise BadFile(f"{path}, line {number}: write NAME=value, and close any quote")
    return {name: value for name, value in dotenv_values(stream=StringIO(text)).items() if value}


def read_json_lines(path: Path, fields: Sequence[str], *, allow_blank: bool = False) -> list[dict[str, str]]:
    """Return the named fields of each line, as text."""
    rows = numbered_json_lines(path, fields, allow_blank=allow_blank)
    return [{field: row[field] for field in fields} for _, row in rows]


def numbered_json_lines(
    path: Path, fields: Sequence[str], *, allow_blank: bool = False
) -> list[tuple[int, dict[str, Any]]]:
    """Return each line's number and object, which must have the named fields. Numbers are read as text."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        try:
            row: Any = json.loads(line, parse_int=str, parse_float=_without_exponent)
        except (ValueError, RecursionError):
            raise BadFile(f"{path}, line {number}: not JSON; write one object on each line") from None
        for field in fields:
            if not isinstance(row, dict) or not isinstance(row.get(field), str):
                raise BadFile(f'{path}, line {number}: "{field}" must be there, as text or a number')
            if not (allow_blank or row[field].strip()):
                raise BadFile(f'{path}, line {number}: "{field}" is empty')
        rows.append((number, row))
    if not rows:
        raise BadFile(f"{path} is empty")
    return rows


def _without_exponent(number: str) -> str:
    """Return a JSON number without an exponent: 1e-05 becomes 0.00001."""
    return f"{Decimal(str(float(number))):f}" if "e" in number.lower() else number
