"""Text from tools, files, pages and forwards is data. This decides what a run that has read some may no longer do."""

import json

from core.checks.citations import addresses
from core.domain.events import Answered, Prepared
from core.domain.messages import Json
from core.domain.trajectory import Trajectory
from core.tools.registry import traits_of


def needs_approval(trajectory: Trajectory, tool: str, arguments: Json) -> bool:
    """Whether the requester has to approve this call."""
    traits = traits_of(tool)
    if not (traits.lasting or traits.opens_url) or not trajectory.untrusted_texts():
        return False
    return traits.lasting or not _is_known(trajectory, str(next(iter(arguments.values()), "")))


def _is_known(trajectory: Trajectory, address: str) -> bool:
    """An address that the model made up, or added to, could carry the chat's data out."""
    request, wanted = trajectory.record.request, _bare(address)
    typed = [request.text, *(answered.text for answered in trajectory.all(Answered))]
    read = [request.quote]
    for context in trajectory.all(Prepared):
        typed += [context.instructions, *(turn.request for turn in context.history)]
        typed += [lesson.text for lesson in context.lessons if lesson.source != "reflection"]
        read += [*(turn.answer for turn in context.history), *(file.text for file in context.files)]
    for use in trajectory.tool_uses():
        echoed = wanted in json.dumps(use.started.arguments, ensure_ascii=False)
        if use.finished and use.finished.outside and not traits_of(use.started.tool).runs_sql and not echoed:
            read.append(use.finished.output)
    known = {_bare(found) for text in (*typed, *read) if wanted in text for found in addresses(text)}
    return wanted in known or any(wanted in text for text in typed)  # people leave out https://


def _bare(address: str) -> str:
    return address.strip().partition("#")[0].removeprefix("https://").removeprefix("http://").rstrip("/")
