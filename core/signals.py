"""The ways in which a run leaves its paradigm early."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from core.events import Problem, StopReason

T = TypeVar("T")

# Anything else is a fault to report, be it no Exception: a panic in a Rust library is none.
INTERRUPTS = (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit)


class Waiting(Exception):
    """A person has to answer first. The run holds no task meanwhile and is replayed afterwards."""


class Halt(Exception):
    def __init__(self, stop_reason: StopReason, problem: Problem | None = None) -> None:
        super().__init__(stop_reason)
        self.stop_reason: StopReason = stop_reason
        self.problem = problem


async def together(branches: Iterable[Awaitable[T]]) -> list[T]:
    """Run branches at once and return their results in order. All settle before a signal passes on."""
    settled = await asyncio.gather(*branches, return_exceptions=True)
    raised = [result for result in settled if isinstance(result, BaseException)]
    if raised:
        raise next((signal for signal in raised if not isinstance(signal, Waiting)), raised[0])
    return [result for result in settled if not isinstance(result, BaseException)]
