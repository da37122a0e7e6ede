import io

import openpyxl

from core.domain.records import FileOwner
from core.files.upload import store_upload
from tests.fakes.openai_server import call


async def test_the_title_names_a_sheet_that_looks_like_another(bench, ai):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name in ("East", "West"):
        sheet = book.create_sheet(name)
        for row in (("date", "amount"), ("2026-12-07", 5), ("2026-12-13", 8)):
            sheet.append(row)
    book.save(data)
    await bench.start()
    await store_upload(bench.store.files, FileOwner("1", 0, "1"), "shops.xlsx", data.getvalue())
    ai.script("executor", call("report", table="West"), "Fine.")
    run = await bench.run("Write the weekly report for West", "react", files=("shops.xlsx",))
    assert run.finished.answer.startswith("## Weekly report · Dec 7–13, 2026 · West\n")
