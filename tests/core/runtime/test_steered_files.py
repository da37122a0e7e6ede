"""Steering and standing facts in the paths that code leads: reports, queries, summaries and questions."""

import pytest

from core.domain.events import ToolStarted
from core.domain.records import FileOwner, NewLesson
from core.files.upload import store_upload
from core.memory.lesson_merging import add_lesson
from tests.bot.telegram.test_recipes import WEEK2
from tests.core.paradigms.test_documents import FIRMS, REPORT, store
from tests.core.runtime.test_steering import replies, steer_after_first_tool
from tests.core.workbench import text_of
from tests.fakes.openai_server import call


async def with_refunds_excluded(bench, text, mode="auto"):
    await bench.start()
    await add_lesson(bench.store.lessons, NewLesson("1", "1", "told", "sales exclude refunded orders"))
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "week.csv", WEEK2.encode())
    return await bench.run(text, mode, files=("week.csv",))


async def test_steering_overrules_a_fact_in_a_report(bench, ai):
    replies(bench, ai, "include refunds this time", 1, executor=[call("report", table="week"), "Fine."])
    run = await with_refunds_excluded(bench, "Write the weekly sales report", "react")
    assert "Amount: 2,970" in run.finished.answer


async def test_steering_overrules_a_fact_in_a_small_model_s_query(bench, ai, configure):
    configure(model_profile="small")
    query = "SELECT sum(amount) AS total FROM week"
    replies(bench, ai, "include refunds", 1, executor=[query, query, "It is 2,970."])
    run = await with_refunds_excluded(bench, "What is the total amount?")
    assert (run.last(ToolStarted).arguments["query"], run.finished.answer) == (query, "It is 2,970.")


@pytest.mark.parametrize("profile", ["small", "large"])
async def test_later_notes_of_a_summary_are_steered_and_a_large_model_s_have_the_facts(bench, ai, configure, profile):
    configure(model_profile=profile, context_tokens=8000)
    replies(bench, ai, "only the deadlines", 1, executor=["Noted."] * 20)
    await store(bench, "r.pdf", REPORT)
    await add_lesson(bench.store.lessons, NewLesson("1", "1", "told", "I run the canteen"))
    run = await bench.run("Summarise the whole thing")
    first, *later = map(text_of, ai.requests)
    assert len(later) > 2 and all("only the deadlines" in text for text in later) and not run.late_steers()
    assert "canteen" in later[-1] and ("canteen" in first) == (profile == "large")


async def test_a_small_model_s_question_about_documents_takes_steering(bench, ai, configure):
    configure(model_profile="small", context_tokens=8000)
    ai.respond = lambda body: "Ludlow."
    await store(bench, "firms.pdf", FIRMS)
    steer_after_first_tool(bench, "I meant the Lark kettle")
    run = await bench.run("In which town is the maker of the Wren toaster based?")
    assert "I meant the Lark kettle" in text_of(ai.requests[0]) and not run.late_steers()


async def test_late_steering_in_a_group_keeps_its_speaker(bench, ai):
    replies(bench, ai, "in French", 1, executor=["Hello.", "Bonjour."])
    await bench.run("Greet me", "direct", chat="-5", user="7", name="Ann", in_group=True)
    assert '[From "Ann"] in French' in text_of(ai.requests[1])
