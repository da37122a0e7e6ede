import random
from contextlib import suppress

import pytest

from core import ToolError
from core.tools.builtin.calculator import calculator

SUMS = """
0.1+0.2 → 0.3 | 1/3*3 → 1 | 2/3 → 0.666666666667 | 10^15/3 → 333333333333333.3333 | 1/2^20 → 0.00000095367431640625
2^10 → 1024 | 2**3**2 → 512 | -2^2 → -4 | 2^-1 → 0.5 | 5² → 25 | 2^70 → 1180591620717411303424 | 1e3 → 1000
6×7÷2 → 21 | （１２＋３）＊２＝ → 30 | 3x4 → 12 | 3 X 4 = ? → 12 | 007+.5 → 7.5 | 7//2 → 3 | [1+2]*3 → 9
200*15% → 30 | 10 % 3 → 1 | 10%3 → 1 | 50% - 1 → -0.5 | 15% of 200 → 30 | (1+5%)^2 → 1.1025 | 10% x 5 → 0.5
$1,234.50*2 → 2469 | ￥1,000,000/4 → 250000 | max(1,200) → 200 | max(1,200, 3,400) → 3400 | sum([1,200,300]) → 501
round(1,234.567,2) → 1234.57 | max(1,(1,200)) → 1200 | 2184万 → 21840000 | 1.2万亿/1 billion → 1200
round(2.5) → 3 | round(-2.675, 2) → -2.68 | round(1250, -2) → 1300 | round(-0.1) → 0 | abs(-3)+min(4, 5) → 7
floor(-1.5) → -2 | ceil(1.1) → 2 | pi → 3.14159265359 | sqrt(2) → 1.41421356237 | sqrt(2)^2 → 2
floor(8^(1/3)) → 2 | (1+0.05/365)^(365*30) → 4.48122868852 | 1^(10^100) → 1
"""


@pytest.mark.parametrize("case", SUMS.strip().replace("\n", " | ").split(" | "))
def test_sums_are_exact(case):
    expression, value = case.split(" → ")
    assert calculator(expression) == value


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("1/0", "zero"),
        ("0^-1", "zero"),
        ("sqrt(-1)", "sign"),
        ("9^9^9", "too large"),
        ("1e999999999", "too large"),
        ("1e900*1e900", "too large"),
        ("(" * 200 + "1" + ")" * 200, "in parts"),
        ("1+" * 2000 + "1", "Split"),
        ("max(1,000,2,500)", "without thousands"),
        ("sqrt(4, 9)", r"sqrt\(number\)"),
        *((unreadable, "Use only") for unreadable in ("", "2+", "(2", "1,5", "2 3", "1.2.3", "1½", "price*2")),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_say_what_to_do(expression, advice):
    with pytest.raises(ToolError, match=advice):
        calculator(expression)


def test_any_jumble_gives_a_number_or_a_refusal():
    chance = random.Random(1)
    pieces = [*"0129.,+-*/^%() 万", "99999", "e", "round(", "sqrt(", "max(", "pi"]
    for _ in range(4000):
        with suppress(ToolError):
            float(calculator("".join(chance.choices(pieces, k=chance.randrange(9)))))
