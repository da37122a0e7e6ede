"""The arguments of a report, for a model too small to plan one.

Code proposes only what the user's own words give grounds for, and the model picks among that. Asked freely, a small
model invents a filter or sums a price.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime
from zoneinfo import ZoneInfo

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.domain.messages import Json, Message
from core.files.queries.identifiers import quote_name, quote_text
from core.files.queries.mentions import terms
from core.models.schemas import json_object, one_of
from core.paradigms.messages import user_message
from core.paradigms.report_period import names_dates, period_named
from core.prompts import examples, prompt_text
from core.routing.patterns import any_of
from core.routing.report_requests import earlier_report_requests
from core.runtime.run import Run
from core.text.language import CHINESE
from core.text.literals import literal

MAX_TOKENS = 120
MAX_COLUMNS = 20  # offered to the model
SPLIT_BY = any_of(r"by|per|for each|按|分(?!析)")
DATE_RANGE = r"^(\d{4}-\d{2}-\d{2} to \d{4}-\d{2}-\d{2})?$"


async def choose_arguments(run: Run) -> Json:
    """Return the `report` tool's arguments. A change such as "leave out refunds" adds to the requests before it."""
    requests = [*earlier_report_requests(run.request.text, run.context.history), run.request.text]
    table = _table(run, "\n".join(requests))
    period, has_dates = _period(run, table, requests)
    arguments: Json = {"table": table.name, "period": period}
    wishes = "\n".join([*requests, *(lesson.text for lesson in run.context.lessons)])
    columns = _named_columns(table, wishes)
    values = list(dict.fromkeys(mention.value for mention in table.mentions))
    if not (columns or values or has_dates):
        return arguments

    question = [prompt_text("planner", "report_choices", columns=", ".join(columns), values=", ".join(values))]
    if has_dates:
        question.append(prompt_text("planner", "report_dates", dates=table.dates))
    question.append(prompt_text("planner", "report_request", request=wishes))
    messages = [
        Message("system", prompt_text("planner", "report_system")),
        *examples("planner", group="report_examples"),
        user_message("\n".join(question)),
    ]
    reply = await run.ask_role("planner", messages, schema=_schema(columns, values, has_dates), max_tokens=MAX_TOKENS)
    choice = literal(reply[reply.find("{") : reply.rfind("}") + 1])
    if isinstance(choice, dict):
        arguments |= _accepted(choice, columns, table.mentions, has_dates)
    return arguments


def _period(run: Run, table: TableOutline, requests: Sequence[str]) -> tuple[str, bool]:
    """Return the period of the latest request that names one, and whether it names dates for the model to read."""
    today = datetime.fromtimestamp(run.created, ZoneInfo(run.request.zone)).date()
    for text in reversed(requests):
        period = period_named(text, table.dates, today)
        has_dates = bool(table.dates) and names_dates(text)
        if period or has_dates:
            return period or "all", has_dates
    return "all", False


def _named_columns(table: TableOutline, text: str) -> list[str]:
    """Return the columns that the text names in full or, after a word such as "by", in part."""
    said = terms(text)
    split_by = SPLIT_BY.search(text.lower())
    after = terms(text[split_by.end() :]) if split_by else set()
    said |= set(CHINESE.findall(text))  # a name of one character, such as 省, is its own term
    named = [name for name in table.columns if terms(name) and (terms(name) <= said or terms(name) & after)]
    return named[:MAX_COLUMNS]


def _table(run: Run, text: str) -> TableOutline:
    """The largest table of the file that was just sent, or named, or sent last; a sheet that is named comes first."""
    said = terms(text)
    ranked = []
    for position, file in enumerate(run.context.files):
        for table in file.tables:
            is_named = terms(table.name) <= said
            words_named = len(terms(table.name) & said) if len(file.tables) > 1 else 0
            ranked.append(((file.name in run.request.files, is_named, position, words_named, table.rows), table))
    return max(ranked, key=lambda entry: entry[0])[1]


def _schema(columns: Sequence[str], values: Sequence[str], has_dates: bool) -> Json:
    column = one_of(["", *columns])
    some_values = {"type": "array", "items": one_of(values or [""]), "maxItems": len(values)}
    dates = {"type": "string", "pattern": DATE_RANGE.replace(r"\d", "[0-9]")} if has_dates else one_of([""])
    return json_object({"total": column, "by": column, "leave_out": some_values, "only": some_values, "dates": dates})


def _accepted(choice: Json, columns: Sequence[str], mentions: Sequence[Mention], has_dates: bool) -> Json:
    """Return the part of the model's choice that was on offer. Not every endpoint enforces the schema."""
    accepted: Json = {}
    if choice.get("total") in columns:
        accepted["measure"] = choice["total"]
    if choice.get("by") in columns and choice["by"] != choice.get("total"):
        accepted["by"] = choice["by"]
    if has_dates and _is_date_range(choice.get("dates")):
        accepted["period"] = choice["dates"]
    left_out = _picked(mentions, choice.get("leave_out"))
    kept = [mention for mention in _picked(mentions, choice.get("only")) if mention not in left_out]
    if left_out or kept:
        accepted["where"] = _condition(kept, left_out)
    return accepted


def _picked(mentions: Sequence[Mention], values: object) -> list[Mention]:
    """Return the mentions with these values. A value that stands in several columns is taken from the first."""
    picked: dict[str, Mention] = {}
    for mention in mentions:
        if isinstance(values, list) and mention.value in values:
            picked.setdefault(mention.value, mention)
    return list(picked.values())


def _condition(kept: Sequence[Mention], left_out: Sequence[Mention]) -> str:
    conditions = []
    for column in dict.fromkeys(mention.column for mention in kept):
        values = ", ".join(quote_text(mention.value) for mention in kept if mention.column == column)
        conditions.append(f"{quote_name(column)} IN ({values})")
    for mention in left_out:  # unlike <>, this keeps the rows whose cell is empty
        conditions.append(f"{quote_name(mention.column)} IS DISTINCT FROM {quote_text(mention.value)}")
    return " AND ".join(conditions)


def _is_date_range(text: object) -> bool:
    if not (isinstance(text, str) and text and re.fullmatch(DATE_RANGE, text)):
        return False
    try:
        first, last = map(date.fromisoformat, text.split(" to "))
    except ValueError:
        return False
    return first <= last
