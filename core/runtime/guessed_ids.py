"""Finds an identifier, such as an order id, that a model left out of a call or made up."""

import re

from core.domain.events import Answered, Prepared, Steered, ToolFinished
from core.domain.messages import Json, ToolSpec
from core.domain.trajectory import Trajectory
from core.text.words import name_in_words
from core.tools.text_arguments import readings

IDENTIFIER = re.compile(r"\b(id|\w+ number|reference|email|phone)$")


def guessed_id(trajectory: Trajectory, spec: ToolSpec, given: Json | str, *, refused: bool) -> str | None:
    """Return the name of a required identifier that the run was never told. `refused`: the tool rejected the call."""
    names, required = list(spec.parameters.get("properties", {})), spec.parameters.get("required", [])
    try:
        arguments = readings(given, names, required, lambda _: True)[0]
    except ValueError:
        return None
    known = _bare(" ".join(_told(trajectory)))
    for name in required:
        if not IDENTIFIER.search(name_in_words(name)):
            continue
        value = str(arguments.get(name, ""))
        # A model also fills the place with words from the request, such as "my order".
        is_placeholder = refused and not re.search(r"[\d@]", value)
        if is_placeholder or _bare(value) not in known:
            return str(name)
    return None


def _told(trajectory: Trajectory) -> list[str]:
    request = trajectory.record.request
    texts = [request.text, request.quote, *(answered.text for answered in trajectory.all(Answered))]
    texts += [steered.text for steered in trajectory.all(Steered)]
    texts += [result.output for result in trajectory.all(ToolFinished) if result.outcome == "ok"]
    for context in trajectory.all(Prepared):
        texts += [context.instructions, context.summary]
        texts += [text for turn in context.history for text in (turn.request, turn.answer)]
        texts += [lesson.text for lesson in (*context.facts, *context.lessons)]
        texts += [file.text for file in context.files]
    return texts


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
