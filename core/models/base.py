"""What every model backend offers, and the ways in which it fails."""

from collections.abc import Callable
from typing import Literal, Protocol

from core.messages import Prompt, Reply

Fault = Literal[
    "no_model",  # nothing is configured
    "load",  # the in-process model could not be downloaded or loaded
    "key",
    "url",
    "unknown_model",
    "credit",
    "rate",
    "unreachable",
    "timeout",
    "server",  # 5xx, a cut stream, or an error inside a 200
    "overflow",  # the prompt does not fit the model's window
    "no_tools",  # the endpoint refuses native tools for this model
    "refused",  # any other refusal, such as moderation
]

# Called with all of the visible text so far; a retry starts again from nothing.
OnText = Callable[[str], None]


class ModelError(Exception):
    def __init__(self, fault: Fault, detail: str = "") -> None:
        super().__init__(f"{fault}: {detail}")
        self.fault: Fault = fault
        self.detail = detail


class Backend(Protocol):
    async def complete(self, model: str, prompt: Prompt, on_text: OnText | None = None) -> Reply:
        """Raise nothing but ModelError."""

    async def ready(self) -> None: ...
    async def close(self) -> None: ...
