"""Measure the figure check: python -m benchmarks.figures [FILE...] [--misses] [--right] [--small] [--speed]

Each line of a file has a request, its results, a right answer, and edits that each make the answer wrong:
{"language", "request", "results": [{"query", "columns", "rows"} or {"tool", "arguments", "text"}], "answer",
"wrong": [{"kind": "label|rank|direction|figure", "old", "new"}]}
A line may instead have several right "answers", and no edits.
An edit is caught if the check doubts something that it did not doubt in the right answer.
The files in benchmarks/data are model-written and model-labelled. Never tune on the two held-out ones.
figures_thresholds.jsonl is for setting thresholds, so the weights are not fitted to it.
"""

import argparse
import asyncio
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.checks.figures.check import check_figures
from core.checks.run_checks import sources_of, trace_figures
from core.domain.events import Event, Figure, ToolFinished, ToolStarted
from core.domain.records import Request, RunRecord
from core.domain.trajectory import Trajectory
from core.files.queries.result_text import as_labelled, as_text

DATA = Path(__file__).parent / "data"
_FITTED = ("tune", "short", "styles", "chat", "prose", "right", "comparisons")
TUNING_SETS = [DATA / f"figures_{name}.jsonl" for name in _FITTED]
Case = dict[str, Any]


def read_cases(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text("utf-8").splitlines():
        case = json.loads(line)
        if "answers" in case:
            cases += [case | {"answer": answer, "wrong": []} for answer in case["answers"]]
        else:
            cases.append(case)
    return cases


def run_with(request: str, results: list[Case], small: bool = False) -> Trajectory:
    """Return a run whose tools gave these results, written as for a small model or a large one."""
    events: list[Event] = []
    for number, result in enumerate(results, 1):
        if "columns" in result:
            tool, arguments = "sql", {"query": result.get("query", "")}
            text = (as_labelled if small else as_text)(result["columns"], result["rows"], len(result["rows"]))
        else:
            tool, arguments, text = result["tool"], result.get("arguments", {}), result["text"]
        sources = ("source",) if "search" in tool or tool == "read_url" else ()
        events.append(ToolStarted(tool, arguments, "", False, "", key=f"tool{number}"))
        events.append(ToolFinished(tool, "ok", text, sources=sources, key=f"tool{number}"))
    return Trajectory(
        RunRecord(1, Request(text=request, chat="1", user="1"), "running", "", 0, "react", "", 0, 0), events
    )


async def doubts(run: Trajectory, answer: str) -> set[Figure]:
    return {figure for figure in await trace_figures(run, answer) if not figure.source}


def edited(case: Case) -> Iterator[tuple[Case, str]]:
    for edit in case["wrong"]:
        if edit["old"] in case["answer"]:
            yield edit, case["answer"].replace(edit["old"], edit["new"], 1)


async def measure(cases: list[Case], small: bool, list_misses: bool) -> None:
    tried, flagged = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def count(kind: str, language: str, is_flagged: bool) -> None:
        kinds = [kind, "label, rank or direction"] if kind in ("label", "rank", "direction") else [kind]
        keys = [(each, group) for each in kinds for group in (language, "all")]
        tried.update(keys)
        flagged.update(keys * is_flagged)

    for number, case in enumerate(cases, 1):
        run = run_with(case["request"], case["results"], small)
        false_alarms = await doubts(run, case["answer"])
        count("right", case["language"], bool(false_alarms))
        misses = [f"doubted: {each.text} ({each.fault or 'no source'}) {each.cell}" for each in false_alarms]
        for edit, answer in edited(case):
            found = {(each.text, each.fault) for each in await doubts(run, answer)}
            is_caught = bool(found - {(each.text, each.fault) for each in false_alarms})
            count(edit["kind"], case["language"], is_caught)
            if not is_caught:
                misses.append(f"missed {edit['kind']}: {edit['old']!r} → {edit['new']!r}")
        if list_misses and misses:
            results = (each.output[:400] for each in run.all(ToolFinished))
            print(f"--- {number}. {case['request']}", *results, f"> {case['answer']}", *misses, sep="\n")

    print(f"{'flagged':<26}{'all':>17}{'en':>17}{'zh':>17}")
    for kind in ("label", "rank", "direction", "label, rank or direction", "figure", "right"):
        keys = [(kind, group) for group in ("all", "en", "zh")]
        rates = (f"{flagged[key]}/{tried[key]} {flagged[key] / max(1, tried[key]):6.1%}" for key in keys)
        print(f"{kind:<26}" + "".join(f"{rate:>17}" for rate in rates))


def run_of_size(rows: int) -> Trajectory:
    text = "\n".join(f"Shop {n} | {n * 7919 % 999_983}.25 | {n * 31} | 0.{n * 13}" for n in range(1, rows + 1))
    return run_with("How did the shops do?", [{"tool": "sql", "text": f"shop | sales | units | growth\n{text}"}])


async def measure_speed() -> None:
    answer = "Shop 2 took about $15,800 on 62 units, 7,919 more than Shop 1. Shop 3 was the best, with 123,456.78."
    check_figures(answer, list(sources_of(run_of_size(3))))  # reads the vocabulary and the weights
    for rows in (20, 200, 2000, 20_000, 50_000):
        sources, start = list(sources_of(run_of_size(rows))), time.process_time()
        check_figures(answer, sources)
        size = len(sources[0].text)
        print(f"{size:>9,} characters: {(time.process_time() - start) * 1000:.0f} ms of CPU")
    runs = [run_of_size(50_000) for _ in range(5)]
    checks = asyncio.gather(*(doubts(run, answer) for run in runs))
    longest = 0.0
    while not checks.done():
        start = time.perf_counter()
        await asyncio.sleep(0.01)
        longest = max(longest, time.perf_counter() - start - 0.01)
    print(f"five of the largest at once: the event loop waited at most {longest * 1000:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, default=TUNING_SETS[:1])
    parser.add_argument("--misses", action="store_true", help="list the missed edits and the doubted right answers")
    parser.add_argument("--right", action="store_true", help="check only the right answers, which is quicker")
    parser.add_argument("--small", action="store_true", help="write results as a small model gets them")
    parser.add_argument("--speed", action="store_true", help="time the check on results of up to 2 MB")
    options = parser.parse_args()
    if options.speed:
        asyncio.run(measure_speed())
    else:
        cases = [case for path in options.files for case in read_cases(path)]
        if options.right:
            cases = [case | {"wrong": []} for case in cases]
        asyncio.run(measure(cases, options.small, options.misses))


if __name__ == "__main__":
    main()
