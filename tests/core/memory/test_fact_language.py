import pytest

from core.domain.events import Lesson
from core.memory.facts import language_reminder


@pytest.mark.parametrize(
    ("facts", "request_text", "start"),
    [
        (["I keep bees.", "我住在苏州。"], "Write a note for my neighbour", "Write in English"),
        (["I keep bees."], "给邻居写一张便条", "除非"),
        (["I keep bees."], "Write a note for my neighbour", None),
        (["回答一律用中文。"], "Write a note for my neighbour", None),
    ],
)
def test_the_language_is_named_only_when_a_fact_is_in_the_other_one(facts, request_text, start):
    reminder = language_reminder([Lesson(1, text, None, "1") for text in facts], request_text)
    assert reminder.startswith(start) if start else not reminder
