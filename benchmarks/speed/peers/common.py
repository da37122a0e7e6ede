"""What the peers share. Each reads the model's address and key from the environment, and makes one client."""

import json
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.speed.tasks import read_tasks

MODEL = "scripted"
INSTRUCTIONS = "You are a careful assistant. Use a tool for every calculation."


async def answer_all(ask: Callable[[str], Awaitable[str]]) -> None:
    print(json.dumps([await ask(task.question) for task in read_tasks(Path(sys.argv[1]))]))
