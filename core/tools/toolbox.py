"""Which tools a request may use, and which of them the model is told about."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from core.ports import Request
from core.router import route
from core.tools.base import Tool
from core.tools.calculator import calculator
from core.tools.clock import clock_tool
from core.tools.people import ask_user, hand_over
from core.tools.registry import Registry
from core.tools.words import word_count

LOOK_UPS = {"calculator", "search", "current_time"}


class Toolbox:
    def __init__(
        self, search: Tool, own: Sequence[Tool] = (), allowed: Collection[str] | None = None, small_model: bool = False
    ) -> None:
        self._search, self._own, self._allowed = search, own, allowed
        self._sparing = small_model and allowed is None
        self.registry = lru_cache(maxsize=32)(self._registry)
        self.registry("UTC")  # an unknown name in `allowed` fails now, not in the first run

    def _registry(self, zone: str) -> Registry:
        built_in = [calculator, self._search, clock_tool(zone), word_count, ask_user, hand_over]
        return Registry([*built_in, *self._own], self._allowed)

    def find(self, name: str, request: Request) -> Tool | None:
        tool = self.registry(request.zone).find(name)
        return tool if tool and _applies(tool, request) else None

    def offered(self, request: Request) -> list[Tool]:
        hidden = self._distractions(request) if self._sparing else set()
        return [tool for tool in self.registry(request.zone) if _applies(tool, request) and tool.name not in hidden]

    def _distractions(self, request: Request) -> set[str]:
        """Each further tool costs a small model accuracy, and asked to write, it would search for the text instead."""
        own = {tool.name for tool in self._own}
        hidden = {word_count.name, hand_over.name} - own
        if own <= LOOK_UPS:  # it asks questions only where the owner's tools need them
            hidden.add(ask_user.name)
        return hidden | LOOK_UPS if route(request.text).mode == "reflect" else hidden


def _applies(tool: Tool, request: Request) -> bool:
    return request.attended or not (tool.effect or tool is ask_user or tool is hand_over)
