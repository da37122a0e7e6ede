import pytest

from core.domain.records import FileOwner
from core.files.upload import store_upload
from tests.core.workbench import sent_to, text_of
from tests.fakes.openai_server import call


@pytest.mark.parametrize(
    ("note", "unit", "answer"),
    [("单位：万元", "(万元)", "North: 1,234 万元。"), ("$000", "(thousands of $)", "North made $1.234 million.")],
)
async def test_a_result_names_its_scale_and_an_answer_that_uses_it_passes(bench, ai, note, unit, answer):
    await bench.start()
    table = f"{note}\nregion,revenue\nNorth,1200\nNorth,34\nSouth,77\n"
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "sales.csv", table.encode())
    ai.script("executor", call("sql", query="SELECT region, sum(revenue) AS total FROM sales GROUP BY 1"), answer)
    run = await bench.run("Revenue by region?", "react")
    assert f"revenue {unit}" in text_of(sent_to(ai, "executor")[-1])
    assert (run.model_calls, run.finished.unverified) == (2, [])
