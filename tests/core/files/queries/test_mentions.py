import random

import pytest

from core.domain.files import Mention
from core.files.queries.mentions import MAX_MENTIONS, as_condition, mentioned, terms

CELLS = [
    Mention("Status", "Refunded"),
    Mention("Status", "Paid"),
    Mention("Home", "Red Lions"),
    Mention("Winner", "Red Lions"),
    Mention("Home", "Red Kites"),
    Mention("Code", "7"),
    Mention("Score", "7–2"),
    Mention("月份", "2025年03月"),
    Mention("月份", "2025年04月"),
    Mention("门店", "西湖旗舰店"),
    Mention("Name", "O'Neil"),
]


@pytest.mark.parametrize(
    ("text", "conditions"),
    [
        ("leave out the refunds", ["\"Status\" = 'Refunded'"]),
        ("how many wins had the red lions?", ["\"Winner\" = 'Red Lions'"]),
        ("red lions", ["\"Home\" = 'Red Lions'", "\"Winner\" = 'Red Lions'"]),
        ("what is ００７?", ["\"Code\" = '7'"]),
        ("2025年3月西湖旗舰店卖了多少", ["\"门店\" = '西湖旗舰店'", "\"月份\" = '2025年03月'"]),
        ("ask o'neil", ["\"Name\" = 'O''Neil'"]),
        ("what is the total?", []),
    ],
)
def test_the_values_that_a_text_mentions(text, conditions):
    assert [as_condition(mention) for mention in mentioned(CELLS, text)] == conditions


def test_any_text_gives_plain_terms_and_a_bounded_list():
    chance = random.Random(5)
    for _ in range(500):
        text = "".join(chance.choices("ab '\"\\|.*(%_7０é西湖店\n\0", k=chance.randrange(40)))
        assert all(term.isalnum() for term in terms(text))
        assert len(mentioned([Mention(str(n), text) for n in range(20)], text)) <= MAX_MENTIONS
