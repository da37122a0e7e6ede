"""From a wish for a file to the file, with no model retyping its text."""

import asyncio
import io

import docx
import openpyxl
import pypdf
import pytest

from core.domain.events import ToolFinished
from core.domain.records import FileOwner
from core.files.upload import store_upload
from tests.core.paradigms.test_table_report import ADVICE, WEEKLY, ask
from tests.core.workbench import sent_to, steps, text_of, verdict
from tests.fakes.openai_server import Fail, call

BY_REGION, BY_STATUS = (f"SELECT {name}, sum(revenue) FROM orders GROUP BY 1" for name in ("region", "status"))


@pytest.fixture
def small(configure):
    configure(model_profile="small")


async def delivered(bench, run, suffix):
    """Return the name and the bytes of each delivered file of this type."""
    files = [await bench.store.files.get(file.file) for file, _ in run.generated_files(run.finished.answer)]
    return [(file.name, file.path.read_bytes()) for file in files if file.name.endswith(suffix)]


async def word_file(bench, run):
    """Return the one Word file's text and pictures."""
    ((_, data),) = await delivered(bench, run, ".docx")
    word = docx.Document(io.BytesIO(data))
    text = " ".join(word.element.xpath("//w:t/text()"))
    return text, {part.blob for part in word.part.package.image_parts}


async def charts(bench, run):
    return {data for _, data in await delivered(bench, run, ".png")}


async def test_a_small_model_only_comments_on_a_report_that_becomes_a_word_file(bench, ai, small):
    ai.script("executor", ADVICE)
    run = await ask(bench, "write a weekly report as a Word file")
    text, pictures = await word_file(bench, run)
    assert "6,000" in text and text.endswith(ADVICE) and len(pictures) == 2 and pictures == await charts(bench, run)
    assert (await delivered(bench, run, ".docx"))[0][0] == "Weekly report Mar 9–15 2026.docx"
    assert (run.model_calls, run.finished.stop_reason, run.finished.unverified) == (1, "done", [])


async def test_the_file_is_sent_even_if_the_model_fails(bench, ai, small):
    ai.script("executor", Fail(402, "no credit"))
    ((name, data),) = await delivered(bench, await ask(bench, "生成周报，导出PDF"), ".pdf")
    text = pypdf.PdfReader(io.BytesIO(data)).pages[0].extract_text()
    assert "周报" in name and "周报" in text and "6,000" in text


async def test_a_large_model_and_its_judge_are_told_that_the_file_is_made_for_them(bench, ai):
    ai.script("planner", steps(("Report", [], "report", {"table": "orders"})))
    ai.script("executor", ADVICE)
    ai.script("evaluator", verdict(9))
    run = await ask(bench, f"{WEEKLY} and send it as xlsx")
    ((_, data),) = await delivered(bench, run, ".xlsx")
    prose, *tables = openpyxl.load_workbook(io.BytesIO(data))
    assert (
        (ADVICE,) in prose.values and len(prose._images) == 2 and ("North", 4100) in [r[:2] for r in tables[0].values]
    )
    assert all("done for you" in text_of(sent_to(ai, role)[0]) for role in ("planner", "executor", "evaluator"))


async def test_follow_ups_send_the_same_report_with_no_model_call(bench, ai, small):
    ai.script("executor", ADVICE, "You are welcome.")
    report = await ask(bench, WEEKLY)
    for request in ("send that as a docx", "转成Word", "thanks", "Export the report to Word"):
        run = await bench.run(request)
        if request != "thanks":
            text, pictures = await word_file(bench, run)
            assert "6,000" in text and text.endswith(ADVICE) and pictures == await charts(bench, report)
            assert run.model_calls == 0 and "Word" in run.finished.answer


async def test_a_reply_picks_the_answer_and_no_other_chat_can(bench, ai):
    ai.script(
        "executor", "**Paris** is the capital.", "Rome.", call("send_file", name="a.md", source="last_answer"), "No."
    )
    await bench.run("Capital of France?", "direct")
    await bench.run("And of Italy?", "direct")
    ((_, page),) = await delivered(bench, await bench.run("as HTML", quote="Paris is the capital."), ".html")
    assert b"<strong>Paris</strong>" in page and b"Rome" not in page
    other = await bench.run("Send me your last answer as Markdown", "react", chat="2")
    assert "no such earlier answer" in other.last(ToolFinished).output


@pytest.mark.parametrize("given", [{"source": "report"}, {"content": f"# My report\n\n{ADVICE}"}])
async def test_a_models_own_file_holds_the_report_as_computed(bench, ai, given):
    ai.script("executor", call("report", table="orders"), call("send_file", name="week.docx", **given), ADVICE)
    text, pictures = await word_file(bench, await ask(bench, f"{WEEKLY} as a docx", "react"))
    assert (
        text.count("6,000") >= 1 and text.count("Weekly report") == 1 and text.endswith(ADVICE) and len(pictures) == 2
    )


async def test_a_file_gets_the_charts_of_the_winning_attempt_even_if_drawn_after_it(bench, ai):
    first = [call("send_file", name="a.docx", content="North leads."), call("chart", query=BY_REGION), "North leads."]
    ai.script("executor", *first, call("chart", query=BY_STATUS), "Most is paid.")
    ai.script("evaluator", verdict(6), verdict(2))
    ai.script("reflector", "Try by status.", "Try again.")
    run = await ask(bench, "Chart revenue, in a document", "reflect")
    _, pictures = await word_file(bench, run)
    assert run.finished.answer == "North leads." and len(pictures) == 1 and pictures == await charts(bench, run)


async def test_a_run_that_is_resumed_after_its_file_makes_no_second_one(bench, ai, small):
    made = asyncio.Event()

    async def pause(trajectory, event):
        if isinstance(event, ToolFinished) and event.tool == "send_file":
            made.set()
            await asyncio.Event().wait()

    ai.script("executor", "Tea is a drink. " * 20)
    bench.on_event = pause
    record = await bench.submit("Tell me about tea, as an HTML file", "direct")
    await made.wait()
    bench.on_event = None
    await bench.restart()
    run = await bench.settled(record)
    assert (run.tool_calls, len(await delivered(bench, run, ".html"))) == (1, 1)


async def test_no_file_is_made_where_the_owner_has_not_allowed_the_tool(bench, ai, configure):
    configure(tools="calculator")
    ai.script("executor", "Tea is a drink. " * 20)
    assert (await bench.run("Tell me about tea, as a PDF", "direct")).tool_calls == 0


async def test_a_corrected_report_comes_in_the_same_format_even_after_a_conversion(bench, ai, small):
    ai.script("executor", " ", " ")
    ai.script("planner", '{"leave_out": ["refunded"]}')
    await ask(bench, "send the weekly report as a docx")
    await bench.run("and as HTML")
    text, _ = await word_file(bench, await bench.run("leave out refunds"))
    assert "5,300" in text


async def test_a_file_has_the_names_and_amounts_that_the_chat_shortens(bench, ai, small):
    name = "United Kingdom of Great Britain and Northern Ireland"
    rows = f"country,revenue\n{name},3960123\n{name},1\nFrance,2390000\nFrance,5\n"
    ai.script("executor", " ")
    await bench.start()
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "sales.csv", rows.encode())
    run = await bench.run("Write a report as a docx", files=("sales.csv",))
    text, _ = await word_file(bench, run)
    assert f"| {name} |" not in run.finished.answer and f"Country Revenue Share {name} 3,960,124" in text


async def test_a_file_warns_of_a_figure_that_stayed_unverified(bench, ai):
    wrong = "North made 4,100 and the web shop made 7,777."
    written = call("send_file", name="regions.docx", content=wrong)
    ai.script("executor", call("sql", query=BY_REGION), written, wrong, wrong)
    run = await ask(bench, "Total the revenue by region", "react")
    assert (await word_file(bench, run))[0].endswith("does not confirm: 7,777") and run.finished.unverified == ["7,777"]
    later = await bench.run("send that as a docx")
    assert (await word_file(bench, later))[0].endswith("does not confirm: 7,777")


async def test_attaching_a_text_that_needed_no_tool_casts_no_doubt_on_its_figures(bench, ai):
    ai.respond = lambda _: "Our kettle costs $49.90, and we expect to sell 1,250 of them. " * 5
    run = await ask(bench, "Invent a sales pitch, as a Word file", "direct")
    assert "⚠" not in (await word_file(bench, run))[0] and run.finished.unverified == []


async def test_the_chat_and_the_attached_file_doubt_the_same_figures(bench, ai):
    ai.respond = lambda _: "建议补货，预计能多卖 7,777 件。"
    ai.script("executor", call("report", table="orders"))
    run = await ask(bench, "生成周报，导出Word", "react")
    assert ("(!)" in (await word_file(bench, run))[0]) == bool(run.finished.unverified)
