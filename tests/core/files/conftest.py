import duckdb
import pytest

from core.files.queries.engine import View


@pytest.fixture(scope="session")
def views(tmp_path_factory):
    path = tmp_path_factory.mktemp("uploads") / "it's private.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("""
            CREATE TABLE t0 AS SELECT i AS id, ['North', 'South'][i % 2 + 1] AS region, 0.1::DOUBLE AS amount,
                DATE '2024-01-01' + i::INT AS sold FROM range(1000) t(i);
            CREATE TABLE t1 AS SELECT '北京' AS 城市, 12.50 AS "单 价"
        """)
    return [View("sales", path, "t0", ("sales.csv", "SALES")), View('价格 "表', path, "t1", ("prices", "sales"))]
