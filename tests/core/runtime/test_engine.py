import asyncio
import random
import sqlite3

import pytest

from bot.settings import SettingsError
from core.domain.events import ModelCalled, ToolFinished
from core.domain.messages import Message, ToolCall
from core.models.tokens import estimate_prompt
from core.models.window import fit
from core.runtime import engine
from core.runtime.engine import Declined
from tests.core.workbench import steps, text_of
from tests.fakes.openai_server import Fail, Raw, call, chunk


def search_then_answer(body):
    last = body["messages"][-1]
    return last["content"] if last["role"] == "tool" else call("search", query=last["content"])


async def test_runs_are_concurrent_across_chats_and_queued_within_one(bench, ai, shop):
    shop.hold("search")
    ai.respond = search_then_answer
    records = [await bench.submit(text, "react", chat) for text, chat in [("a1", "a"), ("a2", "a"), ("b1", "b")]]
    await shop.began(2)
    assert sorted(shop.ledger) == ["search a1", "search b1"]
    shop.release("search")
    assert [(await bench.settled(r)).finished.answer for r in records] == [
        f"facts about {q}" for q in ("a1", "a2", "b1")
    ]


async def test_a_full_queue_and_an_oversized_request_are_declined(bench, ai, shop, monkeypatch):
    monkeypatch.setattr(engine, "MAX_QUEUED", 2)
    shop.hold("search")
    ai.respond = search_then_answer
    for text in "ab":
        await bench.submit(text, "react")
    with pytest.raises(Declined, match="queue_full"):
        await bench.submit("c")
    with pytest.raises(Declined, match="too_long"):
        await bench.submit("字" * 50_000, chat="2")


async def test_one_origin_starts_one_run(bench, ai):
    ai.script("executor", "once")
    assert (await bench.run("hi", origin="u7")).record.id == (await bench.run("hi", origin="u7")).record.id


async def test_stop_cancels_the_model_call_and_the_queue_goes_on(bench, ai):
    ai.script("executor", Raw(chunk(content="so far"), end="hang"), "second")
    streaming = asyncio.Event()
    bench.preview = lambda trajectory, text: streaming.set()
    first, second, third = [await bench.submit(text, "direct") for text in "abc"]
    await asyncio.wait_for(streaming.wait(), 20)
    await bench.engine.stop(third.id)
    await bench.engine.stop(first.id)
    await asyncio.wait_for(ai.abandoned.wait(), 20)
    endings = [(await bench.settled(record)).finished.stop_reason for record in (first, second, third)]
    assert (endings, sorted(bench.concluded)) == (["stopped", "done", "stopped"], [1, 2, 3])


async def test_one_budget_covers_parallel_steps(bench, ai, configure):
    configure(max_model_calls=4)
    ai.script("planner", steps(*((f"Step {n}", []) for n in range(6))))
    ai.respond = lambda body: "result"
    run = await bench.run("go", "plan")
    assert (run.finished.stop_reason, len(ai.requests)) == ("budget", 4)


async def test_a_run_ends_when_its_time_is_up(bench, ai, shop, configure):
    configure(run_timeout=0.2)
    shop.hold("search")
    ai.respond = search_then_answer
    assert (await bench.run("go", "react")).finished.problem.setting == "RUN_TIMEOUT"


@pytest.mark.parametrize("cap", [{"daily_tokens": 5}, {"daily_cost": 0.00001, "model_prices": "executor=2/8"}])
async def test_daily_caps_are_per_user_across_chats_and_restarts(bench, ai, configure, cap):
    configure(**cap)
    ai.respond = lambda body: "hello"
    assert (await bench.run("hi", user="u")).finished.stop_reason == "done"
    await bench.restart()
    assert (await bench.run("hi", user="u", chat="2")).finished.problem.setting == next(iter(cap)).upper()
    assert (await bench.run("hi", user="v")).finished.stop_reason == "done"


async def test_a_run_that_keeps_crashing_the_process_is_given_up(bench, ai, shop):
    shop.hold("search")
    ai.respond = search_then_answer
    record = await bench.submit("go", "react")
    for life in range(1, engine.MAX_CRASHES + 1):
        await shop.began(life)
        await bench.engine.close()
        await bench.store.runs.set_status(record.id, "running")  # as a kill leaves it
        await bench.restart()
    assert (await bench.settled(record)).finished.problem.code == "crashes"


async def test_the_fallback_model_answers_in_an_outage(bench, ai, configure):
    configure(model_fallback="spare")
    ai.script("executor", Fail(402, "no credit"))
    ai.script("spare", "from the spare")
    run = await bench.run("hi")
    assert (run.finished.answer, run.last(ModelCalled).model) == ("from the spare", "spare")


async def test_an_unknown_model_names_the_setting_that_it_came_from(bench, ai):
    ai.script("planner", Fail(404, "The model `planner` does not exist", "model_not_found"))
    assert (await bench.run("go", "plan")).finished.problem.setting == "MODEL_PLANNER"


@pytest.mark.parametrize(("window", "protocol"), [(16_000, "native"), (128_000, "native"), (16_000, "text")])
async def test_large_results_are_stored_whole_and_passed_as_excerpts(bench, ai, configure, window, protocol):
    configure(context_tokens=window, tool_calls=protocol)
    ai.context_tokens = 16_000
    dumps = [f'Action: dump\nAction Input: {{"size": 80000, "letter": "{letter}"}}' for letter in "xy字"]
    ai.script("executor", *dumps, "summary")
    run = await bench.run("the task itself", "react")
    assert run.finished.answer == "summary"
    assert all(len(result.output) > 80_000 for result in run.all(ToolFinished))
    assert all("the task itself" in text_of(body) for body in ai.requests)
    assert text_of(ai.requests[-1]).count("characters left out") == 3


async def test_each_message_is_stored_once_and_every_prompt_can_be_rebuilt(bench, ai):
    ai.script("executor", *(call("search", query=str(n)) for n in range(4)), "done")
    run = await bench.run("go", "react")
    calls = run.all(ModelCalled)
    assert sum(len(one.new_messages) for one in calls) == len(calls[-1].prompt)
    assert [m.text for m in run.prompt(calls[-1])] == [m["content"] or "" for m in ai.requests[-1]["messages"]]


def test_fitting_never_loses_the_task_or_parts_a_call_from_its_result():
    chance = random.Random(11)
    for _ in range(200):
        messages = [Message("system", "rules")]
        for _ in range(chance.randint(0, 5)):
            messages += [Message(role, "旧" * chance.randint(1, 900), "history") for role in ("user", "assistant")]
        messages.append(Message("user", "the task"))
        for turn in range(chance.randint(0, 8)):
            calls = tuple(ToolCall("t", {}, f"{turn}-{n}") for n in range(chance.randint(1, 3)))
            messages.append(Message("assistant", "", "work", calls))
            messages += [Message("tool", "r" * chance.randint(0, 30_000), "result", call_id=one.id) for one in calls]
        room = chance.randint(500, 8000)
        kept = fit(messages, room)
        assert estimate_prompt(kept) <= room
        assert Message("user", "the task") in kept
        assert kept[1].role == "user"
        assert [one.id for m in kept for one in m.calls] == [m.call_id for m in kept if m.role == "tool"]


async def test_a_refused_key_names_the_setting_in_use(bench, ai, configure):
    configure(openai_base_url="", taotoken_base_url=ai.url, taotoken_api_key=ai.key)
    ai.script("executor", Fail(401, "bad key"))
    assert (await bench.run("hi")).finished.problem.setting == "TAOTOKEN_API_KEY"


async def test_a_run_that_cannot_be_stored_holds_up_no_other_and_ends_later(bench, ai, monkeypatch):
    monkeypatch.setattr(engine, "RETRY_PAUSE", 0.01)
    ai.respond = lambda body: "hello"
    both = asyncio.Event()

    async def conclude(trajectory):
        if trajectory.record.id == 1 and not bench.concluded:
            raise OSError("disk full")
        bench.concluded.append(trajectory.record.id)
        if len(bench.concluded) == 2:
            both.set()

    bench.conclude = conclude
    for text in "ab":
        await bench.submit(text, "direct")
    await asyncio.wait_for(both.wait(), 30)
    assert (bench.concluded, len(ai.requests)) == ([2, 1], 2)


async def test_a_passing_storage_error_delays_a_run_and_does_not_end_it(bench, ai, monkeypatch):
    monkeypatch.setattr(engine, "RETRY_PAUSE", 0.01)
    ai.script("executor", "hello")

    async def fail_once(trajectory, event):
        if isinstance(event, ModelCalled):
            raise sqlite3.OperationalError("database is locked")

    bench.on_event = fail_once
    assert (await bench.run("hi", "direct")).finished.answer == "hello"


async def test_a_fault_in_showing_a_run_does_not_keep_it_open(bench, ai):
    ai.script("executor", "hello")

    async def conclude(trajectory):
        raise KeyError("view")

    bench.conclude = conclude
    assert (await bench.run("hi", "direct")).record.status == "finished"


async def test_a_tool_that_panics_is_a_failed_call(bench, ai, configure, tmp_path):
    source = 'from core import tool\n@tool\ndef parse() -> str:\n    "Parse."\n    raise BaseException("panic")\n'
    (tmp_path / "panic.py").write_text(source)
    configure(tool_files=tmp_path / "panic.py")
    ai.script("executor", call("parse"), "It broke.")
    run = await bench.run("go", "react")
    assert (run.last(ToolFinished).outcome, run.finished.answer) == ("failed", "It broke.")


async def test_house_rules_count_against_the_window(bench, configure, tmp_path):
    (tmp_path / "rules.md").write_text("规" * 1500, encoding="utf-8")
    configure(instructions_file=tmp_path / "rules.md", context_tokens=2000)
    with pytest.raises(SettingsError, match=r"INSTRUCTIONS_FILE.*CONTEXT_TOKENS"):
        await bench.start()
    configure(context_tokens=6000)
    with pytest.raises(Declined, match="too_long"):
        await bench.submit("问" * 2600)
