"""Questions about a table: `auto` against a bare text-to-SQL prompt, on the configured model.

python -m benchmarks.table_questions FILE [--half tuning|held-out] [--arm auto|bare] [--rows 0,4,…]

FILE holds JSON lines with "question", "answer" and "files". Rows 0, 2, 4, … are the half that prompts may be tuned on.
The two arms take turns on each question, so that a change in the machine's speed falls on both.

The bare arm gets the schema with sample values and the values that match the question, writes one query, and may repair
it twice after an error or no rows. It writes no sentence, and is right if any cell of its first row is.
"""

import argparse
import asyncio
import json
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import open_bench
from core import ToolError
from core.domain.messages import Message, Prompt
from core.domain.records import FileOwner
from core.files.catalogue import named_tables
from core.files.queries.database import select
from core.files.queries.result_text import plain
from core.files.queries.survey import Survey, find_mentions
from core.files.upload import store_upload
from core.review.scoring import is_correct
from core.runtime.table_descriptions import describe_table

REPAIRS = 2
MAX_TOKENS = 250


@dataclass
class Attempt:
    right: bool
    answer: str
    calls: int
    tokens: int
    seconds: float = 0


async def auto(bench, row, file):
    run = await bench.run(row["question"], "auto", file.owner.chat, files=(file.name,))
    queries = [str(use.started.arguments) for use in run.tool_uses()]
    right = is_correct(row["question"], run.finished.answer, row["answer"])
    return Attempt(right, " | ".join([*queries, run.finished.answer]), run.model_calls, run.tokens)


async def bare(bench, row, file):
    _, table, view = named_tables([file])[0]
    schema = describe_table(view.name, table, Survey(find_mentions(view, row["question"])), "full")
    task = "Write one DuckDB SELECT that answers the question. Reply with only the query."
    messages = [Message("user", f"{schema}\n\nQuestion: {row['question']}\n\n{task}")]
    attempt = Attempt(False, "", 0, 0)
    while attempt.calls <= REPAIRS:
        exchange = await bench.models.exchange("executor", Prompt(tuple(messages), max_tokens=MAX_TOKENS), None)
        reply = exchange.reply
        attempt.calls += 1
        attempt.tokens += reply.input_tokens + reply.output_tokens
        fenced = re.search(r"```(?:sql)?(.*?)(?:```|\Z)", reply.text, re.DOTALL)
        attempt.answer = query = fenced[1].strip() if fenced else reply.text
        try:
            rows, problem = select([view], query, 1).rows, "It gave no rows."
        except ToolError as error:
            rows, problem = [], str(error)
        if rows:
            attempt.right = any(is_correct(row["question"], plain(cell), row["answer"]) for cell in rows[0])
            attempt.answer += f" | {rows[0]}"
            break
        messages += [Message("assistant", query), Message("user", f"{problem}\nReply with only the corrected query.")]
    return attempt


def half_of(number):
    return "held-out" if number % 2 else "tuning"


async def main(rows, folder, arms):
    attempts = defaultdict(list)
    async with open_bench() as bench:
        await bench.engine.ready()
        for number, row in rows:
            path, chat = folder / row["files"][0], f"table-{time.time()}"
            file = await store_upload(bench.store.files, FileOwner(chat, 0, chat), path.name, path.read_bytes())
            for arm in arms:
                began = time.monotonic()
                attempt = await arm(bench, row, file)
                attempt.seconds = time.monotonic() - began
                attempts[arm.__name__, half_of(number)].append(attempt)
                attempts[arm.__name__, "all"].append(attempt)
                said = " ".join(attempt.answer.split())
                mark = "right" if attempt.right else "WRONG"
                print(number, arm.__name__, mark, f"{attempt.seconds:.0f} s", repr(row["answer"]), said, flush=True)
    for (name, half), made in sorted(attempts.items()):
        right, calls, tokens, seconds = (
            sum(getattr(one, field) for one in made) for field in ("right", "calls", "tokens", "seconds")
        )
        print(f"{name}, {half}: {right}/{len(made)} right, {calls} calls, {tokens} tokens, {seconds:.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--half", choices=["tuning", "held-out"])
    parser.add_argument("--arm", choices=["auto", "bare"])
    parser.add_argument("--rows", type=lambda text: [int(number) for number in text.split(",")])
    options = parser.parse_args()
    listed = enumerate(map(json.loads, options.file.read_text("utf-8").splitlines()))
    chosen = [(n, row) for n, row in listed if options.half in (None, half_of(n)) and n in (options.rows or [n])]
    asyncio.run(main(chosen, options.file.parent, [arm for arm in (auto, bare) if options.arm in (None, arm.__name__)]))
