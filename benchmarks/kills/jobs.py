"""The kinds of request, their right answers, and the tools that they need. The bot loads this as its TOOL_FILES."""

import asyncio
import zlib
from dataclasses import dataclass
from pathlib import Path

from core import tool

KINDS = {
    "short": "/direct {}",
    "long": "/direct {}",
    # Words of its own, or the router would follow a reflection that passed.
    "routed": "/auto {}: calculate the product of the factors 4827 * 365",
    "lookups": "/react {}",
    "question": "/react {}",
    "effect": "/react {}",
    "plan": "/plan {}",
    "reflect": "/reflect {}",
    "deep": "/deep {}",
}
LEDGER = "payments.txt"
LONG_LINES = 200  # three messages


@dataclass(frozen=True)
class Job:
    number: int
    kind: str

    @property
    def request(self) -> str:
        return KINDS[self.kind].format(f"job {self.number} {self.kind}")

    @property
    def mark(self) -> str:
        """Begins each line of the answer, so that every part of a split one can be told."""
        return f"answer {self.number}:"

    @property
    def answer(self) -> str:
        if self.kind == "long":
            return "\n".join(f"{self.mark} this is line {line} of a long text" for line in range(LONG_LINES))
        one, two = fact(f"{self.number}a"), fact(f"{self.number}b")
        needs = {
            "routed": [one],
            "lookups": [one, two],
            "question": [fact(f"{self.number}reply")],
            "effect": [fact(f"{self.number}paid")],
            "plan": [one, two, fact(f"{self.number}step")],
            "reflect": ["revised"],
            "deep": [one, two, fact(f"{self.number}step"), "revised"],
        }
        return " ".join([self.mark, *needs.get(self.kind, ["plain"])])


def fact(key: str) -> str:
    """A step's own result comes from no tool, so it holds no figure for the check to doubt."""
    return f"fact{key}={'done' if key.endswith('step') else zlib.crc32(key.encode())}"


def payments(folder: Path) -> list[int]:
    ledger = folder / LEDGER
    return [int(line) for line in ledger.read_text(encoding="utf-8").split()] if ledger.exists() else []


@tool
async def look_up(key: str) -> str:
    """Look a fact up."""
    await asyncio.sleep(0.2)
    return fact(key)


@tool(effect=True)
async def pay(job: int) -> str:
    """Make a payment."""
    with Path(LEDGER).open("a", encoding="utf-8") as ledger:  # noqa: ASYNC230
        ledger.write(f"{job}\n")
    await asyncio.sleep(0.6)  # the payment is made, and the bot does not know yet
    return fact(f"{job}paid")
