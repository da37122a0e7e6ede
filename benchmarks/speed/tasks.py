"""What is asked, and the right answers. The peers import this, so it needs only the standard library."""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

SUM = re.compile(r"What is (\d+) \* 3 \+ 1(?:, applied (\d+) times)?\?")
PLACES = ("north", "south", "east", "west", "hill", "harbour")


@dataclass(frozen=True)
class Task:
    question: str
    answer: str


GREETING = Task("Hello!", "Hello to you too.")


def stated(figure: int | str) -> str:
    return f"The result is {figure}."


def chain(number: int, tool_calls: int = 1) -> Task:
    """Each call needs the result of the one before it, so no call can be skipped."""
    start = value = 1000 + number
    for _ in range(tool_calls):
        value = value * 3 + 1
    return Task(f"What is {start} * 3 + 1{f', applied {tool_calls} times' if tool_calls > 1 else ''}?", stated(value))


def work_out(expression: str) -> str:
    """Work out an arithmetic expression exactly, such as 12 * 3 + 4."""
    value, factor, addend = map(int, re.findall(r"\d+", expression))
    return str(value * factor + addend)


def stock(place: str) -> int:
    return zlib.crc32(place.encode()) % 100_000


SURVEY = Task("What is the largest stock at any depot?", stated(max(map(stock, PLACES))))


def write_tasks(path: Path, tasks: Iterable[Task]) -> Path:
    path.write_text("".join(json.dumps(asdict(task)) + "\n" for task in tasks), encoding="utf-8")
    return path


def read_tasks(path: Path) -> list[Task]:
    return [Task(**json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()]
