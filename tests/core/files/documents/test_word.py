import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml

from core.files.documents.equations import equation_text
from core.files.documents.load import passages_in, read_document
from core.files.remarks import UnreadableFile

OFFICE = "http://schemas.openxmlformats.org"
NAMES = f"""xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math"
    xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:wp="{OFFICE}/drawingml/2006/wordprocessingDrawing"
    xmlns:mc="{OFFICE}/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml"
    xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
    xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" """
BREAK = "<w:r><w:lastRenderedPageBreak/></w:r>"
STRUCK, HIDDEN, RAISED = "<w:strike/>", "<w:vanish/>", '<w:vertAlign w:val="superscript"/>'
STYLES = f"""<w:style w:type="character" w:styleId="Secret"><w:rPr>{HIDDEN}</w:rPr></w:style>
    <w:style w:type="paragraph" w:styleId="Guide"><w:rPr>{HIDDEN}</w:rPr></w:style>
    <w:style w:type="paragraph" w:styleId="Hint"><w:basedOn w:val="Guide"/></w:style>
    <w:style w:type="character" w:styleId="Old"><w:rPr>{STRUCK}</w:rPr></w:style>"""


def setting(name, value):
    return f'<w:{name} w:val="{value}"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts, properties=""):
    content = "".join(part if part.startswith("<") else run(part) for part in parts)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content if content.startswith('<') else paragraph(content)}</w:tc>"


def row(*cells, properties=""):
    content = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(each if isinstance(each, str) else row(*each) for each in rows)}</w:tbl>"


def math(name, **parts):
    inner = {key: part if part.startswith("<") else f"<m:r><m:t>{part}</m:t></m:r>" for key, part in parts.items()}
    return f"<m:{name}>{''.join(f'<m:{key}>{part}</m:{key}>' for key, part in inner.items())}</m:{name}>"


def equation(content):
    return f"<m:oMath>{content}</m:oMath>"


def field(code, data="", result=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    shown = f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}' if result else ""
    return f'{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{shown}<w:r><w:fldChar w:fldCharType="end"/></w:r>'


def box(state):
    return field("FORMCHECKBOX", f"<w:checkBox>{state}</w:checkBox>")


def control(properties, text):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{run(text)}</w:sdtContent></w:sdt>"


def control_box(state, text):
    return control(f'<w14:checkbox><w14:checked w14:val="{state}"/></w14:checkbox>', text)


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def item(text, level=0, properties=""):
    return paragraph(text, properties=f"{properties}<w:numPr>{setting('ilvl', level)}{setting('numId', 70)}</w:numPr>")


def drawing(content, description=""):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return f'<w:drawing><wp:inline><wp:docPr descr="{description}"/>{graphic}</wp:inline></w:drawing>'


def word_file(*body, levels=(), change=None):
    document = docx.Document()
    for element in list(parse_xml(f"<w:body {NAMES}>{''.join(body)}</w:body>")):
        document.element.body[-1].addprevious(element)
    document.styles.element.extend(list(parse_xml(f"<w:styles {NAMES}>{STYLES}</w:styles>")))
    defined = "".join(
        f'<w:lvl w:ilvl="{index}">{setting("start", start)}{setting("numFmt", style)}{setting("lvlText", text)}</w:lvl>'
        for index, (style, text, start) in enumerate(levels)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {NAMES} w:abstractNumId="70">{defined}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {NAMES} w:numId="70">{setting("abstractNumId", 70)}</w:num>'))
    if change:
        change(document)
    document.save(data := io.BytesIO())
    return data.getvalue()


def bare_file(body, prologue="", **parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"{prologue}<w:document {NAMES}><w:body>{body}</w:body></w:document>")
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMES}>{content}</w:{name}>")
    return data.getvalue()


def lines(data, suffix=""):
    return [line for passage in passages_in(data, suffix)[0] for line in passage.text.split("\n") if line]


def remarks(data, suffix=""):
    return " ".join(remark.en for remark in passages_in(data, suffix)[1])


@pytest.mark.parametrize(
    ("parts", "shown"),
    [
        (["The fee is ", run("500", STRUCK), "350 dollars"], "The fee is ~~500~~ 350 dollars"),
        ([run("五", "<w:dstrike/>"), run("百", setting("rStyle", "Old")), "三百元"], "~~五百~~ 三百元"),
        ([run("Kept", setting("strike", 0))], "Kept"),
        (["Price 9", run("5 at least", HIDDEN)], "Price 9"),
        (["Open", run(" secret", setting("rStyle", "Secret"))], "Open"),
        ([run("Shown", setting("rStyle", "Secret") + setting("vanish", 0))], "Shown"),
        ([f"<w:moveFrom>{run('a')}</w:moveFrom>", "b", f"<w:moveTo>{run('a')}</w:moveTo>"], "ba"),
        ([equation(math("f", num="1", den="3"))], "1/3"),
        (["Add 2", equation(math("f", num="1", den="3")), " cups"], "Add 2 1/3 cups"),
        ([equation(math("f", num="a+b", den=math("sSup", e="x", sup="2")))], "(a+b)/(x^2)"),
        ([equation(math("rad", deg="", e="b×c"))], "√(b×c)"),
        (["1", field(r"eq \f(3,4)")], "1 3/4"),
        (["10", run("-", RAISED), run("12", RAISED), " on the 1", run("st", RAISED)], "10^-12 on the 1st"),
        ([symbol("Wingdings 2", "F052"), "Yes ", symbol("Wingdings 2", "00A3"), "No"], "☑Yes ☐No"),
        ([run("\uf0fe是 ¨否", '<w:rFonts w:ascii="Wingdings"/>')], "☑是 ☐否"),
        ([symbol("Symbol", "F0B3"), "5", symbol("Symbol", "F06D"), "m", symbol("Other", "F041")], "≥5μm[symbol]"),
        ([box(setting("default", 0) + "<w:checked/>"), "Yes ", box(setting("default", 0)), "No"], "☑Yes ☐No"),
        ([box(setting("default", 1)), box(setting("default", 1) + setting("checked", 0))], "☑☐"),
        ([control_box(1, "☒"), "Tea ", control_box(0, "☐"), "Milk"], "☑Tea ☐Milk"),
        ([field(r"eq \o\ac(□,√)"), "同意"], "☑同意"),
        ([field("FORMTEXT", "<w:textInput/>", "Lin")], "Lin"),
        (
            [field("FORMDROPDOWN", f"<w:ddList>{setting('result', 1)}{setting('listEntry', 'A')}"
                   f"{setting('listEntry', 'B')}</w:ddList>")],
            "B",
        ),
        (["Date: ", control("<w:showingPlcHdr/>", "Pick a date")], "Date: [not filled in]"),
        ([f"<w:r><w:ruby><w:rt>{run('sī')}</w:rt><w:rubyBase>{run('思')}</w:rubyBase></w:ruby></w:r>"], "思"),
        (["A", "<w:r><w:noBreakHyphen/></w:r>", "1\ufdd0"], "A-1"),
    ],
)  # fmt: skip
def test_a_paragraph_is_read_as_it_is_seen(parts, shown):
    assert lines(bare_file(paragraph(*parts), styles=STYLES)) == [shown]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{\frac{1}{2}}{3}", "(1/2)/3"),
        (r"2\frac{1}{3}\times5\%", "2 1/3×5%"),
        (r"\frac{1}{2}x", "(1/2)x"),
        (r"x^{2}3", "x^2 3"),
        (r"\sum_{i=1}^{n}{x_{i}}", r"$\sum_{i=1}^{n}{x_{i}}$"),
    ],
)
def test_an_equation_keeps_its_meaning(latex, text):
    assert equation_text(latex) == text


def test_what_is_left_out_or_marked_is_remarked_on():
    hint = paragraph("Fill this in.", properties=setting("pStyle", "Hint"))
    comment = '<w:r><w:commentReference w:id="1"/></w:r>'
    data = word_file(hint, paragraph(run("Old", STRUCK), f"<w:ins>{run('New')}</w:ins>", comment))
    assert lines(data) == ["~~Old~~ New"]
    assert all(word in remarks(data) for word in ("Hidden", "Struck", "tracked", "comments"))
    assert remarks(word_file(paragraph("Plain."))) == ""


def test_every_passage_of_a_long_struck_text_is_marked():
    passages, _ = passages_in(bare_file(paragraph(run("The tenant pays for repairs. " * 100, STRUCK))))
    assert len(passages) > 2
    assert all("~~" in passage.text for passage in passages)


def test_automatic_numbers_go_on_across_text_and_headings():
    deleted = item("<w:del><w:r><w:delText>Gone</w:delText></w:r></w:del>", properties="<w:rPr><w:del/></w:rPr>")
    heading = item("End", properties=setting("pStyle", "Heading1"))
    body = [item("Rent"), item("Late", 1), paragraph("Text."), deleted, item("Repairs"), heading]
    data = word_file(*body, levels=[("decimal", "Clause %1", 7), ("lowerLetter", "%1(%2)", 1)])
    assert lines(data) == ["Clause 7 Rent", "7(a) Late", "Text.", "Clause 8 Repairs", "Clause 9 End"]


@pytest.mark.parametrize(
    ("level", "labels"),
    [
        (("chineseCountingThousand", "第%1条", 10), ["第十条", "第十一条"]),
        (("chineseCounting", "%1、", 109), ["一百零九、", "一百一十、"]),
        (("decimalEnclosedCircle", "%1", 1), ["①", "②"]),
        (("decimalZero", "%1.", 9), ["09.", "10."]),
        (("upperRoman", "%1.", 8), ["VIII.", "IX."]),
        (("lowerLetter", "%1.", 26), ["z.", "aa."]),
        (("decimal", "%1)", 3), ["3)", "4)"]),
        (("bullet", "☐", 1), ["☐", "☐"]),
    ],
)
def test_a_list_keeps_its_style(level, labels):
    assert lines(word_file(item("x"), item("x"), levels=[level])) == [f"{label} x" for label in labels]


def test_a_heading_that_starts_a_page_takes_its_number_along():
    heading = item(BREAK + run("Rent"), properties=setting("pStyle", "Heading1"))
    passages, _ = passages_in(word_file(paragraph("Cover"), heading, levels=[("decimal", "Part %1", 1)]))
    assert [(each.page, each.text) for each in passages] == [(1, "Cover"), (2, "Part 1 Rent")]


def test_a_column_of_automatic_row_numbers_is_read():
    data = word_file(table((cell(item("")), "Tea"), (cell(item("")), "Milk")), levels=[("decimal", "%1", 1)])
    assert lines(data) == ["| 1 | Tea |", "| 2 | Milk |"]


def test_each_cell_keeps_its_row_and_column():
    starts, goes_on = setting("vMerge", "restart"), "<w:vMerge/>"
    data = bare_file(
        table(
            ("Region", "Q1", "Q2"),
            row("5", "6", properties=setting("gridBefore", 1)),
            row("Gone", "1", "1", properties="<w:del/>"),
            (cell("East", starts), cell("100", starts), "7"),
            (cell("", goes_on), cell("", goes_on), "8"),
            (cell("West", setting("gridSpan", 2)), "9"),
            row("North", properties=setting("gridAfter", 2)),
        )
    )
    assert lines(data)[1:] == [
        "|  | 5 | 6 |",
        "| East | 100 | 7 |",
        "| East | [as above] | 8 |",
        "| West |  | 9 |",
        "| North |  |  |",
    ]


@pytest.mark.parametrize("wrapper", ["<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>", "<w:customXml>{}</w:customXml>"])
def test_the_rows_of_a_repeating_section_are_read(wrapper):
    assert lines(bare_file(table(("a", "b"), wrapper.format(row("c", "d"))))) == ["| a | b |", "| c | d |"]


def test_a_table_inside_a_table_is_read_once():
    inner = table(("Item", "Fee"), ("Tea", "5"))
    data = bare_file(table(("Fees", cell(inner + paragraph()))))
    assert lines(data) == ["| Fees | | Item | Fee | | Tea | 5 | |"]
    assert [each.rows for each in read_document(data).tables] == [[["Item", "Fee"], ["Tea", "5"]]]


def test_a_note_follows_the_text_that_cites_it_on_its_page():
    body = paragraph("One") + paragraph(BREAK, "Fee 5", '<w:r><w:footnoteReference w:id="4"/></w:r>')
    body += paragraph("End", '<w:r><w:endnoteReference w:id="4"/></w:r>')
    footnote = f'<w:footnote w:id="4">{paragraph("Net.", run("Hidden", HIDDEN))}</w:footnote>'
    data = bare_file(body, footnotes=footnote, endnotes=f'<w:endnote w:id="4">{paragraph("Last.")}</w:endnote>')
    last = passages_in(data)[0][-1]
    assert (last.text, last.page) == ("Fee 5[^1]\n\n[^1]: Net.\n\nEnd[^2]\n\n[^2]: Last.", 2)


def test_a_text_box_is_read_once():
    content = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    new = drawing(f"<wps:wsp><wps:txbx>{content}</wps:txbx></wps:wsp>")
    old = f"<w:pict><v:shape><v:textbox>{content}</v:textbox></v:shape></w:pict>"
    both = f'<mc:Choice Requires="wps">{new}</mc:Choice><mc:Fallback>{old}</mc:Fallback>'
    data = bare_file(paragraph("Text", f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"))
    assert (lines(data), remarks(data)) == (["Text", "Boxed"], "")


def test_headers_and_footers_are_read_unless_they_are_turned_off():
    def add_margins(document):
        section = document.sections[0]
        section.header.paragraphs[0].text = "Contract 17\tDraft"
        section.first_page_header.paragraphs[0].text = "Unused"
        section.footer.paragraphs[0].text = "Valid until May"

    data = word_file(paragraph("Body"), change=add_margins)
    assert lines(data) == ["[header] Contract 17 Draft", "Body", "[footer] Valid until May"]


def test_what_cannot_be_read_is_named_where_it_stands():
    picture = paragraph(f"<w:r>{drawing('<a:blip/>', 'Floor plan')}</w:r>")
    data = bare_file(paragraph("One") + paragraph(BREAK, "<w:r><w:object/></w:r>") + picture)
    assert lines(data) == ["One", "[object]", "[picture: Floor plan]"]
    assert "Pictures that I cannot read: 1 (p. 2)." in remarks(data)
    with pytest.raises(UnreadableFile, match="no text"):
        passages_in(bare_file(picture))


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (bare_file("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "nested too deeply"),
        (bare_file(paragraph("&a;"), '<!DOCTYPE d [<!ENTITY a "text">]>'), "damaged"),
    ],
    ids=["depth", "entities"],
)
def test_deep_nesting_and_entities_are_refused(data, why):
    with pytest.raises(UnreadableFile, match=why):
        passages_in(data)
