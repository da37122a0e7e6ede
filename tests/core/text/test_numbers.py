from decimal import Decimal

import pytest

from core.text.language import display_width, has_chinese
from core.text.numbers import full_width, half_width, parse_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-1,250.50", "-1250.5"),
        ("twenty-five", "25"),
        ("two hundred and six", "206"),
        ("一百零五", "105"),
        ("两万五", "25000"),
        ("1亿2000万", "120000000"),
        ("3.5萬", "35000"),
        ("4.2k", "4200"),
        ("-3 million", "-3000000"),
        ("1." + "1" * 40, "1." + "1" * 40),
    ],
)
def test_a_number_is_read_exactly(text, value):
    assert parse_number(text) == Decimal(value)


def test_full_width_forms_convert_both_ways():
    assert full_width("(1.5%)") == "（１．５％）"
    assert half_width("共（１．５％）。") == "共(1.5%)。"


def test_rare_characters_are_chinese_and_kana_is_not():
    assert has_chinese("a𠮷") and has_chinese("〇") and not has_chinese("かな, ok。")
    assert display_width("a北京") == 5
