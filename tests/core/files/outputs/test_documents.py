"""Word, PDF, HTML and Excel files, as other programs' readers see them."""

import io
import random
import re
import zipfile
from datetime import datetime

import docx
import lxml.etree
import lxml.html
import openpyxl
import pypdf
import pytest
from PIL import Image

from core import ToolError
from core.files.outputs.export import ChartFile
from core.files.outputs.formats import from_content, from_query

FORMATS = (".docx", ".pdf", ".html", ".xlsx")
REVIEW = """## 季度回顾 Review

Sales **rose** by *2*3*4 units. **合计：**100元, 臺灣.

3. Call [North](https://example.com/a)
   - today
4. Restock

### Regions

| id | Region | Sales | Change |
|---|---|---|---|
| 007 | 华东 | $1,200.50 | +19.0% |
| 120 | South | -$300 | new |

Written on Monday.
"""
MARKUP = [
    "=1+1",
    "<script>alert(1)</script>",
    '<img src="https://example.com/a.png">',
    "[a](javascript:alert(1))",
    '{ INCLUDETEXT "a.txt" }',
    "</w:t><w:fldSimple/>",
    "<r><t>a</t></r>",
    ") Tj /JavaScript (",
    "{nb}",
]


def table(header, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])


def written(suffix, markdown, charts=()):
    return io.BytesIO(from_content("a", suffix, markdown, charts).data)


def text_in(suffix, file):
    if suffix == ".pdf":
        return "\n".join(page.extract_text() for page in pypdf.PdfReader(file).pages)
    if suffix == ".docx":
        return "".join(docx.Document(file).element.xpath("//w:t/text()"))
    if suffix == ".html":
        return lxml.html.parse(file).find("body").text_content()
    return " ".join(str(cell) for sheet in openpyxl.load_workbook(file) for row in sheet.values for cell in row)


@pytest.mark.parametrize("suffix", FORMATS)
def test_no_words_are_lost(suffix):
    text = text_in(suffix, written(suffix, REVIEW + "\n| a |\n|---|\n| kept | beyond the header |"))
    for words in (
        "季度回顾",
        "rose",
        "3*4",
        "合计：",
        "臺灣",
        "today",
        "华东",
        "007",
        "on Monday.",
        "beyond the header",
    ):
        assert words in text
    assert "**" not in text


def test_word_gets_its_own_headings_lists_tables_and_page_numbers():
    word = docx.Document(written(".docx", REVIEW))
    styles = [paragraph.style.name for paragraph in word.paragraphs][:6]
    assert styles == ["Heading 1", "Normal", "List Number", "List Bullet 2", "List Number", "Heading 2"]
    assert [run.text for run in word.paragraphs[1].runs if run.bold] == ["rose", "合计："]
    assert word.part.numbering_part.element.xpath("//w:startOverride/@w:val") == ["3"]
    header, first, _ = word.tables[0].rows
    assert [bool(cell.paragraphs[0].alignment) for cell in first.cells] == [False, False, True, True]
    assert header._tr.xpath(".//w:tblHeader") and not first._tr.xpath(".//w:tblHeader")
    assert word.sections[0].footer._element.xpath("//w:instrText/text()") == ["PAGE", "NUMPAGES"]


def test_html_nests_its_lists_and_aligns_numbers():
    page = lxml.html.parse(written(".html", REVIEW))
    assert page.xpath("//ol/li/@value") == ["3", "4"] and page.xpath("//ol/li/ul/li/p/text()") == ["today"]
    assert page.xpath("//thead//th[@class='right']/text()") == ["Sales", "Change"]
    assert page.xpath("//a/@href") == ["https://example.com/a"] and page.findtext(".//title") == "季度回顾 Review"


def test_a_workbook_has_the_prose_and_a_sheet_for_each_table():
    more = table(["a/b: [c]"], [["1"]])
    book = openpyxl.load_workbook(written(".xlsx", f"{REVIEW}\n### Regions\n\n{more}\n\n{more}"))
    assert book.sheetnames == ["季度回顾 Review", "Regions", "Regions 2", "a b c"]
    assert list(book["Regions"].values)[1:] == [("007", "华东", 1200.5, 0.19), ("120", "South", -300, "new")]


@pytest.mark.parametrize(
    ("cells", "value", "shown"),
    [
        (["1,200"], 1200, "#,##0"),
        (["2026"], 2026, "0"),
        (["¥3.50"], 3.5, '"¥"#,##0.00'),
        (["+8.2%"], 0.082, "+0.0%;-0.0%;0.0%"),
        (["−5%"], -0.05, "0%"),
        (["(1,200)"], -1200, "#,##0;(#,##0)"),
        (["12.5万"], 12.5, '0.0"万"'),
        (["2026-12-07"], datetime(2026, 12, 7), "yyyy-mm-dd"),
        (["1.2M", "900K"], "1.2M", "General"),
        (["+8613800138000"], "+8613800138000", "General"),
        (["110101199001011234"], "110101199001011234", "General"),
        (["1,2"], "1,2", "General"),
    ],
)
def test_a_number_keeps_the_way_it_was_written(cells, value, shown):
    cell = openpyxl.load_workbook(written(".xlsx", table(["n"], [[cell] for cell in cells]))).active["A2"]
    assert (cell.value, cell.number_format) == (value, shown)


def test_a_long_table_repeats_its_header_on_numbered_pages_in_embedded_fonts():
    rows = [[f"row{n}", "tall " * (1500 if n == 5 else 1)] for n in range(60)]
    pages = pypdf.PdfReader(written(".pdf", table(["名称", "Note"], rows))).pages
    texts = [page.extract_text() for page in pages]
    assert len(pages) > 2 and "".join(texts).count("tall") == 1559
    assert all(text.startswith("名称") and text.endswith(f"{n} / {len(pages)}") for n, text in enumerate(texts, 1))
    (font,) = pages[0]["/Resources"]["/Font"].values()
    assert "NotoSansSC" in font["/BaseFont"] and "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]


def test_a_wide_table_turns_the_page_and_comes_in_parts_that_fit():
    wide = table(["Name", *(f"c{n}" for n in range(30))], [["North", *(f"1,000,0{n:02}" for n in range(30))]])
    word = docx.Document(written(".docx", wide))
    page = word.sections[0]
    room = page.page_width - page.left_margin - page.right_margin
    assert page.page_width > page.page_height and len(word.tables) > 1
    assert all(sum(column.width for column in part.columns) <= room * 1.001 for part in word.tables)
    assert {part.cell(1, 0).text for part in word.tables} == {"North"}
    assert len(re.findall(r"1,000,0\d\d", text_in(".pdf", written(".pdf", wide)))) == 30


@pytest.mark.parametrize("suffix", FORMATS)
def test_markup_stays_text(suffix):
    pictures = "![far](https://example.com/b.png) [file](file:///a.txt)"
    file = written(suffix, "\n\n".join(["# Title", *MARKUP, pictures, table(["=A1"], [[text] for text in MARKUP])]))
    text = text_in(suffix, file)
    assert [text.count(markup) for markup in MARKUP] == [2] * len(MARKUP)
    if suffix == ".html":
        assert not lxml.html.parse(file).xpath("//script | //img | //a | //link")
    elif suffix == ".pdf":
        assert not any(page.annotations or page.images for page in pypdf.PdfReader(file).pages)
    else:
        with zipfile.ZipFile(file) as archive:
            parts = b"".join(archive.read(name) for name in archive.namelist() if "footer" not in name)
        assert not re.search(rb'<f>|<w:fld|<w:instr|TargetMode="External"', parts)


@pytest.mark.parametrize("suffix", FORMATS)
def test_any_text_makes_a_file_that_opens(suffix):
    chance = random.Random(2)
    pieces = [
        *"\0\x01\x0b\x7f\ufffe\u202e\t\r 字a1|*_`~<&>\\",
        "🎉",
        "👩‍💻",
        "&#11;",
        "\n",
        "\n\n",
        "\n- ",
        "\n7. ",
        "\n# ",
    ]
    pieces += [
        "\n> ",
        "\n  - ",
        "```",
        "\n\n|a|b|\n|-|-|\n",
        "[a](https://example.com/\x01)",
        "![](a.png)",
        "<br>",
        "**",
    ]
    for _ in range(4):
        lines = ("".join(chance.choices(pieces, k=25)).replace("```", "```\n```") for _ in range(30))
        file = written(suffix, "# 🎉\n\nStart.\n\n" + "\n\n".join(lines))
        assert "Start." in text_in(suffix, file)
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                assert all(len(lxml.etree.XML(archive.read(n)).tag) for n in archive.namelist() if n.endswith(".xml"))


def test_a_pdf_says_when_a_character_is_missing_but_not_for_emoji():
    assert [from_content("a", ".pdf", text).lacks_font for text in ("서울", "Łódź ✅ 🎉 北京")] == [True, False]


def test_charts_go_where_the_text_shows_one_or_around_a_reports_first_table(tmp_path):
    Image.new("RGB", (40, 30)).save(tmp_path / "a.png")

    def order(markdown, *of_report):
        charts = [ChartFile(tmp_path / "a.png", each) for each in of_report]
        return [element.tag for element in lxml.html.parse(written(".html", markdown, charts)).find("body")]

    assert order("![Sales](chart.png)\n\nText", False, False) == ["img", "p", "img"]
    assert order(f"Up.\n\n{table(['a'], [['1']])}\n\nNotes", True, True) == ["p", "img", "div", "img", "p"]
    assert order(f"Up.\n\n{table(['a'], [['1']])}\n\nNotes", True) == ["p", "div", "img", "p"]


def test_a_query_becomes_a_table_within_the_limit(views):
    word = docx.Document(io.BytesIO(from_query(views, "Sales", ".docx", "SELECT '**a**' x, NULL y, 1.50 z").data))
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["**a**", "", "1.5"]
    with pytest.raises(ToolError, match=r"10000 cells in \.pdf"):
        from_query(views, "a", ".pdf", "FROM range(10001)")


def test_a_csv_says_that_it_leaves_out_the_prose():
    made = from_content("a", ".csv", REVIEW)
    assert "left out" in made.summary and made.data.decode().splitlines()[1] == '007,华东,"$1,200.50",\'+19.0%'


@pytest.mark.parametrize("prose", ["North made 1,200", "Up, then down.", "# Title"])
def test_prose_with_no_table_is_not_split_at_its_commas(prose):
    assert list(openpyxl.load_workbook(written(".xlsx", prose)).active.values) == [(prose.lstrip("# "),)]


def test_too_many_paragraphs_are_refused():
    with pytest.raises(ToolError, match="3001 paragraphs"):
        written(".docx", "- a\n" * 3001)
