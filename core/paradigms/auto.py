"""Choosing the paradigm: the one asked for, or by heuristics that state their reason."""

from core.domain.events import Precedent, Routed
from core.domain.messages import Message
from core.models.parsing.structured import read_route
from core.models.schemas import route_schema
from core.paradigms.messages import record_commitments, request_text, role_prefix, trimmable, user_message
from core.paradigms.plan import plan
from core.paradigms.react import ensure_answer, react_loop
from core.paradigms.reflect import grade
from core.paradigms.registry import PARADIGMS, paradigm
from core.paradigms.repair import repair_figures
from core.paradigms.table_question import answer_from_table
from core.paradigms.table_tasks import is_table_question, is_table_report
from core.prompts import prompt_text
from core.routing import Route, route
from core.runtime.run import Outcome, Run


async def run_request(run: Run) -> Outcome:
    # Recorded, so that newer heuristics cannot send a resumed run another way.
    routed = await run.decide_once("route", Routed, _choose)
    run.task_kind = routed.task
    if routed.mode == "react" and routed.task == "table_question":
        outcome = await answer_from_table(run)
    elif run.request.mode == "auto" and routed.mode == "react":
        outcome = await _react_or_move_up(run)
    else:
        outcome = await paradigm(routed.mode)(run)
    if routed.mode in ("reflect", "deep"):
        return outcome
    outcome = await repair_figures(run, outcome)
    if run.request.comparison and outcome.answer and not run.request.expected:
        await grade(run.scope("graded"), outcome)
    return outcome


async def _choose(run: Run) -> Routed:
    previous = next(((turn.request, turn.mode) for turn in reversed(run.context.history)), None)
    readable = [file.name for file in run.context.files if file.kind != "picture"]
    sent = [name for name in readable if name in run.request.files]
    guess = route(run.request.text, previous=previous, files=sent, stored=readable)
    kind = guess.reason
    if is_table_report(run):
        guess, kind = Route("deep", "data_report"), "table_report"
    elif is_table_question(run, guess):
        guess, kind = Route("react", "table_question"), "table_question"
    if run.request.mode != "auto":
        return Routed(run.request.mode, "chosen", task=kind)
    if (past := run.context.preferred) and past.mode != guess.mode and _may_follow(past, guess):
        return Routed(past.mode, past.why, past.run, kind)
    if not guess.sure and run.context.router_model:
        opening = role_prefix(run, "router", Message("system", prompt_text("router", "system")))
        reply = await run.ask_role("router", [*opening, trimmable(request_text(run))], schema=route_schema(PARADIGMS))
        if mode := read_route(reply):
            return Routed(mode, "router_model", task=kind)
    return Routed(guess.mode, guess.reason, task=kind)


def _may_follow(past: Precedent, guess: Route) -> bool:
    """Only the user's own choice takes the tools away from a request that clearly needs them."""
    if guess.reason == "for_later":
        return False
    return past.why == "switched" or past.mode != "direct" or not guess.sure or guess.mode == "reflect"


async def _react_or_move_up(run: Run) -> Outcome:
    outcome = await react_loop(run, [user_message(request_text(run))], preview=True)
    if outcome.stop_reason == "done":
        return await ensure_answer(run, outcome)
    await run.record(Routed("plan", f"moved_up_{outcome.stop_reason}"))
    record_commitments(run, outcome)
    return await plan(run.scope("moved-up"))
