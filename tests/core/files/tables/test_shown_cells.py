"""Hidden and struck text, and loose markup, in web pages saved as .xls and in workbooks."""

import io

import openpyxl
import pytest
from openpyxl.styles import Font

HEADER = "<tr><th>Item<th>Amount</tr>"
BODY = "<tr><td>Tea<td>10</tr><tr><td>Rice<td>25</tr>"


@pytest.mark.parametrize(
    ("cell", "amount", "said"),
    [
        ("<s>500</s>350", 350, "“500”"),
        ("<span class=old><b>5</b>00</span>350", 350, "“500”"),
        ('<span style="display: none">000350</span>350', 350, "“000350”"),
        ('<input value="350"><input type=hidden value=7>', 350, ""),
        ("350<sup>2</sup>", None, "350^2"),
    ],
)
def test_a_cell_is_read_as_it_is_shown(read, cell, amount, said):
    page = (
        f"<style>.old {{text-decoration: line-through}}</style><table>{HEADER}{BODY * 2}<tr><td>Oil<td>{cell}</table>"
    )
    table = read(page, "export.xls")
    assert table.rows[-1][:2] == ("Oil", amount)
    assert said in table.said


@pytest.mark.parametrize(
    "page",
    [
        f"<table>{HEADER}</table><div><table>{BODY}</table></div>",
        f"<table><thead><th>Item</th><th>Amount</th></thead>{BODY}</table>",
        f"<table>{HEADER}<tr><form><td>Tea</td><td>10</td></form></tr><tr><td>Rice<td>25</table>",
        f"<br><span>Report</span><table>{HEADER}{BODY}</table>",
        f"<div style='display:none'><table>{HEADER}{BODY}</table></div>",
    ],
)
def test_loose_markup_loses_no_row(read, page):
    table = read(page, "export.xls")
    assert (table.names, table.rows, table.said) == (["Item", "Amount"], [("Tea", 10), ("Rice", 25)], "")


@pytest.mark.parametrize(
    ("rest", "rows", "said"),
    [
        ("<tr style='display:none'><td>Oil<td>7</table>", 3, "Hidden or filtered rows, such as row 4"),
        ("<tr><td>Oil<td style='text-decoration:line-through'>7</table>", 3, "Struck-out cells, such as in row 4"),
        ("</table><table><tr><td>Oil<td>7</table>", 2, "“Oil | 7”"),
    ],
)
def test_a_row_in_doubt_is_named(read, rest, rows, said):
    table = read(f"<table>{HEADER}{BODY}{rest}", "export.xls")
    assert len(table.rows) == rows
    assert said in table.said


@pytest.mark.parametrize("is_struck", [True, False])
def test_struck_cells_of_a_workbook_are_named(read, is_struck):
    book = openpyxl.Workbook()
    for row in [("Item", "Amount"), ("Tea", 10), ("Rice", 25)]:
        book.active.append(row)
    book.active["B3"].font = Font(strike=is_struck)
    book.save(file := io.BytesIO())
    table = read(file.getvalue())
    assert table.rows == [("Tea", 10), ("Rice", 25)]
    assert ("Struck-out cells, such as in row 3" in table.said) == is_struck
