"""Measure the figure check: python -m benchmarks.figures [--seed N] [--answers N] [--misses]

Each generated answer comes right, and again with one figure altered. An alteration that is still a fair rounding of
the true value is drawn again; one that happens to equal another number of the sources is kept, and counts as a miss.
The free-form answers in benchmarks/data are model-written and model-labelled, and the check was mended against them.
The held-out ones are model-written and model-labelled too, but the check was never changed to suit them.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from core.checks.figures import Source, trace

ALTERATIONS = (
    "digit changed",
    "digits swapped",
    "times ten",
    "digit dropped",
    "wrong unit",
    "off by 1-20%",
    "invented",
)
POWERS = {"": 0, "k": 3, " thousand": 3, "万": 4, " million": 6, "M": 6, "亿": 8, "bn": 9, " billion": 9, "%": -2}
CONFUSED = {"": "k", "k": "M", " thousand": " million", "万": "亿", " million": " billion", "M": "k", "亿": "万"}
CONFUSED |= {"bn": "M", " billion": " million"}
PLACES = {
    "en": "Leeds Austin Lyon Porto Osaka Perth Quito Turin Dakar Hanoi Malmo Cork".split(),
    "zh": "北京 上海 广州 深圳 成都 杭州 武汉 西安 南京 重庆 苏州 长沙".split(),
}
TEMPLATES = {
    "en": {
        "short": "{a} brought in {a_revenue} in Q3 2024.",
        "comparison": "As of March 15, 2025, {a} had sold {a_units} units against {b_units} for {b}. Of the 3 stores "
        "you asked about, {c} changed most, by {c_growth}.",
        "list": "Top 3 for week 42 (run #41):\n\n1. **{a}**: {a_revenue} ({a_growth})\n2. **{b}**: {b_revenue} "
        "({b_growth})\n3. **{c}**: {c_revenue} ({c_growth})\n\nUpdated 2025-01-31 at 14:30.",
        "table": "| # | Store | Revenue | Units |\n|---|---|---|---|\n| 1 | {a} | {a_revenue} | {a_units} |\n"
        "| 2 | {b} | {b_revenue} | {b_units} |\n\nAll stores together: {total}.",
        "report": "## 1. Summary\nRevenue for 2024 came to {total} over 12 months [report.pdf, p. 37].\n\n"
        "## 2. Detail\n{a} moved by {a_growth} to {a_revenue}, and ranks 2nd. Order A1001 was left out.\n"
        "{b} shipped {b_units} units in the last 30 days; see https://example.com/r/8841 and `LIMIT 500`.",
    },
    "zh": {
        "short": "{a}在2024年第3季度的销售额为{a_revenue}。",
        "comparison": "截至2025年3月15日，{a}售出{a_units}件，{b}售出{b_units}件。"
        "在这3家门店中，{c}变化最大，为{c_growth}。",
        "list": "第42周前3名：\n\n1. **{a}**：{a_revenue}（{a_growth}）\n2、{b}：{b_revenue}（{b_growth}）\n"
        "（3）{c}：{c_revenue}（{c_growth}）\n\n更新于1月31日 14:30。",
        "table": "| 序号 | 门店 | 销售额 | 销量 |\n|---|---|---|---|\n| 1 | {a} | {a_revenue} | {a_units} |\n"
        "| 2 | {b} | {b_revenue} | {b_units} |\n\n全部门店合计{total}。",
        "report": "## 一、概况\n2024年12个月的总销售额为{total}（《报告.pdf》第37页）。\n\n## 二、明细\n"
        "{a}变动{a_growth}，达到{a_revenue}，排名第二。订单A1001未计入。\n{b}在过去30天发货{b_units}件，详见 "
        "https://example.com/r/8841。",
    },
}


@dataclass(frozen=True)
class Written:
    truth: Decimal
    digits: str
    suffix: str = ""
    frame: str = "{}"
    grouped: bool = True
    step: Decimal = Decimal(1)  # that it was rounded to, in the suffix's unit

    def __str__(self) -> str:
        return self.frame.format((f"{Decimal(self.digits):,f}" if self.grouped else self.digits) + self.suffix)

    def is_fair(self) -> bool:
        shown = Decimal(self.digits)
        step = Decimal(1).scaleb(int(shown.as_tuple().exponent)) if self.step <= 1 else self.step
        return abs(self.truth.scaleb(-POWERS[self.suffix]) - shown) <= step / 2


@dataclass(frozen=True)
class Case:
    groups: list[str]
    sources: list[Source]
    right: str
    altered: str


def written(truth: Decimal, places: int, suffix: str = "", frame: str = "{}", grouped: bool = True) -> Written:
    step = Decimal(1).scaleb(-places)
    shown = abs(truth).scaleb(-POWERS[suffix]).quantize(step, ROUND_HALF_UP)
    return Written(abs(truth), f"{shown:f}", suffix, frame, grouped, step)


def money(rng: random.Random, language: str, truth: Decimal) -> Written:
    frame, hedge = ("${}", "about ") if language == "en" else (rng.choice(["{}元", "¥{}"]), "约")
    names = ("万", "亿") if language == "zh" else ("k", " thousand", " million", "M", "bn", " billion")
    scales = [name for name in names if 1 <= truth.scaleb(-POWERS[name]) < (10_000 if language == "zh" else 1000)]
    style = rng.random()
    if style < 0.4 and scales:
        return written(truth, rng.choice([1, 2]), rng.choice(scales), rng.choice(["", hedge]) + frame, False)
    if style < 0.55:
        return written(truth, rng.choice([1, 2]) - truth.adjusted(), "", hedge + frame)
    return written(truth, rng.choice([0, 2]), "", frame, rng.random() < 0.8)


def alter(rng: random.Random, figure: Written, how: str) -> Written:
    digits, value = list(figure.digits), Decimal(figure.digits)
    at = rng.choice([at for at, digit in enumerate(digits) if digit != "."])
    if how == "wrong unit":
        return replace(figure, suffix=CONFUSED.get(figure.suffix, figure.suffix))
    if how == "digit changed":
        digits[at] = rng.choice("0123456789")
    elif how == "digits swapped" and "." not in digits[at : at + 2]:
        digits[at : at + 2] = digits[at : at + 2][::-1]
    elif how == "digit dropped" and len(digits) > 1:
        del digits[at]
    elif how in ("times ten", "off by 1-20%", "invented"):
        off = 1 + rng.choice([-1, 1]) * rng.uniform(0.01, 0.2)
        factor = {"times ten": 10, "off by 1-20%": off, "invented": rng.uniform(0.2, 5)}[how]
        digits = list(f"{(value * Decimal(factor)).quantize(figure.step):f}")
    return replace(figure, digits=f"{Decimal(''.join(digits)):f}")


def result(rng: random.Random, rows: list[tuple[str, Decimal, int, Decimal]]) -> str:
    columns = ("store", "revenue", "units", "growth")
    style = rng.choice(["sql", "sql", "csv", "json", "prose"])
    if style == "json":
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        return json.dumps(records, default=float, ensure_ascii=False, indent=rng.choice([None, 2]))
    if style == "prose":
        return " ".join(f"{name} took ${took:,} on {units:,} units, a change of {g}." for name, took, units, g in rows)
    return "\n".join((" | " if style == "sql" else ",").join(map(str, row)) for row in [columns, *rows])


def cases(seed: int, count: int) -> Iterator[Case]:
    rng = random.Random(seed)
    for index in range(count):
        language, size, top = ("en", "zh")[index % 2], rng.choice([3, 5, 12, 60, 300]), rng.randint(4, 9)
        names = [PLACES[language][n % 12] + (f"-{n}" if size > 12 else "") for n in range(size)]
        rows = [
            (name, Decimal(rng.randint(10**top, 10 ** (top + 2))) / 100, rng.randint(100, 50_000), growth)
            for name in names
            for growth in [Decimal(rng.choice([-1, 1]) * rng.randint(100, 6000)) / 10_000]
        ]
        total = sum(row[1] for row in rows)
        sources = [
            Source("request", "How did the stores do in 2024? Show the top 3."),
            Source("rows", result(rng, rows), "SELECT * FROM sales WHERE year = 2024 LIMIT 500"),
            Source("total", f"total\n{total}", "SELECT sum(revenue) AS total FROM sales"),
        ]
        slots: dict[str, str | Written] = {"total": money(rng, language, Decimal(total))}
        for key, (name, revenue, units, growth) in zip("abc", rng.sample(rows, 3), strict=True):
            slots[key], slots[f"{key}_revenue"] = name, money(rng, language, revenue)
            slots[f"{key}_units"] = written(Decimal(units), 0, grouped=rng.random() < 0.7)
            slots[f"{key}_growth"] = written(growth, rng.choice([0, 1, 1, 2]), "%", "-{}" if growth < 0 else "{}")
        template = rng.choice(list(TEMPLATES[language].values()))
        while True:
            key, how = rng.choice(re.findall(r"\{(\w\w+)\}", template)), rng.choice(ALTERATIONS)
            figure = slots[key]
            if isinstance(figure, Written) and not (wrong := alter(rng, figure, how)).is_fair():
                break
        groups = ["all generated", f"language {language}", f"rows {size:>3}", f"how: {how}"]
        yield Case(groups, sources, template.format(**slots), template.format(**slots | {key: wrong}))


def free_form(name: str = "free-form") -> Iterator[Case]:
    path = Path(__file__).parent / "data" / f"figures_{name.replace('-', '_')}.jsonl"
    for line in path.read_text("utf-8").splitlines():
        row = json.loads(line)
        yield Case([name], [Source("tool", *source) for source in row["sources"]], row["answer"], row["altered"])


def unverified(answer: str, sources: list[Source]) -> list[str]:
    return [figure for figure, label in trace(answer, sources) if not label]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--answers", type=int, default=2000)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    total, caught, alarms = Counter[str](), Counter[str](), Counter[str]()
    for case in [*cases(options.seed, options.answers), *free_form(), *free_form("held-out")]:
        false, found = unverified(case.right, case.sources), unverified(case.altered, case.sources)
        is_caught = bool(set(found) - set(false))
        total.update(case.groups)
        caught.update(case.groups * is_caught)
        alarms.update(case.groups * bool(false))
        if options.misses and (false or not is_caught):
            print(f"{case.groups}, false alarms {false}, caught {found}\n  {case.right!r}\n  {case.altered!r}")
    print(f"{'':<22}{'answers':>8}{'caught':>8}{'false alarms':>14}")
    for group, count in sorted(total.items()):
        print(f"{group:<22}{count:>8}{caught[group] / count:>8.1%}{alarms[group] / count:>14.1%}")
    for size in (3, 300, 51_000):
        text = "\n".join(f"S{n} | {n * 7919 % 999_983}.25 | {n * 31} | 0.{n * 13}" for n in range(size))
        start = time.process_time()
        for _ in range(repeats := 1 + 1000 // size):
            trace("S2 took about $15,800 on 62 units, up 26%.", [Source("rows", text)])
        print(f"{len(text):>9,} characters: {(time.process_time() - start) / repeats * 1000:.2f} ms")


if __name__ == "__main__":
    main()
