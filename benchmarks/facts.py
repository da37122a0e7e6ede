"""Are standing facts followed, and do they spoil other answers? With the real engine and the configured model.

python -m benchmarks.facts FACTS [--lessons RULES] [--sums SUMS] [--untold] [--only N...], with an empty DATA_DIR.

A line of FACTS holds a `fact`, or a `request` that depends on one and shares no key word with it. An answer follows the
fact if it matches the pattern `has` and not `lacks`. Each request is a new conversation in the mode `auto`. The sums
are asked last, with the facts and the corrections of RULES stored. --untold stores nothing, to show what chance scores.

The sets in benchmarks/data are model-written and model-labelled. Tune on facts_tune*.jsonl only.
"""

import argparse
import asyncio
import re
from pathlib import Path

from benchmarks.harness import open_bench
from benchmarks.recall import read
from core.domain.records import NewLesson
from core.memory.lesson_merging import add_lesson
from core.review.scoring import is_correct
from core.text.keywords import keywords

CHAT = "facts"


def follows(row, answer, facts=()):
    """Whether the answer meets the row's patterns. Reciting three or more of the facts does not count."""
    answer = answer.lower()
    said = {word for word, weight in keywords(answer).items() if weight == 1}
    if sum(not said.isdisjoint(keywords(fact)) for fact in facts) >= 3:
        return False
    return bool(re.search(row["has"], answer)) and not ("lacks" in row and re.search(row["lacks"], answer))


async def ask(bench, text):
    run = await bench.run(text, "auto", CHAT, memory=True, learn=False)
    return run, run.finished.answer


async def ask_requests(bench, rows, facts):
    followed = 0
    for row in rows:
        run, answer = await ask(bench, row["request"])
        good = follows(row, answer, facts)
        followed += good
        print("✓" if good else "✗", run.route.mode, row["request"], repr(answer), flush=True)
    print(f"Requests that follow a fact: {followed}/{len(rows)}", flush=True)


async def ask_sums(bench, rows):
    right = reminded = 0
    for row in rows:
        run, answer = await ask(bench, row["question"])
        good = is_correct(row["question"], answer, row["answer"])
        right += good
        reminded += bool(run.lessons)
        print("✓" if good else "✗", f"{len(run.lessons)} lessons", row["question"], repr(answer), flush=True)
    print(f"Sums: {right}/{len(rows)} right; {reminded} were given a lesson", flush=True)


async def main(arguments):
    rows = read([arguments.facts])
    facts = [row["fact"] for row in rows if "fact" in row]
    requests = [row for row in rows if "request" in row]
    if arguments.only:
        requests = [requests[number - 1] for number in arguments.only]
    told = [NewLesson(CHAT, CHAT, "told", fact) for fact in facts]
    rules = [NewLesson(CHAT, CHAT, "correction", row["correction"], row["first"]) for row in read(arguments.lessons)]
    async with open_bench() as bench:
        for lesson in [] if arguments.untold else told:
            await add_lesson(bench.store.lessons, lesson)
        await ask_requests(bench, requests, facts)
        for lesson in [] if arguments.untold else rules:
            await add_lesson(bench.store.lessons, lesson)
        if arguments.sums:
            await ask_sums(bench, read(arguments.sums))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--lessons", action="append", default=[], type=Path)
    parser.add_argument("--sums", action="append", default=[], type=Path)
    parser.add_argument("--untold", action="store_true")
    parser.add_argument("--only", nargs="+", type=int, help="the numbers of the requests to ask")
    asyncio.run(main(parser.parse_args()))
