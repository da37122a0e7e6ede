import math
import time
from pathlib import Path

import pytest

from benchmarks.recall import measure, read
from core.domain.records import NewLesson, Request
from core.memory import lesson_ranking
from core.memory.embeddings import embed_request
from core.memory.lesson_merging import add_lesson
from core.memory.lesson_ranking import recall_lessons
from core.models.speech_and_embeddings import SpeechAndEmbeddings
from storage.store import open_store


@pytest.fixture
async def store(tmp_path):
    async with open_store(tmp_path) as opened:
        yield opened


async def teach(store, *texts, about="", chat="1", run=None):
    for text in texts:
        await add_lesson(store.lessons, NewLesson(chat, "7", "reflection", text, about, run))


async def recalled(store, text, meaning=None):
    return [lesson.text for lesson in await recall_lessons(store.lessons, "1", text, 3, meaning)]


@pytest.mark.parametrize(
    ("lesson", "query", "found"),
    [
        ("Refunds need a receipt.", "She was refunded twice", True),
        ("退款前要先核对订单号。", "有位顾客说杯子碎了想退款", True),
        ("每月五号对账。", "什么时候对账", True),
        ("Give prices in euros.", "What is the price?", True),
        ("Give prices in euros.", "Research tulip mania, Dutch guilds, bulb futures and the price of grain", False),
        ("Check the result and explain each step.", "Explain how volcanoes work, step by step", False),
        ("检查结果，不要遗漏细节。", "检查一下轮胎，不要太贵", False),
        ("发票要用专票。", "炒菜要用什么油", False),
        ("Payroll is on the 25th.", "Her 25th birthday", False),
        ("面试每场四十五分钟。", "八百四十五除以五", False),
        ("Plan first.", "Which plane is it?", False),
        ("Keep answers short and simple.", "Keep the answer short", True),
        ("回答要简洁明确。", "简洁明确地回答", True),
    ],
)
async def test_a_lone_lesson_is_recalled_by_a_telling_word_or_by_most_of_its_words(store, lesson, query, found):
    await teach(store, lesson)
    await teach(store, query, chat="2")
    assert await recalled(store, query) == [lesson] * found


async def test_own_words_count_above_the_request_and_weak_hits_stay_behind(store):
    await teach(store, "Kumquat jam needs pectin.")
    await teach(store, "Be concrete.", about="Sell a kumquat")
    assert await recalled(store, "kumquat") == ["Kumquat jam needs pectin.", "Be concrete."]
    assert await recalled(store, "pectin for kumquat jam") == ["Kumquat jam needs pectin."]


async def test_of_equal_lessons_the_proven_comes_first_and_then_the_newer(store):
    await teach(store, "Kumquat jam.", "Kumquat tart.", "Kumquat wine.")
    await store.lessons.prove(1)
    assert await recalled(store, "kumquat") == ["Kumquat jam.", "Kumquat wine.", "Kumquat tart."]


async def test_an_old_lesson_is_found_by_its_rare_word_among_many_with_a_frequent_one(store, monkeypatch):
    monkeypatch.setattr(lesson_ranking, "MAX_INDEX_ENTRIES", 50)
    await teach(store, "Invoice Northwind.", *(f"Invoice firm{number}." for number in range(50)))
    assert (await recalled(store, "Northwind invoices"))[0] == "Invoice Northwind."


async def test_an_erased_request_no_longer_recalls_its_lesson(store, monkeypatch):
    run = await store.runs.create(Request(text="kumquat", chat="1", user="7"), "w")
    await store.runs.set_status(run.id, "finished")
    later = time.time() + 10 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    await teach(store, "Mind the gap.", about="kumquat", run=run.id)
    await store.erasure.expire(5)
    assert (await recalled(store, "kumquat"), await recalled(store, "gap")) == ([], ["Mind the gap."])


@pytest.mark.parametrize("baseline", [0, 0.4, 0.8])
async def test_one_lesson_is_recalled_by_meaning_whatever_cosine_unrelated_texts_have(store, baseline):
    topics = {"Revenue excludes tax.": 0, "营业额": 0, "Name a colour": 1}

    async def post(path, body, file):
        own = ([math.sqrt(1 - baseline) * (n == topics.get(text, 2)) for n in range(3)] for text in body["input"])
        return {"data": [{"embedding": [math.sqrt(baseline), *vector]} for vector in own]}

    await teach(store, "Revenue excludes tax.")
    for query, found in (("营业额", True), ("Name a colour", False)):
        meaning = await embed_request(query, "1", store.lessons, SpeechAndEmbeddings(post, embedding_model="embedder"))
        assert bool(await recalled(store, query, meaning)) is found


async def test_the_tuning_set_meets_the_targets(store):
    rows = read([Path(__file__).parents[3] / "benchmarks/data/recall_tune.jsonl"])
    outcomes = [(kind, counted) async for kind, _, counted, _ in measure(store.lessons, rows, SpeechAndEmbeddings())]
    assert outcomes.count(("query, 60 lessons", True)) >= 54
    assert outcomes.count(("unrelated, 60 lessons", True)) < 6
