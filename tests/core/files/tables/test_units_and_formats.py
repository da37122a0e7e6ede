import io
import struct
import zipfile
from datetime import timedelta
from decimal import Decimal

import pytest

from core.files.column_changes import column_changes
from core.files.remarks import UnreadableFile
from core.files.tables.format_codes import read_format
from core.files.tables.unit_notes import stated_units
from tests.core.files.tables.reading import ods, xls, xlsx

NOTES = {
    "金额单位：人民币万元": ["万元"],
    "编制单位：华东公司 2024年12月 單位：元": ["¥"],
    "单位：万元，吨": ["万元", "吨"],
    "单位：元/吨": ["¥/吨"],
    "收入/亿美元": ["亿美元"],
    "In millions of US dollars, except per share data": ["million $"],
    "(Dollars in thousands)": ["thousand $"],
    "(EUR, in thousands)": ["thousand €"],
    "£’000": ["thousand £"],
    "单位：华东公司": [],
    "万达广场": [],
    "Orders over $10,000": [],
    "Million Dollar Club": [],
    "Depth (m)": [],
}


@pytest.mark.parametrize("text", NOTES)
def test_the_unit_that_a_note_states(text):
    assert stated_units(text) == NOTES[text]


def test_a_unit_above_the_header_reaches_the_receipt_the_model_and_the_report(read):
    rows = [
        ["年度销售"],
        ["单位：万元"],
        ["地区", "年份", "数量", "销售额"],
        ["华东", 2024, 3, 120],
        ["华南", 2024, 9, 85],
    ]
    table = read(xlsx(rows))
    assert table.units == {"销售额": "万元"} and table.rows[0] == ("华东", 2024, 3, 120)
    assert "万元 (销售额)" in table.said and '"销售额" BIGINT (in 万元)' in table.for_small_model
    assert "205 万元" in table.report("zh")


BODY = "North,120,3\nSouth,85,9\n"
PLACES = {
    "above": "Sales ($ in thousands)\nregion,revenue,units\n" + BODY,
    "beside": "region,revenue,units,,in $ thousands\n" + BODY,
    "under": "region,revenue,units\n,$000,\n" + BODY,
    "on a row of its own": "region,revenue,units\n(in thousands of dollars),,\n" + BODY,
    "in the corner": "$000,revenue,units\n" + BODY,
    "in the name": "region,revenue ($'000),units\n" + BODY,
    "below": "region,revenue,units\n" + BODY + "\nNote: amounts in thousands of USD\n",
    "with signs": "In thousands\nregion,revenue,units\nNorth,$120,3\nSouth,$85,9\n",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_unit_is_found_wherever_it_stands(read, place):
    table = read(PLACES[place])
    assert table.rows == [("North", 120, 3), ("South", 85, 9)]
    assert [column.unit for column in table.table.columns] == ["", "thousand $", ""]
    if place == "above":
        assert "Revenue: $205 thousand" in table.report()


def test_a_unit_is_not_given_to_a_column_with_its_own(read):
    table = read("单位：万元\n地区,收入,成本（元）,增长(%),利润\n华东,12,300,7.5,1.2万\n华南,8,900,3.5,3万\n")
    assert table.units == {"收入": "万元"}


def test_columns_named_after_a_period_or_a_channel_hold_amounts(read):
    table = read("单位：万元\n项目,行次,门店,Month,本月,Last year,门店销售\n甲,1,7,1,12,13,14\n乙,2,9,2,5,6,7\n")
    assert list(table.units) == ["本月", "Last year", "门店销售"]


def test_amounts_that_are_only_shown_in_thousands_are_not_called_thousands(read):
    table = read(xlsx([["In thousands"], ["region", "revenue"], ["N", (120400, "#,##0,")], ["S", (85000, "#,##0,")]]))
    assert not table.units and table.rows[0] == ("N", 120400) and "full amounts" in table.said


def test_a_unit_that_fits_no_column_is_still_named(read):
    assert "cannot tell for which" in read("单位：万元，万人\n地区,甲\n华东,12\n华南,8\n").said


def test_an_upload_in_another_scale_is_not_the_same_column(read):
    plain, scaled = (read(note + "region,revenue,units\n" + BODY).table for note in ("", "In thousands\n"))
    assert column_changes(plain, scaled).retyped == ("revenue",)


CODES = {
    '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)': "$12.5",
    '#,##0.00\\ "€"': "€12.5",
    "[$CHF-807] #,##0": "12.5 CHF",
    "[$¥-411]#,##0": "JP¥12.5",
    "[$$-en-AU]0": "A$12.5",
    "[Red]0.0%": "1250%",
    '0.0"%"': "12.5 %",
    '0.00"万元"': "12.5 万元",
    '0\\.0,"万元"': "12.5 元",
    '$0.0,,"M"': "$12.5",
}


@pytest.mark.parametrize("code", CODES)
def test_what_a_format_code_says(code):
    assert read_format(code).written("12.5") == CODES[code]


@pytest.mark.parametrize("code", ["General", "#,##0.00", "0.00E+00", 'yyyy"年"m"月"', "[$-409]d-mmm", "h:mm", "@"])
def test_a_format_that_only_sets_the_look(code):
    assert read_format(code) is None


@pytest.mark.parametrize("save", [xlsx, xls])
def test_mixed_currencies_are_named_and_never_added(read, save):
    costs = [(100, '"$"#,##0'), (200, "[$€-407]#,##0"), (30000, "[$¥-804]#,##0"), (50, '"$"#,##0')]
    table = read(save([["item", "cost"], *zip("abcd", costs, strict=True)]))
    assert table.rows == [("a", 100, "$"), ("b", 200, "€"), ("c", 30000, "¥"), ("d", 50, "$")]
    assert "$, €, ¥" in table.said and 'add up only by "cost_currency"' in table.for_small_model
    report = table.report()
    assert "Cost: $150" in report and "30,000 ¥" in report and "30,350" not in report


def test_one_column_of_mixed_currencies_does_not_narrow_a_report_on_another(read):
    assert "Revenue: €30" in read("item,revenue,fee\na,€10,$1\nb,€20,£2\n").report()


def test_an_unknown_currency_is_named(read):
    assert "TRY, RM" in read(xlsx([["item", "cost"], ["a", (1, "[$TRY] 0")], ["b", (2, '"RM"0')]])).said


@pytest.mark.parametrize("save", [xlsx, xls])
def test_a_percentage_is_named_and_keeps_all_its_digits(read, save):
    table = read(save([["item", "x"], ["a", (0.075, "0.0%")], ["b", (1.23456, "0%")], ["c", (-0.00001, "0.00%")]]))
    assert [row[1] for row in table.rows] == [Decimal("0.075"), Decimal("1.23456"), Decimal("-0.00001")]
    assert "percentages are stored as fractions" in table.said and "0.12 is 12%" in table.for_small_model


def test_a_currency_format_leaves_the_digits_alone(read):
    values = [1.234, -2.5, 1234567.891, 0]
    table = read(xlsx([["item", "x"], *(["a", (value, "[$€-407]#,##0.00")] for value in values)]))
    assert [float(row[1]) for row in table.rows] == values and table.units == {"x": "€"} and not table.said


DURATIONS = {
    "xlsx": xlsx([["who", "x"], ["a", (timedelta(hours=30.5), "[h]:mm")], ["b", (timedelta(hours=2), "[h]:mm")]]),
    "xls": xls([["who", "x"], ["a", (30.5 / 24, "[h]:mm:ss")], ["b", (2 / 24, "[h]:mm:ss")]]),
    "csv": "who,x\na,30:30:00\nb,2:00:00\n",
    "named hours": "who,Hours worked\na,30:30\nb,2:00\n",
}


@pytest.mark.parametrize("name", DURATIONS)
def test_durations_are_hours(read, name):
    table = read(DURATIONS[name])
    assert table.rows == [("a", 30.5), ("b", 2)] and "stored as hours" in table.said
    if name == "xlsx":
        assert "32.50 h" in table.report()


def test_times_of_day_and_scores_stay_text(read):
    assert read("who,at,score\na,09:30:00,25:21\nb,17:00:00,31:29\n").rows[0] == ("a", "09:30:00", "25:21")


AMOUNTS = [["item", "amount"], ["a", 10], ["b", "#REF!"], ["c", "#VALUE!"], ["d", 35]]


@pytest.mark.parametrize("save", [xlsx, xls, lambda rows: "\n".join(f"{a},{b}" for a, b in rows)])
def test_error_cells_are_named_with_their_place(read, save):
    table = read(save(AMOUNTS))
    assert [row[1] for row in table.rows] == [10, None, None, 35]
    for text in (table.said, table.for_small_model, table.report()):
        assert "B3 #REF!, B4 #VALUE!" in text


DEEP = [f"{a} {b} {c}" for a in ("Actual", "Forecast") for b in ("Shop", "Web") for c in ("units", "value")]
LAST = ",units,value" * 4
DATA = "N,1,2,3,4,5,6,7,8\nS,11,12,13,14,15,16,17,18\n"
HEADERS = {
    "name on top": f"Region,Actual,,,,Forecast,,,\n,Shop,,Web,,Shop,,Web,\n{LAST}\n",
    "name below": f"Budget\n,Actual,,,,Forecast,,,\n,Shop,,Web,,Shop,,Web,\nRegion{LAST}\n",
    "repeated": f"Region{',Actual' * 4}{',Forecast' * 4}\nRegion{',Shop,Shop,Web,Web' * 2}\nRegion{LAST}\n",
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_header_of_three_rows(read, name):
    table = read(HEADERS[name] + DATA)
    assert table.names == ["Region", *DEEP] and len(table.rows) == 2


def test_a_merged_header_of_four_rows(read):
    top = [["Region", 2024, *[None] * 7, 2025], [None, *["Actual", None, None, None, "Forecast", None, None, None] * 2]]
    lower = [[None, *["Shop", None, "Web", None] * 4], [None, *["units", "value"] * 8]]
    table = read(xlsx([*top, *lower, ["N", *range(16)], ["S", *range(20, 36)]], ["A1:A4", "B1:I1", "J1:Q1"]))
    assert table.names == ["Region", *(f"{year} {name}" for year in (2024, 2025) for name in DEEP)]


def test_a_row_of_words_under_a_whole_header_is_data(read):
    table = read("land,2023,,2024,\n,Q1,Q2,Q1,Q2\nA,late,,shut,\nB,1,2,3,4\nC,5,6,7,8\nD,9,1,2,3")
    assert len(table.rows) == 4 and table.names[1] == "2023 Q1"


@pytest.mark.parametrize("parts", [slice(None), slice(-4, -2)])
def test_a_zip_whose_headers_have_other_times_than_its_directory(read, parts):
    data = bytearray(xlsx([["a", "b"], ["x", 1]]))
    for part in zipfile.ZipFile(io.BytesIO(data)).infolist()[parts]:
        struct.pack_into("<HH", data, part.header_offset + 10, 0x1234, 0x2821)
    assert read(bytes(data)).rows == [("x", 1)]


def row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def cell(attributes, shown=""):
    return f"<table:table-cell {attributes}><text:p>{shown}</text:p></table:table-cell>"


def text(shown, more=""):
    return cell(f'office:value-type="string" {more}', shown)


ONE = cell('office:value-type="float" office:value="1"')
BLANKS = '<table:table-cell table:number-columns-repeated="16384"/>'


def test_an_ods_with_formats_merged_cells_and_a_million_empty_rows(read):
    styles = (
        '<number:time-style style:name="N1" number:truncate-on-overflow="false"><number:hours/></number:time-style>'
        '<style:style style:name="long" style:family="table-cell" style:data-style-name="N1"/>'
    )
    values = [
        cell('office:value-type="currency" office:currency="EUR" office:value="1.5"'),
        cell('office:value-type="percentage" office:value="0.075"'),
        cell('table:style-name="long" office:value-type="time" office:time-value="PT30H30M00S"'),
    ]
    rows = [
        row(*map(text, ("who", "cost", "share", "time", "n"))),
        row(text("a", 'table:number-rows-spanned="2"'), *values, ONE),
        row("<table:covered-table-cell/>", *values, text("#REF!", 'calcext:value-type="error"')),
        row(BLANKS, repeats=1_048_000),
    ]
    table = read(ods("".join(rows), styles))
    assert table.rows == [("a", 1.5, Decimal("0.075"), 30.5, 1), ("a", 1.5, Decimal("0.075"), 30.5, None)]
    assert table.units == {"cost": "€", "share": "%", "time": "h"} and "E3 #REF!" in table.said


REFUSED = {
    "rows": (ods(row(ONE, repeats=10**9)), "too large"),
    "columns": (ods(row(text("a", 'table:number-columns-repeated="999999999"'))), "columns"),
    "far cell": (ods(row(*[ONE] * 20) + row(BLANKS, repeats=1_000_000) + row(ONE)), "too large"),
    "password": (ods("", manifest="<encryption-data/>"), "password"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_ods_is_refused_before_it_is_unfolded(read, name):
    data, why = REFUSED[name]
    with pytest.raises(UnreadableFile) as refusal:
        read(data)
    assert why in refusal.value.why.en
