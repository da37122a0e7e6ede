"""The exceptions that end a run or a tool call early."""

import asyncio
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # child processes import this module, and pydantic would double the time that they take to start
    from core.domain.events import Problem, StopReason

# Code that catches BaseException, as it must for a panic in a Rust library, lets these pass.
INTERRUPTS = (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit)


class Waiting(Exception):
    """A person has to answer first. The run holds no task meanwhile and is replayed afterwards."""


class Halt(Exception):
    """Ends the run, with this stop reason."""

    def __init__(self, stop_reason: "StopReason", problem: "Problem | None" = None) -> None:
        super().__init__(stop_reason)
        self.stop_reason: StopReason = stop_reason
        self.problem = problem


class AskUser(Exception):
    """Raised by a tool to make the run ask the user a question. The answer becomes the tool's result.

    With `call_again`, the tool is called once more instead, with the answer in its context.
    """

    def __init__(self, text: str, options: tuple[str, ...], *, call_again: bool = False) -> None:
        super().__init__(text)
        self.text = text
        self.options = options
        self.call_again = call_again


class HandOver(Exception):
    """Raised by a tool to end the run and pass its request to the owner."""

    def __init__(self, summary: str) -> None:
        super().__init__(summary)
        self.summary = summary


class ToolError(Exception):
    """The call was wrong. The model reads the message."""


class ToolOutage(ToolError):
    """A service is down or misconfigured, so no other call would have done better."""


class OutcomeUnknown(ToolOutage):
    """An effect was cut off, and may or may not have taken place."""
