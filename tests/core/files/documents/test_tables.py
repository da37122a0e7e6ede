"""The tables inside a document: which are offered, how they are queried, and that the file stays a document."""

from dataclasses import replace

import pptx
import pytest
from fpdf import FPDF

from bot.views.files import received
from bot.views.translator import Translator
from core.domain.events import Routed
from core.domain.recipes import SavedTable
from core.domain.records import FileOwner
from core.files.catalogue import named_tables
from core.files.documents.document import DocumentTable
from core.files.documents.load import read_document, read_with_tables
from core.files.documents.tables import MAX_TABLES, data_tables, load_tables
from core.files.upload import store_upload
from core.recipes.binding import bind
from core.routing.table_requests import computes_over_rows, subject_of
from tests.core.files.documents import test_word as word
from tests.core.files.documents.test_slides_and_html import add_slide, saved
from tests.core.workbench import sent_to, text_of

HEADER, FIRST, REST = ("Item", "Amount"), [("Rent", "$1,200.50"), ("Power", "$300")], [("Water", "$40"), ("Web", "$9")]
LEASE = word.bare_file(
    word.paragraph("The tenant may keep one cat.")
    + word.paragraph(word.BREAK, "Table 1 Monthly costs")
    + word.table(
        HEADER,
        *FIRST,
        ("Water", word.cell(word.paragraph(word.run("$90", word.STRUCK), "$40"))),
        ("Total", "$1,540.50"),
    )
)


@pytest.mark.parametrize(
    ("rows", "is_offered"),
    [
        ([HEADER, *FIRST], True),
        ([*FIRST, *REST], True),
        ([("姓名", "部门"), ("张三", "销售"), ("李四", "财务")], True),
        ([HEADER, FIRST[0]], False),
        ([("Name", "Lin"), ("Age", "30"), ("City", "Oslo")], False),
        ([("姓名：", "张三"), ("年龄：", "30"), ("工龄：", "5")], False),
        ([("Ours", "Theirs"), *[("Long text. " * 20,) * 2] * 2], False),
    ],
)
def test_forms_and_layout_are_not_offered(rows, is_offered):
    assert bool(data_tables([DocumentTable(rows)])) == is_offered


@pytest.mark.parametrize(
    ("title", "first", "second", "lengths"),
    [
        ("Costs", FIRST, [HEADER, *REST], [5]),
        ("Costs (cont.)", FIRST, REST, [5]),
        ("Costs（续）", FIRST, [HEADER, *REST], [5]),
        ("Next year", FIRST, [HEADER, *REST], [3, 3]),
        ("Costs", FIRST, [("Item", "Budget"), *REST], [3, 3]),
        ("Costs", [*FIRST, ("Total", "$1,500.50")], [HEADER, *REST], [4, 3]),
    ],
)
def test_a_table_goes_on_over_slides_only_if_it_is_the_same_one(title, first, second, lengths):
    deck = pptx.Presentation()
    add_slide(deck, "Costs", [HEADER, *first])
    add_slide(deck, title, second)
    assert [len(table.rows) for table in data_tables(read_document(saved(deck)).tables)] == lengths


@pytest.mark.parametrize(("between", "lengths"), [(word.BREAK, [5]), ("South office", [3, 3])])
def test_text_between_two_tables_keeps_them_apart(between, lengths):
    data = word.bare_file(word.table(HEADER, *FIRST) + word.paragraph(between) + word.table(HEADER, *REST))
    assert [len(table.rows) for table in data_tables(read_document(data).tables)] == lengths


def test_only_the_largest_tables_are_kept(tmp_path):
    tables = (f"<h2>T{n}</h2><table><tr><th>a<th>b{'<tr><td>x<td>1' * (2 + n)}</table>" for n in range(MAX_TABLES + 2))
    (path := tmp_path / "many.html").write_text("".join(tables))
    _, (remark,), kept = read_with_tables(path)
    assert (len(kept), kept[0].title) == (MAX_TABLES, "T2")
    assert "22 tables" in remark.en


def test_a_pdf_table_over_several_pages_is_one_table(tmp_path):
    pdf = FPDF()
    pdf.add_page()
    pdf.set_font("Helvetica")
    with pdf.table([HEADER, *((f"Part {n}", "2.50") for n in range(60)), ("Total", "150.00")]):
        pass
    pdf.output(path := tmp_path / "bill.pdf")
    (table,) = load_tables(read_with_tables(path)[2], tmp_path / "t.duckdb")
    assert pdf.pages_count > 1
    assert (table.page, table.rows, table.columns[1].values) == (1, 60, "2.50")


def test_a_merged_amount_counts_once_and_a_unit_above_the_table_is_kept(tmp_path):
    html = "<p>单位：万元<table><tr><th>部门<th>预算<tr><td>甲<td rowspan=2>10<tr><td>乙<tr><td>丙<td>5</table>"
    (table,) = load_tables(data_tables(read_document(html.encode(), ".html").tables), tmp_path / "t.duckdb")
    assert (table.sheet, table.rows, table.columns[1].unit) == ("table1", 3, "万元")
    assert any("counts once" in remark.en for remark in table.remarks)


@pytest.mark.parametrize(
    ("text", "subject"),
    [("所有商品的金额加起来是多少", ["商品", "金额"]), ("Average price per city", ["price", "city"])],
)
def test_the_subject_of_a_request_is_what_it_computes_over(text, subject):
    assert computes_over_rows(text)
    assert subject_of(text).split() == subject


async def upload(bench):
    await bench.start()
    return await store_upload(bench.store.files, FileOwner("1", 0, "1"), "lease.docx", LEASE)


async def test_a_small_model_queries_the_table_only_when_the_request_computes_over_it(bench, ai, configure):
    configure(model_profile="small")
    file = await upload(bench)
    receipt = received(file, [], [file], Translator("en")).text
    assert "Document · pages: 2" in receipt
    assert "Page 2 · Table 1 Monthly costs\nTable lease_table1: 3 rows, 2 columns (Item, Amount)" in receipt

    ai.script("executor", "SELECT sum(Amount) FROM lease_table1", "It is 1540.50.")
    run = await bench.run("What is the total amount?", files=("lease.docx",))
    assert run.all(Routed)[0].task == "table_question"
    assert "1540.5" in text_of(sent_to(ai, "executor")[-1])

    ai.respond = lambda body: "One cat."
    for text, task in [
        ("May the tenant keep a cat?", "document_question"),
        ("Who pays for the water?", "document_question"),
        ("How many days may a guest use the water?", "document_question"),
        ("Summarise this", "document_summary"),
        ("总结一下", "document_summary"),
    ]:
        run = await bench.run(text, files=("lease.docx",))
        assert run.all(Routed)[0].task == task
        assert "lease_table1" not in text_of(sent_to(ai, "executor")[-1])
    for text in ("Analyse this", "Write the weekly report"):
        assert (await bench.run(text, files=("lease.docx",))).all(Routed)[0].task != "table_report"


async def test_a_large_model_gets_the_text_and_the_table(bench, ai):
    file = await upload(bench)
    ai.respond = lambda body: "Noted."
    run = await bench.run("Analyse this", files=("lease.docx",))
    assert run.all(Routed)[0].task != "table_report"
    request = sent_to(ai, "executor")[0]
    assert {"sql", "search_documents"} <= {tool["function"]["name"] for tool in request["tools"]}
    assert all(text in text_of(request) for text in ("one cat", "lease_table1", "(Table 1 Monthly costs, p. 2)"))

    assert named_tables([replace(file, is_earlier=True)]) == []
    costs = SavedTable("costs", 0, HEADER, dict.fromkeys(HEADER, "any"))
    assert bind([costs], [file]) is None
    assert bind([costs], [file], ["lease.docx"]).tables == {"costs": "lease_table1"}
    assert bind([SavedTable("sales", 0, ("day", "units"), {"day": "any"})], [file], ["lease.docx"]) is None
