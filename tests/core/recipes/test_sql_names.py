import random

import duckdb
import pytest

from core.recipes.sql_names import rebound_condition, rebound_query, tables_in

QUERIES = [
    "SELECT sum(sales) AS sales FROM {t}",
    "SELECT {t}.region, count(*) FROM {t} GROUP BY 1 ORDER BY 1;",
    "SELECT count(*) FROM {t} WHERE region <> 'from sales' -- from sales",
    'SELECT s.sales FROM "{t}" s, {t} AS o WHERE s.sales > o.sales ORDER BY 1',
    "WITH top AS (SELECT max(sales) AS m FROM {t}) SELECT region FROM {t} JOIN top ON sales = m",
    "/* n */ WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2) SELECT count(*) FROM n, {t}",
    "(SELECT sales FROM {t} ORDER BY 1 DESC LIMIT 2) ORDER BY 1",
    "PIVOT {t} ON region USING sum(sales)",
    "SUMMARIZE {t};",
    "FROM {t} SELECT region ORDER BY ALL",
]


@pytest.fixture(scope="module")
def db():
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE sales AS FROM (VALUES ('North', 1)) AS t(region, sales)")
        connection.execute("CREATE TABLE week2 AS FROM (VALUES ('from sales', 20), ('South', 30)) AS t(region, sales)")
        yield connection


@pytest.mark.parametrize("query", QUERIES)
def test_a_rebound_query_gives_what_the_query_written_for_the_new_table_gives(db, query):
    rebound, written = (
        db.sql(rebound_query(query.format(t="sales"), {"sales": "week2"})),
        db.sql(query.format(t="week2")),
    )
    assert (rebound.columns, rebound.fetchall()) == (written.columns, written.fetchall())


def test_tables_can_swap_and_a_fence_and_an_alias_are_read(db):
    query = '```sql\nSELECT (SELECT sum(sales) FROM "Sales"), (SELECT sum(sales) FROM "week-1")\n```'
    assert db.sql(rebound_query(query, {"sales": "week2", "week_1": "sales"})).fetchall() == [(50, 1)]


def test_a_condition_keeps_its_columns_and_texts():
    condition = "sales.region <> 'sales' AND 1 IS DISTINCT FROM sales AND sales > (SELECT avg(sales) FROM sales)"
    wanted = '"w".region <> \'sales\' AND 1 IS DISTINCT FROM sales AND sales > (SELECT avg(sales) FROM "w")'
    assert rebound_condition(condition, {"sales": "w"}) == wanted
    assert tables_in("SELECT a, sales FROM t, u JOIN (SELECT b, c FROM v) ON true ORDER BY a, sales") == {"t", "u", "v"}


def test_any_text_is_read_and_one_that_names_no_saved_table_is_unchanged():
    pick = random.Random(1)
    words = ["with", "from", "sales", "(", ")", ",", "'", '"', "--", "/*", "\n", ".", "recursive", "销售", ";"]
    for _ in range(500):
        text = " ".join(pick.choices(words, k=pick.randrange(8)))
        assert rebound_query(text, {"other": "new"}) == rebound_condition(text, {"other": "new"}) == text
        assert ("new" in rebound_query(text, {"sales": "new"})) == ("sales" in tables_in(text))
