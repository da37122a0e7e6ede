"""Decides which tool calls need approval once a run has read untrusted text: files, pages, results and forwards."""

import json

from core.checks.citations import addresses
from core.domain.events import Answered, Prepared, Steered
from core.domain.messages import Json
from core.domain.trajectory import Trajectory
from core.tools.registry import traits_of
from core.tools.toolbox import cued_tools


def needs_approval(trajectory: Trajectory, tool: str, arguments: Json) -> bool:
    if tool == "remember" and _is_unasked_after_reading(trajectory):
        return True
    traits = traits_of(tool)
    if not (traits.lasting or traits.opens_url) or not trajectory.untrusted_texts():
        return False
    return traits.lasting or not _is_known(trajectory, str(next(iter(arguments.values()), "")))


def _is_unasked_after_reading(trajectory: Trajectory) -> bool:
    """Whether nobody asked to remember anything, while an earlier answer or the summary may repeat untrusted text."""
    context = trajectory.last(Prepared)
    if context is None or not (context.summary or any(turn.used_tools for turn in context.history)):
        return False
    said = [trajectory.record.request.text, *(steer.text for steer in trajectory.all(Steered))]
    return not any("remember" in cued_tools(text) for text in said)


def _is_known(trajectory: Trajectory, address: str) -> bool:
    """Whether a person typed the address or the run read it. One that the model made up could leak the chat's data."""
    wanted = _bare(address)
    if any(wanted in text for text in _typed_texts(trajectory)):  # people leave out https://
        return True
    texts = [trajectory.record.request.quote]
    for context in trajectory.all(Prepared):
        texts += [turn.answer for turn in context.history] + [file.text for file in context.files]
    for use in trajectory.tool_uses():
        # The model can make a result hold any address, by passing it as an argument or by building it in SQL.
        echoed = wanted in json.dumps(use.started.arguments, ensure_ascii=False)
        traits = traits_of(use.started.tool)
        if use.finished and use.finished.outside and not (echoed or traits.runs_sql or traits.reads_context):
            texts.append(use.finished.output)
    return any(wanted in map(_bare, addresses(text)) for text in texts if wanted in text)


def _typed_texts(trajectory: Trajectory) -> list[str]:
    request = trajectory.record.request
    texts = [request.text, *(answered.text for answered in trajectory.all(Answered))]
    texts += [steer.text for steer in trajectory.all(Steered)]
    # An earlier run has opened these very addresses, so opening them again leaks nothing.
    saved = list(request.recipe.recipe.calls if request.recipe else ())
    saved += [look_up.call for look_up in request.watch.look_ups] if request.watch else []
    texts += [str(value) for call in saved if traits_of(call.tool).opens_url for value in call.arguments.values()]
    for context in trajectory.all(Prepared):
        texts += [context.instructions, *(turn.request for turn in context.history)]
        texts += [lesson.text for lesson in context.facts + context.lessons if lesson.source != "reflection"]
    return texts


def _bare(address: str) -> str:
    return address.strip().partition("#")[0].removeprefix("https://").removeprefix("http://").rstrip("/")
