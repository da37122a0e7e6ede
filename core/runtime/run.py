"""`Run`: everything that a paradigm can do with models, tools, memory and the user. Each call is a recorded step."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace

from core.checks.run_checks import inspect
from core.domain.errors import Halt
from core.domain.events import (
    Answered,
    Asked,
    Checked,
    Event,
    ModelCalled,
    Prepared,
    Reflected,
    Role,
    Steered,
    SteeringRead,
    StopReason,
    ToolFinished,
    ToolStarted,
    file_kinds,
)
from core.domain.messages import Json, Message, ToolCall, ToolSpec
from core.domain.records import NewLesson
from core.domain.step_keys import StepKey
from core.domain.trajectory import Trajectory
from core.memory.lesson_merging import add_lesson
from core.models.tool_protocol import Turn, read_reply, with_plain_examples
from core.runtime.branches import run_parallel
from core.runtime.file_context import file_contexts
from core.runtime.journal import E, Journal, digest
from core.runtime.model_steps import ModelSteps
from core.runtime.tool_steps import ToolSteps
from core.tools.registry import traits_of
from core.tools.selection import with_names
from core.tools.toolbox import offered_spec


@dataclass(frozen=True)
class Outcome:
    """What a paradigm returns."""

    answer: str
    stop_reason: StopReason = "done"
    results: tuple[ToolFinished, ...] = ()  # of the tools that it called


class Run:
    def __init__(self, journal: Journal, prepared: Prepared) -> None:
        self.request = journal.trajectory.record.request
        self.created = journal.trajectory.record.created
        self.context = prepared
        self.limits = prepared.limits
        self._journal = journal
        self.more_tools = self._specs(prepared.more_tools)  # left out for room, until `find_tools` finds them
        self.tools = tuple(
            with_names(spec, prepared.more_tools, self.limits.context_tokens) if spec.name == "find_tools" else spec
            for spec in self._specs(prepared.tools)
        )
        self.task_kind = ""  # the kind of request, once the router has read it
        self.updates: tuple[str, ...] = ()  # the user's answers and the effects so far, for later prompts
        self.steers: Sequence[Steered] = ()  # the steering that this part of the run has taken in
        self._models = ModelSteps(journal, prepared.limits)
        self._tools = ToolSteps(journal, prepared.tools, self.more_tools, small_model=self.is_small("executor"))
        self._scope = StepKey()
        self._counts: Counter[str] = Counter()

    def _specs(self, names: Sequence[str]) -> tuple[ToolSpec, ...]:
        found = (self._journal.services.tools.find(name, self.request) for name in names)
        kinds = file_kinds(self.context.files)
        return tuple(offered_spec(tool, kinds) for tool in found if tool)

    def scope(self, name: str) -> "Run":
        """Return a part of the run that numbers its own steps. Parallel branches each need one."""
        part = copy(self)
        part._scope, part._counts = self._scope.child(name), Counter()
        return part

    def _key(self, name: str) -> StepKey:
        self._counts[name] += 1
        return self._scope.child(name, self._counts[name])

    @property
    def trajectory(self) -> Trajectory:
        """The run's events. In a replay they include those of steps that the paradigm has not reached again."""
        return self._journal.trajectory

    @property
    def time_limit(self) -> float:
        """The seconds of work after which the run is ended."""
        return self._journal.services.run_timeout

    def can_call(self, tool: str) -> bool:
        """Whether the request may use the tool, even if no model was told of it."""
        return self._journal.services.tools.find(tool, self.request) is not None

    def is_effect(self, tool: str) -> bool:
        found = self._journal.services.tools.find(tool, self.request)
        return found is not None and found.effect

    def is_small(self, role: Role) -> bool:
        """Whether the role's model has the small profile, as recorded when the run began."""
        if self.context.small_roles is None:
            return self._journal.services.models.profile(role).is_small
        return role in self.context.small_roles

    async def executor_turn(
        self,
        messages: Sequence[Message],
        *,
        tools: bool = False,
        found: Sequence[ToolSpec] = (),
        preview: bool = False,
        schema: Json | None = None,
    ) -> Turn:
        """Call the executor model once. With `preview` the user sees an answer while it is being written.

        With `tools` it is offered the run's, those that it has `found`, and `read_more` if the prompt is cut.
        """
        key, offered = self._key("model"), (*self.tools, *found) if tools else ()
        gap_tools = self._specs(["read_more"]) if offered else ()
        if not offered and self.is_small("executor"):
            messages = with_plain_examples(messages, self.context.tools, self.request.text)
        steers = self.trajectory.all(Steered)
        called = await self._models.call(
            key, "executor", messages, tools=offered, gap_tools=gap_tools, preview=preview, schema=schema, steers=steers
        )
        self._note_steering(called)
        if called.reply is None:
            raise Halt("model_error", called.problem)
        names = (*self.context.tools, *self.context.more_tools, "read_more")
        return read_reply(called.reply, called.text_protocol, names, digest(key)[:9], offered=tools)

    async def ask_executor(
        self, messages: Sequence[Message], *, max_tokens: int, temperature: float | None = None
    ) -> Turn:
        """Call the executor with these messages and no list of tools. A call in the reply is still read.

        It gets only the steering that was taken in before: code leads these calls, and uses `read_steering`.
        """
        key = self._key("model")
        called = await self._models.call(
            key, "executor", messages, max_tokens=max_tokens, temperature=temperature, steers=self.steers
        )
        if called.reply is None:
            raise Halt("model_error", called.problem)
        return read_reply(called.reply, False, self.context.tools, digest(key)[:9])

    async def ask_role(
        self,
        role: Role,
        messages: Sequence[Message],
        *,
        schema: Json | None = None,
        max_tokens: int | None = None,
        steering: bool = True,
    ) -> str:
        """Return a role's reply, with no tools. A failed call gives "", except the planner's, which ends the run."""
        key, steers = self._key("model"), self.trajectory.all(Steered) if steering else []
        called = await self._models.call(key, role, messages, schema=schema, max_tokens=max_tokens, steers=steers)
        if steering:
            self._note_steering(called)
        if called.reply is None and role == "planner":
            raise Halt("model_error", called.problem)
        return called.reply.text if called.reply else ""

    async def read_steering(self) -> bool:
        """Take in the steering so far, and return whether any is new to this part of the run."""
        known = len(self.steers)
        read = SteeringRead(len(self.trajectory.all(Steered)))
        self._note_steering(await self._journal.record(self._key("steering"), read, with_next=True))
        return len(self.steers) > known

    def _note_steering(self, step: ModelCalled | SteeringRead) -> None:
        """Go by the recorded count: in a replay, the journal also holds steering that came after this step."""
        self.steers = self.trajectory.all(Steered)[: step.steers]

    async def find_steered_values(self) -> None:
        """Describe the files again if there is steering, so that the cell values that it mentions are found."""
        if not self.steers:
            return
        services, context = self._journal.services, self.context
        request = replace(self.request, text="\n".join([self.request.text, *(steer.text for steer in self.steers)]))

        async def describe(_: Run) -> Prepared:
            model, run = services.models.profile("executor"), self.trajectory.record.id
            files = await file_contexts(services.store.files, request, context.history, context.lessons, model, run)
            return replace(context, files=files)

        self.context = await self.decide_once("context", Prepared, describe)

    async def call_tools(self, calls: Sequence[ToolCall], thought: str = "") -> list[ToolFinished]:
        """Run tool calls at once; the results keep the order of the calls."""
        return await run_parallel([self._tools.call(self._key("tool"), call, thought) for call in calls])

    def call_behind(self, result: ToolFinished) -> ToolStarted | None:
        return self._journal.find(StepKey(result.key), ToolStarted)

    def commitments(self, results: Sequence[ToolFinished]) -> list[tuple[ToolStarted, ToolFinished]]:
        """Return the calls that cannot be taken back: questions that a person answered, and effects."""
        calls = ((self.call_behind(result), result) for result in results)
        made = ((started, result) for started, result in calls if started and result.outcome != "invalid")
        return [(started, result) for started, result in made if started.effect or traits_of(started.tool).asks_user]

    async def record(self, event: Event) -> None:
        await self._journal.record(self._key(event.kind), event)

    async def decide_once(self, name: str, kind: type[E], decide: Callable[["Run"], Awaitable[E]]) -> E:
        """Record the event that `decide` returns. A replay gets that event, and `decide` is not called again."""
        key = self._key(name)
        return self._journal.find(key, kind) or await self._journal.record(key, await decide(self.scope(key)))

    async def check(self, answer: str, attempt: int = 0) -> Checked:
        """Check the answer's figures or, given an attempt's number, run all the fixed checks on it."""
        return await self.decide_once("check", Checked, lambda _: inspect(self._journal.trajectory, answer, attempt))

    async def wait(self, asked: Asked) -> Answered:
        return await self._journal.wait(self._key("wait"), asked)

    async def save_reflection(self, reflection: str, *, keep: bool) -> Reflected:
        """Record a reflection and, with `keep`, store it as a lesson for later runs."""
        key, lesson = self._key("reflected"), None
        if reflected := self._journal.find(key, Reflected):
            return reflected
        trajectory, request = self._journal.trajectory, self.request
        if keep and request.memory and request.learn:
            new = NewLesson(
                request.chat, request.user, "reflection", reflection, request.text, trajectory.record.id, key
            )
            lesson = await add_lesson(self._journal.services.store.lessons, new, trajectory.untrusted_texts())
        return await self._journal.record(key, Reflected(reflection, lesson))

    async def mark_proven(self, reflected: Reflected) -> None:
        if reflected.lesson is not None:
            await self._journal.services.store.lessons.prove(reflected.lesson)
