import pytest

from core.routing.file_requests import formats_wanted, only_asks_for_file
from core.routing.report_requests import asks_for_report


@pytest.mark.parametrize(
    ("text", "formats"),
    [
        ("write a weekly report as a Word file", ".docx"),
        ("Analyse this sales data and write a weekly report, and send it as xlsx", ".xlsx"),
        ("Weekly report in Word and PDF, please", ".docx .pdf"),
        ("Summarise this data as a PDF", ".pdf"),
        ("monthly report (pdf)", ".pdf"),
        ("How did we do last week? Put it in an HTML file.", ".html"),
        ("I need a PDF report on last week", ".pdf"),
        ("生成周报，导出PDF", ".pdf"),
        ("写一份销售周报并导出为 Word 文档", ".docx"),
        ("出个月报，要Excel和PDF", ".pdf .xlsx"),
        ("做一份Word版的周报", ".docx"),
        ("分析这个Excel，写周报", ""),
        ("Write a weekly report from this Excel file", ""),
        ("Write a weekly report, but don't send it as a PDF", ""),
    ],
)
def test_a_request_for_a_report_may_name_formats(text, formats):
    assert formats_wanted(text) == formats.split()
    assert asks_for_report(text, table_attached=True) and not only_asks_for_file(text)


@pytest.mark.parametrize(
    "text",
    [
        "How do I save a spreadsheet as a PDF?",
        "What does the table in the PDF say?",
        "In a word, was it a good week?",
        "Give me a word that rhymes with cat",
        "Translate it word for word",
        "Write a login form in HTML",
        "Write a script that converts docx to PDF",
        "Sum a column in Excel",
        "Remind me to send the report as a PDF",
        'Translate "send it as a PDF"',
        "总结这个PDF",
        "怎么把Word转成PDF？",
        "用Excel怎么求和",
        "thanks",
        "",
    ],
)
def test_talk_about_a_format_asks_for_no_file(text):
    assert formats_wanted(text) == [] and not only_asks_for_file(text)


@pytest.mark.parametrize(
    ("text", "formats"),
    [
        ("send that as a docx", ".docx"),
        ("Thanks! Can I have it in Word?", ".docx"),
        ("export the weekly report to PDF and Excel", ".pdf .xlsx"),
        ("PDF please", ".pdf"),
        ("as a docx", ".docx"),
        ("转成Word", ".docx"),
        ("把刚才的周报导出成 PDF 发我", ".pdf"),
        ("再来一份Excel", ".xlsx"),
    ],
)
def test_a_follow_up_may_ask_only_for_a_file(text, formats):
    assert formats_wanted(text) == formats.split() and only_asks_for_file(text)


@pytest.mark.parametrize(
    "text", ["leave out refunds and send it as a PDF", "translate that, as a PDF", "把退款订单导出Excel"]
)
def test_a_follow_up_with_more_to_it_is_left_to_a_model(text):
    assert formats_wanted(text) and not only_asks_for_file(text)
