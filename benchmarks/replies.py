"""Score the reader of text-protocol replies: python -m benchmarks.replies FILE

Each JSON line has `text`, `expect` and perhaps `also`, a list of other acceptable readings. A reading is
{"kind": "action", "tool", "input"}, {"kind": "final", "answer"} or {"kind": "error"}.
"""

import argparse
import json
from pathlib import Path

from core.domain.messages import Json
from core.models.parsing.react import Action, Final, read_turn


def reading_of(text: str) -> Json:
    match read_turn(text):
        case Action(tool, given, _):
            return {"kind": "action", "tool": tool, "input": given}
        case Final(answer):
            return {"kind": "final", "answer": answer}
        case _:
            return {"kind": "error"}


def unquoted(reading: Json) -> Json:
    """Quotes around an input make no difference."""
    given = reading.get("input")
    return reading | {"input": given.strip('"')} if isinstance(given, str) else reading


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    lines = parser.parse_args().file.read_text(encoding="utf-8").split("\n")
    rows = {number: json.loads(line) for number, line in enumerate(lines, 1) if line.strip()}
    right = 0
    for number, row in rows.items():
        reading = reading_of(row["text"])
        if unquoted(reading) in map(unquoted, [row["expect"], *row.get("also", [])]):
            right += 1
        else:
            print(f"line {number}: expected {row['expect']}, read {reading}")
    print(f"{right} of {len(rows)} replies read as expected")


if __name__ == "__main__":
    main()
