"""The unit of a document's table, and the sample tables as LibreOffice saves them for Word."""

import csv
import html
import shutil
import subprocess

import duckdb
import pytest

from core.files.documents.load import read_document, read_with_tables
from core.files.documents.tables import data_tables, load_tables
from tests.core.files.documents import test_word as word
from tests.core.files.documents.test_pdf import EXAMPLES, STATEMENT, cells, pdf, read, text
from tests.core.files.tables.reading import Read

TABLE = word.table(("部门", "收入"), ("甲", "10"), ("乙", "25"))
LEAD = "The following table shows what each of the segments earned in the year that ended on December 31, 2024"


def tables_of(tmp_path, *parts):
    body = "".join(part if part == TABLE else word.paragraph(part) for part in parts)
    return load_tables(data_tables(read_document(word.bare_file(body)).tables), tmp_path / "t.duckdb")


@pytest.mark.parametrize(
    ("parts", "units"),
    [
        (["单位：万元", "2024年12月31日", TABLE], ["万元"]),
        (["(In thousands of euros)", "Unaudited", TABLE], ["thousand €"]),
        ([f"{LEAD} (in millions):", TABLE], ["million"]),
        ([TABLE, "注：金额单位为万元。", TABLE], ["万元", ""]),
        ([TABLE, "Note: amounts in thousands"], ["thousand"]),
        ([TABLE, "单位：万元", TABLE], ["", "万元"]),
        (["单位：万元", TABLE, "其他", TABLE], ["万元", ""]),
        (["本次采购预算为3.5万元", TABLE], [""]),
        ([f"{LEAD}, from sales in millions of homes.", TABLE], [""]),
    ],
)
def test_a_table_takes_the_unit_that_is_stated_for_it(tmp_path, parts, units):
    assert [table.columns[1].unit for table in tables_of(tmp_path, *parts)] == units


def test_a_caption_may_stand_above_the_unit(tmp_path):
    (table,) = tables_of(tmp_path, "表1 各部门收入", "单位：万元", TABLE)
    assert (table.title, table.columns[1].unit) == ("表1 各部门收入", "万元")


@pytest.mark.parametrize(("between", "rows"), [("续表", [4]), ("Table 1 (continued)", [4]), ("Table 2 Costs", [2, 2])])
def test_a_table_goes_on_under_a_caption_that_says_so(tmp_path, between, rows):
    assert [table.rows for table in tables_of(tmp_path, "Table 1 Sales", TABLE, between, TABLE)] == rows


def test_a_unit_may_stand_some_lines_above_a_pdf_table(tmp_path):
    heading = text(50, 40, "(In thousands)") + text(50, 55, "Harbour Tea Ltd") + text(50, 70, "Unaudited")
    rows = [("Item", "Amount"), ("Tea", "10.50"), ("Rice", "25.00")]
    document = read_document(pdf(heading + "".join(cells(rows, (50, 300), top=130))))
    (table,) = load_tables(data_tables(document.tables), tmp_path / "t.duckdb")
    assert table.columns[1].unit == "thousand"


@pytest.mark.parametrize(("last", "count"), [(["4 May", "Tea", "1.00", "2.00"], 1), (["Printed", "", "", "2024"], 0)])
def test_a_row_that_stands_apart_from_its_pdf_table_is_named(last, count):
    remarks = read(pdf("".join(cells(STATEMENT) + cells([last], top=220))))[2]
    assert sum("stands apart" in remark for remark in remarks) == count


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_sample_tables_saved_by_libreoffice_as_docx_read_like_their_csv(tmp_path):
    samples = sorted(EXAMPLES.glob("*.csv"))
    for sample in samples:
        rows = csv.reader(sample.read_text("utf-8-sig").splitlines())
        lines = ("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in rows)
        page = f'<html><meta charset="utf-8"><body><table>{"".join(lines)}</table></body></html>'
        (tmp_path / f"{sample.stem}.html").write_text(page, "utf-8")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--convert-to"]
    command += ["docx:MS Word 2007 XML", *tmp_path.glob("*.html")]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for sample in samples:
        expected = Read(tmp_path, sample.read_bytes())
        (table,) = load_tables(read_with_tables(tmp_path / f"{sample.stem}.docx")[2], tmp_path / "docx.duckdb")
        with duckdb.connect(tmp_path / "docx.duckdb", read_only=True) as db:
            assert db.execute("FROM t0").fetchall() == expected.rows, sample.name
        assert (table.columns, table.choices) == (expected.table.columns, expected.table.choices)
