"""Reads JSON and JSON Lines records into rows."""

import json
import re
from collections.abc import Iterator
from typing import Any

from core.files.remarks import UnreadableFile, remark
from core.files.tables.grid import Sheet, cell_text
from core.files.tables.limits import MAX_COLUMNS, MAX_SHEETS, check_size
from core.files.tables.notes import Notes, first_few

MAX_DEPTH = 3  # of the keys in a column's name, and of those that lead to a list of records
LONGEST_CELL = 500_000
MOST_BROKEN = 0.1  # of the lines of JSON Lines
Record = dict[str, Any]


def read_json(text: str, notes: Notes, is_lines: bool) -> list[Sheet]:
    """Return a sheet for each list of records, or none if the text is other JSON, or no JSON."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        records = _lines(text, notes)
        return [_sheet("", records, notes)] if records else []
    if is_lines and isinstance(value, dict):
        value = [value]
    lists: dict[str, list[Record]] = {}
    others: Record = {}
    _find_lists(value, "", 0, lists, others)
    # Settings or a schema may hold a short list too, but most of such a file is elsewhere.
    inside = sum(len(record) for records in lists.values() for record in records)
    if not lists or inside < sum(len(each) if isinstance(each, dict | list) else 1 for each in others.values()):
        return []
    if len(lists) > MAX_SHEETS:
        raise UnreadableFile(remark("table.too_many_sheets", count=len(lists), most=MAX_SHEETS))
    if others:
        notes.add("json_others", names=first_few(list(others)))
    captions = [f"{name}: {each}" for name, each in others.items() if isinstance(each, str)]
    return [
        _sheet(name, records, Notes() if index else notes, tuple(captions))
        for index, (name, records) in enumerate(lists.items())
    ]


def _lines(text: str, notes: Notes) -> list[Record]:
    """Return the record on each line, or nothing if too many lines hold none."""
    records, broken = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                value = None
            if isinstance(value, dict):
                records.append(value)
            else:
                broken.append(number)
            if len(broken) > max(100, len(records)):
                return []
    if len(broken) > max(1, MOST_BROKEN * len(records)) or (broken and len(records) < 2):
        return []
    if broken:
        notes.add("json_broken", count=len(broken), lines=first_few(broken))
    return records


def _find_lists(value: object, path: str, depth: int, lists: dict[str, list[Record]], others: Record) -> None:
    """Add the lists of records in the value to `lists`, and everything else to `others`, by their paths."""
    if isinstance(value, list) and any(value) and all(each is None or isinstance(each, dict) for each in value):
        lists[path] = [each or {} for each in value]
    elif isinstance(value, dict) and depth < MAX_DEPTH:
        for key, inner in value.items():
            _find_lists(inner, f"{path}.{_name(key)}".removeprefix("."), depth + 1, lists, others)
    else:
        others[path] = value


def _sheet(name: str, records: list[Record], notes: Notes, captions: tuple[str, ...] = ()) -> Sheet:
    places: dict[tuple[str, ...], int] = {}
    nested = set()
    for record in records:
        for path, value in _fields(record):
            places.setdefault(path, len(places))
            if value and isinstance(value, dict | list):
                nested.add(path)
        if len(places) > MAX_COLUMNS:
            break
    check_size(len(records), len(places))
    names = [_name(".".join(path)) for path in places]
    for path, column in zip(places, names, strict=True):
        if path in nested:
            notes.add("json_nested", column=column, depth=MAX_DEPTH)
    fractional: set[int] = set()
    rows = (_row(record, places, fractional) for record in records)
    return Sheet(name, rows, notes, fractional=fractional, names=tuple(names), captions=captions)


def _fields(record: Record, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in record.items():
        if value and isinstance(value, dict) and len(path) + 1 < MAX_DEPTH:
            yield from _fields(value, (*path, key))
        else:
            yield (*path, key), value


def _row(record: Record, places: dict[tuple[str, ...], int], fractional: set[int]) -> list[str]:
    row = [""] * len(places)
    for path, value in _fields(record):
        if type(value) is float:
            fractional.add(places[path])
        row[places[path]] = _text(value)
    return row


def _text(value: object) -> str:
    if value is None or value in ([], {}):
        return ""
    if isinstance(value, int | float):
        return str(value).upper()
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > LONGEST_CELL:
        raise UnreadableFile(remark("table.no_records"))
    return cell_text(text)


def _name(key: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", cell_text(key))  # JSON can spell half of a character
