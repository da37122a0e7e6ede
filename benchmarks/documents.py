"""Measures the CPU time and memory of reading Word and HTML files, of usual size and ten times that, and of bad ones.

Each file is read in the limited child process, as an upload is. Run: python -m benchmarks.documents
"""

import asyncio
import resource
import tempfile
from pathlib import Path

from core.files.documents.load import LIMITS, read_with_tables
from core.files.remarks import UnreadableFile
from core.support.limited_process import OverLimit, run_limited
from tests.core.files.documents.test_word import BREAK, bare_file, paragraph, run, table

SENTENCE = "The committee met and discussed the budget at length. "
ROWS = [("Item", "Region", "Amount"), *((f"Item {n}", "East", f"{n}.50") for n in range(10))]


def word(pages):
    page = paragraph(*[run(SENTENCE, "<w:b/>")] * 5) * 8 + table(*ROWS) + paragraph(BREAK, "Next.")
    return bare_file(page * pages)


def html(pages):
    rows = "".join(f"<tr>{''.join(f'<td>{cell}' for cell in row)}" for row in ROWS)
    return ((f"<div class=a>{f'<b>{SENTENCE}</b>' * 5}</div>" * 8 + f"<table>{rows}</table>") * pages).encode()


FILES = {
    "50 pages.docx": lambda: word(50),
    "500 pages.docx": lambda: word(500),
    "50 pages.html": lambda: html(50),
    "500 pages.html": lambda: html(500),
    "150 MB of empty paragraphs.docx": lambda: bare_file("<w:p/>" * 25_000_000),
    "40 MB of line breaks.html": lambda: b"<br>" * 10_000_000,
}


async def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, make in FILES.items():
            (path := Path(folder, name)).write_bytes(make())
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            try:
                outcome = f"{len((await run_limited(LIMITS, read_with_tables, path))[0])} passages"
            except UnreadableFile as error:
                outcome = error.why.en
            except OverLimit as error:
                outcome = f"over the limit on {error.cap}"
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            print(f"{name}: {seconds:.1f} s of CPU, at most {after.ru_maxrss // 1024} MB; {outcome}", flush=True)


if __name__ == "__main__":
    asyncio.run(main())
