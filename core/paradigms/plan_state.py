"""A plan's steps as a graph. Code, not the model, decides what is valid, ready or blocked."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from core.domain.events import Step, StepChanged, StepState, ToolFinished
from core.models.parsing.structured import RawStep

MAX_STEPS = 8
VAGUE = re.compile(
    r"(think|reflect|consider|ponder)( (about|over|on|through))?( (it|this|that|the (problem|question|task|request)))?"
    r"( (over|through|carefully|more|step by step))?"
    r"|(understand|read|analy[sz]e) (it|this|the (problem|question|task|request))"
    r"|start|begin|done|finish|end|n/?a|none|todo"
    r"|(先|再)?(仔细|认真|好好)?(想|思考|考虑|理解|分析|想想|想一想)(一下)?(这个)?(问题|需求|任务|题意)?|开始|完成|结束|无|",
    re.IGNORECASE,
)


class InvalidPlan(Exception):
    """Says what is wrong, in words for the planner."""


def build_steps(raw: Sequence[RawStep] | None, settled: Sequence[Step] = (), usable: Sequence[int] = ()) -> list[Step]:
    """Number and check new steps. They follow the `settled` ones, and may depend on the `usable` among those."""
    if raw is None:
        raise InvalidPlan("it is not a JSON list of steps")
    # What a reference to each id stands for: a step, or for a dropped one, whatever it depended on.
    meaning = {str(step.id): [step.id] if step.id in usable else [] for step in settled}
    repeats = {step.text: step.id for step in settled if step.id in usable}
    first = max((step.id for step in settled), default=0) + 1
    kept: list[RawStep] = []
    for position, step in enumerate(raw, first):
        if step.step in repeats:
            stands_for = [repeats[step.step]]
        elif VAGUE.fullmatch(step.step.strip(" \n.。…!！")):
            stands_for = [number for name in step.depends_on or () for number in meaning.get(name, [])]
        else:
            stands_for = [first + len(kept)]
            kept.append(step)
        meaning[step.id or str(position)] = stands_for
    if not 0 < len(kept) <= MAX_STEPS:
        raise InvalidPlan(f"it needs 1 to {MAX_STEPS} concrete steps")

    steps = []
    for number, step in enumerate(kept, first):
        if unknown := [name for name in step.depends_on or () if name not in meaning]:
            raise InvalidPlan(f"a step depends on {unknown[0]}, which does not exist")
        named = {needed for name in step.depends_on or () for needed in meaning[name]}
        needs = {*usable, *range(first, number)} if step.depends_on is None else named
        steps.append(Step(number, step.step, step.tool_hint, tuple(sorted(needs)), step.arguments))
    try:
        TopologicalSorter({step.id: step.depends_on for step in steps}).prepare()
    except CycleError:
        raise InvalidPlan("its steps depend on each other in a circle") from None
    return steps


def as_json(steps: Sequence[Step]) -> str:
    listed = [{"id": s.id, "step": s.text, "tool_hint": s.tool, "depends_on": s.depends_on} for s in steps]
    return json.dumps(listed, ensure_ascii=False)


@dataclass
class PlanState:
    """A plan under way."""

    steps: list[Step]
    version: int = 1
    changes: dict[int, StepChanged] = field(default_factory=dict)
    results: list[ToolFinished] = field(default_factory=list)

    def state(self, step: int) -> StepState:
        return self.changes[step].state if step in self.changes else "pending"

    def steps_in(self, *states: StepState) -> list[Step]:
        return [step for step in self.steps if self.state(step.id) in states]

    def ready(self) -> list[Step]:
        return [step for step in self.steps_in("pending") if all(self.state(n) == "done" for n in step.depends_on)]

    def newly_blocked(self) -> list[Step]:
        pending = self.steps_in("pending")
        return [step for step in pending if any(self.state(n) in ("failed", "blocked") for n in step.depends_on)]

    def kept_steps(self) -> tuple[list[Step], list[int]]:
        """What a new version keeps: the steps that ran, and the ids of those with a result to build on."""
        return self.steps_in("done", "failed"), [step.id for step in self.steps_in("done")]

    def revise(self, steps: Sequence[Step]) -> None:
        """Replace the unfinished steps."""
        kept = self.steps_in("done", "failed")
        self.changes = {step.id: self.changes[step.id] for step in kept}
        self.steps, self.version = [*kept, *steps], self.version + 1

    def line(self, step: Step) -> str:
        result = self.changes[step.id].result if step.id in self.changes else ""
        return f"{step.id}. [{self.state(step.id)}] {step.text}" + (f": {result}" if result else "")
