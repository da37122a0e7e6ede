"""The paradigms. Commands, flags and buttons for each are made from this table."""

from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.runtime.run import Outcome, Run

# Each name is a module of this folder, and an async function of the same name in it.
PARADIGMS = (
    "direct",
    "react",
    "plan",
    "reflect",
    "deep",
)
MODES = ("auto", *PARADIGMS)


def paradigm(name: str) -> Callable[["Run"], Awaitable["Outcome"]]:
    """Import a paradigm's function. Front ends need only the names, and start faster without it."""
    function: Callable[[Run], Awaitable[Outcome]] = getattr(import_module(f"core.paradigms.{name}"), name)
    return function
