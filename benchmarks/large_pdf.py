"""CPU time and memory to read a large PDF, in the child process that reads uploads. Linux only.

python -m benchmarks.large_pdf [PAGES…]

The pages take turns: prose, prose in two columns, a statement with no lines, and a ruled table.
"""

import asyncio
import random
import resource
import sys
import textwrap
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from fpdf import FPDF

from core.files.documents.load import LIMITS, read_document
from core.files.documents.splitting import split
from core.support.limited_process import run_limited

WORDS = "the harbour board met to discuss fees which rise for larger boats and stay as they were in winter".split()
LINES = 55
XS = (40, 110, 330, 410, 490, 570)


def draw_prose(pdf: FPDF, chance: random.Random, columns: int) -> None:
    for column in range(columns):
        lines = textwrap.wrap(" ".join(chance.choices(WORDS, k=1500)), 100 // columns)
        for index, line in enumerate(lines[:LINES]):
            pdf.text(40 + 270 * column, 60 + 13 * index, line)


def draw_table(pdf: FPDF, chance: random.Random, ruled: bool) -> None:
    rows = [["Date", "Details", "Paid out" if ruled else "Debit", "Paid in", "Balance"]]
    for index in range(1, LINES):
        amounts = chance.sample([f"{chance.randrange(10**6) / 100:,.2f}", ""], 2)
        rows.append([f"2026-05-{index % 28 + 1:02}", " ".join(chance.choices(WORDS, k=4)), *amounts, f"{index}.00"])
    for index, row in enumerate(rows):
        for left, right, cell in zip(XS, XS[1:], row, strict=False):
            pdf.text(left + 3, 60 + 13 * index, cell)
            if ruled:
                pdf.rect(left, 50 + 13 * index, right - left, 13)


def write_pdf(path: Path, pages: int) -> None:
    pdf, chance = FPDF(unit="pt"), random.Random(1)
    pdf.set_font("helvetica", size=10)
    for page in range(pages):
        pdf.add_page()
        if page % 4 < 2:
            draw_prose(pdf, chance, columns=1 + page % 4)
        else:
            draw_table(pdf, chance, ruled=page % 4 == 3)
    pdf.output(str(path))


def measure(path: Path) -> str:
    document = read_document(path.read_bytes())
    passages = split(document.paragraphs)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    rows = sum(len(table.rows) for table in document.tables)
    return (
        f"{usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss // 1024} MB, "
        f"{document.characters:,} characters, {len(passages):,} passages, "
        f"{len(document.tables)} tables of {rows:,} rows"
    )


async def main() -> None:
    from benchmarks import large_pdf  # the child cannot import a function from __main__

    for pages in map(int, sys.argv[1:] or ("50", "500")):
        with TemporaryDirectory() as folder:
            write_pdf(path := Path(folder) / "large.pdf", pages)
            started = time.monotonic()
            result = await run_limited(LIMITS, large_pdf.measure, path)
            print(f"{pages} pages: {time.monotonic() - started:.1f} s, {result}")


if __name__ == "__main__":
    asyncio.run(main())
