"""Choosing the paradigm: the one asked for, or by heuristics that state their reason."""

from collections.abc import Awaitable, Callable

from core.events import Precedent, Routed
from core.messages import Message
from core.models.shapes import read_route
from core.paradigms.briefing import Outcome, adviser_opening, carry_on, material, say, task
from core.paradigms.deep import deep
from core.paradigms.direct import direct
from core.paradigms.plan import plan
from core.paradigms.react import conclude, pursue, react
from core.paradigms.reflect import grade, reflect
from core.paradigms.repair import repaired
from core.prompts import wording
from core.router import Route, route
from core.run import Run

PARADIGMS: dict[str, Callable[[Run], Awaitable[Outcome]]] = {
    "direct": direct,
    "react": react,
    "plan": plan,
    "reflect": reflect,
    "deep": deep,
}


async def think(run: Run) -> Outcome:
    # Recorded, so that newer heuristics cannot send a resumed run another way.
    routed = await run.once("route", Routed, _choose)
    if run.request.mode == "auto" and routed.mode == "react":
        outcome = await _react_or_move_up(run)
    else:
        outcome = await PARADIGMS[routed.mode](run)
    if routed.mode in ("reflect", "deep"):
        return outcome
    outcome = await repaired(run, outcome)
    if run.request.comparison and outcome.answer and not run.request.expected:
        await grade(run.scope("graded"), outcome)
    return outcome


async def _choose(run: Run) -> Routed:
    previous = next(((turn.request, turn.mode) for turn in reversed(run.context.history)), None)
    readable = [file.name for file in run.context.files if file.kind != "picture"]
    sent = [name for name in readable if name in run.request.files]
    guess = route(run.request.text, previous=previous, files=sent, stored=readable)
    if run.request.mode != "auto":
        return Routed(run.request.mode, "chosen", task=guess.reason)
    if (past := run.context.preferred) and past.mode != guess.mode and _may_follow(past, guess):
        return Routed(past.mode, past.why, past.run, guess.reason)
    if not guess.sure and run.context.router_model:
        opening = adviser_opening(run, "router", Message("system", wording("router", "system")))
        if mode := read_route(await run.consult("router", [*opening, material(task(run))])):
            return Routed(mode, "router_model", task=guess.reason)
    return Routed(guess.mode, guess.reason, task=guess.reason)


def _may_follow(past: Precedent, guess: Route) -> bool:
    """Only the user's own choice takes the tools away from a request that clearly needs them."""
    if guess.reason == "for_later":
        return False
    return past.why == "switched" or past.mode != "direct" or not guess.sure or guess.mode == "reflect"


async def _react_or_move_up(run: Run) -> Outcome:
    outcome = await pursue(run, [say(task(run))], preview=True)
    if outcome.stop_reason == "done":
        return await conclude(run, outcome)
    await run.note(Routed("plan", f"moved_up_{outcome.stop_reason}"))
    carry_on(run, outcome)
    return await plan(run.scope("moved-up"))
