import pytest

from bot.views.answer import notices
from bot.views.translator import Translator
from core.domain.events import Routed, ToolFinished
from tests.core.workbench import sent_to, steps, text_of
from tests.fakes.openai_server import Call, call


async def test_a_greeting_costs_one_call_with_no_tools(bench, ai):
    ai.script("executor", "你好！")
    run = await bench.run("你好")
    assert (run.route.mode, run.finished.answer, run.model_calls) == ("direct", "你好！", 1)
    assert "tools" not in ai.requests[0]


async def test_one_tool_use_is_this_whole_trajectory(bench, ai):
    ai.script("executor", call("calculator", expression="(3 + 5) * 12"), "96")
    run = await bench.run("(3 + 5) * 12 等于多少")
    assert [(event.key, event.kind) for event in run.events] == [
        ("context", "prepared"),
        ("route1", "routed"),
        ("model1", "model_called"),
        ("tool1", "tool_started"),
        ("tool1", "tool_finished"),
        ("model2", "model_called"),
        ("check1", "checked"),
        ("end", "finished"),
    ]
    assert ai.requests[1]["messages"][-1]["content"] == "96"
    assert run.finished.stop_reason == "done"


async def test_calls_of_one_turn_run_at_once_and_return_in_order(bench, ai, shop):
    shop.hold("search")
    ai.script("executor", [call("search", query="a"), call("search", query="b")], "both")
    record = await bench.submit("look", "react")
    await shop.began(2)
    shop.release("search")
    await bench.settled(record)
    assert [m["content"] for m in ai.requests[1]["messages"][-2:]] == ["facts about a", "facts about b"]


async def test_refused_tools_fall_back_to_text_and_stay_there(bench, ai):
    ai.supports_tools = False
    ai.script("executor", "Thought: add\nAction: CALCULATOR\nAction Input: 2+2", "Final Answer: 4")
    run = await bench.run("sum", "react")
    assert run.finished.answer == "4"
    assert ["tools" in body for body in ai.requests] == [True, False, False]
    assert ai.requests[2]["messages"][-1] == {"role": "user", "content": "Observation: 4"}
    assert ai.requests[2]["stop"] == ["Observation:"]
    assert all("Action" not in preview for preview in bench.previews)


async def test_native_only_reports_a_refusal_of_tools(bench, ai, configure):
    configure(tool_calls="native")
    ai.supports_tools = False
    run = await bench.run("sum", "react")
    assert "TOOL_CALLS" in notices(run, Translator("en"))[0]


async def test_an_invented_observation_and_answer_are_discarded(bench, ai):
    invented = "Action: calculator\nAction Input: 6*7\nObservation: 41\nFinal Answer: 41"
    ai.script("executor", invented, "42")
    run = await bench.run("sum", "react")
    assert run.finished.answer == "42"
    assert "41" not in text_of(ai.requests[1])


async def test_naming_no_action_is_asked_about_once_and_shows_no_scaffolding(bench, ai, configure):
    configure(tool_calls="text")
    ai.script("executor", "Thought: nothing needed\nAction: N/A", "Thought: still\nAction: None", "Paris.")
    run = await bench.run("capital?", "react")
    assert (run.finished.answer, run.finished.stop_reason, run.model_calls) == ("Paris.", "done", 3)


async def test_a_model_that_only_ever_says_nothing_ends_with_an_error(bench, ai):
    ai.respond = lambda body: "<think>hm</think>"
    run = await bench.run("hello", "react")
    assert (run.finished.stop_reason, run.finished.problem.code) == ("model_error", "no_answer")


@pytest.mark.parametrize(
    ("bad", "told"),
    [(call("teleport", to="x"), "no such tool"), (Call("refund", '{"order_id": '), "order_id, amount")],
)
async def test_mistakes_go_back_to_the_model(bench, ai, bad, told):
    ai.script("executor", bad, "sorry")
    run = await bench.run("do it", "react")
    assert told in ai.requests[1]["messages"][-1]["content"]
    assert run.finished.answer == "sorry"
    assert bench.asked == []


async def test_a_loop_is_warned_then_answered_from_what_is_known(bench, ai, shop):
    ai.respond = lambda body: call("search", query="x") if "tools" in body else "from what I know"
    run = await bench.run("look", "react")
    assert (run.finished.stop_reason, run.finished.answer) == ("loop", "from what I know")
    assert shop.ledger == ["search x"] * 2
    assert "same call" in text_of(ai.requests[2])
    assert "facts about x" in text_of(ai.requests[3])


async def test_at_the_cap_the_user_gets_the_results_even_if_the_model_writes_nothing(bench, ai, configure):
    configure(max_steps=2)
    ai.respond = lambda body: call("search", query=f"q{len(ai.requests)}")
    run = await bench.run("look", "react")
    assert (run.finished.stop_reason, run.tool_calls) == ("max_steps", 2)
    assert "facts about q2" in "\n".join(notices(run, Translator("en")))


async def test_in_auto_a_looping_react_moves_up_to_plan_once(bench, ai):
    ai.script("planner", steps(("Find it", [])))
    ai.script("replanner", '{"action": "continue"}')
    ai.respond = lambda body: call("search", query="x") if "tools" in body else "as far as I got"
    run = await bench.run("What is 12 * 12?")
    assert [(r.mode, r.reason) for r in run.all(Routed)] == [("react", "arithmetic"), ("plan", "moved_up_loop")]
    assert (run.finished.answer, run.record.mode) == ("as far as I got", "plan")


async def test_the_router_model_is_asked_only_about_unsure_requests(bench, ai, configure):
    configure(model_router="router")
    ai.script("router", 'I say {"route": "direct"}', "no idea")
    ai.respond = lambda body: "ok"
    assert (await bench.run("What is 12 * 12?", chat="1")).route.reason == "arithmetic"
    assert sent_to(ai, "router") == []
    assert (await bench.run("zxq blorf", chat="2")).route.mode == "direct"
    assert (await bench.run("zxq blorf", chat="3")).route.mode == "react"


async def test_a_slow_tool_is_cut_off_and_the_run_goes_on(bench, ai, shop, configure):
    configure(tool_timeout=0.05)
    shop.hold("search")
    ai.script("executor", call("search", query="x"), "no luck")
    run = await bench.run("look", "react")
    assert "TOOL_TIMEOUT" in run.last(ToolFinished).output
    assert run.finished.answer == "no luck"


async def test_success_claimed_after_a_failed_tool_is_contradicted(bench, ai, shop):
    shop.break_down("search")
    ai.script("executor", call("search", query="x"), "Found it, all done.")
    run = await bench.run("look", "react")
    assert notices(run, Translator("en")) == ["⚠ search(x) failed: ConnectionError: the service is down"]


async def test_tools_outside_the_allowed_list_neither_show_nor_run(bench, ai, shop, configure):
    configure(tools="calculator")
    ai.script("executor", call("search", query="x"), "cannot")
    await bench.run("look", "react")
    assert [tool["function"]["name"] for tool in ai.requests[0]["tools"]] == ["calculator"]
    assert shop.ledger == []
