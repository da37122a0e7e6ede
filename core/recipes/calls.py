"""Picks the calls of a finished run that can be made again, and the tables that they read."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from core.domain.events import Prepared
from core.domain.ports import Files
from core.domain.recipes import ColumnKind, SavedCall, SavedTable
from core.domain.step_keys import StepKey
from core.domain.trajectory import ToolUse, Trajectory
from core.files.catalogue import named_tables
from core.files.queries.empty_results import NOTHING_MATCHED
from core.recipes.binding import column_kind, sql_of
from core.recipes.sql_names import names_in, table_key, tables_in
from core.tools.registry import traits_of

NEVER_REPEATED = ("hand_over", "list_schedules")
COMPUTING = ("calculator", "word_count", "python", "sql", "chart", "send_file")  # unless they read a table
DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[-/年][01]?\d(?:[-/月][0-3]?\d日?|月)?(?!\d)")
YEAR = re.compile(r"(?<![\d.])20[2-9]\d(?![\d.])")
NOT_A_FIGURE = re.compile(rf"{DATE.pattern}|{YEAR.pattern}|(?i:limit)\s+\d+")
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
VERSION = re.compile(r"_v\d+$")
THOUSANDS_MARK = re.compile(r"(?<=\d),(?=\d{3}\b)")
PLAIN_NUMBERS = {Decimal(number) for number in (*range(13), 24, 60, 100, 365, 1000, 10_000, 1_000_000)}


def is_repeatable(use: ToolUse) -> bool:
    """Whether the call changes nothing and asks nobody."""
    started, traits = use.started, traits_of(use.started.tool)
    acts = started.effect or traits.lasting or traits.asks_user or started.tool in NEVER_REPEATED
    return not (acts or traits.reads_context) and isinstance(started.arguments, dict)


def saved_call(use: ToolUse) -> SavedCall:
    arguments = use.started.arguments if isinstance(use.started.arguments, dict) else {}
    report = use.finished.report if use.finished else None
    table = {"table": report.table} if report and report.table else {}  # the call may have used the file's name
    return SavedCall(use.started.tool, arguments | table)


def behind_answer(trajectory: Trajectory) -> list[ToolUse]:
    """Return the successful, repeatable calls of the attempt that won, each once."""
    answer = trajectory.finished.answer if trajectory.finished else ""
    uses = [use for use in trajectory.tool_uses() if use.finished and use.finished.outcome == "ok"]
    uses = list(filter(is_repeatable, uses))
    won = max((draft.attempt for draft in trajectory.drafts_of(answer)), default=1)
    # A revision that looked nothing up rests on the attempt before it.
    attempt = max((number for use in uses if (number := _attempt(use)) <= won), default=0)
    delivered = [started for _, started in trajectory.generated_files(answer)]
    kept: dict[str, ToolUse] = {}
    for use in uses:
        assert use.finished
        if use.finished.report:
            counts = use.finished.report in trajectory.reports()
        elif use.finished.made:
            counts = use.started in delivered
        else:
            counts = _attempt(use) in (0, attempt) and not _was_corrected(use, uses)
        if counts:
            kept.setdefault(use.started.digest, use)
    return list(kept.values())


def _attempt(use: ToolUse) -> int:
    key = StepKey(use.started.key)
    return 1 if key.is_repair else key.attempt or 0


def _was_corrected(use: ToolUse, uses: Sequence[ToolUse]) -> bool:
    """Whether a query matched nothing, and a later one did."""
    later = [other for other in uses[uses.index(use) + 1 :] if other.started.tool == "sql"]
    return use.started.tool == "sql" and _is_empty(use) and not all(map(_is_empty, later))


def _is_empty(use: ToolUse) -> bool:
    return use.finished is not None and NOTHING_MATCHED in use.finished.output


def only_computes(call: SavedCall, trajectory: Trajectory) -> bool:
    """Whether all that the call works on is in its arguments."""
    known = {table_key(table.name) for file in trajectory.file_contexts for table in file.tables + file.other_tables}
    read = {name for table in _tables_of(call) for name in (table, VERSION.sub("", table))}
    return call.tool in COMPUTING and not read & known


def holds_old_results(use: ToolUse, trajectory: Trajectory, request: str) -> bool:
    """Whether the arguments were copied from what the run had read, and so would be out of date another day."""
    call, uses = saved_call(use), trajectory.tool_uses()
    earlier = [other.finished for other in uses[: uses.index(use)] if other.finished]
    read = [result.output for result in earlier if result.outcome == "ok" and result.tool != "calculator"]
    if traits_of(call.tool).opens_url:
        address = str(next(iter(call.arguments.values()), "")).split("://")[-1].rstrip("/")
        return address not in request and any(address in text for text in read)
    read += [turn.answer for context in trajectory.all(Prepared) for turn in context.history]
    given = _numbers("\n".join([request, *(lesson.text for lesson in trajectory.facts + trajectory.lessons)]))
    if not only_computes(call, trajectory):
        # Dropping a look-up costs more than dropping a sum, so only a distinctive figure counts here.
        written = _numbers(NOT_A_FIGURE.sub(" ", _arguments_text(call))) - given - PLAIN_NUMBERS
        return any(number >= 100 or number * 10 % 1 for number in written & _numbers("\n".join(read)))
    read += [file.text for file in trajectory.file_contexts]
    written = _numbers(_arguments_text(call))
    if call.tool == "word_count":
        return bool(read)
    # A rounded figure is no less old, so any that the user did not give counts. Beside theirs, 100 or 12 is a constant.
    constants = PLAIN_NUMBERS if written & given - PLAIN_NUMBERS else set()
    return bool(_numbers("\n".join(read))) and bool(written - given - constants)


def fixed_dates(calls: Sequence[SavedCall]) -> list[str]:
    """Return the dates and years that are written into the calls' queries and periods."""
    found = []
    for call in calls:
        text = _arguments_text(call)
        found += [*DATE.findall(text), *YEAR.findall(DATE.sub(" ", text))]
    return list(dict.fromkeys(found))


def _arguments_text(call: SavedCall) -> str:
    """Return the arguments, without names of tables and files, whose digits are neither figures nor dates."""
    values = [value for name, value in call.arguments.items() if name not in ("table", "name", "title")]
    text = "\n".join(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values)
    return re.sub(r'"[^"]*"|\b\w*_\w*', " ", text) if sql_of(call) and call.tool != "python" else text


def _numbers(text: str) -> set[Decimal]:
    return set(map(Decimal, NUMBER.findall(f"{text} {THOUSANDS_MARK.sub('', text)}")))


def _tables_of(call: SavedCall) -> set[str]:
    if call.tool == "report":
        return {table_key(call.arguments["table"]), *tables_in(call.arguments.get("where", ""))}
    return tables_in(sql_of(call))


async def tables_read(files: Files, trajectory: Trajectory, uses: Sequence[ToolUse]) -> list[SavedTable]:
    """Return the tables that these calls of the run read, with the columns that they need."""
    tables = []
    for table in await _tables_of_run(files, trajectory):
        readers = [use for use in uses if table_key(table.name) in _tables_of(saved_call(use))]
        named = {name for use in readers for name in _names_used(use)}
        needed = {name: kind for name, kind in table.needed.items() if name.casefold() in named}
        if readers:
            tables.append(replace(table, needed=needed))
    return sorted(tables, key=lambda table: -table.file)


async def _tables_of_run(files: Files, trajectory: Trajectory) -> list[SavedTable]:
    """Return every table that the run could read. Of one that has been deleted, only the columns' names are known."""
    record, tables = trajectory.record, {}
    for file, table, view in named_tables(await files.of(record.request.chat, record.id, earlier=True)):
        kinds: dict[str, ColumnKind] = {column.name: column_kind(column) for column in table.columns}
        tables[view.name] = SavedTable(view.name, file.id, tuple(kinds), kinds, file.is_earlier)
    for context in trajectory.file_contexts:
        for outline in context.tables + context.other_tables:
            if outline.name not in tables or tables[outline.name].file != context.file:
                kinds = dict.fromkeys(outline.columns, "any")
                tables[outline.name] = SavedTable(outline.name, context.file, outline.columns, kinds)
    return list(tables.values())


def _names_used(use: ToolUse) -> set[str]:
    report = use.finished.report if use.finished else None
    return names_in("\n".join(query.sql for query in report.queries) if report else sql_of(saved_call(use)))
