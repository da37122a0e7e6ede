"""Running a model's Python in the sandbox."""

import re
import textwrap

from core.domain.errors import ToolError
from core.files.queries.engine import capped
from core.files.queries.python_rows import rows_as_dicts
from core.tools import sandbox
from core.tools.chat_files import table_views
from core.tools.decorator import ToolContext, builtin

SECONDS = 10
SHOWN_BEFORE_ERROR = 1000  # characters
MODULES = "math, statistics, decimal, random, datetime, re, json, csv, collections, itertools, functools, bisect"
CUE = r"\b(run|execute)\b.{0,30}(python|code)|(运行|执行).{0,12}(python|代码)"

_FENCED = re.compile(r"\s*(`{3,})(?:[\w+-]*[ \t]*\r?\n|(?:python3?|py) )?(.*?)(?:\1\s*)?", re.S)
_LIMITS = {
    "time": f"Stopped after {SECONDS} s. Look for an endless loop, or do less work.",
    "memory": f"Stopped at {sandbox.MAX_MEGABYTES} MB of memory. Keep less data.",
    "output": f"Stopped at {sandbox.MAX_OUTPUT} bytes of output. Print less.",
    "crash": "The sandbox had to stop this code. Do less work, or do it another way.",
}


@builtin(order=70, cue=CUE, trusted_output=True, runs_sql=True, table_argument="query")
async def python(context: ToolContext, code: str, query: str = "") -> str:
    """Run plain Python (no files, network or packages) and return what it prints and its last expression.

    query: a DuckDB SELECT on the user's tables. The code gets its result as `rows`, a list of up to 50,000 dicts whose
    values are str, int, float, date, datetime or None.
    """
    if len(code) > sandbox.MAX_CODE:
        raise ToolError(f"The code is over {sandbox.MAX_CODE} characters. Send less.")
    fenced = _FENCED.fullmatch(code)
    code = textwrap.dedent(fenced[2] if fenced else code).strip().strip("`")
    if not code:
        raise ToolError("There is no code. Send Python source.")
    variables = {}
    if query.strip():
        variables["rows"] = await capped(rows_as_dicts, await table_views(context), query)
    [result] = await sandbox.execute([code], SECONDS, variables)
    printed = result.printed.rstrip("\n")
    if result.failure:
        before = f"\nPrinted before that:\n{printed[-SHOWN_BEFORE_ERROR:]}" if printed else ""
        raise ToolError(_explained(result.failure) + before)
    return "\n".join(filter(None, [printed, result.value])) or "The code ran and printed nothing. Use print()."


def _explained(failure: sandbox.Failure) -> str:
    if failure.limit:
        return _LIMITS[failure.limit]
    if failure.kind in ("ModuleNotFoundError", "ImportError"):
        advice = f"Do without it. The sandbox has {MODULES}."
    elif failure.kind == "PermissionError" or re.search("this environment|name 'input'", failure.message):
        advice = "The sandbox has no files, network, environment or input. Put the data in the code."
    elif failure.kind in ("NotImplementedError", "AttributeError") or re.search("Monty|yet supp", failure.message):
        advice = "The sandbox runs only a subset of Python. Write this in a plainer way."
    elif failure.kind == "NameError" and "'rows'" in failure.message:
        advice = "Define it. To get it from a table, give `query` in the same call."
    elif failure.kind == "NameError":
        advice = "Define or import it: nothing is kept between calls, and some builtins are missing."
    elif failure.kind == "RecursionError":
        advice = f"Calls nest {sandbox.MAX_DEPTH} deep at most. Check the base case, or use a loop."
    else:
        advice = "Fix the code and run it again."
    return f"{failure}. {advice}"
