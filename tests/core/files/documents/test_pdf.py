import csv
import io
import random
import shutil
import subprocess
import textwrap
from pathlib import Path

import docx
import pytest
from fpdf import FPDF
from fpdf.fonts import CORE_FONTS_CHARWIDTHS
from pypdf import PdfWriter

from core.files.documents.pdf import read_pdf
from core.files.documents.tables import data_tables, load_tables
from core.files.remarks import UnreadableFile

EXAMPLES = Path(__file__).parents[4] / "examples"
FONTS = """/F << /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>
/Chinese << /Subtype /Type0 /Encoding /UniGB-UTF16-H
  /DescendantFonts [<< /Subtype /CIDFontType0 /BaseFont /STSong-Light >>] >>
/Unmapped << /Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType2 /BaseFont /Own >>] >>"""
PHOTO = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q "
PROSE = "the harbour board met to discuss fees which rise by 3.5% for boats of over 12 metres and stay as they were"
STATEMENT = [
    ["Date", "Details", "Paid out", "Paid in"],
    ["1 May", "Rent", "75.00", ""],
    ["2 May", "Salary", "", "3,000.00"],
    ["3 May", "Green tea", "4.50", ""],
]


def pdf(*pages, page_keys="", fields=()):
    """A PDF whose pages draw these operators. The fields are on every page."""
    first_field = 3 + 2 * len(pages)
    listed = " ".join(f"{first_field + index} 0 R" for index in range(len(fields)))
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [{listed}] >> >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
    ]
    for index, content in enumerate(pages):
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {4 + 2 * index} 0 R {page_keys}"
            f" /Resources << /Font << {FONTS} >> >> /Annots [{listed}] >>".replace("<< /Sub", "<< /Type /Font /Sub")
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate([*objects, *fields], 1))
    return f"%PDF-1.7\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("cp1252")


def length(words):
    return sum(CORE_FONTS_CHARWIDTHS["helvetica"][letter] for letter in words) / 100


def text(x, y, words, state="", size=10):
    """Operators that draw the words, y points from the top."""
    font, shown = ("F", words.encode()) if words.isascii() else ("Chinese", words.encode("utf-16-be"))
    return f"q {state} BT /{font} {size} Tf {x:.2f} {800 - y:.2f} Td <{shown.hex()}> Tj ET Q "


def line(left, top, right, bottom):
    return f"{left} {800 - top} m {right} {800 - bottom} l S "


def cells(rows, xs=(50, 120, 300, 400), top=100, step=16, right=()):
    """One operator for each cell. In the columns `right`, x is where the text ends."""
    return [
        text(x - (length(cell) if column in right else 0), top + step * index, cell)
        for index, row in enumerate(rows)
        for column, (x, cell) in enumerate(zip(xs, row, strict=False))
        if cell
    ]


def field(y, keys, x=150, width=100):
    return f"<< /Type /Annot /Subtype /Widget /Rect [{x} {797 - y} {x + width} {810 - y}] {keys} >>"


def read(data):
    """The text, the tables' rows and the remarks."""
    document = read_pdf(data)
    whole = "\n".join(paragraph.text for paragraph in document.paragraphs).strip()
    return whole, [table.rows for table in document.tables], [remark.en for remark in document.remarks]


@pytest.mark.parametrize("order", [reversed, lambda drawn: random.Random(1).sample(drawn, len(drawn))])
def test_cells_are_read_by_position_and_not_in_the_order_of_drawing(order):
    rows = [["Item", "Units", "Price"], ["Bolts", "12", "450"], ["Nuts", "7", "90"]]
    whole, tables, remarks = read(pdf("".join(order(cells(rows)))))
    assert (tables, remarks) == ([rows], [])
    assert "| Bolts | 12 | 450 |" in whole
    assert read(pdf("".join(order(cells(rows[1:2])))))[0] == "Bolts 12 450"


@pytest.mark.parametrize("right", [(), (2, 3)])
def test_an_amount_keeps_its_column_in_a_table_with_no_lines(right):
    page = text(50, 60, "Account 1234") + "".join(cells(STATEMENT, right=right)) + text(50, 170, "Thank you.")
    whole, tables, _ = read(pdf(page))
    assert tables == [STATEMENT]
    assert "| 1 May | Rent | 75.00 |  |\n| 2 May | Salary |  | 3,000.00 |" in whole


def test_a_statement_with_lines_only_between_its_columns_keeps_its_rows():
    rules = [line(x, 85, x, 160) for x in (45, 115, 295, 395, 480)] + [line(45, y, 480, y) for y in (85, 104, 160)]
    assert read(pdf("".join(cells(STATEMENT) + rules)))[1] == [STATEMENT]


def test_a_table_in_fixed_width_text_is_read():
    writer = FPDF()
    writer.add_page()
    writer.set_font("courier", size=10)
    for index, row in enumerate(STATEMENT):
        writer.text(20, 20 + 5 * index, "{:8}{:14}{:>10}{:>10}".format(*row))
    assert read(bytes(writer.output()))[1] == [STATEMENT]


@pytest.mark.parametrize("seed", range(60))
def test_a_statement_over_several_pages_loses_no_row_and_moves_no_amount(seed):
    chance = random.Random(seed)
    header, rows = ["Date", "Details", "Paid out", "Paid in", "Balance"], []
    for day in range(1, chance.randrange(4, 28)):
        amounts = chance.sample([f"{chance.choice([4.5, 75, 3000, 12345.67]):,.2f}", ""], 2)
        details = " ".join(chance.choices(["Card", "payment", "Harbour", "tea", "REF 1042"], k=chance.randrange(1, 7)))
        rows.append([f"{day} May", details, *amounts, f"{chance.randrange(10**6) / 100:,.2f}"])
    xs, right, step = (50, 110, 330, 410, 490), chance.choice([(), (2, 3, 4)]), chance.choice([12, 15, 24])
    per_page, repeats, pages = chance.randrange(3, 12), chance.random() < 0.5, []
    for start in range(0, len(rows), per_page):
        drawn, y = [text(50, 40, "Harbour Bank"), text(280, 780, f"Page {len(pages) + 1}")], 100
        for row in [header] * (repeats or not start) + rows[start : start + per_page]:
            first, *rest = textwrap.wrap(row[1], 24)
            drawn += cells([[row[0], first, *row[2:]], *(["", each] for each in rest)], xs, y, 12, right)
            y += step + 12 * len(rest)
        pages.append("".join(chance.sample(drawn, len(drawn))))
    assert read(pdf(*pages))[1] == [[header, *rows]]


def test_wrapped_cells_may_be_centred_in_their_row():
    xs = (50, 300, 380, 460)
    header = text(380, 94, "Unit") + text(380, 106, "price") + "".join(cells([["Item", "Qty", "", "Amount"]], xs))
    wrapped = text(50, 124, "Green tea, packed") + text(50, 136, "in tins")
    body = cells([["", "2", "10.50", "21.00"], ["Cups", "12", "3.00", "36.00"]], xs, 130, 28)
    note = cells([["Paid", "by", "card", "on", "Monday"]], (58, 110, 160, 210, 260), 185)
    assert read(pdf(header + wrapped + "".join(body + note)))[1] == [
        [
            ["Item", "Qty", "Unit price", "Amount"],
            ["Green tea, packed in tins", "2", "10.50", "21.00"],
            ["Cups", "12", "3.00", "36.00"],
        ]
    ]


def test_a_table_under_two_columns_is_not_divided_with_them():
    lines = [[each, each] for each in textwrap.wrap(f"{PROSE} {PROSE}", 45)]
    page = cells(lines, (50, 290), step=12) + cells(STATEMENT, top=180)
    assert read(pdf("".join(page)))[1] == [STATEMENT]


def test_a_page_number_is_not_an_amount():
    first = cells(STATEMENT) + cells([["Bank", "", "", "1"]], top=180)
    second = cells([["Bank", "", "", "2"]], top=68) + cells(STATEMENT[1:])
    assert read(pdf("".join(first), "".join(second)))[1] == [STATEMENT + STATEMENT[1:]]


def test_a_table_is_loaded_for_queries_with_its_unit_and_without_its_total(tmp_path):
    rows = [["部门", "预算"], ["销售部", "10.5"], ["财务部", "20"], ["人事部", "7"], ["合计", "37.5"]]
    document = read_pdf(pdf(text(50, 100, "Cover"), text(50, 80, "单位：万元") + "".join(cells(rows))))
    (table,) = load_tables(data_tables(document.tables), tmp_path / "tables.duckdb")
    assert (table.page, table.rows, table.columns[1].unit) == (2, 3, "万元")


def test_two_tables_on_a_page_stay_apart():
    other = [["Day", "Item", "Units", "Price"], ["Monday", "Bolts", "12", "450"], ["Friday", "Nuts", "7", "90"]]
    document = read_pdf(pdf("".join([*cells(STATEMENT), text(50, 172, "Parts"), *cells(other, top=190)])))
    assert [(table.title, table.rows) for table in document.tables] == [("", STATEMENT), ("Parts", other)]


@pytest.mark.parametrize(("title", "count"), [("Sales 2026", 2), ("Sales 2025", 1), ("Sales (continued)", 1)])
def test_the_same_header_on_the_next_page_starts_a_table_only_under_a_new_title(title, count):
    tables = read(pdf(*(text(50, 70, each) + "".join(cells(STATEMENT)) for each in ("Sales 2025", title))))[1]
    assert (len(tables), sum(map(len, tables))) == (count, 6 + count)


def test_ruled_cells_may_be_merged_wrapped_or_empty():
    writer = FPDF()
    writer.add_page()
    writer.set_font("helvetica", size=10)
    with writer.table(width=120) as table:
        table.row(["Region", {"text": "Sales", "colspan": 2}, "Fee"])
        table.row([{"text": "North", "rowspan": 2}, PROSE, "12", {"text": "50", "rowspan": 2}])
        table.row(["", "7"])
        table.row(["South", "Tea", "", "9"])
    assert read(bytes(writer.output()))[1] == [
        [
            ["Region", "Sales", "", "Fee"],
            ["North", PROSE, "12", "50"],
            ["North", "", "7", ""],
            ["South", "Tea", "", "9"],
        ]
    ]


@pytest.mark.parametrize(("columns", "offset"), [(2, 0), (2, 6), (3, 0)])
def test_columns_are_read_one_after_the_other(columns, offset):
    lines = textwrap.wrap(" ".join(f"{PROSE} in part {number}." for number in range(12)), 100 // columns)
    height = -(-len(lines) // columns)
    places = [(index % height, index // height, each) for index, each in enumerate(lines)]
    body = [text(40 + 540 / columns * x, 100 + 12 * y + offset * x, each) for y, x, each in sorted(places)]
    title = "A title that runs across the whole of the page, above all of the columns of this report"
    whole, tables, _ = read(pdf(text(60, 70, title, size=12) + "".join(body) + text(295, 780, "7")))
    assert (whole.split(), tables) == (" ".join([title, *lines, "7"]).split(), [])


def test_labels_are_read_beside_their_descriptions():
    labels = ["Ending the contract early", "Paying the harbour fees", "Mooring in the winter"]
    page = "".join(
        text(50, 100 + 60 * index, label)
        + "".join(cells([[x] for x in textwrap.wrap(PROSE, 50)], [220], 100 + 60 * index, 12))
        for index, label in enumerate(labels)
    )
    assert read(pdf(page))[0].split() == " ".join(f"{label} {PROSE}" for label in labels).split()


@pytest.mark.parametrize("seed", range(12))
def test_justified_prose_and_lists_are_not_tables(seed):
    chance = random.Random(seed)
    prose = " ".join(chance.choices(PROSE.split(), k=200))
    page, room = "", chance.choice([110, 200, 450])
    for index, each in enumerate(textwrap.wrap(prose, room // 6)):
        words, x = each.split(), 50
        gap = min((room - length("".join(words))) / max(len(words) - 1, 1), 14)
        for word in words:  # each is placed by itself, as the cells of a table are
            page += text(x, 40 + 11 * index, word)
            x += length(word) + gap
    items = [[f"{number}.", "Pay the fee of 12 pounds"] for number in range(1, 5)]
    whole, tables, _ = read(pdf(page, "".join(cells(items, (50, 70)))))
    assert (whole.split(), tables) == (" ".join([prose, *map(" ".join, items)]).split(), [])


@pytest.mark.parametrize("seed", range(40))
def test_no_arrangement_loses_a_word(seed):
    chance, pages, words = random.Random(seed), [], []
    for _ in range(3):
        xs = sorted(chance.sample(range(20, 500, 45), chance.randrange(1, 7)))
        ys = sorted(chance.sample(range(40, 300, 13), chance.randrange(1, 15)))
        page = text(50, 700, "Page")
        for x, y in ((x, y) for x in xs for y in ys if chance.random() < 0.8):
            words.append(chance.choice(["{}.5", "tea{}x", "A long label{}x"]).format(1000 + len(words)))
            page += text(x, y + chance.choice([0, 0, 0, 5]), words[-1], size=6)
        if chance.random() < 0.5:
            page += "".join(line(x - 4, ys[0] - 8, x - 4, ys[-1] + 9) for x in [*xs, 590] if chance.random() < 0.9)
            page += "".join(line(xs[0] - 4, y - 8, 586, y - 8) for y in [*ys, ys[-1] + 17] if chance.random() < 0.9)
        pages.append(page)
    whole = read(pdf(*pages))[0]
    assert [word for word in words if word.split()[-1] not in whole] == []


@pytest.mark.parametrize("shift", [0, 0.4])
def test_text_drawn_twice_is_read_once(shift):
    page = "".join(cells(STATEMENT) + cells(STATEMENT, top=100 + shift)) + text(50, 50, "1100 11 11")
    whole, tables, _ = read(pdf(page + text(50 + shift, 50, "1100 11 11")))
    assert (whole.split("\n")[0], tables) == ("1100 11 11", [STATEMENT])


@pytest.mark.parametrize("rotate", [0, 90, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1 0 0", "0 1 -1 0 800 0", "-1 0 0 -1 600 800", "0 -1 1 0 -200 800"])
def test_a_turned_page_reads_the_same(matrix, rotate):
    page = f"{matrix} cm " + text(50, 270, "Your statement") + "".join(cells(STATEMENT, top=300))
    whole, tables, _ = read(pdf(page, page_keys=f"/Rotate {rotate}"))
    assert (whole.split("\n")[0], tables) == ("Your statement", [STATEMENT])


def test_a_slanted_watermark_stays_out_of_the_table():
    whole, tables, _ = read(pdf("".join(cells(STATEMENT)) + text(0, 800, "DRAFT COPY", ".8 .6 -.6 .8 150 640 cm", 30)))
    assert (whole.split("\n")[-1], tables) == ("DRAFT COPY", [STATEMENT])


def test_chinese_gets_no_spaces():
    spread = "".join(text(50 + 12 * index, 100, each) for index, each in enumerate("退款政策"))
    mixed = text(50, 130, "合计") + text(72.5, 130, "1,234") + text(100, 130, "万元。")
    assert read(pdf(spread + mixed))[0].split() == ["退款政策", "合计1,234万元。"]


def test_chinese_written_downwards_is_read_from_the_right():
    lines = ["顾客在收到商品之后", "可以申请退款。"]
    drawn = [text(300 - 16 * x, 100 + 10 * y, each) for x, line in enumerate(lines) for y, each in enumerate(line)]
    assert "".join(read(pdf("".join(drawn)))[0].split()) == "".join(lines)


def test_a_letter_spaced_heading_is_one_word():
    assert read(pdf(text(50, 100, "INCOME", "2 Tc")))[0] == "INCOME"


def test_a_footnote_mark_does_not_join_its_number():
    assert read(pdf(text(50, 100, "Fee: 350") + text(50 + length("Fee: 350"), 96.5, "2", size=6)))[0] == "Fee: 350^2"


def test_a_form_has_its_values_beside_their_labels():
    labels = [["Name:"], ["City:"], ["Size:"], ["Agree"], ["Newsletter"], ["PIN:"]]
    ticks = "/AP << /N << /Yes << >> /Off << >> >> >> /FT /Btn"
    fields = [
        field(100, "/FT /Tx /T (a) /V (Harbour Tea Ltd)"),
        field(120, f"/FT /Tx /T (b) /V <feff{'杭州'.encode('utf-16-be').hex()}>"),
        field(140, "/FT /Ch /Ff 131072 /T (c) /Opt [[(1) (Small)] [(2) (Large)]] /V (2)"),
        field(160, f"{ticks} /T (d) /V /Yes /AS /Yes", 35, 10),
        field(180, f"{ticks} /T (e) /V /Off /AS /Off", 35, 10),
        field(200, "/FT /Tx /Ff 8192 /T (f) /V (1234)"),
        field(200, "/FT /Tx /F 2 /T (g) /V (hidden)"),
    ]
    data = pdf("".join(cells(labels, step=20)), fields=fields)
    assert read(data)[0] == "Name: Harbour Tea Ltd\nCity: 杭州\nSize: Large\n☑ Agree\n☐ Newsletter\nPIN:"
    merged = data.replace(b"/AcroForm", b"/Lost")
    assert {"Name: Harbour Tea Ltd", "☑ Agree", "☐ Newsletter"} < set(read(merged)[0].split("\n"))


def test_a_printed_form_keeps_its_ticks_and_typed_notes():
    boxes = "50 698 10 10 re S 50 678 10 10 re S 52 703 m 54 700 l 59 707 l S "
    typed = "<< /Type /Annot /Subtype /FreeText /Rect [120 657 220 670] /Contents (1 May) >>"
    page = boxes + "".join(cells([["Tea"], ["Coffee"], ["Date:"]], [66], step=20))
    assert read(pdf(page, fields=[typed]))[0] == "☑ Tea\n☐ Coffee\nDate: 1 May"


def test_struck_text_is_marked_and_underlined_text_is_not():
    start, end = 50 + length("The fee is "), 50 + length("The fee is 500")
    page = text(50, 100, "The fee is 500350 dollars") + line(50, 101.5, 160, 101.5)
    strike = f"<< /Type /Annot /Subtype /StrikeOut /Rect [{start} 698 {end} 708] >>"
    expected = "The fee is ~~500~~350 dollars"
    assert read(pdf(page + line(start, 97, end, 97)))[0] == read(pdf(page, fields=[strike]))[0] == expected
    assert "~" not in read(pdf(page + line(10, 97, 500, 97)))[0]


@pytest.mark.parametrize(
    "hidden", [text(50, 120, "Secret", "3 Tr"), text(50, 120, "Secret", "1 g"), text(700, 120, "Secret")]
)
def test_text_that_cannot_be_seen_is_left_out(hidden):
    banner = "q 0 0 .5 rg 40 730 200 30 re f Q " + text(50, 60, "Banner", "1 g")
    whole, _, (remark,) = read(pdf(banner + text(50, 100, "Seen") + hidden))
    assert (whole, remark) == ("Banner\nSeen", "I left out text that cannot be seen, on these pages: 1.")


def test_the_ocr_layer_of_a_scan_is_read():
    layer = "".join(text(60, 100 + 12 * index, PROSE[:80], "3 Tr") for index in range(5))
    assert read(pdf(PHOTO + layer)) == ("\n".join([PROSE[:80].strip()] * 5), [], [])


def test_what_cannot_be_read_is_named_with_its_pages():
    caption, unmapped = text(50, 780, "Figure"), "BT /Unmapped 10 Tf 50 700 Td <002400450046> Tj ET "
    bars = "".join(f"{100 + 40 * index} 400 30 {height} re f " for index, height in enumerate((50, 90, 70)))
    curve = "100 100 m 200 400 300 100 400 400 c S "
    whole, _, remarks = read(pdf(PHOTO, caption, PHOTO + caption, bars + caption, curve + caption, unmapped + caption))
    assert whole.split() == ["Figure"] * 5
    assert [remark.split(": ")[-1] for remark in remarks] == ["1.", "3-5.", "6."]
    with pytest.raises(UnreadableFile, match="fonts"):
        read_pdf(pdf(unmapped))


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-256"])
def test_a_password_is_asked_for(algorithm):
    writer = PdfWriter()
    writer.add_blank_page(600, 800)
    writer.encrypt("secret", algorithm=algorithm)
    writer.write(data := io.BytesIO())
    with pytest.raises(UnreadableFile, match="password"):
        read_pdf(data.getvalue())


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_sample_tables_printed_by_libreoffice_keep_every_cell(tmp_path):
    expected = {}
    for name in ("sales", "sales_zh", "orders_week1", "orders_week2_zh"):
        rows = list(csv.reader((EXAMPLES / f"{name}.csv").read_text("utf-8-sig").splitlines()))
        expected[f"calc_{name}"] = expected[f"writer_{name}"] = rows = [row for row in rows if any(row[1:])]
        shutil.copy(EXAMPLES / f"{name}.csv", tmp_path / f"calc_{name}.csv")
        document = docx.Document()
        table = document.add_table(0, len(rows[0]), "Table Grid")
        for row in rows:
            for cell, value in zip(table.add_row().cells, row, strict=True):
                cell.text = value
        document.save(tmp_path / f"writer_{name}.docx")
    command = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--convert-to", "pdf"]
    for files in (["--infilter=CSV:44,34,76", *tmp_path.glob("*.csv")], tmp_path.glob("*.docx")):  # 76 is UTF-8
        subprocess.run([*command, *files], cwd=tmp_path, check=True, capture_output=True)
    for name, rows in expected.items():
        assert read((tmp_path / f"{name}.pdf").read_bytes())[1:] == ([rows], []), name


@pytest.mark.parametrize(
    ("annotation", "said"),
    [
        ("/Text /Contents (Should be 350)", ["I did not read the comments on these pages: 1."]),
        ("/Highlight /Contents (Too high)", ["I did not read the comments on these pages: 1."]),
        ("/Highlight", []),
        ("/Link /Contents (Home)", []),
    ],
)
def test_comments_are_named(annotation, said):
    note = f"<< /Type /Annot /Rect [50 698 90 708] /Subtype {annotation} >>"
    assert read(pdf(text(50, 100, "The fee is 500"), fields=[note]))[2] == said


def test_attached_files_are_named():
    document = FPDF()
    document.add_page()
    document.set_font("Helvetica")
    document.cell(text="See the attached figures")
    document.embed_file(bytes=b"a,b", basename="figures.csv")
    (remark,) = read(bytes(document.output()))[2]
    assert "attached" in remark
