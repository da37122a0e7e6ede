"""ReAct for a small model's question about a table: it writes a query, sees the rows, and answers or writes another.

The reply is the bare query, under examples of nothing else. That is shorter and more often right than the general loop.
"""

import re
from dataclasses import replace

from core.domain.events import ToolFinished
from core.domain.messages import Message, ToolCall
from core.files.queries.empty_results import NOTHING_MATCHED
from core.files.queries.mentions import names_column, respelled, terms
from core.models.tool_protocol import Turn, history_as_text
from core.paradigms.messages import history, lessons, material, say, system, task
from core.paradigms.react import react
from core.prompts import examples, query_pattern, wording
from core.routing import Route
from core.runtime.run import Outcome, Run
from core.tools.invoke import observation
from core.tools.toolbox import cued_tools

MAX_QUERIES = 3
MAX_TOKENS = 250
RETRY_TEMPERATURE = 0.7  # at a low one, the model writes the failed query again
QUESTION_REASONS = {"arithmetic", "lookup", "unsure", "file", "action", "follow_up", "several_lookups"}
BUILT_IN_LOOK_UPS = {"sql", "report", "calculator", "search", "current_time", "search_documents"}
ASKS_FOR_A_NAME = re.compile(r"^(who|which)\b(?! (year|month|day|week))|谁|哪(?!一?[年月天周])", re.IGNORECASE)
NUMBER = re.compile(r"-?[\d.]+")
# In lower case only at the very start or in a code block, where it cannot be an English sentence.
QUERY = re.compile(
    r"(?:(?:\A|```\w*)\s*(?=(?i:select\s.*\bfrom\b|with\s+\S+\s+as\s*\())|(?=SELECT\s|WITH\s))(.*?)(?:```|\Z)",
    re.DOTALL,
)


def is_table_question(run: Run, guess: Route) -> bool:
    """Whether a small model is asked something that one query can answer, and that calls for no other tool."""
    text = run.request.text
    if not (run.is_small("executor") and "sql" in run.context.tools and text):
        return False
    if guess.reason not in QUESTION_REASONS or cued_tools(text):
        return False
    if run.request.files:
        return all(file.tables for file in run.context.files if file.name in run.request.files)
    has_other_tools = not set(run.context.tools) <= BUILT_IN_LOOK_UPS
    if guess.reason == "arithmetic" or (guess.reason == "action" and has_other_tools):
        return False
    said = terms(text)
    tables = [table for file in run.context.files for table in file.tables]
    names_a_column = any(names_column(said, name) for table in tables for name in table.columns)
    return names_a_column or any(table.mentions for table in tables)


async def answer_from_table(run: Run) -> Outcome:
    """If no query works, the general loop takes over. If no sound sentence comes, the rows are the answer."""
    messages = _opening(run)
    results: list[ToolFinished] = []
    asked: list[ToolCall] = []
    retry = False
    while True:
        turn = await run.ask_executor(messages, max_tokens=MAX_TOKENS, temperature=RETRY_TEMPERATURE if retry else None)
        call = _call_in(turn)
        if call is None or len(asked) == MAX_QUERIES:
            break
        call, result = await _run_query(run, call)
        insists = result.outcome == "ok" and call in asked
        asked.append(call)
        results.append(result)
        doubt = "" if insists or len(asked) == MAX_QUERIES else _doubt(run.request.text, result)
        retry = bool(doubt)
        shown = doubt or observation(result.outcome, _rows(result))
        reply = wording("executor", "table_retry" if retry else "table_result", result=shown)
        messages += [Message("assistant", _written(call), "work"), Message("user", reply, "result")]

    worked = [result for result in results if result.outcome == "ok"]
    if not worked:
        return await react(run.scope("react"))
    rows = _rows(worked[-1])
    is_sound = call is None and _draws_on(turn.answer, rows) and not (await run.check(turn.answer)).faults
    return Outcome(turn.answer if is_sound else rows, "done", tuple(results))


async def _run_query(run: Run, call: ToolCall) -> tuple[ToolCall, ToolFinished]:
    """If it finds nothing, run it again with its texts spelt as the table has them. Told to, a small model does not."""
    (result,) = await run.use([call])
    mentions = [mention for file in run.context.files for table in file.tables for mention in table.mentions]
    query = respelled(_written(call), mentions)
    if NOTHING_MATCHED in result.output and query != _written(call):
        call = ToolCall("sql", query)
        (result,) = await run.use([call])
    return call, result


def _opening(run: Run) -> list[Message]:
    tables = [file for file in run.context.files if file.tables]
    sent = [file for file in tables if file.name in run.request.files]
    pattern = query_pattern(run.request.text)
    return [
        system(run, wording("executor", "table_system")),
        *examples("executor", group="table_examples"),
        *history_as_text(history(run)[-4:]),
        *lessons(run),
        *([say(pattern)] if pattern else []),
        *(material(file.text) for file in sent or tables),
        say(task(run)),
    ]


def _call_in(turn: Turn) -> ToolCall | None:
    if turn.message.calls:
        return replace(turn.message.calls[0], id="")
    found = QUERY.search(turn.answer)
    return ToolCall("sql", found[1].strip()) if found else None


def _written(call: ToolCall) -> str:
    return call.arguments if isinstance(call.arguments, str) else str(call.arguments.get("query", call.arguments))


def _doubt(question: str, result: ToolFinished) -> str:
    """The result with the reason to query again, or "" if it looks like an answer."""
    if result.outcome != "ok" or NOTHING_MATCHED in result.output:
        return observation(result.outcome, result.output)
    only_numbers = all(NUMBER.fullmatch(value) for value in _values(result.output))
    if only_numbers and ASKS_FOR_A_NAME.search(question):
        return f"{result.output}\n{wording('executor', 'name_missing')}"
    return ""


def _rows(result: ToolFinished) -> str:
    return result.output.partition(NOTHING_MATCHED)[0].strip()


def _values(rows: str) -> list[str]:
    """The cells of a result that is written as "- name = value, name = value"."""
    return re.findall(r" = (.*?)(?=, [^,]* = |$)", rows, re.MULTILINE)


def _draws_on(answer: str, rows: str) -> bool:
    """Whether the answer holds something of the result's values, where there are any."""
    values = terms(" ".join(_values(rows)))
    said = terms(re.sub(r"(?<=\d),(?=\d{3})", "", answer))
    return bool(answer) and (values <= {"0", "null", "true", "false"} or bool(values & said))
