import json
import shutil
from pathlib import Path

from tests.command import ROOT, thrice
from tests.fakes.openai_server import call

SALES = ROOT / "examples/sales.csv"
COUNT = "SELECT count(*) AS n FROM sales"


async def test_ask_takes_files_keeps_them_and_marks_what_is_unverified(configure, ai):
    ai.script(
        "executor", call("sql", query=COUNT), call("send_file", name="n.csv", query=COUNT), *["84 rows, $777."] * 2
    )
    result = await thrice("ask", "--json", "--mode", "react", "--file", SALES, "How many?")
    assert "84 rows, 5 columns" in result.err
    assert [figure[-3:] for figure in result.json["unverified"]] == ["777"] and "Unverified" in result.json["answer"]
    assert [Path(path).name for path in result.json["files"]] == ["n.csv"]
    assert (await thrice("tool", "sql", json.dumps({"query": COUNT}))).out == "n\n84\n"


async def test_tables_are_named_after_their_files_whatever_those_are_called():
    for name in ("2024 sales-Q1.csv", "sales.tsv"):
        shutil.copy(SALES, name)
    query = 'SELECT count(*) AS n FROM (FROM "2024 sales-Q1" UNION ALL FROM "2024_sales_Q1" UNION ALL FROM sales_2)'
    files = ("--file", "2024 sales-Q1.csv", "--file", SALES, "--file", "sales.tsv")
    assert (await thrice("tool", "sql", json.dumps({"query": query}), *files)).out == "n\n252\n"


async def test_a_file_given_now_is_not_mixed_up_with_one_from_an_earlier_command(configure, ai, tmp_path):
    (tmp_path / "sales.tsv").write_text("a\tb\n1\t2\n")
    ai.script("executor", "Fine.", call("sql", query=COUNT), "Fine.")
    for file in ("sales.tsv", SALES):
        await thrice("ask", "--mode", "react", "--file", file, "How many?")
    assert ai.requests[-1]["messages"][-1]["content"] == "n\n84"


async def test_a_missing_or_bad_file_is_bad_usage(configure, tmp_path):
    (tmp_path / "empty.csv").touch()
    for name, cause in (("gone.csv", "No such file"), ("empty.csv", "empty")):
        result = await thrice("ask", "--file", name, "Sum it")
        assert result.code == 2 and name in result.err and cause in result.err


async def test_the_terminal_attaches_files_and_shows_where_a_chart_is(configure, ai):
    ai.script("executor", call("chart", query="SELECT region, sum(units) FROM sales GROUP BY 1"), "There.")
    result = await thrice("chat", stdin=f"/attach nowhere.csv\n/attach '{SALES}'\n/react Chart it\n/files\n")
    assert "No such file" in result.out and "Delete sales.csv" in result.out
    assert next(line for line in result.out.splitlines() if line.startswith("📎")).endswith(".png")


async def test_a_total_is_put_back_by_number_and_its_buttons_are_found_again_under_files(configure, tmp_path):
    (tmp_path / "a.csv").write_text("who,n\nBP,1\nEni,2\nTotal,3\n")
    shown = (await thrice("chat", "--file", "a.csv", stdin="/1")).out
    assert "[/1 Put back row 4 · Total | 3]" in shown and "[/1 Leave out row 4" in shown
    assert (await thrice("tool", "sql", json.dumps({"query": "SELECT sum(n) AS n FROM a"}))).out == "n\n6\n"
    assert "a: 2 rows" in (await thrice("chat", stdin="/files\n/2\n/1")).out
