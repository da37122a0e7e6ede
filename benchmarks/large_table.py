"""Time and memory to read large tables, and how long the bot's event loop stalls meanwhile. Linux only.

python -m benchmarks.large_table [MEGABYTES…]
"""

import asyncio
import csv
import random
import re
import sys
import time
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import xlsxwriter

from core.files.tables.load import LIMITS, load_tables
from core.support.limited_process import run_limited

HEADER = ("订单号", "日期", "城市", "客户", "数量", "折扣", "金额")
CITIES = ("北京", "上海", "杭州", "成都", "深圳", "Hong Kong")
WORKBOOK_ROWS = 200_000
TICK = 0.005

Order = tuple[int, date, str, str, int, Decimal, Decimal]


def orders() -> Iterator[Order]:
    pick = random.Random(1).randrange
    for number in range(100_000, sys.maxsize):
        day, city = date(2022, 1, 1) + timedelta(pick(1000)), CITIES[pick(len(CITIES))]
        yield number, day, city, f"客户{pick(50_000)}", pick(1, 99), Decimal(pick(30)) / 100, Decimal(pick(10**7)) / 100


def write_csv(path: Path, megabytes: int, messy: bool) -> Decimal:
    total = Decimal()
    with path.open("w", encoding="gbk" if messy else "utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([["销售明细"], [], HEADER] if messy else [HEADER])
        for order in orders():
            number, day, city, customer, units, discount, amount = order
            spelt = number, f"{day.year}年{day.month}月{day.day}日", city, customer, units, f"{discount:.0%}"
            writer.writerow((*spelt, f"￥{amount:,.2f}") if messy else order)
            total += amount
            if number % 1000 == 0 and file.tell() > megabytes * 10**6:
                break
        writer.writerows([["合计", *[""] * 5, f"￥{total:,.2f}"]] if messy else [])
    return total


def write_workbook(path: Path) -> Decimal:
    total = Decimal()
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for row, order in zip(range(1, WORKBOOK_ROWS + 1), orders(), strict=False):
            sheet.write_row(row, 0, order)
            total += order[-1]
    return total


def size_in_mb(path: Path) -> float:
    return path.stat().st_size / 10**6


def peak_of_children() -> int:
    """In MB. The figure from getrusage() would include this process's memory at the fork."""
    try:
        children = [pid for task in Path("/proc/self/task").glob("*/children") for pid in task.read_text().split()]
        statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in children)
    except OSError:
        return 0
    return max(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses)), default=0) // 1024


async def measure(source: Path, total: Decimal) -> str:
    database = source.with_suffix(".duckdb")
    started, stall, peak = time.perf_counter(), 0.0, 0
    reading = asyncio.create_task(run_limited(LIMITS, load_tables, source, database))
    while not reading.done():
        peak, before = max(peak, peak_of_children()), time.perf_counter()
        await asyncio.sleep(TICK)
        stall = max(stall, time.perf_counter() - before - TICK)
    seconds, [table] = time.perf_counter() - started, reading.result()
    with duckdb.connect(database) as db:
        exact = db.execute("SELECT sum(金额) FROM t0").fetchone() == (total,)
    figures = f"{table.rows:,} | {seconds:.1f} s | {peak} MB | {stall * 1000:.0f} ms"
    return f"| {source.name} | {size_in_mb(source):.0f} MB | {figures} | {'exact' if exact else 'WRONG'} |"


def main() -> None:
    print("| File | Size | Rows | Time | Peak memory | Longest stall | Sum |\n" + "|---" * 7 + "|")
    with TemporaryDirectory() as folder:
        for megabytes in map(int, sys.argv[1:] or (5, 10, 20)):
            for name in ("clean.csv", "messy.csv"):
                source = Path(folder, name)
                print(asyncio.run(measure(source, write_csv(source, megabytes, name == "messy.csv"))), flush=True)
        source = Path(folder, "orders.xlsx")
        print(asyncio.run(measure(source, write_workbook(source))))


if __name__ == "__main__":
    main()
