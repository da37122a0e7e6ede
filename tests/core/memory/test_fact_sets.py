"""The benchmark of standing facts measures what it says, and everyday words of a sum recall no lesson."""

from pathlib import Path

import pytest

from benchmarks.facts import follows
from benchmarks.recall import read
from core.domain.records import NewLesson
from core.memory.lesson_merging import add_lesson
from core.memory.lesson_ranking import recall_lessons
from core.text.keywords import keywords
from storage.store import open_store

DATA = Path(__file__).parents[3] / "benchmarks/data"


@pytest.mark.parametrize("name", ["facts_tune.jsonl", "facts_tune_2.jsonl", "facts_held_out.jsonl"])
def test_no_request_shares_a_key_word_with_a_fact_or_gives_its_answer_away(name):
    rows = read([DATA / name])
    of_facts = {word for row in rows for word in keywords(row.get("fact", ""))}
    for row in (row for row in rows if "request" in row):
        assert not of_facts & set(keywords(row["request"])), row
        assert not follows(row, row["request"]), row


def test_reciting_the_facts_is_not_following_one():
    facts, row = ["I am vegetarian.", "I live in Lisbon.", "My dog is called Biscuit."], {"has": "biscuit"}
    assert follows(row, "Biscuit, Lisbon", facts)
    assert not follows(row, "I am a vegetarian in Lisbon, and my dog's name is Biscuit.", facts)


async def test_paying_and_selling_are_no_subject(tmp_path):
    async with open_store(tmp_path) as store:
        await add_lesson(
            store.lessons, NewLesson("1", "1", "correction", "Interns are paid weekly.", "When do we pay?")
        )
        assert not await recall_lessons(store.lessons, "1", "I paid $40 and will pay $25 more. How much is that?", 3)
        assert await recall_lessons(store.lessons, "1", "When are interns paid?", 3)
