import random
from datetime import date, timedelta

import pytest

from core.files.queries.database import select
from core.files.queries.engine import View
from core.files.queries.survey import Survey
from core.files.reports.arguments import ReportArguments
from core.files.reports.build import build_report
from core.files.reports.job import Upload
from core.files.row_choices import reversed_choices, with_choice
from core.files.tables import total_candidates
from core.files.tables.load import load_tables
from core.runtime.table_descriptions import describe_table


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "upload").write_text(text, encoding="utf-8")
        return load_tables(tmp_path / "upload", tmp_path / "tables.duckdb")[0]

    return load


@pytest.fixture
def views(tmp_path):
    return lambda table: [View("data", tmp_path / "tables.duckdb", "t0", reversed_choices=reversed_choices(table))]


STATEMENTS = {
    "salary": """date,memo,place,in,out
2024-01-01,Salary,,3000,
2024-01-03,Rent,Oslo,,900
2024-01-09,Food,Oslo,,120
2024-01-20,Train,Bergen,,45
2024-02-01,Salary,,3000,
2024-02-03,Rent,Oslo,,900
2024-02-08,Food,Oslo,,80""",
    "salary last": """日期,摘要,地点,in,out
2024-01-01,工资,,3000,0
2024-01-03,房租,上海,0,900
2024-01-09,餐饮,上海,0,120
2024-01-20,车票,南京,0,45
2024-02-01,工资,,3000,0""",
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_a_second_salary_is_counted_and_draws_no_warning(load, views, name):
    table = load(STATEMENTS[name])
    assert select(views(table), 'SELECT sum("in") FROM data', 1).rows == [(6000,)]
    assert not table.remarks


# Rows are separated by "/". One that starts with "-" is left out, and one with "?" is kept with a warning.
CASES = [
    "product,n/Soap,10/Gel,20/?Total Care,30/Wax,4",
    "product,shop,n/Soap,A,10/Gel,B,20/?Total Care,,30/Wax,A,4",
    "product,n/Colgate,5/?Colgate Total,5/Wax,4",
    "firm,land,n/Sasol,SA,10/Eni,SA,20/?Total SA,SA,30",
    "firm,land,n/BP,UK,10/Eni,Italy,20/?Total,France,30",
    "firm,n/BP,10/?Total,7/Eni,20",
    "firm,n/BP,10/Eni,20/Total Office,7",
    "day,payee,note,n/2024-01-01,Eni,a,10/2024-01-02,BP,b,20/?2024-01-03,Total,,30/2024-01-05,BP,c,1",
    "部门,n/人事部,10/财务部,20/综合计划部,7",
    "who,rating,n/Ann,Good,4/Bo,Poor,2/Cy,Average,3",
    "rating,n/Good,5/Poor,2/?Average,9",
    "amount/50/50/100/200/?400",
    "in,out/10,5/10,5/10,5/?30,15",
    "who,n/A,10/B,20/?,30/C,5",
    "who,n/A,10/,7/B,20/?,37",
    "who,n/A,10/B,20/-,30/C,5/D,6/-,11/-,41",
    "who,x,n/A,a,10/B,b,20/C,c,5/?World,,35/-Total,,35",
    "area,item,n/East,tea,10/,jam,25/-East Total,,35/West,tea,7/-West Total,,7/-Grand Total,,42",
    "area,item,n/-East Total,,35/East,tea,10/East,jam,25/-Total West,,8/West,tea,7/West,jam,1",
    "area,sex,n/-East,Total,35/East,F,10/East,M,25/-West,Total,8/West,F,7/West,M,1",
    "地区,品名,n/华东,茶,10/华东,酒,25/-华东,小 计,35/华北,茶,7/华北,酒,1/-华北 合计,,8/-总\u3000计,,43",
    "地區,品名,n/-總 計,,42/華東,茶,10/華東,酒,25/-華東 彙總,,35/華北,茶,7",
    "序号,品名,n/1,茶,10/2,酒,25/-合计,叁拾伍元,35",
    "day,item,n/2024-01-01,tea,10/2024-01-02,jam,25/-Total due,2 items,35",
    "item,price,n/tea,2,10/jam,3,25/-,Total,35",
    "line,n/Rent,10/Pay,25/-Total operating expenses,35/Tax,4/Fees,5/?Total other,9",
    "city,item,n/Oslo,tea,10/Rome,jam,25/?Total before tax,,99",
    "city,item,n/Oslo,tea,10/Rome,jam,25/-Total,All,35",
    "day,item,n/2024-01-01,tea,10/2024-01-02,jam,25/?2024-01-31,Total,50",
    "日期,摘要,n/2024-02-01,茶,10/2024-02-02,酒,25/-2024-02-29,本月合计,35/-2024-02-29,本年累计,90",
    "name,town/Ann,Oslo/Bo,Rome/-Total,",
]


@pytest.mark.parametrize("case", CASES)
def test_a_row_is_left_out_only_if_it_says_so_or_holds_nothing_but_sums(load, case):
    rows = case.split("/")
    table = load("\n".join(row.lstrip("-?") for row in rows))
    marks = {line: "?" if choice.is_doubtful else "-" for choice in table.choices for line in choice.lines}
    assert marks == {line: row[0] for line, row in enumerate(rows, 1) if row[0] in "-?"}
    assert table.rows == sum(row[0] != "-" for row in rows[1:])
    assert ("may be a total" in str(table.remarks)) == ("?" in case)


def test_a_label_that_many_rows_have_is_an_ordinary_value(load, monkeypatch):
    monkeypatch.setattr(total_candidates, "MAX_ODD", 2)
    table = load("who,item,n\nA,Soap,1\nB,Gel,2\nC,Total Care,3\nD,Total Care,6\nE,Total Care,5\nTotal,,17")
    assert (table.rows, [choice.lines for choice in table.choices]) == (5, [(7,)])
    assert "not the sum" not in str(table.remarks)


def ledger(rng):
    """Return rows whose amounts often repeat, or equal the sum of those above. Any cell but the first may be blank."""
    memos = ["Salary", "Rent", "工资", "Total Care", "Total SA", "Total", "Sum Dim Cafe", "Average Joe", "", ""]
    rows, sums = [], [0, 0]
    for number in range(rng.randrange(4, 25)):
        side, amounts = rng.randrange(2), [rng.choice(["", "", 0])] * 2
        amounts[side] = rng.choice([100, 100, 200, 3000, sums[side] or 50])
        sums[side] += amounts[side]
        day = date(2024, 1, 1) + timedelta(number)
        rows.append([day, rng.choice(memos), rng.choice(["Oslo", "Rome", ""]), *amounts])
    return rows


@pytest.mark.parametrize("seed", range(30))
def test_a_ledger_with_repeated_amounts_and_blank_cells_never_loses_a_row(load, seed):
    rng = random.Random(seed)
    rows = [["date", "memo", "place", "in", "out"], *ledger(rng)]
    if seed % 5 == 0:
        rows = [["amount"], *([row[3] or row[4]] for row in rows[1:])]
    elif seed % 5 == 1:
        rows = [row[3:] for row in rows]
    count = len(rows) - 1
    if seed % 5 == 2:
        rows.append(["Total", "", "", *(sum(row[side] or 0 for row in rows[1:]) for side in (3, 4))])
    assert load("\n".join(",".join(map(str, row)) for row in rows)).rows == count


MIXED = "who,choice,rowid\nA,x,10\nB,x,20\nSubtotal,,30\nC,x,5\nD,x,6\nE,,11\nF,x,1\nTotal,,53"


def test_choices_change_what_a_query_sees_keep_the_order_and_can_be_undone(load, views):
    def seen(table):
        names = [row[0] for row in select(views(table), "FROM data", 20).rows]
        assert len(names) == table.rows
        return " ".join(names)

    first = load(MIXED)
    assert seen(first) == "A B C D E F"
    assert seen(with_choice(first, 0, True)) == "A B Subtotal C D E F"
    changed = with_choice(with_choice(with_choice(first, 2, False), 1, True), 1, True)
    assert seen(changed) == "A B C D F Total"
    assert "put back" in str(changed.remarks) and "may be a total" not in str(changed.remarks)
    assert with_choice(with_choice(changed, 1, False), 2, True) == first


def test_the_last_choice_stands_for_all_remaining_totals(load, views):
    table = load("who,item,n\n" + "A,x,1\nB,y,2\nSubtotal,,3\n" * 40)
    assert [choice.count for choice in table.choices] == [1, 1, 1, 1, 36]
    assert select(views(with_choice(table, 4, True)), "SELECT count(*), sum(n) FROM data", 1).rows == [(116, 228)]


def test_the_model_and_a_report_are_told_of_a_doubtful_row(load, views):
    def report(table):
        return build_report(views(table), Upload("data", table), ReportArguments(), "en").text

    table = load("who,amount\nA,100\nB,200\nC,400\n*World*,700")
    assert all("may be a total" in describe_table("data", table, Survey(), detail) for detail in ("full", "short"))
    counted, without = report(table), report(with_choice(table, 0, False))
    assert "1,400" in counted and "Row 5 (“∗World∗ ¦ 700”) may be a total" in counted.partition("**Notes**")[2]
    assert "1,400" not in without and "left out on request" in without


@pytest.mark.parametrize(("out", "back"), [("Carried forward", "Brought forward"), ("过次页", "承前页")])
def test_a_sum_carried_to_the_next_page_is_counted_with_a_warning(read, out, back):
    table = read(f"item,qty,amount\nBolts,12,12\nNuts,5,10\n{out},,22\n{back},,22\nGears,1,8\nPins,2,3\n")
    assert len(table.rows) == 6
    assert [(choice.lines, choice.is_doubtful) for choice in table.table.choices] == [((4,), True), ((5,), True)]
