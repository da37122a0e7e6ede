import io
import random
import re
import struct
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb
import openpyxl
import pytest
import xlsxwriter
import xlwt

from core.domain.files import Column, Table
from core.files.remarks import UnreadableFile
from core.files.tables import limits, workbook
from core.files.tables.load import LIMITS, load_tables
from core.files.tables.notes import MAX_REMARKS
from core.files.tables.text_kinds import looks_like_table
from core.languages import strings
from core.support.limited_process import run_limited

SALES = [["city", "item", "amount"], ["Oslo", "tea", 10], ["Oslo", "jam", 25], ["Rome", "tea", 7], ["Rome", "jam", 1]]
HEAD, BODY = "city,item,amount\n", "Oslo,tea,10\nOslo,jam,25\nRome,tea,7\nRome,jam,1\n"
ROWS = [tuple(row) for row in SALES[1:]]


class Loaded:
    def __init__(self, folder, data):
        (folder / "upload").write_bytes(data.encode() if isinstance(data, str) else data)
        self.database = folder / "tables.duckdb"
        self.tables = load_tables(folder / "upload", self.database)
        self.names = [column.name for column in self.tables[0].columns]
        self.said = " ".join(remark.en for remark in self.tables[0].remarks)
        self.rows = self.query("FROM t0")

    def query(self, sql):
        with duckdb.connect(self.database, read_only=True) as db:
            return db.execute(sql).fetchall()


@pytest.fixture
def load(tmp_path):
    return lambda data: Loaded(tmp_path, data)


def xlsx(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for (row, column), value in cells.items():
        sheet.write(row, column, value)
    book.save(file := io.BytesIO())
    return file.getvalue()


SALES_XLS = xls({(y, x): value for y, row in enumerate(SALES) for x, value in enumerate(row)})


def columns(**cells):
    """Each argument is a column's cells, with | between them."""
    rows = zip(*(text.split("|") for text in cells.values()), strict=True)
    return "\n".join("\t".join(row) for row in [("who", *cells), *(("x", *row) for row in rows)])


async def test_a_clean_file_is_described_and_draws_no_remark(tmp_path):
    (tmp_path / "a.csv").write_text(HEAD + BODY)
    described = Column("city", "VARCHAR", "Oslo, Rome"), Column("item", "VARCHAR", "tea, jam")
    assert await run_limited(LIMITS, load_tables, tmp_path / "a.csv", tmp_path / "a.duckdb") == (
        Table("", 4, (*described, Column("amount", "BIGINT", "1 to 25"))),
    )


def test_the_bot_does_not_import_the_heavy_libraries():
    code = "import sys, core.files.tables.load; sys.exit('duckdb' in sys.modules or 'python_calamine' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_a_grid_of_tabs_is_told_from_other_text(encoding):
    grids = ["地区\t销售额\r\n华东\t1200\r\n", 'Title\na\tb\n"x\ny"\t1\nz\t2', "上海\t1\t\n" * 30_000]
    others = ["", "a\tb", "Dear Ann,\nhello.", "\tOne.\n\tTwo.", "1.\tMix\n2.\tBake", "a\tb\nc\td\nSo\nit\ngoes"]
    assert [text for text in grids + others if looks_like_table(text.encode(encoding))] == grids


LAYOUTS = {
    "sep line": ("sep=;\r" + (HEAD + BODY).replace(",", ";").replace("\n", "\r"), ""),
    "padding": ("\n\n" + re.sub("(?m)^(?=.)|,", " , , ", HEAD + BODY).replace("\n", ",\n\n"), ""),
    "titles": ("Sales,,\nMade on:,2024-01-05,\n\n" + HEAD + BODY, "above the header left out: 2"),
    "footnotes": (HEAD + BODY + "\nPrices exclude tax, and are rounded\n制表：张三,,审核：李四\n", "Notes left out: 2"),
    "repeated header": (HEAD + BODY.replace("Rome,tea", HEAD + "Rome,tea"), "Repeated header rows left out: 1 (row 4)"),
    "total": (HEAD + BODY + "合 计,,43\n", "counts twice: 1 (row 6"),
    "total on top": (HEAD + "Total,,43\n" + BODY, "counts twice: 1 (row 2"),
    "unlabelled total": (HEAD + BODY + ",,43\n", "counts twice: 1"),
    "wrong total": (HEAD + BODY + "Total:,,50\n", "is not the sum"),
    "subtotals": (HEAD + BODY.replace("25\n", "25\nOslo Total,,35\n") + "Rome,小计,8\nGrand Total,,43\n", "twice: 3"),
    "average": (HEAD + BODY + "Average,,10.75\nTotal,,43\n", "twice: 2"),
    "average after the total": (HEAD + BODY + "Total,,43\nAvg per sale,,10.75\n均值,,10.75\n", "twice: 3"),
    "stacked": (
        "May\n" + HEAD + BODY.replace("Rome,tea", f"\nJune\n{HEAD}Rome,tea"),
        "(“June”). The tables were joined",
    ),
    "summary beside": (
        xlsx(one=[SALES[0], [*SALES[1], None, "Total", 43], [*SALES[2], None, "Average", 10.75], *SALES[3:]]),
        "summary beside the table was left out (from row 2",
    ),
    "second table": (HEAD + BODY + "\nStaff\nname,age\nAnn,30\nBo,41\n", "Another table"),
    "xlsx": (xlsx(one=[[], *([None, *row] for row in SALES)], empty=[]), ""),
    "units": (HEAD + ",,-\n" + BODY, "joined into one header"),
    "notes sheet": (xlsx(README=[["From the shop"], ["In euros"]], one=SALES), "skipped: README"),
    "xls": (SALES_XLS, ""),
    "UTF-16": ((HEAD + BODY).replace(",", "\t").encode("utf-16"), "UTF-16"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_table_is_found_whatever_surrounds_it(load, name):
    data, said = LAYOUTS[name]
    loaded = load(data)
    assert (loaded.names, loaded.rows, loaded.tables[0].sheet) == (SALES[0], ROWS, "")
    assert said in loaded.said if said else not loaded.said


ROWS_KEPT = {
    "who,n\nA,1\nB,2\nTotal Energies,3\nC,9": (4, "may be a total"),
    "who,land,n\nBP,UK,5\nTotal,France,3\nEni,Italy,9": (3, ""),
    "who,n\nA,1\nB,2\nC,4\nWorld,7": (4, "may be a total"),
    "who,n\nA,1\nB,2\nC,": (3, ""),
    "who,n\nA,1\nB,2\nTotal,3\nTarget,9": (3, "after the last total"),
    "who,n\nMean Girls,1\nB,2\nC,9": (3, ""),
    "who,n\nEast,30\nA,10\nB,20\nWest,5\nA,5\nGrand Total,35": (5, "probably counted twice"),
    "who,note,n\nA,x,1\nB,x,1\nC,x,1\nD,,3\nE,x,9": (5, "may be a total"),
    "day,n\n2025-01-06,5\nTBD,5\n2025-01-07,7\n2025-01-08,1": (4, "could not be read as dates"),
    "id,n,,firm,m\nA,1,,BP,5\nB,2,,Total Energies,4\nC,7,,Eni,1": (3, ""),
    'who,n\n"A 27 inch,2\nB,3\nC 55",4\nD,5': (2, "Quotes join 3 lines into row 2"),
    'where,n\n"Main St, Sentrum\nOslo",4\nRome,5': (2, ""),
    "who,n,m\nA,1\nB,2,3\nC,3,4,5": (3, "more cells"),
    'who,n\nA,1\n"B,2\nC,4\n"D, Inc",9': (4, "unclosed quote"),
    "who,n,m\nEast,,\nA,1,2\nB,2,3": (3, "If they are headings"),
    "who,n,m\nA,tbd,tbd\nB,2,3\nC,tbd,9\nD,5,1": (4, "not numbers"),
    "A,1\nB,2\nC,4": (3, "looks like data"),
    "land,2023,2024\nA,1,2\nB,5,9": (2, ""),
    "name,town\nAnn,Oslo\nBo,Rome": (2, ""),
    "amount\n1,5\n2,25": (2, ""),
}


@pytest.mark.parametrize("text", ROWS_KEPT)
def test_rows_of_data_are_kept(load, text):
    (rows, said), loaded = ROWS_KEPT[text], load(text)
    assert len(loaded.rows) == loaded.tables[0].rows == rows
    assert said in loaded.said if said else not loaded.said


def test_text_among_dates_that_sums_the_rows_before_is_kept_with_a_warning(load):
    january = "2025-01-05,4\n第一周,4\n2025-01-06,10\n2025-01-07,20\n第二周,30\n本月累计,34\n"
    february = "2025-02-03,5\n2025-02-04,7\nEarly,12\n2025-02-10,1\n2025-02-11,8\nLate,9\nFebruary,21\n"
    loaded = load("日期,销售额\n" + january + february)
    assert [row[1] for row in loaded.rows] == [4, 4, 10, 20, 30, 5, 7, 12, 1, 8, 9, 21]
    assert "Row 3, 6, 10, 13… (“第一周 | 4”) may be a total" in loaded.said and "twice: 1 (row 7" in loaded.said


def test_zeros_shown_by_a_format_are_kept(load):
    def pad(book):
        book["one"]["B2"].number_format = book["one"]["B3"].number_format = "000000"

    rows = [[None, "id", "n"], [None, 123, 1], [None, 7, 2]]
    assert load(xlsx(pad, one=rows)).rows == [("000123", 1), ("000007", 2)]


def test_names_are_unique_and_text_is_kept_as_written(load):
    loaded = load(' a ,A,,a_2,"it\'s ""x"""\r\n"two\r\nlines",NA,b,="007",5" nail\r\n')
    assert loaded.names == ["a", "A_3", "column_3", "a_2", 'it\'s "x"']
    assert loaded.rows == [("two\nlines", "NA", "b", "007", '5" nail')]


@pytest.mark.parametrize("top", ["land,2023,,2024,\n,Q1,Q2,Q1,Q2", ",2023,,2024,\nland,Q1,Q2,Q1,Q2"])
def test_a_header_of_two_rows_is_joined(load, top):
    loaded = load(top + "\nA,1,2,3,4\nB,5,6,7,8")
    assert loaded.names == ["land", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"]
    assert len(loaded.rows) == 2 and "joined into one header" in loaded.said


NUMBERS = {
    "¥1,200.50|1.2万|3亿|1,200元|１２．５": "1200.5 12000 300000000 1200 12.5",
    "(1,200)|5.5-|-$3|$-4|−7": "-1200 -5.5 -3 -4 -7",
    "1.234,5|1 234,5|1\xa0234|1.234|2,50 €": "1234.5 1234.5 1234 1234 2.5",
    "1'234.50|1,23,456|.5|+2|Rs. 40": "1234.5 123456 0.5 2 40",
    "12%|0.5%|-3 %|100%|0%": "0.12 0.005 -0.03 1 0",
    "0.30000000000000004|708690.0700000001|1e3|1.5E-2|2": "0.3 708690.07 1000 0.015 2",
    "-|N/A|#DIV/0!|#N/A|4": "None None None None 4",
}


def test_numbers_are_read_exactly(load):
    loaded = load(columns(**{f"n{index}": cells for index, cells in enumerate(NUMBERS)}))
    expected = [tuple(None if each == "None" else Decimal(each) for each in row.split()) for row in NUMBERS.values()]
    assert list(zip(*loaded.rows, strict=True))[1:] == expected
    assert "fractions" in loaded.said and "not numbers" not in loaded.said


def test_products_of_large_amounts_do_not_overflow(load):
    assert load("a,b\n9000000000.25,9000000000.25").query("SELECT sum(a * b) FROM t0") == [
        (Decimal("9000000000.25") ** 2,)
    ]


def test_identifiers_stay_text(load):
    cells = {"a": "007|12", "b": "110101199003077777|1", "c": "536379|C536380", "d": "192.168.100.200|172.116.100.101"}
    loaded = load(columns(**cells))
    assert [column.type for column in loaded.tables[0].columns] == ["VARCHAR"] * 5 and not loaded.said


def test_dates_are_read_in_any_spelling(load):
    days = "2024-01-05|2024/1/5|2024年1月5日|5.1.2024|5 Jan 2024|05-JAN-24|January 5th, 2024|Fri, Jan 5, 2024"
    assert {row[1] for row in load(columns(day=days)).rows} == {date(2024, 1, 5)}
    times = "2024-01-15T14:30:00Z|1/15/2024 2:30 PM|2024年1月15日 下午2:30|2024-01-15 14:30:00.000"
    assert {row[1] for row in load(columns(at=times)).rows} == {datetime(2024, 1, 15, 14, 30)}


DOUBTS = [
    ({"a": "1,234|2,500"}, 1234, "1,234 (row 2) is ambiguous, and was read as thousands"),
    ({"a": "1.234|2.500"}, Decimal("1.234"), "read as a decimal"),
    ({"a": "1.234|2.500", "b": "0,5|7"}, 1234, ""),
    ({"a": "1.5|2,5"}, Decimal("1.5"), "mixes decimal points"),
    ({"a": "$5|€7"}, 5, "mixes currencies or units: $, €"),
    ({"a": "5|7|about ten"}, 5, "“about ten” in row 4"),
    ({"a": "01/02/2024|03/02/2024"}, date(2024, 2, 1), "day first (01/02/2024 in row 2 is 2024-02-01)"),
    ({"a": "01/02/2024|03/02/2024", "b": "01/13/2024|01/14/2024"}, date(2024, 1, 2), ""),
    ({"a": "2024-01-05|2024-01-06|2024-02-30"}, date(2024, 1, 5), "could not be read as dates"),
    ({"a": "North|north.|North"}, "North", "both “North” and “north.” (row 3)"),
    ({"a": "Café A|Cafe\u0301\xa0A\u200b", "id": "12.0|13.0"}, "Café A", ""),
    ({"date": "45296|45297"}, date(2024, 1, 5), "day numbers"),
]


@pytest.mark.parametrize(("cells", "first", "said"), DOUBTS)
def test_what_the_file_leaves_open_is_said(load, cells, first, said):
    loaded = load(columns(**cells))
    assert loaded.rows[0][1] == first
    assert said in loaded.said if said else not loaded.said


def test_remarks_and_hints_are_bounded(load):
    cells = {f"n{index}": "$5|€7,5|1.5|" + "x" * 300 for index in range(8)} | {"d": "1/2/2024|3/2/2024|4/2/2024|x"}
    text = "Title\n" + columns(**cells, p="1%|2%|3%|4%") + "\nx\t1\nTotal\t1\nNote: none"
    [table] = load(text.encode("utf-16")).tables
    assert len(table.remarks) == MAX_REMARKS and all(len(remark.en) < 350 for remark in table.remarks)
    assert all(len(column.values) <= 120 for column in table.columns)


def test_both_languages_use_the_same_values():
    english, chinese = strings("en", "remarks"), strings("zh", "remarks")
    for key in (key for key in english if key.startswith("table.")):
        assert set(re.findall("{.*?}", english[key])) == set(re.findall("{.*?}", chinese[key]))


def test_each_visible_sheet_is_a_table(load):
    def hide(book):
        book["old"].sheet_state = "hidden"

    typed = [["day", "x"], [datetime(2024, 1, 5), 0.1 + 0.2], [datetime(2024, 1, 6), 1.234]]
    loaded = load(xlsx(hide, cover=[["Report"]], one=SALES, old=SALES, two=typed))
    assert [table.sheet for table in loaded.tables] == ["one", "two"]
    assert loaded.query("SELECT min(day), sum(x) FROM t1") == [(date(2024, 1, 5), Decimal("1.534"))]
    assert "not read: old" in loaded.said and "skipped: cover" in loaded.said


def test_only_a_number_typed_as_text_is_ambiguous_in_a_workbook(load):
    loaded = load(xlsx(one=[["a", "b", "c"], [1.234, "1.234", "0,5"]]))
    assert loaded.rows == [(Decimal("1.234"), 1234, Decimal("0.5"))]


def test_a_merged_label_fills_its_rows_and_a_merged_amount_counts_once(load):
    def merge(book):
        for cells in ("B3:B4", "B5:B6", "D5:D6"):
            book["one"].merge_cells(cells)

    loaded = load(xlsx(merge, one=[[], *([None, *row] for row in SALES)]))
    assert loaded.rows == [*ROWS[:3], ("Rome", "jam", None)] and "(7, row 5) counts once" in loaded.said


def test_formulas_without_results_are_pointed_out(load):
    rows = [*SALES, ["Bern", "tea", "=1+1"]]
    assert "the first in C6" in load(xlsx(one=rows)).said
    for result, said in ((0, True), (2, False)):
        with xlsxwriter.Workbook(file := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            sheet.write_formula("C6", "=1+1", None, result)
        assert ("C6" in load(file.getvalue()).said) == said


def zipped(name, data):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return file.getvalue()


def with_password(data):
    """The record after the workbook's first becomes FILEPASS."""
    return data.replace(struct.pack("<HHH", 0xE1, 2, 1200), struct.pack("<HHH", 0x2F, 2, 1), 1)


REFUSALS = {
    "empty": (b" \n,,\n", "empty"),
    "empty workbook": (xlsx(one=[]), "empty"),
    "header only": (HEAD, "no rows"),
    "cut short": (xlsx(one=SALES)[:900], "damaged"),
    "another zip": (zipped("a.txt", "a"), "damaged"),
    "noise": (random.Random(1).randbytes(3000), "damaged"),
    "html": ("<html><p>Please sign in", "web page"),
    "encrypted xlsx": (SALES_XLS[:512] + "EncryptedPackage".encode("utf-16-le"), "password"),
    "encrypted xls": (with_password(SALES_XLS), "password"),
    "bomb": (zipped("xl/sharedStrings.xml", bytes(2**21)), "unpacks"),
    "far cell": (xlsx(lambda book: book["one"].cell(1_000_000, 20, "x"), one=SALES), "1,000,000 rows"),
    "far cell in xls": (xls({(0, 0): "a", (65_535, 255): "x"}), "65,536 rows"),
    "wide": ("a," * 600 + "\n" + "1," * 600, "600 columns"),
    "sheets": (xlsx(**{f"s{n}": [] for n in range(limits.MAX_SHEETS + 1)}), "31 sheets"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_says_why_and_leaves_nothing(load, name, monkeypatch, tmp_path):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_MB", 1)
    data, why = REFUSALS[name]
    with pytest.raises(UnreadableFile) as refusal:
        load(data)
    assert why in refusal.value.why.en
    assert [path.name for path in tmp_path.iterdir()] == ["upload"]


@pytest.mark.parametrize("seed", range(14))
def test_totals_survive_any_way_of_saving(load, seed):
    rng = random.Random(seed)
    pick, sometimes = rng.choice, lambda *rows: list(rows) * rng.randrange(2)
    group, point = pick([("", "."), (",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")])
    money, minus = pick(["{}", "￥{}", "{}元", "$ {}"]), pick(["-{}", "({})", "{}-"])
    day = pick(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y年%m月%d日", "%b %d, %Y", "%d-%b-%y"])

    def spell(value, places, form="{}"):
        text = form.format(f"{abs(value):,.{places}f}".translate({ord(","): group, ord("."): point}))
        return minus.format(text) if value < 0 else text

    names = ["Total Energies", "张三", "Lee, Ann", 'The "Q"', "a;b|c", "two\nlines"]
    data = [
        (
            pick(names),
            date(2024, 1, 13) + timedelta(n * 9),
            rng.randrange(5000),
            Decimal(rng.randrange(-(10**5), 10**7)) / 100,
        )
        for n in range(rng.randrange(3, 40))
    ]
    units, amount = (sum(row[index] for row in data) for index in (2, 3))
    header = ["客户", "day", "units", "amount"]
    body = [[who, when.strftime(day), spell(count, 0), spell(paid, 2, money)] for who, when, count, paid in data]
    body[2:2] = sometimes([]) + sometimes(header)
    total = [pick(["合计", "Total", "Grand Total", ""]), "", spell(units, 0), spell(amount, 2, money)]
    rows = [*sometimes(["销售报表"], []), header, *body, *sometimes(total), *sometimes([], ["Source: our books"])]
    delimiter, end = pick(",;\t|"), pick(["\n", "\r\n", "\r"])
    text = end.join(
        delimiter.join('"' + c.replace('"', '""') + '"' if set(c) & {delimiter, '"', "\n"} else c for c in row)
        for row in rows
    )
    encoding = pick(["utf-8", "utf-8-sig", "gbk", "utf-16", "xlsx"])
    loaded = load(xlsx(one=rows) if encoding == "xlsx" else text.encode(encoding))
    assert loaded.rows == data
