"""Measure the parser of everyday times: python -m benchmarks.times [--misses] FILE...

Each line is `phrase → meaning`. A meaning is a spec, two specs with | between them if the user should be asked, or
`none` if the phrase should be refused. Specs are compared by their next firings. The sets in benchmarks/data are
model-written and model-labelled. Improve the parser against times_tune.txt only.
"""

import argparse
from collections import Counter
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from core.schedules.limits import ScheduleError
from core.schedules.parse import readings
from core.schedules.spec import firings

NOW = datetime(2026, 12, 23, 14, 10, tzinfo=ZoneInfo("UTC"))  # a Wednesday
FIRINGS = 60


def verdict(line: str) -> str:
    phrase, meaning = line.split(" → ")
    wanted = [] if meaning == "none" else meaning.split(" | ")
    try:
        found = readings(phrase, NOW)
    except ScheduleError:
        return "refused" if wanted else "right"
    expected, actual = ([firings(spec, "UTC", NOW, FIRINGS) for spec in specs] for specs in (wanted, found))
    return "right" if actual == expected else "misread"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the parser of times on labelled phrases.")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the phrases that were refused or misread")
    arguments = parser.parse_args()
    for path in arguments.files:
        verdicts = {line: verdict(line) for line in path.read_text("utf-8").splitlines()}
        counts = Counter(verdicts.values())
        print(f"{path.name}: {counts['right']} right, {counts['refused']} refused, {counts['misread']} misread")
        for line, result in verdicts.items():
            if arguments.misses and result != "right":
                print(f"  {result}: {line}")


if __name__ == "__main__":
    main()
