import json
import random
from datetime import date
from decimal import Decimal

import pytest

from bot.app import open_data
from bot.settings import load_settings
from core.domain.records import FileOwner
from core.files.remarks import UnreadableFile
from core.files.tables.json_records import read_json
from core.files.tables.notes import Notes
from core.files.tables.text_kinds import looks_like_table
from core.files.upload import store_upload

RECORDS = [{"day": "2024-01-05", "n": 1.234, "who": {"name": "Ann"}}, {"n": 2, "day": "2024-01-06", "paid": True}]
LINES = "\n".join(map(json.dumps, RECORDS))
JSON = {
    "list": json.dumps(RECORDS, indent=1),
    "held": json.dumps({"status": "ok", "result": {"items": RECORDS}}),
    "lines": LINES,
    "lines from Windows": (LINES.replace("\n", "\r\n\r\n") + "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("name", JSON)
def test_json_records_are_a_table(read, name):
    table = read(JSON[name])
    assert table.names == ["day", "n", "who.name", "paid"]
    assert table.rows == [(date(2024, 1, 5), Decimal("1.234"), "Ann", None), (date(2024, 1, 6), 2, None, "TRUE")]
    assert ("left out: status" in table.said) == (name == "held")


def test_2000_json_lines_with_a_broken_one(read):
    lines = [json.dumps({"id": n, "amount": 2}) for n in range(2000)]
    table = read("\n".join([*lines[:5], '{"id": ', *lines[5:]]))
    assert sum(row[1] for row in table.rows) == 4000 and "left out: 1 (line 6)" in table.said


def test_every_record_is_data_whatever_it_looks_like(read):
    records = [{"1": "Note: late"}, {"1": "1", "2": "2", "3": "3"}, {"1": "Source: us", "4": None}]
    table = read(json.dumps(records))
    assert table.names == ["1", "2", "3", "4"] and len(table.rows) == 3


def test_lists_and_deep_objects_stay_json(read):
    table = read('[{"a": {"b": {"c": {"d": 1}}}, "tags": ["x", "茶"]}]')
    assert table.names == ["a.b.c", "tags"] and table.rows == [('{"d": 1}', '["x", "茶"]')] and "3 levels" in table.said


def test_each_list_of_records_is_a_table(read):
    table = read(json.dumps({"单位": "万元", "sales": [{"收入": 5}], "costs": [{"成本": 2}, {"成本": 1}]}))
    assert [(each.sheet, each.rows) for each in table.tables] == [("sales", 1), ("costs", 2)]
    assert table.units == {"收入": "万元"}


@pytest.mark.parametrize("seed", range(20))
def test_no_value_of_any_record_is_lost(seed):
    rng = random.Random(seed)

    def record(depth):
        keys = rng.sample("abcd", rng.randrange(1, 4))
        return {key: record(depth + 1) if depth < 5 and rng.random() < 0.4 else f"v{rng.random()}" for key in keys}

    records = [record(0) for _ in range(rng.randrange(1, 9))]
    [sheet] = read_json(json.dumps(records), Notes(), is_lines=False)
    for source, row in zip(records, sheet.rows, strict=True):
        assert all(value in "".join(row) for value in json.dumps(source).split('"') if value.startswith("v"))


def test_json_with_too_many_keys_is_refused(read):
    with pytest.raises(UnreadableFile, match="501 columns"):
        read(json.dumps([{f"k{n}": 1} for n in range(5000)]))


UPLOADS = {
    "one.jsonl": ('{"a": 1, "b": 2}', "table"),
    "rows.txt": ("city,amount\nOslo,10\nRome,7\n", "table"),
    "settings.json": ('{"name": "x", "port": 1, "tags": ["a", "b"], "authors": [{"name": "Ann"}]}', "document"),
    "deep.json": ('{"a":' * 50_000 + "1" + "}" * 50_000, "document"),
    "numbers.json": ("[[1,2,3],\n[4,5,6],\n[7,8,9]]", "document"),
}


@pytest.mark.parametrize("name", UPLOADS)
async def test_text_is_stored_as_a_table_only_if_it_holds_one(name):
    text, kind = UPLOADS[name]
    async with open_data(load_settings()) as store:
        stored = await store_upload(store.files, FileOwner("1", 0, "1"), name, text.encode())
    assert stored.contents.kind == kind


def test_commas_between_cells_are_told_from_punctuation():
    tables = [
        "city,amount\nOslo,10",
        "name,town\nAnn,Oslo\nBo,Rome",
        "地区，销售额\n华东，1200\n华南，900",
        'Sales\nwho, note, n\nAnn, "late, again", 1\nBo, fine, 2\nCy, fine, 3',
        "2024-01-05;tea;1,5\n2024-01-06;jam;2,5",
    ]
    prose = [
        "Dear Ann, hello.\nWell, goodbye.\nYours, Bo",
        "Roses are red, they say\nViolets blue, all day\nSugar is sweet, in May",
        "床前明月光，疑是地上霜。\n举头望明月，低头思故乡。",
        "2024-01-05 10:00:00,123 started\n2024-01-05 10:00:01,456 stopped\n2024-01-05 10:00:02,001 started",
        "int a = 1;\nint b = 2;\nreturn a;",
        "The rent was 1,200 in May\nThe rent was 1,300 in June\nThe rent was 1,400 in July",
    ]
    assert [text for text in tables + prose if looks_like_table(text.encode())] == tables


PAGE = """<html><head><meta charset="gbk"><style>td {color: red}</style></head><body>
<table><tr><td><p>单位：万元</p><table>
<tr><th rowspan=2>地区<th colspan=2>收入</tr><tr><th>线上<th>门店
<tfoot><tr><td>合计<td>1,211<td>12</tfoot>
<tbody><tr><td rowspan="2">华东&nbsp;<td><b>1,</b>200<td rowspan=2>5
<tr><td>4<tr><td>华
南<br>二区<td>7<td>7<script>alert(1)</script></tbody></table></td></tr></table>"""


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_web_page_saved_as_xls(read, encoding):
    table = read(PAGE.encode(encoding), "export.xls")
    assert table.names == ["地区", "收入 线上", "收入 门店"] and set(table.units.values()) == {"万元"}
    assert table.rows == [("华东", 1200, 5), ("华东", 4, None), ("华 南\n二区", 7, 7)]


def test_each_table_of_a_page_is_read_and_spans_are_bounded(read):
    one = "<table><tr><td>a<td>b<tr><td rowspan=999999999999>x<td colspan=oops>1</table>"
    assert [(table.sheet, table.rows) for table in read(one * 2).tables] == [("1", 1), ("2", 1)]
    with pytest.raises(UnreadableFile, match="columns"):
        read("<table><tr><td>a<tr>" + "<td colspan=999999999>x" * 3)


def test_a_page_too_deep_to_parse_is_not_read_in_part(read):
    with pytest.raises(UnreadableFile, match="web page"):
        read("<table><tr><td>a<td>b<tr><td>x<td>1<tr><td>" + "<div>" * 5000 + "y<td>2</table>")


def test_tab_separated_text_saved_as_xls(read):
    assert read("地区\t销售额\r\n华东\t1200\r\n".encode("gbk"), "export.xls").rows == [("华东", 1200)]
