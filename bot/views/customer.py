"""Keeps the names of tools, arguments and settings out of what a model wrote for a customer."""

import re

from bot.views.translator import Translator
from core.domain.events import Prepared
from core.domain.trajectory import Trajectory
from core.text.words import name_in_words

CODE_NAME = re.compile(r"`?(?<![\w/=&?.@-])([A-Za-z][A-Za-z0-9_]*)(?![\w/=@])`?", re.ASCII)
SETTING = re.compile(r"\b[A-Z]+(?:_[A-Z]+)+\b")


def for_reader(text: str, trajectory: Trajectory, t: Translator) -> str:
    """Return the text, for a customer with the run's names from code, such as look_up_order, as ordinary words."""
    if not t.for_customer:
        return text
    names = {name for context in trajectory.all(Prepared) for name in context.tools}
    for use in trajectory.tool_uses():
        names.add(use.started.tool)
        if isinstance(use.started.arguments, dict):
            names.update(use.started.arguments)
        if use.finished and use.finished.outcome != "ok":
            names.update(SETTING.findall(use.finished.output))
    names = {name for name in names if " " in name_in_words(name)}
    return CODE_NAME.sub(lambda found: name_in_words(found[1]) if found[1] in names else found[0], text)
