"""A second upload, with a small model: the report, the prompt and the tools."""

import pytest

from core.domain.events import ToolFinished, ToolStarted
from core.domain.records import FileOwner
from core.files.upload import store_upload
from tests.command import ROOT
from tests.fakes.openai_server import call


async def upload(bench, name, example):
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), name, (ROOT / "examples" / example).read_bytes())


@pytest.mark.parametrize(
    ("suffix", "names", "requests", "headline"),
    [
        ("", ["sales.csv", "export.csv"], ["Sales report", "leave out refunds", "Compare with last week"], "$10,028"),
        ("_zh", ["销售.csv", "销售.csv"], ["写周报", "去掉退款", "和上周比"], "¥50,140"),
    ],
)
async def test_the_comparison_keeps_the_correction(bench, ai, configure, suffix, names, requests, headline):
    configure(model_profile="small")
    ai.respond = lambda body: "{}"
    await bench.start()
    await upload(bench, names[0], f"orders_week1{suffix}.csv")
    await bench.run(requests[0], files=(names[0],))
    await bench.run(requests[1])
    await upload(bench, names[1], f"orders_week2{suffix}.csv")
    run = await bench.run(requests[2])
    assert run.last(ToolStarted).arguments["table"] == names[1].removesuffix(".csv")
    assert headline in run.finished.answer and "14.2%" in run.finished.answer and run.finished.unverified == []


async def test_a_run_keeps_the_version_that_it_was_asked_about(bench, ai):
    ai.script("executor", "Fine.")
    await bench.start()
    await upload(bench, "a.csv", "orders_week1.csv")
    run = await bench.run("hi", "direct")
    await upload(bench, "a.csv", "orders_week2.csv")
    [then], [now] = await bench.store.files.of("1", run.record.id), await bench.store.files.of("1")
    assert (then.contents.tables[0].rows, now.contents.tables[0].rows) == (70, 78)


async def test_python_gets_a_querys_rows_and_its_result_is_file_data(bench, ai):
    await bench.start()
    await upload(bench, "orders.csv", "orders_week1.csv")
    code = "print(len(rows), sum(row['amount'] * 0.5 for row in rows), rows[0]['date'].weekday())"
    calls = [
        call("python", code=code, query="FROM orders"),
        call("python", code="len(rows)", query="FROM range(50001)"),
        call(
            "python",
            code="len(rows)",
            query="SELECT range, 'x' || range AS b, "
            + ", ".join(f"{n}.5 AS c{n}" for n in range(8))
            + " FROM range(50000)",
        ),
        call("python", code="1 + 1"),
    ]
    ai.script("executor", *calls, "Done.")
    summed, refused, largest, plain = (await bench.run("Use Python", "react")).all(ToolFinished)
    assert (summed.output, summed.outside, plain.outside) == ("70 4699.0 0", True, False)
    assert "50001 rows" in refused.output and "No code was run" in refused.output and largest.output == "50000"


async def test_python_has_no_query_in_a_chat_without_tables(bench, ai):
    ai.script("executor", "Fine.")
    await bench.start()
    await bench.run("Use Python", "react")
    [python] = [tool["function"] for tool in ai.requests[0]["tools"] if tool["function"]["name"] == "python"]
    assert list(python["parameters"]["properties"]) == ["code"] and "rows" not in python["description"]
