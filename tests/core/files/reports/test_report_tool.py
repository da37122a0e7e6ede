import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from bot.settings import Settings
from core.domain.files import Column
from tests.command import ROOT, thrice
from tests.fakes.openai_server import call

SALES = ROOT / "examples/sales.csv"


@pytest.mark.parametrize(
    ("file", "language", "headline"),
    [
        ("sales.csv", "en", "**Revenue: $105,377**, up 12.0%"),
        ("sales_zh.csv", "zh", "**销售额 ¥105,377**，比上周增长 12.0%"),
    ],
)
async def test_the_examples_give_their_totals_and_two_charts(monkeypatch, file, language, headline):
    monkeypatch.setattr(Settings, "terminal_language", language)
    result = await thrice("tool", "report", json.dumps({"table": file}), "--file", ROOT / "examples" / file)
    assert headline in result.out and "693" in result.out
    assert "period = 2026-12-07 to 2026-12-13" in result.out and result.out.endswith("short commentary.\n")
    charts = [Path(line.removeprefix("📎 ")) for line in result.err.splitlines() if line.endswith(".png")]
    assert [chart.read_bytes()[:4] for chart in charts] == [b"\x89PNG"] * 2


async def test_lists_and_words_for_nothing_are_taken():
    arguments = {"table": "SALES", "by": ["Product", "date"], "where": "none", "period": ["2026-11-30", "2026-12-06"]}
    result = await thrice("tool", "report", json.dumps(arguments), "--file", SALES)
    assert "$94,100.50" in result.out and "by = product;" in result.out


async def test_an_unknown_table_is_answered_with_the_tables():
    result = await thrice("tool", "report", '{"table": "orders"}', "--file", SALES)
    assert result.code == 1 and "Choose from: sales." in result.out


async def test_a_run_delivers_the_charts_and_its_trace_shows_the_queries(configure, ai):
    ai.script("executor", call("report", table="sales"), "East did well.")
    result = await thrice("ask", "--json", "--mode", "react", "--file", SALES, "Write a weekly report")
    assert [Path(path).name for path in result.json["files"]] == [
        f"Revenue by {part} Dec 7–13 2026.png" for part in ("day", "product")
    ]
    assert result.json["unverified"] == []
    shown = (await thrice("trace", 1)).out
    assert "Query 2" in shown and "42 | 105377 | 693" in shown


def test_a_column_stored_without_a_unit_still_loads():
    assert TypeAdapter(Column).validate_json('{"name": "a", "type": "BIGINT", "values": "1"}').unit == ""
