"""Measure the `auto` router: python -m benchmarks.routing [--misses] FILE...

Each JSON line holds `text`, `lang`, `route` and `also`, the other acceptable routes. The sets in benchmarks/data
are model-written and model-labelled. Improve the router against routing_tune.jsonl only: reading the misses of
routing_held_out.jsonl would spoil it as a measure.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.routing import Route, route

ALIASES = {"combined": "deep"}


@dataclass(frozen=True)
class Outcome:
    text: str
    language: str
    label: str
    chosen: Route
    acceptable: bool


def judge(line: str) -> Outcome:
    row = json.loads(line)
    modes = [ALIASES.get(mode, mode) for mode in (row["route"], *row.get("also", ()))]
    chosen = route(row["text"])
    return Outcome(row["text"], row["lang"], modes[0], chosen, chosen.mode in modes)


def print_accuracy(name: str, outcomes: Sequence[Outcome]) -> None:
    if outcomes:
        right = sum(outcome.acceptable for outcome in outcomes)
        print(f"  {name:<8} {right:>4}/{len(outcomes):<4} {right / len(outcomes):6.1%}")


def report(path: Path, *, show_misses: bool) -> None:
    with path.open(encoding="utf-8") as lines:
        outcomes = [judge(line) for line in lines if line.strip()]
    print(path.name)
    print_accuracy("overall", outcomes)
    for language in sorted({outcome.language for outcome in outcomes}):
        print_accuracy(language, [outcome for outcome in outcomes if outcome.language == language])
    for mode in ("direct", "react", "plan", "reflect", "deep"):
        print_accuracy(mode, [outcome for outcome in outcomes if outcome.label == mode])
    print_accuracy("if sure", [outcome for outcome in outcomes if outcome.chosen.sure])
    misses = [outcome for outcome in outcomes if not outcome.acceptable]
    # The costly error: `direct` has no tools.
    print(f"  wrongly sent to direct: {sum(miss.chosen.mode == 'direct' for miss in misses)}")
    if show_misses:
        for miss in misses:
            print(f"  {miss.label} -> {miss.chosen.mode} ({miss.chosen.reason}): {miss.text[:200]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the auto router on labelled requests.")
    parser.add_argument("files", nargs="+", type=Path, help="JSON lines of text, lang, route and also")
    parser.add_argument("--misses", action="store_true", help="list the requests that were routed wrongly")
    arguments = parser.parse_args()
    for path in arguments.files:
        report(path, show_misses=arguments.misses)


if __name__ == "__main__":
    main()
