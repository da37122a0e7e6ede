"""Deep: a plan collects the facts, then the answer is drafted, judged and revised."""

from collections.abc import Sequence
from dataclasses import replace

from core.domain.events import Routed, ToolFinished
from core.domain.messages import Message
from core.paradigms.messages import findings_messages, record_commitments, result_messages, write_answer
from core.paradigms.plan import answer_from_plan, end_with_report, execute_plan
from core.paradigms.plan_state import PlanState
from core.paradigms.planner import step_messages
from core.paradigms.react import react
from core.paradigms.reflect import refine, reflect
from core.prompts import prompt_message
from core.routing.patterns import any_of
from core.runtime.run import Outcome, Run
from core.tools.registry import traits_of

SAYS_MISSING = any_of(r"""miss(?:ing|es|ed)|lack\w*|omi[ts]\w+|absent|incomplete|le(?:aves?|ft) out|out of date|outdated
    (?:not|n't|never|fails? to) (?:\w+ )?(?:includ|cover|mention|giv|found|provid|address|list)\w*
    only covers|covers only
    no (?:\w+ )?(?:data|figures?|information|sources?|results?|numbers?|evidence)|unsupported|not supported
    (?:re-?)?(?:search|quer|fetch|run|retriev|verif)\w*|look(?:ed)? (?:\w+ )?up|find
    缺|漏|不全|不完整|过时|[没未]有?(?:提|包[含括]|给出|涉及|覆盖|列|找到|数据)|补[充上全]|搜|查""")


async def deep(run: Run) -> Outcome:
    plan_state = await execute_plan(run)
    if plan_state is None:
        await run.record(Routed("reflect", "no_usable_plan"))
        return await reflect(run)
    if outcome := await end_with_report(run, plan_state):
        return outcome
    return await refine(run, Drafts(plan_state).write)


class Drafts:
    """Writes each draft from the plan's results, and from those that earlier revisions added."""

    def __init__(self, plan_state: PlanState) -> None:
        self._plan_state = plan_state
        self._added: list[ToolFinished] = []

    async def write(self, run: Run, feedback: Sequence[Message], critique: str) -> Outcome:
        if run.tools and SAYS_MISSING.search(critique.lower()):
            outcome = await self._revise_with_tools(run, feedback)
            self._added += outcome.results
        elif self._added:
            outcome = Outcome(await write_answer(run, [*self._findings(run), *feedback], preview=False))
        else:
            return await answer_from_plan(run, self._plan_state, feedback, preview=False)
        results = self._results()
        if not self._plan_state.steps_in("done") and all(result.outcome != "ok" for result in results):
            return Outcome(outcome.answer, "tool_failure", results)
        return replace(outcome, results=results)

    async def _revise_with_tools(self, run: Run, feedback: Sequence[Message]) -> Outcome:
        """Tools that have changed something are withheld, so that no effect is repeated in other words."""
        record_commitments(run, Outcome("", results=self._results()))
        used = {result.tool for result in self._results() if result.outcome != "invalid"}
        spent = {name for name in used if run.is_effect(name) or traits_of(name).lasting}
        run.tools = tuple(tool for tool in run.tools if tool.name not in spent)
        run.more_tools = tuple(tool for tool in run.more_tools if tool.name not in spent)
        notes = [*self._findings(run), prompt_message("executor", "fetch_missing"), *feedback]
        return await react(run, notes, preview=False)

    def _results(self) -> tuple[ToolFinished, ...]:
        return (*self._plan_state.results, *self._added)

    def _findings(self, run: Run) -> list[Message]:
        steps = step_messages(run, self._plan_state, self._plan_state.steps)
        return findings_messages([*steps, *result_messages(run, self._added)])
