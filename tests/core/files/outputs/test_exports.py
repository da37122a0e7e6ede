import csv
import io
import random
import unicodedata
from datetime import datetime

import openpyxl
import pytest

from core import ToolError
from core.files.outputs.export import Export, export, safe_name
from core.files.outputs.formats import MAX_CELLS, from_content, from_query
from core.files.outputs.spreadsheet_writers import as_csv, as_xlsx


def sheet(data):
    return openpyxl.load_workbook(io.BytesIO(data)).worksheets[-1]


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../报告.TXT", "报告.txt"),
        ("C:\\a\\b:c.csv", "b_c.csv"),
        ("a\u202e\0\nb", "ab.md"),
        ("sales 2024.10", "sales 2024.10.md"),
        ("..", "export.md"),
        ("nul.csv", "_nul.csv"),
        ("a" + "表" * 200, "a" + "表" * 39 + ".md"),
    ],
)
def test_a_name_is_never_a_path(name, safe):
    assert "".join(safe_name(name, ".md")) == safe


@pytest.mark.parametrize(
    ("name", "content", "query", "advice"),
    [
        ("a", "", " ", "either"),
        ("a", "x", "SELECT 1", "either"),
        ("a.pptx", "x", "", ".md, .txt, .csv, .xlsx, .docx, .pdf, .html"),
        pytest.param("a.pdf", "x" * 200_001, "", "limit for .pdf is 200000", id="long"),
        ("a.exe. ", "x", "", "Cannot make"),
        ("a.md", "", "SELECT 1", "from content"),
    ],
)
async def test_a_wrong_request_is_refused(name, content, query, advice):
    with pytest.raises(ToolError, match=advice):
        await export([], name, content, query)


async def test_content_is_a_report_and_a_query_a_workbook(views):
    assert await export([], "报告", "# 你好", "") == Export("报告.md", "# 你好".encode(), "4 characters")
    made = await export(views, "all", "", "FROM sales")
    assert (made.name, made.summary) == ("all.xlsx", "1000 rows, 4 columns: id, region, amount, sold")
    cells = sheet(made.data)
    assert (cells.max_row, cells.freeze_panes, cells["A1"].font.bold) == (1001, "A2", True)
    assert [cell.value for cell in cells[2]] == [0, "North", 0.1, datetime(2024, 1, 1)]


def test_csv_suits_excel():
    data = from_query([], "a", ".csv", "SELECT '北京' 城市, -1.50 n, NULL x, '-inf'::DOUBLE y").data
    assert data.decode() == "\ufeff城市,n,x,y\r\n北京,-1.5,,'-Infinity\r\n"


def test_what_excel_cannot_hold_stays_text_or_is_refused():
    data = from_query([], "a", ".xlsx", "SELECT 110101199001011234, DATE '1850-01-01', 'nan'::DOUBLE, '12'").data
    assert list(sheet(data).values)[1] == ("110101199001011234", "1850-01-01", "NaN", "12")
    with pytest.raises(ToolError, match="32767"):
        as_xlsx(["a"], [["x" * 40_000]])


def test_too_many_cells_are_refused(views, monkeypatch):
    monkeypatch.setitem(MAX_CELLS, ".csv", 3999)
    with pytest.raises(ToolError, match=r"1000 rows.*3999 cells"):
        from_query(views, "a", ".csv", "FROM sales")


@pytest.mark.parametrize(
    "content",
    [
        '```csv\nid,n,day\n007,"-1,200.5",2024-03-01\n120,a|b\n```',
        "id\tn\tday\n007\t-1200.5\t2024-03-01\n120\ta|b\t",
        "Here:\n\n| id | n | day |\n|:--|--:|---|\n| 007 | **-1,200.5** | 2024-03-01 |\n| 120 | a\\|b | |\n\nDone.",
    ],
)
def test_a_written_table_is_read(content):
    rows = list(sheet(from_content("a", ".xlsx", content).data).values)
    assert rows == [("id", "n", "day"), ("007", -1200.5, datetime(2024, 3, 1)), ("120", "a|b", None)]


def test_a_row_wider_than_its_header_is_refused():
    with pytest.raises(ToolError, match="double quotes"):
        from_content("a", ".csv", "city,n\n北京,1,200")


def test_text_never_becomes_a_formula():
    chance = random.Random(1)
    pieces = [*'=+-@＝＋－＠ \u3000\t\r\n",1字', "{=A1}", "SUM(A1)", "mailto:a@example.com", "<r>", "</r>"]
    texts = ["<r><t>a</r>", *("".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(1500))]
    rows = [[text] for text in texts]
    written = csv.reader(io.StringIO(as_csv(["=header"], rows).decode("utf-8-sig"), newline=""))
    for text, (cell,) in zip(["=header", *texts], written, strict=True):
        assert cell in (text, f"'{text}")
        assert cell[0] not in "\t\r"
        assert not unicodedata.normalize("NFKC", cell).lstrip().startswith(tuple("=+-@"))
    for text, (cell,) in zip(["=header", *texts], sheet(as_xlsx(["=header"], rows)).rows, strict=True):
        assert (cell.data_type, cell.hyperlink, cell.value.replace("_x000D_", "\r")) == ("s", None, text)
