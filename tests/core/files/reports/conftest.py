import csv
import itertools

import pytest

from core.files.queries.engine import View
from core.files.reports import charts
from core.files.reports.arguments import ReportArguments
from core.files.reports.build import build_report
from core.files.reports.job import Upload
from core.files.tables.load import load_tables


@pytest.fixture
def plots(monkeypatch):
    """The title and plot of each chart, which is recorded and not painted."""
    recorded = []

    def record(plot, title):
        recorded.append((title, plot))
        return b"", ""

    monkeypatch.setattr(charts, "draw_png", record)
    return recorded


@pytest.fixture
def report_on(tmp_path, plots):
    """Reads rows as an uploaded CSV file, and builds their report in this process."""
    numbers = itertools.count()

    def report_on(header, rows, language="en", **arguments):
        source = tmp_path / f"{next(numbers)}.csv"
        with source.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        database = source.with_suffix(".duckdb")
        [table] = load_tables(source, database)
        plots.clear()
        return build_report(
            [View("data", database, "t0")], Upload("data", table), ReportArguments(**arguments), language
        )

    return report_on
