import asyncio

import pytest

from bot.views.answer import notices
from bot.views.translator import Translator
from core.domain.events import Answered, Reflected, ToolFinished
from core.runtime import engine
from tests.core.workbench import steps, text_of, verdict
from tests.fakes.openai_server import call

REFUND = call("refund", order_id="A1", amount=20)


async def test_an_effect_waits_for_approval_without_holding_up_its_chat(bench, ai, shop):
    ai.script("executor", REFUND, "hello", "refunded")
    run = await bench.run("refund", "react")
    assert (bench.asked[0].arguments, bench.asked[0].of_owner) == ({"order_id": "A1", "amount": 20}, True)
    assert (await bench.run("hi", "direct")).finished.answer == "hello"
    assert shop.ledger == []
    await bench.restart()
    run = await bench.reply(run, "approved")
    assert (shop.ledger, run.finished.answer, run.last(Answered).by) == (["refund A1 20"], "refunded", "owner")
    assert not await bench.engine.answer(bench.asked[0].wait, Answered("approved"))


async def test_a_rejection_ends_the_run_before_the_model_can_claim_anything(bench, ai, shop):
    ai.script("executor", REFUND)
    run = await bench.reply(await bench.run("refund", "react"), "rejected")
    assert (run.finished.stop_reason, shop.ledger) == ("rejected", [])


async def test_an_approval_expires(bench, ai, shop, configure):
    configure(wait_timeout=1e-6)
    ai.script("executor", REFUND)
    run = await bench.run("refund", "react")
    assert not await bench.engine.answer(bench.asked[0].wait, Answered("approved"))
    assert ((await bench.settled(run.record)).finished.problem.code, shop.ledger) == ("wait_expired", [])


async def test_the_same_effect_runs_once_across_parallel_calls_attempts_and_retries(bench, ai, shop):
    respelled = call("REFUND", amount="20.0", order_id="A1")
    ai.script("executor", [REFUND, respelled], "done", respelled, "done again", REFUND, "done once more")
    ai.script("evaluator", verdict(3), verdict(9))
    ai.script("reflector", "Be kinder.")
    run = await bench.reply(await bench.run("refund", "reflect"), "approved")
    retry = await bench.run("refund", "react", retry_of=run.record.id)
    assert (shop.ledger, len(bench.asked)) == (["refund A1 20"], 1)
    assert retry.last(ToolFinished).output == "refunded 20 for A1"


async def test_the_same_effect_runs_once_across_replans(bench, ai, shop):
    step = ("Refund", [], "refund", {"order_id": "A1", "amount": 20})
    ai.script("planner", steps(step, ("Check", [1])))
    ai.script("replanner", f'{{"action": "adjust", "steps": {steps(("Refund it again", *step[1:]))}}}')
    ai.script("executor", "final")
    run = await bench.reply(await bench.run("refund", "plan"), "approved")
    assert (shop.ledger, run.tool_calls) == (["refund A1 20"], 2)


async def test_an_approval_covers_only_its_own_arguments(bench, ai, shop):
    ai.script("executor", REFUND, call("refund", order_id="A1", amount=2000))
    run = await bench.reply(await bench.run("refund", "react"), "approved")
    assert (shop.ledger, run.record.status, bench.asked[1].arguments["amount"]) == (["refund A1 20"], "waiting", 2000)


async def test_a_tool_that_changed_during_the_wait_makes_the_run_stale(bench, ai, shop):
    ai.script("executor", REFUND)
    run = await bench.run("refund", "react")
    await bench.close()
    shop.file.write_text(shop.file.read_text().replace("amount: float", "amount: float, fee: int = 5"))
    await bench.start()
    assert ((await bench.settled(run.record)).finished.stop_reason, shop.ledger) == ("stale", [])


async def begin_refund(bench, ai, shop):
    shop.hold("refund")
    ai.script("executor", REFUND, "All done!")
    run = await bench.run("refund", "react")
    await bench.engine.answer(bench.asked[0].wait, Answered("approved"))
    await shop.began()
    return run.record


async def test_an_effect_cut_off_by_a_restart_is_reported_and_not_repeated(bench, ai, shop):
    record = await begin_refund(bench, ai, shop)
    await bench.restart()
    run = await bench.settled(record)
    assert (run.finished.stop_reason, len(shop.ledger)) == ("tool_failure", 1)
    assert "refund(A1, 20.0): outcome unknown" in notices(run, Translator("en"))[0]


async def test_an_effect_cut_off_by_stop_is_reported(bench, ai, shop):
    record = await begin_refund(bench, ai, shop)
    await bench.engine.stop(record.id)
    assert "outcome unknown" in "".join(notices(await bench.settled(record), Translator("en")))


async def test_an_effect_that_times_out_has_an_unknown_outcome(bench, ai, shop, configure):
    configure(tool_timeout=0.2)
    run = await bench.settled(await begin_refund(bench, ai, shop))
    assert run.last(ToolFinished).outcome == "unknown"


async def test_an_answer_given_while_a_sibling_still_works_is_not_lost(bench, ai, shop):
    shop.hold("search")
    ai.script("executor", [call("ask_user", question="Which?"), call("search", query="x")], "thanks")
    record = await bench.submit("go", "react")
    async with asyncio.timeout(20):
        while not bench.asked:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    await bench.engine.answer(bench.asked[0].wait, Answered("replied", "the red one"))
    shop.release("search")
    assert (await bench.settled(record)).finished.answer == "thanks"
    assert ai.requests[1]["messages"][-2]["content"] == "the red one"


async def test_handing_over_ends_the_run_with_the_summary(bench, ai):
    ai.script("executor", call("hand_over", summary="Wants a manager"))
    finished = (await bench.run("help", "react")).finished
    assert (finished.stop_reason, finished.problem.detail) == ("handed_over", "Wants a manager")


async def test_an_unattended_run_has_no_effects_and_asks_nobody(bench, ai, shop):
    ai.script("executor", [REFUND, call("ask_user", question="?")], "cannot")
    assert (await bench.run("refund", "react", attended=False)).finished.answer == "cannot"
    assert (shop.ledger, bench.asked) == ([], [])


async def test_a_draft_from_before_an_effect_is_never_the_answer(bench, ai, shop):
    ai.script("executor", "Nothing was refunded.", REFUND, "Refunded.", "Refunded, sorry.")
    ai.script("evaluator", verdict(6, "Untrue."), verdict(4, "Curt."), verdict(3, "Odd."))
    ai.script("reflector", "Make the refund.", "Be kind.")
    run = await bench.reply(await bench.run("refund", "reflect"), "approved")
    assert (run.finished.answer, run.finished.stop_reason) == ("Refunded.", "not_passed")
    assert "refunded 20 for A1" in text_of(ai.requests[-2])
    assert notices(run, Translator("en"))[1:] == [
        "⚠ What it lacks: Curt.",
        "Actions completed in this run:",
        "• refund(A1, 20.0) → refunded 20 for A1",
    ]


async def test_an_outage_teaches_nothing_in_later_attempts_either(bench, ai, shop):
    shop.break_down("refund")
    ai.script("executor", REFUND, "It failed.", "Sorry, it failed.", "So sorry.")
    ai.script("evaluator", verdict(3), verdict(4), verdict(5))
    ai.script("reflector", "Never refund.", "Never refund.")
    run = await bench.reply(await bench.run("refund", "reflect"), "approved")
    assert [reflected.lesson for reflected in run.all(Reflected)] == [None, None]


async def test_a_long_answer_reaches_the_next_attempt_whole(bench, ai):
    pasted = "".join(f"第{number}条：七天内可以退换。" for number in range(80))
    ai.script("executor", call("ask_user", question="Paste it"), "rough", "better")
    ai.script("evaluator", verdict(3), verdict(9))
    ai.script("reflector", "Translate all of it.")
    await bench.reply(await bench.run("translate", "reflect"), "replied", pasted)
    assert all(pasted in text_of(body) for body in ai.requests[-2:])


async def test_no_second_question_follows_one_that_expired(bench, ai, configure):
    configure(wait_timeout=1e-6)
    ai.script("executor", [call("ask_user", question="Size?"), call("ask_user", question="Colour?")])
    run = await bench.run("order a shirt", "react")
    await bench.engine.expire()
    assert ((await bench.settled(run.record)).finished.stop_reason, len(bench.asked)) == ("timeout", 1)


async def test_a_draft_is_not_sent_when_a_later_effect_was_never_approved(bench, ai, shop):
    ai.script("executor", "I have refunded it.", REFUND)
    ai.script("evaluator", verdict(2))
    ai.script("reflector", "Call the tool.")
    run = await bench.run("refund", "reflect")
    await bench.engine.stop(run.record.id)
    assert ((await bench.settled(run.record)).finished.answer, shop.ledger) == ("", [])


async def test_a_plan_that_takes_over_knows_the_answers_and_effects_so_far(bench, ai, shop, configure):
    configure(max_steps=2)
    ai.script("executor", call("ask_user", question="Which order?"), REFUND, "checked", "All done.")
    ai.script("planner", steps(("Check the refund", [])))
    run = await bench.reply(await bench.run("What is 12 * 12?"), "replied", "the blue kettle")
    assert (await bench.reply(run, "approved")).finished.answer == "All done."
    for body in ai.requests[2:]:
        assert all(known in text_of(body) for known in ("Which order?", "the blue kettle", "refunded 20 for A1"))


async def test_two_questions_in_one_turn_are_asked_one_after_the_other(bench, ai):
    ai.script("executor", [call("ask_user", question="Size?"), call("ask_user", question="Colour?")], "Ordered.")
    run = await bench.run("order a shirt", "react")
    for count in (1, 2):
        await bench.restart()
        await bench.settled(run.record)
        assert len(bench.asked) == count
        run = await bench.reply(run, "replied", {"Size?": "large", "Colour?": "red"}[bench.asked[-1].text])
    assert [message["content"] for message in ai.requests[-1]["messages"][-2:]] == ["large", "red"]


async def test_one_person_cannot_pile_up_waiting_runs(bench, ai, shop, monkeypatch):
    monkeypatch.setattr(engine, "MAX_WAITING", 1)
    ai.script("executor", REFUND, "hello")
    await bench.run("refund", "react")
    with pytest.raises(engine.Declined, match="many_waiting"):
        await bench.submit("refund again")
    assert (await bench.run("hi", "direct", user="2")).finished.answer == "hello"
