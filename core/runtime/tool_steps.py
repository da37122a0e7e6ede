"""Tool calls as journal steps: questions and approvals wait for a person, and an effect runs at most once."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from core.domain.errors import AskUser, Halt, HandOver, ToolError
from core.domain.events import Asked, Problem, ToolFinished, ToolStarted
from core.domain.messages import Json, ToolCall
from core.domain.records import ToolResult
from core.domain.step_keys import StepKey
from core.runtime.journal import Journal, digest
from core.runtime.untrusted import needs_approval
from core.tools.decorator import Tool, ToolContext
from core.tools.invoke import UNKNOWN_OUTCOME, invoke


class ToolSteps:
    def __init__(self, journal: Journal, offered: tuple[str, ...], *, small_model: bool) -> None:
        self._journal = journal
        self._services = journal.services
        self._record = journal.trajectory.record
        self._offered = offered
        self._small_model = small_model
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def call(self, key: StepKey, call: ToolCall, thought: str) -> ToolFinished:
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
        # Recorded, because what a parallel branch has read by now may differ in a replay.
        guarded = bound is not None and needs_approval(self._journal.trajectory, name, bound)
        intended = ToolStarted(name, arguments, thought, bool(tool and tool.effect), digest(name, arguments), guarded)
        started = await self._journal.record(key, intended, with_next=bool(tool and tool.traits.instant))
        if (started.digest, started.effect) != (intended.digest, intended.effect):
            raise Halt("stale")  # the tool changed while the run was away: an approval would go to other arguments
        outside = False
        if tool and bound is not None:
            result = await (self._once(tool, bound, started.digest) if tool.effect else self._run(started, tool, bound))
            outside = not tool.traits.trusted_output
        finished = ToolFinished(
            name, result.outcome, result.output, outside, result.sources, result.made, result.report
        )
        return await self._journal.record(key, finished)

    async def _run(self, started: ToolStarted, tool: Tool, arguments: Json) -> ToolResult:
        if started.guarded and not self._record.request.attended:
            return ToolResult("invalid", "This call needs the user's approval, and nobody is there to give it.")
        if started.guarded:
            async with self._locks[started.digest]:
                await self._approval(tool, arguments, started.digest, guard=True)
        try:
            return await self._invoke(tool, arguments, started.key)
        except AskUser as question:
            asked = Asked("question", question.text, question.options)
            answer = await self._journal.wait(StepKey(started.key).question(), asked)
            return ToolResult("ok", answer.text)
        except HandOver as hand_over:
            raise Halt("handed_over", Problem("handed_over", hand_over.summary)) from None

    async def _once(self, tool: Tool, arguments: Json, name: str) -> ToolResult:
        effects, family = self._services.store.effects, self._record.family
        async with self._locks[name]:
            if earlier := await effects.find(family, name):
                return _explained(earlier)
            await self._approval(tool, arguments, name)
            if not await effects.begin(family, name):
                return ToolResult("unknown", UNKNOWN_OUTCOME)
            result = await self._invoke(tool, arguments)
            await effects.end(family, name, result)
            return result

    async def _approval(self, tool: Tool, arguments: Json, name: str, *, guard: bool = False) -> None:
        """Keyed by the digest, so that it covers these arguments and no others."""
        of_owner = tool.approver == "owner" and not guard
        asked = Asked("approval", tool.name, arguments=arguments, of_owner=of_owner, guard=guard)
        await self._journal.wait(StepKey.for_approval(name), asked)

    async def _invoke(self, tool: Tool, arguments: Json, key: str = "") -> ToolResult:
        services, record = self._services, self._record
        context = ToolContext(
            services.store, record.request, services.tools.settings, record.id, self._small_model, key
        )
        return await invoke(tool, arguments, services.policy.tool_timeout, context)


async def settle_effects(journal: Journal) -> None:
    """Record what became of effects that were under way when the run ended."""
    for use in journal.trajectory.tool_uses():
        if use.finished or not use.started.effect:
            continue
        if found := await journal.services.store.effects.find(journal.trajectory.record.family, use.started.digest):
            result = _explained(found)
            await journal.record(
                StepKey(use.started.key), ToolFinished(use.started.tool, result.outcome, result.output)
            )


def _explained(result: ToolResult) -> ToolResult:
    return replace(result, output=UNKNOWN_OUTCOME) if result.outcome == "unknown" else result
