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
from core.files.queries.mentions import terms
from core.models.schemas import json_object, one_of
from core.paradigms.messages import user_message
from core.paradigms.report_period import COMPARED, default_period, names_dates, period_named
from core.prompts import examples, prompt_text
from core.routing.patterns import any_of
from core.routing.report_requests import DATA, earlier_report_requests
from core.runtime.run import Run
from core.text.language import CHINESE
from core.text.literals import literal
from core.tools.report_filter import condition

MAX_TOKENS = 120
MAX_COLUMNS = 20  # offered to the model
SPLIT_BY = any_of(r"by|per|for each|按|分(?!析)")
DATE_RANGE = r"^(\d{4}-\d{2}-\d{2} to \d{4}-\d{2}-\d{2})?$"


async def choose_arguments(run: Run) -> Json:
    """Return the `report` tool's arguments. A change such as "leave out refunds" adds to the requests before it."""
    requests = [*earlier_report_requests(run.request.text, run.context.history), run.request.text]
    await run.read_steering()
    await run.find_steered_values()
    requests += [steer.text for steer in run.steers]
    table = _table(run, requests)
    period, has_dates = _period(run, table, requests)
    lessons = [lesson.text for lesson in run.context.lessons]
    wishes = "\n".join([*requests, *lessons])
    columns = _named_columns(table, wishes)
    choice = await _ask_model(run, table, wishes, columns, has_dates)
    arguments: Json = {"table": _version_named(table, run.request.text), "period": period}
    arguments |= _accepted(choice, columns, has_dates)
    left_out = _picked(table.mentions, choice.get("leave_out"))
    kept = [mention for mention in _picked(table.mentions, choice.get("only")) if mention not in left_out]
    if where := condition(table, requests, lessons, kept, left_out):
        arguments["where"] = where
    return arguments


async def _ask_model(run: Run, table: TableOutline, wishes: str, columns: Sequence[str], has_dates: bool) -> Json:
    """Return the model's choice among the columns and values that the user named, if there are any."""
    values = list(dict.fromkeys(mention.value for mention in table.mentions))
    if not (columns or values or has_dates):
        return {}

    question = [prompt_text("planner", "report_choices", columns=", ".join(columns), values=", ".join(values))]
    if has_dates:
        question.append(prompt_text("planner", "report_dates", dates=table.dates))
    question.append(prompt_text("planner", "report_request", request=wishes))
    messages = [
        Message("system", prompt_text("planner", "report_system")),
        *examples("planner", group="report_examples"),
        user_message("\n".join(question)),
    ]
    schema = _schema(columns, values, has_dates)
    # The wishes hold the steering already.
    reply = await run.ask_role("planner", messages, schema=schema, max_tokens=MAX_TOKENS, steering=False)
    choice = literal(reply[reply.find("{") : reply.rfind("}") + 1])
    return choice if isinstance(choice, dict) else {}


def _period(run: Run, table: TableOutline, requests: Sequence[str]) -> tuple[str, bool]:
    """Return the period of the latest request that names one, and whether it names dates for the model to read."""
    today = datetime.fromtimestamp(run.created, ZoneInfo(run.request.zone)).date()
    for text in reversed(requests):
        period = period_named(text, table.dates, today)
        has_dates = bool(table.dates) and names_dates(text)
        if period or has_dates:
            return period or "all", has_dates
    return default_period(table.dates), False


def _named_columns(table: TableOutline, text: str) -> list[str]:
    """Return the columns that the text names in full or, after a word such as "by", in part."""
    said = terms(text)
    split_by = SPLIT_BY.search(text.lower())
    after = terms(text[split_by.end() :]) if split_by else set()
    said |= set(CHINESE.findall(text))  # a name of one character, such as 省, is its own term
    named = [name for name in table.columns if terms(name) and (terms(name) <= said or terms(name) & after)]
    return named[:MAX_COLUMNS]


def _table(run: Run, requests: Sequence[str]) -> TableOutline:
    """The largest table of the file that was just sent, or named, or sent last; a sheet that is named comes first."""
    # "Compare with last week" is about the newest upload, whichever file the last report named.
    text = requests[-1] if COMPARED.search(requests[-1].lower()) else "\n".join(requests)
    said = terms(text)
    tables = [table for file in run.context.files for table in file.tables]
    ranked = []
    for position, file in enumerate(run.context.files):
        for table in file.tables:
            is_sent = file.name in run.request.files
            is_named = terms(table.name) <= said
            if _is_everyday_word(table.name) and _has_successor(table, tables):
                is_named = file.name.lower() in text.lower()
            words_named = len(terms(table.name) & said) if len(file.tables) > 1 else 0
            # Of two weeks that are sent together, the later one is meant, whichever came first.
            last_day = max((each.dates.rpartition(" to ")[2] for each in file.tables if is_sent), default="")
            ranked.append(((is_sent, is_named, last_day, position, words_named, table.rows), table))
    return max(ranked, key=lambda entry: entry[0])[1]


def _is_everyday_word(name: str) -> bool:
    """Whether a request may hold the name by chance, as "the sales report" holds that of sales.csv."""
    return not DATA.sub("", name.lower().replace("_", " ")).strip()


def _has_successor(table: TableOutline, tables: Sequence[TableOutline]) -> bool:
    """Whether a later one of the tables has most of its columns."""
    later = tables[tables.index(table) + 1 :]
    return any(2 * len(set(table.columns) & set(other.columns)) > len(table.columns) for other in later)


def _version_named(table: TableOutline, text: str) -> str:
    """Return the table's name, or that of the earlier version that the text names and does not only compare with."""
    found = re.search(rf"{re.escape(table.name)}_v[0-9]+", text, re.IGNORECASE)
    return found[0] if found and not COMPARED.search(text.lower()) else table.name


def _schema(columns: Sequence[str], values: Sequence[str], has_dates: bool) -> Json:
    column = one_of(["", *columns])
    some_values = {"type": "array", "items": one_of(values or [""]), "maxItems": len(values)}
    dates = {"type": "string", "pattern": DATE_RANGE.replace(r"\d", "[0-9]")} if has_dates else one_of([""])
    return json_object({"total": column, "by": column, "leave_out": some_values, "only": some_values, "dates": dates})


def _accepted(choice: Json, columns: Sequence[str], has_dates: bool) -> Json:
    """Return the part of the model's choice that was on offer. Not every endpoint enforces the schema."""
    accepted: Json = {}
    if choice.get("total") in columns:
        accepted["measure"] = choice["total"]
    if choice.get("by") in columns and choice["by"] != choice.get("total"):
        accepted["by"] = choice["by"]
    if has_dates and _is_date_range(choice.get("dates")):
        accepted["period"] = choice["dates"]
    return accepted


def _picked(mentions: Sequence[Mention], values: object) -> list[Mention]:
    """Return the mentions with these values. A value that stands in several columns is taken from the first."""
    picked: dict[str, Mention] = {}
    for mention in mentions:
        if isinstance(values, list) and mention.value in values:
            picked.setdefault(mention.value, mention)
    return list(picked.values())


def _is_date_range(text: object) -> bool:
    if not (isinstance(text, str) and text and re.fullmatch(DATE_RANGE, text)):
        return False
    try:
        first, last = map(date.fromisoformat, text.split(" to "))
    except ValueError:
        return False
    return first <= last
