"""Steering in each paradigm: which calls are told, what is done again, and what comes too late."""

import json

import pytest

from core.domain.events import ModelCalled, Steered, ToolFinished, ToolStarted
from core.domain.records import FileOwner
from core.files.upload import store_upload
from tests.core.paradigms.test_table_report import ORDERS, WEEKLY
from tests.core.workbench import Workbench, sent_to, steps, text_of, verdict
from tests.fakes.openai_server import call


def replies(bench, ai, text, during, **scripts):
    """Give each model its replies, and steer run 1 while request number `during` is in flight."""

    async def respond(body):
        if len(ai.requests) == during:
            assert await bench.engine.steering.add(1, Steered(text), None)
        return scripts[body["model"]].pop(0)

    ai.respond = respond


def steer_after_first_tool(bench, text):
    async def steer(trajectory, event):
        if isinstance(event, ToolFinished) and not trajectory.all(Steered):
            await bench.engine.steering.add(1, Steered(text), None)

    bench.on_event = steer


async def about_orders(bench, text):
    await bench.start()
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "orders.csv", ORDERS.encode())
    return await bench.run(text, files=("orders.csv",))


async def test_steering_is_the_user_s_own_word_and_stays_in_the_conversation(bench, ai):
    executor = [call("search", query="tea"), "Tea fits the budget of $4,870.", "Welcome."]
    replies(bench, ai, "My budget is $4,870", 1, executor=executor)
    run = await bench.run("Look up tea", "react")
    assert [message["role"] for message in ai.requests[1]["messages"]] == ["system", "user", "assistant", "tool"]
    assert "$4,870" in ai.requests[1]["messages"][1]["content"]
    assert (run.model_calls, run.finished.unverified, run.late_steers()) == (2, [], [])
    assert not await bench.engine.steering.add(1, Steered("too late"), None)

    await bench.run("Thanks", "direct")
    assert ai.requests[-1]["messages"][1]["content"].startswith("Look up tea\n\nMy budget is $4,870\n")


async def test_parallel_steps_the_replanner_and_the_writer_are_told(bench, ai):
    planner, replanner = [steps(("Find A", []), ("Find B", []))], [json.dumps({"action": "continue"})]
    replies(bench, ai, "in euros", 1, planner=planner, replanner=replanner, executor=["a", "b", "Done."])
    run = await bench.run("Compare A and B", "plan")
    assert [text_of(body).count("in euros") for body in ai.requests] == [0, 1, 1, 1, 1]
    assert run.finished.answer == "Done."


async def test_a_draft_that_never_saw_the_steering_is_written_again_under_its_limits(bench, ai):
    long = "Tea is a warm drink that many people enjoy."
    scripts = {"executor": ["Tea is warm.", long], "reflector": ["Write more."], "evaluator": [verdict(9)]}
    replies(bench, ai, "Use at least 8 words", 1, **scripts)
    run = await bench.run("Describe tea in at most 4 words", "reflect")
    assert (run.finished.answer, run.finished.stop_reason, run.late_steers()) == (long, "done", [])


async def test_a_passed_draft_is_revised_if_only_the_evaluator_saw_the_steering(bench, ai):
    replies(bench, ai, "Mention milk", 1, executor=["Tea.", "Tea with milk."], evaluator=[verdict(10), verdict(8)])
    assert (await bench.run("Describe tea", "reflect")).finished.answer == "Tea with milk."
    assert all("Mention milk" in text_of(body) for body in sent_to(ai, "evaluator"))


@pytest.mark.parametrize(("text", "total"), [("leave out refunds", "5,300"), ("only South", "1,900")])
async def test_a_small_model_s_report_is_made_again(bench, ai, configure, text, total):
    configure(model_profile="small")
    ai.respond = lambda body: json.dumps({"only": ["South"]}) if body["model"] == "planner" else "Fine."
    steer_after_first_tool(bench, text)
    run = await about_orders(bench, WEEKLY)
    (report,) = run.reports()
    assert total in report.text.split("|")[0] and "6,000" not in run.finished.answer and not run.late_steers()


async def test_a_small_model_s_query_is_written_again(bench, ai, configure):
    configure(model_profile="small")
    query = "SELECT sum(revenue) AS total FROM orders"
    replies(bench, ai, "only south", 1, executor=[query, f"{query} WHERE region = 'South'", "It is 3,900."])
    run = await about_orders(bench, "What is the total revenue?")
    assert "only south" in text_of(ai.requests[1]) and "South" in run.last(ToolStarted).arguments["query"]
    assert (run.finished.answer, run.late_steers()) == ("It is 3,900.", [])


@pytest.mark.parametrize("killed_in", ["conclude", "finish", None])
async def test_steering_during_the_last_call_runs_next_and_once(bench, ai, killed_in):
    async def kill(*_):
        raise OSError("killed")

    replies(bench, ai, "in French", 1, executor=["Hello.", "Bonjour."])
    await bench.start()
    if killed_in == "conclude":
        bench.conclude = kill
    elif killed_in:
        bench.store.runs.finish = kill
    record = await bench.submit("Greet me", "direct")
    if killed_in:
        await bench.engine._chat_tasks["1"]
        await bench.close()
        bench.conclude = Workbench().conclude
        await bench.start()
    assert (await bench.settled(record)).needs_follow_up()
    following = await bench.settled(await bench.store.runs.get(2))
    assert [m.text for m in following.prompt(following.last(ModelCalled))][1:3] == ["Greet me", "Hello."]
    assert (following.record.request.text, following.finished.answer) == ("in French", "Bonjour.")
    assert await bench.store.runs.get(3) is None
