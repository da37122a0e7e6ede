"""Telling whether a request is a report on one of the chat's tables, or a small model's question about one."""

from core.files.queries.mentions import names_column, terms
from core.routing import Route
from core.routing.instruction import read
from core.routing.patterns import any_of
from core.routing.report_requests import asks_for_report, asks_for_report_file, earlier_report_requests
from core.runtime.run import Run
from core.tools.registry import traits_of
from core.tools.toolbox import cued_tools

QUESTION_REASONS = {"arithmetic", "lookup", "unsure", "file", "action", "follow_up", "several_lookups"}
QUESTION = any_of(r"^(?:what|which|who|when|where|why|how (?:many|much))(?! about)|[哪谁誰]|多少|为什么|是什么|有几")


def is_table_question(run: Run, guess: Route) -> bool:
    """Whether a small model is asked something that one query can answer, and that calls for no other tool."""
    text = run.request.text
    if not (run.is_small("executor") and "sql" in run.context.tools and text):
        return False
    # With a table attached, words such as "title" or "code" in a question are its columns, not something to write.
    asked_with_file = bool(run.request.files) and read(text).has(QUESTION) and guess.reason != "for_later"
    if not (guess.reason in QUESTION_REASONS or asked_with_file) or cued_tools(text):
        return False
    if run.request.files:
        return all(file.tables for file in run.context.files if file.name in run.request.files)
    has_other_tools = not all(traits_of(name).only_looks_up for name in run.context.tools)
    if guess.reason == "arithmetic" or (guess.reason == "action" and has_other_tools):
        return False
    return _mentions_a_stored_table(run)


def _mentions_a_stored_table(run: Run) -> bool:
    """Whether the request names a column or a cell value of one of the chat's tables."""
    said = terms(run.request.text)
    tables = [table for file in run.context.files for table in file.tables]
    names_a_column = any(names_column(said, name) for table in tables for name in table.columns)
    return names_a_column or any(table.mentions for table in tables)


def is_table_report(run: Run) -> bool:
    """Whether the request asks for a report on one of the chat's tables, or asks a small model to change one."""
    files = [file for file in run.context.files if file.tables]
    if "report" not in run.context.tools or not files:
        return False
    attached = any(file.name in run.request.files for file in files)
    if run.request.files and not attached:  # it is about the document or picture that came with it
        return False
    if run.is_small("planner") and earlier_report_requests(run.request.text, run.context.history):
        return True
    if asks_for_report_file(run.request.text):
        return True
    columns = [name for file in files for table in file.tables for name in table.columns]
    return asks_for_report(run.request.text, table_attached=attached, columns=columns)
