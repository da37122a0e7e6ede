import io

import pptx
import pytest
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from core.files.documents.load import passages_in, read_document
from core.files.remarks import UnreadableFile


def add_slide(deck, title, rows=()):
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = title
    if rows:
        table = slide.shapes.add_table(len(rows), len(rows[0]), 0, 0, 900, 900).table
        for cell, text in zip(table.iter_cells(), (text for row in rows for text in row), strict=True):
            cell.text = text
    return slide


def saved(deck):
    deck.save(data := io.BytesIO())
    return data.getvalue()


def test_slides_are_pages_with_their_notes_tables_and_charts():
    deck = pptx.Presentation()
    add_slide(deck, "Plan").notes_slide.notes_text_frame.text = "Mention the delay."
    deck.slides.add_slide(deck.slide_layouts[6])
    hidden = add_slide(deck, "Backup")
    hidden.notes_slide.notes_text_frame.text = "Private."
    hidden._element.set("show", "0")
    shapes = add_slide(deck, "Costs", [("Team", "Cost"), ("Web", "5"), ("", "6")]).shapes
    shapes[1].table.cell(1, 0).merge(shapes[1].table.cell(2, 0))
    shapes._spTree.append(shapes.title._element)
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Users", [12])
    shapes = add_slide(deck, "Growth").shapes
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, figures)
    Image.new("RGB", (1, 1)).save(picture := io.BytesIO(), "png")
    shapes.add_picture(picture, 0, 0)
    unseen = shapes.add_textbox(0, 0, 9, 9)
    unseen.text_frame.text = "Unseen"
    unseen._element.nvSpPr.cNvPr.set("hidden", "1")

    passages, remarks = passages_in(saved(deck), ".pptx")
    assert [(each.page, each.heading, each.text) for each in passages] == [
        (1, "Plan", "Plan\n\n[speaker's notes] Mention the delay."),
        (4, "Costs", "Costs\n\n| Team | Cost |\n| Web | 5 |\n| Web | 6 |"),
        (5, "Growth", "Growth\n\n[chart]\n\n|  | Users |\n| May | 12 |\n\n[picture: image.png]"),
    ]
    assert [remark.en.split()[0] for remark in remarks] == ["Charts", "Pictures", "Hidden", "Hidden"]
    assert remarks[-1].en.endswith(": 3.")


def test_a_slide_shows_struck_text_and_tick_boxes():
    deck = pptx.Presentation()
    line = add_slide(deck, "Fee ").shapes.title.text_frame.paragraphs[0]
    old, tick = line.add_run(), line.add_run()
    old.text, tick.text, tick.font.name = "500", "þ", "Wingdings"
    old.font._element.set("strike", "sngStrike")
    assert passages_in(saved(deck))[0][0].text == "Fee ~~500~~ ☑"


def test_slides_come_in_the_order_in_which_they_are_shown():
    deck = pptx.Presentation()
    add_slide(deck, "Made first")
    add_slide(deck, "Made second")
    deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])
    assert [(each.page, each.text) for each in passages_in(saved(deck))[0]] == [(1, "Made second"), (2, "Made first")]


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<title>T</title><style>p{color:red}</style><p>A &amp; <b>B</b><script>x()</script><!-- c -->!", ["A & B!"]),
        ('<p hidden>a<p style="DISPLAY: none">b<p>c<span style="font-size:0">d</span>e<template>f</template>', ["ce"]),
        ('<style>.x,#y{display:none}.x.on{display:block}</style><p class=x>a<p id=y>b<p class="x on">c', ["c"]),
        ("<style>@media print{p{display:none}} nav p{display:none}</style><p>a", ["a"]),
        ('<p>Fee <s>500</s>350, <span style="text-decoration:line-through">9</span>8', ["Fee ~~500~~ 350, ~~9~~ 8"]),
        ('<ol start=7><li>a<li>b</ol><ol type=a><li>c</ol><ul><li>d</ul>', ["7. a", "8. b", "a. c", "- d"]),
        ("<input type=checkbox checked>a <input type=radio>b<input type=hidden value=c>", ["☑a ☐b"]),
        ("<select><option>a<option selected>b</select><input value=Lin>", ["b Lin"]),
        ('<p>10<sup>2</sup><img src="plan.png" alt="Plan"><o:p @click="x">.</o:p>', ["10^2[picture: Plan]."]),
        ("<div>1</div><div>2</div><dl><dt>3<dd>4</dl>5<br>6</body></html><p>7", list("1234567")),
        (
            "<table><tr><td><h1>Fees</h1><td><table><caption>Tea</caption><tr><th colspan=2>a<th>b"
            "<tr><td rowspan=2>x<td>1<td>2<tr><td>3<td>4</table></table>",
            ["Fees", "Tea", "| a |  | b |", "| x | 1 | 2 |", "| x | 3 | 4 |"],
        ),
        ("<del><div>1</div><p>2</del><h1><div>3</div><div>4</div></h1>", ["~~1~~", "~~2~~", "3", "4"]),
        ("<table><tr><td><div>1</div><div>2</div><td>3<tr style='display:none'><td>4<td>5</table>", ["| 1 2 | 3 |"]),
        ("<ol>a<li>b</li><ul><li>c</ul>d<li>e</ol>", ["a", "1. b", "- c", "d", "2. e"]),
        ("<table>a<td>1<td>2</td><tr><td>3</td><p>b</p><td>4</table>", ["a", "b", "| 1 | 2 |", "| 3 | 4 |"]),
        ("<p>2<math><mfrac><mn>1</mn><mn>3</mn></mfrac></math><button>5</button><button>6</button>", ["2 1/3 5 6"]),
        ("<pre>a\n  b</pre>", ["a", "  b"]),
        ("<font>" * 400 + "deep", ["deep"]),
    ],
    ids=range(18),
)  # fmt: skip
def test_html_is_read_as_a_browser_shows_it(html, shown):
    passages, _ = passages_in(html.encode(), ".html")
    assert [line for passage in passages for line in passage.text.split("\n") if line] == shown


def test_html_has_headings_and_tables_in_any_encoding():
    html = "<meta charset=gbk><h2>退款政策</h2><table><tr><td>商品名称<td>退款期限<tr><td>家用电器<td>三十天</table>"
    (table,) = read_document(html.encode("gbk"), ".htm").tables
    assert (table.title, table.rows) == ("退款政策", [["商品名称", "退款期限"], ["家用电器", "三十天"]])


@pytest.mark.parametrize(
    ("html", "why"),
    [
        ("<div>" * 5000 + "lost", "nested too deeply"),
        ("<script>draw()</script>", "no text"),
        ("<table>" + "<tr><td colspan=1000 rowspan=60000>x" * 3000, "too many parts|more than"),
        ("<br>" * 4_000_001, "too many parts"),
    ],
    ids=["depth", "script", "spans", "tags"],
)
def test_html_that_cannot_be_read_is_refused(html, why):
    with pytest.raises(UnreadableFile, match=why):
        passages_in(html.encode(), ".html")
