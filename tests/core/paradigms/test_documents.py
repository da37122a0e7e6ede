"""Requests about documents: pages, summaries of the whole, and a small model's questions."""

import asyncio
import re

import pytest

from bot.views.checks import footnotes
from bot.views.progress import card
from bot.views.translator import Translator
from core.domain.events import ModelCalled
from core.domain.files import Passage
from core.domain.records import Contents, FileOwner
from core.runtime.run import Run
from tests.core.workbench import sent_to, text_of, verdict

FILLER = "The committee met and discussed the budget at length. " * 14
REPORT = [Passage(f"{opening} {FILLER}", n) for n in range(1, 41) for opening in (f"Marker{n}x.", "Also.")]
FIRMS = [
    Passage("The Wren toaster is made by Brightwell Metals.", 1, "Wren toaster"),
    *(Passage(f"Maker {n} of a toaster is based in a town.", n, f"Shop {n}") for n in range(2, 8)),
    Passage("It has its seat in Ludlow.", 9, "Brightwell Metals"),
]
NOTE = [Passage("The door is teal. 门禁代码是 4417。")]


async def store(bench, name, passages):
    if bench.engine is None:
        await bench.start()
    contents = Contents("document", (), passages[-1].page, sum(len(each.text) for each in passages))
    await bench.store.files.add(FileOwner("1", 0, "1"), await bench.store.files.write(name, b"x"), contents, passages)


def pages_in(*bodies):
    return sorted({int(n) for body in bodies for n in re.findall(r"Marker(\d+)x", text_of(body))})


@pytest.fixture
def small(configure, ai):
    configure(model_profile="small", context_tokens=8000)
    ai.respond = lambda body: verdict(9) if body["model"] == "evaluator" else "Noted."


@pytest.mark.parametrize(("text", "files"), [("Summarise the whole thing", ("r.pdf",)), ("总结一下全文", ())])
async def test_a_summary_covers_every_page_and_then_page_3_is_given(bench, ai, small, text, files):
    await store(bench, "r.pdf", REPORT)
    run = await bench.run(text, files=files)
    *notes, last = ai.requests
    assert pages_in(*notes) == list(range(1, 41)) and "left out" not in "".join(map(text_of, ai.requests))
    assert text_of(last).count("]\nNoted.") == len(notes) and not pages_in(last)
    assert run.finished.answer == "Noted."
    assert card(run, Translator("en")).text.count("Reading") == 1
    assert footnotes(run, Translator("en"))[-1] == "• r.pdf, p. 1-40"

    await bench.run("Translate page 3")
    assert pages_in(ai.requests[-1]) == [3]


async def test_a_large_window_reads_it_whole_in_one_call(bench, ai, configure):
    configure(context_tokens=64_000)
    ai.script("executor", "A summary.")
    await store(bench, "r.pdf", REPORT)
    await bench.run("Summarise r.pdf")
    assert [pages_in(body) for body in ai.requests] == [list(range(1, 41))]


@pytest.mark.parametrize(
    ("text", "said"),
    [("Summarise the whole thing", "Not read: pages {}-40 of r.pdf"), ("总结全文", "r.pdf 第 {}-40 页")],
)
async def test_the_pages_beyond_the_budget_are_named(bench, ai, small, configure, text, said):
    configure(max_model_calls=4)
    await store(bench, "r.pdf", REPORT)
    run = await bench.run(text)
    assert (run.model_calls, run.finished.stop_reason, run.finished.unverified) == (4, "done", [])
    assert (
        run.finished.answer.startswith("Noted.") and said.format(pages_in(*ai.requests)[-1] + 1) in run.finished.answer
    )


async def test_a_daily_cap_still_leaves_the_notes(bench, ai, small, configure):
    configure(daily_tokens=1)
    await store(bench, "r.pdf", REPORT)
    answer = (await bench.run("Summarise it")).finished.answer
    last = pages_in(*ai.requests)[-1]
    assert answer.startswith(f"[r.pdf, p. 1-{last}]\nNoted.") and f"pages {last + 1}-40" in answer


async def test_a_run_that_is_short_of_time_answers_from_what_it_has_read(bench, ai, small, monkeypatch):
    monkeypatch.setattr(Run, "time_limit", 0)
    await store(bench, "r.pdf", REPORT)
    run = await bench.run("Read the whole document and list every deadline")
    assert run.model_calls == 2 and "-40 of r.pdf. This run had no time" in run.finished.answer


async def test_a_summary_resumes_where_it_was(bench, ai, small):
    reached = asyncio.Event()

    async def stall(trajectory, event):
        if isinstance(event, ModelCalled) and event.key == "notes/model3":
            reached.set()
            await asyncio.Event().wait()

    await store(bench, "r.pdf", REPORT)
    bench.on_event = stall
    record = await bench.submit("Summarise the whole thing")
    await asyncio.wait_for(reached.wait(), 60)
    bench.on_event = None
    await bench.restart()
    assert (await bench.settled(record)).finished.answer == "Noted."
    assert [page for body in ai.requests for page in pages_in(body)] == list(range(1, 41))


@pytest.mark.parametrize("mode", ["auto", "direct", "reflect"])
async def test_every_mode_sees_what_a_request_refers_to(bench, ai, small, mode):
    await store(bench, "r.pdf", REPORT)
    await store(bench, "note.txt", NOTE)
    for text, seen in [
        ("Translate page 3 of r.pdf", "Marker3x"),
        ("把 r.pdf 的最后一页翻译成中文", "Marker40x"),
        ("What door colour does my note give?", "teal" if mode != "reflect" else "note.txt"),
        ("我笔记里的门禁代码是什么？", "4417" if mode != "reflect" else "note.txt"),
    ]:
        ai.requests.clear()
        await bench.run(text, mode, conversation=False)
        assert seen in text_of(sent_to(ai, "executor")[0]), text


async def test_a_page_that_is_not_there_needs_no_model_and_too_many_are_named(bench, ai, small):
    await store(bench, "r.pdf", REPORT)
    run = await bench.run("Translate page 99")
    assert (run.finished.answer, run.model_calls) == ("r.pdf ends at page 40, so it has no page 99.", 0)
    run = await bench.run("Translate the whole document")
    assert f"pages {pages_in(ai.requests[-1])[-1] + 1}-40" in run.finished.answer
    run = await bench.run("Translate pages 2-30")
    assert f"pages {pages_in(ai.requests[-1])[-1] + 1}-30" in run.finished.answer


async def test_other_summaries_read_no_document(bench, ai, small):
    await store(bench, "r.pdf", REPORT)
    for text in (
        "Summarise the plot of Hamlet",
        "Summarise that",
        "Fix page 99 of my website",
        "总结一下我们的对话",
        "Summarise this: on page 3 we won",
    ):
        assert not (await bench.run(text)).tool_calls, text


async def test_a_question_takes_one_call_with_the_passage_that_another_leads_to(bench, ai, small):
    await store(bench, "firms.pdf", FIRMS)
    ai.script("executor", "Its seat is Ludlow.")
    run = await bench.run("In which town is the maker of the Wren toaster based?")
    assert (run.finished.answer, run.model_calls) == ("Its seat is Ludlow. [firms.pdf, p. 9]", 1)
    assert "Brightwell Metals: It has its seat in Ludlow." in text_of(ai.requests[0])


async def test_a_question_about_something_else_goes_to_the_tool_loop(bench, ai, small):
    await store(bench, "firms.pdf", FIRMS)
    run = await bench.run("Which town hosted the winter games?")
    assert "Action Input" in text_of(ai.requests[0]) and run.finished.answer == "Noted."
    assert footnotes(run, Translator("en")) == []
