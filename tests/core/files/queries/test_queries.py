import random
import re
import subprocess
import sys
from decimal import Decimal

import duckdb
import pytest

from core import ToolError
from core.files.queries import database, engine
from core.files.queries.empty_results import NOTHING_MATCHED
from core.files.queries.engine import View, answer, capped
from core.files.queries.result_text import MAX_TEXT, plain
from core.support.limited_process import ProcessLimits


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("SELECT sum(amount) AS total FROM sales", "total\n100"),
        ("```sql\nSELECT count(*) n FROM 'sales.csv';\n```", "n\n1000"),
        ('FROM "价格 ""表"; -- all', "城市 | 单 价\n北京 | 12.5"),
        ("SELECT '；;' 甲, `单 价` FROM prices; -- 注", "甲 | 单 价\n；; | 12.5"),
        ("WITH a AS (FROM sales WHERE id < 0) SELECT id FROM a -- none", f"id\n(no rows)\n{NOTHING_MATCHED}"),
        ("PIVOT (SELECT region FROM sales) ON region USING count(*);", "North | South\n500 | 500"),
        ("SHOW TABLES", 'name\nprices\nsales\nsales.csv\n价格 "表'),
        ("SELECT column_type t FROM (DESCRIBE sales) LIMIT 1", "t\nBIGINT"),
        ("SELECT NULL a, 0.1::FLOAT a, 1e20 b, [1, 2] c", "a | a | b | c\nNULL | 0.1 | 100000000000000000000 | [1, 2]"),
        ("SELECT 'a|b' || chr(10) || 'c' x, INTERVAL 3 DAY y", "x | y\na\\|b c | 3 days"),
    ],
)
def test_queries_are_answered(views, query, text):
    assert answer(views, query) == text


def test_a_summary_has_no_float_noise(views):
    assert "amount | DOUBLE | 0.1 | 0.1 | 1 | 0.1 | 0 |" in answer(views, "SUMMARIZE sales")


def test_a_time_with_a_zone_needs_no_pytz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pytz", None)
    assert re.search(r"\d{4}-\d\d-\d\d", answer([], "SELECT now()"))


def test_a_long_result_is_cut_and_counted(views):
    lines = answer(views, "SELECT id FROM sales ORDER BY id DESC; -- all").splitlines()
    assert (lines[1], lines[-2:]) == ("999", ["800", "(first 200 of 1000 rows)"])
    wide = answer([], "SELECT repeat('x', 9999) FROM range(100)")
    assert len(wide) < MAX_TEXT + 50
    assert wide.endswith("of 100 rows)")


@pytest.mark.parametrize("query", ["SELECT nope FROM sales", "FROM nope", "FROM nope.csv", "SELEC"])
def test_a_mistake_lists_the_real_names(views, query):
    with pytest.raises(ToolError) as caught:
        answer(views, query)
    assert 'sales(id, region, amount, sold); "价格 ""表"(城市, "单 价")' in str(caught.value)


def test_a_lost_file_spoils_only_its_own_table(views, tmp_path):
    views = [*views, View("lost", tmp_path / "lost.duckdb", "t0")]
    assert answer(views, "SELECT count(*) n FROM sales") == "n\n1000"
    with pytest.raises(ToolError, match=r'^The table "lost" can no longer be read\. Ask for the file again\.$'):
        answer(views, "FROM lost")


REFUSED = """
FROM read_csv('{file}') | FROM '{file}' | FROM glob('{folder}/*') | FROM read_blob('{upload}'), sales
ATTACH '{folder}/new.db' | COPY sales TO '{folder}/out.csv' | COPY (PIVOT sales ON region) TO '{folder}/out.csv'
SELECT getenv('DATA_DIR') | PRAGMA database_list | SET threads = 2 | SELECT 1; SELECT 2 | DROP TABLE sales | ;
WITH a AS (DELETE FROM sales RETURNING *) FROM a | CREATE TABLE a AS PIVOT sales ON region
CREATE TEMP TABLE a AS PIVOT sales ON region | FROM query_table('sa' || 'les')
"""


@pytest.mark.parametrize("query", REFUSED.strip().replace("\n", " | ").split(" | "))
def test_nothing_but_reading_tables_is_allowed(views, tmp_path, query):
    file = tmp_path / "other.csv"
    file.write_text("a\n1\n")
    with pytest.raises(ToolError) as caught:
        answer(views, query.format(file=file, folder=tmp_path, upload=str(views[0].database).replace("'", "''")))
    assert str(tmp_path.parent) not in str(caught.value)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("listing", ["duckdb_databases()", "duckdb_settings()", "duckdb_extensions()", "pg_settings"])
def test_no_listing_holds_a_path(views, tmp_path, monkeypatch, listing):
    monkeypatch.setenv("HOME", str(tmp_path))
    try:
        text = str(database.select(views, f"SELECT t FROM {listing} t, (FROM sales LIMIT 1)", 9999).rows)
    except ToolError as error:
        text = str(error)
    assert str(tmp_path.parent) not in text


def test_memory_is_capped_with_no_spill(monkeypatch, tmp_path):
    monkeypatch.setitem(database.SETTINGS, "memory_limit", "20MB")
    with pytest.raises(ToolError, match="memory limit"):
        answer([], "SELECT count(DISTINCT i) FROM range(50000000) t(i)")
    assert not list(tmp_path.iterdir())


async def test_the_child_answers_and_names_its_cap(views, monkeypatch):
    assert await capped(answer, views, "SELECT max(id) m FROM sales") == "m\n999"
    monkeypatch.setattr(engine, "LIMITS", ProcessLimits(0.3, 1024))
    with pytest.raises(ToolError, match=r"time limit of 0\.3 seconds"):
        await capped(answer, [], "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)")


def test_importing_loads_nothing_heavy():
    code = "import sys, core.files.queries.chart, core.files.outputs.export; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {duckdb.__name__, "matplotlib", "numpy", "xlsxwriter", "pydantic"} & set(loaded)


def test_numbers_are_plain_and_true():
    chance = random.Random(1)
    for _ in range(3000):
        number = chance.uniform(-1, 1) * 10 ** chance.randint(-20, 20)
        assert re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", plain(number))
        assert float(plain(number)) == pytest.approx(number, rel=1e-5, abs=0)
        amounts = [Decimal(chance.randint(0, 10 ** chance.randint(1, 12))) / 100 for _ in range(20)]
        assert plain(sum(map(float, amounts))) == plain(sum(amounts))
    edges = [708690.0700000001, 708690.07 - 708690, -0.0, Decimal("1E+3"), Decimal("-0.00"), 10**30]
    assert list(map(plain, edges)) == ["708690.07", "0.07", "0", "1000", "0", "1" + "0" * 30]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("SELECT count(*), 1.50 AS price", "- rows = 1\n- price = 1.5"),
        ("SELECT 'a' AS name, range AS n FROM range(2)", "- name = a, n = 0\n- name = a, n = 1"),
        ("FROM range(11)", "- range = 9\n(first 10 of 11 rows)"),
        ("FROM range(0)", "(no rows)"),
    ],
)
def test_a_small_model_gets_few_rows_with_each_value_named(query, text):
    assert answer([], query, small_model=True).endswith(text)
