"""Tool calls as journal steps: questions and approvals wait for a person, and an effect runs at most once."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from core.events import Asked, Problem, ToolFinished, ToolStarted
from core.journal import Journal, digest
from core.messages import Json, ToolCall
from core.ports import ToolResult
from core.signals import Halt
from core.tools.base import Tool, ToolError
from core.tools.invoke import UNKNOWN_OUTCOME, invoke
from core.tools.people import HandOver, Question


class ToolSteps:
    def __init__(self, journal: Journal, offered: tuple[str, ...]) -> None:
        self._journal = journal
        self._services = journal.services
        self._record = journal.trajectory.record
        self._offered = offered
        self._effect_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def call(self, key: str, call: ToolCall, thought: str) -> ToolFinished:
        if finished := self._journal.find(key, ToolFinished):
            return finished
        tool = self._services.tools.find(call.name, self._record.request)
        bound: Json | None = None
        try:
            if tool is None:
                raise ToolError(f"There is no such tool. The tools are: {', '.join(self._offered) or 'none'}.")
            bound = tool.bind(call.arguments)
        except ToolError as error:
            result = ToolResult("invalid", str(error))
        name, arguments = tool.name if tool else call.name, call.arguments if bound is None else bound
        intended = ToolStarted(name, arguments, thought, bool(tool and tool.effect), digest(name, arguments))
        started = await self._journal.record(key, intended)
        if (started.digest, started.effect) != (intended.digest, intended.effect):
            raise Halt("stale")  # the tool changed while the run was away: an approval would go to other arguments
        if tool and bound is not None:
            result = await (self._once(tool, bound, started.digest) if tool.effect else self._run(key, tool, bound))
        return await self._journal.record(key, ToolFinished(name, result.outcome, result.output))

    async def _run(self, key: str, tool: Tool, arguments: Json) -> ToolResult:
        try:
            return await invoke(tool, arguments, self._services.policy.tool_timeout)
        except Question as question:
            answer = await self._journal.wait(f"{key}/question", Asked("question", question.text, question.options))
            return ToolResult("ok", answer.text)
        except HandOver as hand_over:
            raise Halt("handed_over", Problem("handed_over", hand_over.summary)) from None

    async def _once(self, tool: Tool, arguments: Json, name: str) -> ToolResult:
        effects, family = self._services.store.effects, self._record.family
        async with self._effect_locks[name]:
            if earlier := await effects.find(family, name):
                return _explained(earlier)
            # Keyed by the digest, so the approval covers these arguments and no others.
            asked = Asked("approval", tool.name, arguments=arguments, of_owner=tool.approver == "owner")
            await self._journal.wait(f"approval-{name[:32]}", asked)
            if not await effects.begin(family, name):
                return ToolResult("unknown", UNKNOWN_OUTCOME)
            result = await invoke(tool, arguments, self._services.policy.tool_timeout)
            await effects.end(family, name, result)
            return result


async def settle_effects(journal: Journal) -> None:
    """Record what became of effects that were under way when the run ended."""
    for use in journal.trajectory.tool_uses():
        if use.finished or not use.started.effect:
            continue
        if found := await journal.services.store.effects.find(journal.trajectory.record.family, use.started.digest):
            result = _explained(found)
            await journal.record(use.started.key, ToolFinished(use.started.tool, result.outcome, result.output))


def _explained(result: ToolResult) -> ToolResult:
    return replace(result, output=UNKNOWN_OUTCOME) if result.outcome == "unknown" else result
