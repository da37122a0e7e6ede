"""The list of paradigms. The commands, flags, buttons and the router model's choices are all made from it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from core.runtime.run import Outcome, Run


@dataclass(frozen=True)
class Paradigm:
    use_for: str  # what the router model is told of it
    uses_tools: bool = True
    plans: bool = False  # it calls the planner, which is shown a similar past plan and the `report` tool
    checks_answer: bool = False  # it checks and scores its own answer, so that is not done for it afterwards
    compared: bool = False  # /compare runs it
    shows_progress: bool = True  # Telegram shows its steps while it works


# Each name is a module of this folder, with an async function of the same name.
PARADIGMS = {
    "direct": Paradigm("chat, translation or explanation, with no tool", uses_tools=False, shows_progress=False),
    "react": Paradigm("one or two tool uses, such as a sum or a look-up", compared=True),
    "plan": Paradigm("three or more steps, or several look-ups to combine", plans=True, compared=True),
    "reflect": Paradigm("writing, code or exact output that is worth revising", checks_answer=True, compared=True),
    "deep": Paradigm("research followed by a polished piece", plans=True, checks_answer=True),
}
RECIPE = "recipe"  # the mode of a run that repeats saved steps, which only /run starts
RUN_MODES = (*PARADIGMS, RECIPE)  # that a stored run may have
MODES = ("auto", *PARADIGMS)
PLANNING_MODES = tuple(name for name, paradigm in PARADIGMS.items() if paradigm.plans)
COMPARED = tuple(name for name, paradigm in PARADIGMS.items() if paradigm.compared)
WITH_PROGRESS = (*(name for name, paradigm in PARADIGMS.items() if paradigm.shows_progress), RECIPE)


def load_paradigm(name: str) -> Callable[["Run"], Awaitable["Outcome"]]:
    """Import a paradigm's function. Front ends need only the names, and start faster without it."""
    function: Callable[[Run], Awaitable[Outcome]] = getattr(import_module(f"core.paradigms.{name}"), name)
    return function
