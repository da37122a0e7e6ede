"""Which tools a request may use, and which of them the model is told about."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from core.domain.events import FileKind
from core.domain.records import Request
from core.routing import route
from core.routing.instruction import read
from core.routing.patterns import LATER, LINK, REMEMBER
from core.routing.tables import asks_for_report
from core.tools.builtin.calculator import calculator
from core.tools.builtin.current_time import clock_tool
from core.tools.builtin.people import ask_user, hand_over
from core.tools.builtin.python import python
from core.tools.builtin.read_url import read_url_tool
from core.tools.builtin.remember import remember
from core.tools.builtin.report import report
from core.tools.builtin.schedule import schedule
from core.tools.builtin.search_documents import search_documents
from core.tools.builtin.tables import chart, send_file, sql
from core.tools.builtin.weather import weather_tool
from core.tools.builtin.word_count import word_count
from core.tools.decorator import Tool
from core.tools.mcp.servers import McpServers
from core.tools.registry import Registry

NEEDS: dict[Tool, FileKind] = {sql: "table", chart: "table", report: "table", search_documents: "document"}
LOOK_UPS = {"calculator", "search", "current_time"}
OWN_WORDS = {"calculator", "current_time", "word_count", "python", "ask_user", "remember", "schedule"}
# A small model hears of these only when the request points at them.
CUES = {
    "read_url": LINK,
    "weather": re.compile(r"weather|forecast|\brain|\bsnow|temperature|umbrella|天气|气温|下[雨雪]|带伞|降温"),
    "send_file": re.compile(r"\b(export|download|csv|xlsx|excel)\b|(as|in) a file|导出|下载|存成|发.{0,6}文件"),
    "remember": re.compile(f"{REMEMBER.pattern}|remember|记住", re.ASCII),
    "schedule": re.compile(f"{LATER.pattern}|remind|schedule|every (morning|week|[a-z]*day)|定时|每周[一二三四五六日]"),
    "chart": re.compile(r"\b(?:chart|plot|graph|diagram)s?\b|^draw\b|visuali[sz]|[图圖](?![书書])|画[一个出张]|可视化"),
    "python": re.compile(r"\b(run|execute)\b.{0,30}(python|code)|(运行|执行).{0,12}(python|代码)"),
}


class Toolbox:
    def __init__(self, search: Tool, own: Sequence[Tool] = (), allowed: Collection[str] | None = None) -> None:
        self.servers: McpServers | None = None
        self._own, self._allowed = own, allowed
        self._web = [search, read_url_tool(), weather_tool()]
        self._registries = lru_cache(maxsize=32)(self._registry)

    @property
    def names(self) -> list[str]:
        """Of the built-in tools and the owner's, allowed or not."""
        return [tool.name for tool in (*self._built_in("UTC"), *self._own)]

    async def ready(self) -> None:
        if self.servers:
            await self.servers.ready()

    def registry(self, zone: str) -> Registry:
        return self._registries(zone, self.servers.tools if self.servers else ())

    def find(self, name: str, request: Request) -> Tool | None:
        tool = self.registry(request.zone).find(name)
        return tool if tool and _applies(tool, request) else None

    def offered(self, request: Request, files: Collection[FileKind] = (), *, small_model: bool = False) -> list[Tool]:
        usable = [tool for tool in self.registry(request.zone) if tool not in NEEDS or NEEDS[tool] in files]
        hidden = self._distractions(request, files, usable) if small_model and self._allowed is None else set()
        if "table" in files and not _may_want_report(request, small_model):
            hidden.add("report")
        return [tool for tool in usable if _applies(tool, request) and tool.name not in hidden]

    def reads_untrusted(self, tool: Tool) -> bool:
        """Whether its results may hold a stranger's words."""
        return tool in self._own or tool.name not in OWN_WORDS

    def _built_in(self, zone: str) -> list[Tool]:
        everyday = [calculator, *self._web, clock_tool(zone), word_count, python]
        return [*everyday, sql, chart, report, send_file, search_documents, ask_user, hand_over, remember, schedule]

    def _registry(self, zone: str, served: tuple[Tool, ...]) -> Registry:
        # A server that is down may be the one with a tool that is allowed by name.
        return Registry([*self._built_in(zone), *served, *self._own], self._allowed, strict=self.servers is None)

    def _distractions(self, request: Request, files: Collection[FileKind], usable: Sequence[Tool]) -> set[str]:
        """Each further tool costs a small model accuracy, and asked to write, it would search for the text instead."""
        own = {tool.name for tool in self._own} | ({tool.name for tool in usable} - set(self.names))
        uncued = CUES.keys() - cued_tools(request.text)
        hidden = {word_count.name, hand_over.name, *uncued} - own
        if own <= LOOK_UPS:  # it asks questions only where the owner's tools need them
            hidden.add(ask_user.name)
        if files and request.files:
            return hidden | LOOK_UPS
        return hidden | LOOK_UPS if route(request.text).mode == "reflect" else hidden


def cued_tools(text: str) -> set[str]:
    """The tools that a request's words point at."""
    words = read(text).whole
    return {name for name, cue in CUES.items() if cue.search(words)}


def _may_want_report(request: Request, small_model: bool) -> bool:
    """A small model hears of `report` only when it is asked for one, and no model does for a greeting or a sum."""
    if asks_for_report(request.text, table_attached=bool(request.files)):
        return True
    if small_model:
        return request.mode in ("plan", "deep")
    return route(request.text).reason not in ("greeting", "arithmetic")


def _applies(tool: Tool, request: Request) -> bool:
    if (tool is remember and not (request.memory and request.learn)) or (tool is schedule and request.schedule):
        return False
    return request.attended or not (tool.effect or tool in (ask_user, hand_over, remember, schedule))
