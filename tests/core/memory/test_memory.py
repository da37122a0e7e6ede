import random
import time

import pytest

from core.memory import lesson_retirement
from core.memory.lesson_ranking import recall_lessons
from tests.core.workbench import sent_to, text_of, verdict


async def teach(bench, ai, request, lesson, **fields):
    ai.script("executor", "one", "two")
    ai.script("evaluator", verdict(3), verdict(2))
    ai.script("reflector", lesson)
    await bench.run(request, "reflect", conversation=False, **fields)


async def recalled(bench, text, chat="1"):
    return [lesson.text for lesson in await recall_lessons(bench.store.lessons, chat, text, 3)]


async def test_a_lesson_reaches_any_mode_after_a_restart_in_its_own_chat_only(bench, ai):
    await teach(bench, ai, "写一封道歉信", "退款要先核对订单号。")
    await bench.restart()
    ai.respond = lambda body: "好"
    run = await bench.run("怎么退款", "direct")
    assert "退款要先核对订单号。" in text_of(ai.requests[-1])
    assert [lesson.run for lesson in run.lessons] == [1]
    await bench.run("怎么退款", "direct", chat="2")
    assert "订单号" not in text_of(ai.requests[-1])


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("查一下天气", True),
        ("用python算", True),
        ("How do invoices work?", True),
        ("thermos", True),
        ("请帮我写一个故事", False),
        ("What is the capital of France? Please answer.", False),
        ("123 + 456", False),
    ],
)
async def test_a_key_word_of_the_lesson_or_its_request_recalls_it_and_common_words_do_not(bench, ai, query, found):
    await teach(
        bench, ai, "请帮我写一个 thermos advert 123", "查询北京天气失败，用Python脚本。Please answer with the invoice."
    )
    assert bool(await recalled(bench, query)) is found


async def test_any_text_is_a_safe_query(bench, ai):
    await teach(bench, ai, "request", "Mind the gap.")
    chance, pieces = (
        random.Random(3),
        ['"', "'", "AND", "NEAR(", "*", "-", "\0", "\ud83d", "C++", "退", "^", ":", " ", "①"],
    )
    for _ in range(200):
        assert await recalled(bench, "".join(chance.choices(pieces, k=6)) + " gap") == ["Mind the gap."]


async def test_unproven_lessons_expire_and_any_can_be_deleted(bench, ai, monkeypatch):
    await teach(bench, ai, "request", "Mind the gap.")
    monkeypatch.setattr(lesson_retirement, "UNPROVEN_LIFETIME", -time.time())
    assert await recalled(bench, "gap") == []
    await bench.store.lessons.prove(1)
    assert await recalled(bench, "gap") == ["Mind the gap."]
    await bench.store.lessons.delete(1)
    assert await recalled(bench, "gap") == []


async def test_with_memory_off_nothing_is_learnt(bench, ai):
    await teach(bench, ai, "request", "Mind the gap.", memory=False)
    assert await recalled(bench, "gap") == []


async def test_the_conversation_is_kept_per_topic_until_it_is_restarted(bench, ai):
    ai.respond = lambda body: "noted"
    await bench.run("the word is kumquat", "direct", topic=5)
    await bench.run("which word?", "direct", topic=5)
    assert [m["content"] for m in ai.requests[-1]["messages"][1:]] == ["the word is kumquat", "noted", "which word?"]
    await bench.run("which word?", "direct", topic=6)
    await bench.store.conversations.restart("1", 5)
    await bench.run("which word?", "direct", topic=5)
    assert not any("kumquat" in text_of(body) for body in ai.requests[-2:])


async def test_a_retry_does_not_see_the_answer_that_it_replaces(bench, ai):
    ai.script("executor", "poor answer", "good answer", "ok")
    first = await bench.run("question", "direct")
    await bench.run("question", "direct", retry_of=first.record.id)
    await bench.run("next", "direct")
    assert not any("poor answer" in text_of(body) for body in ai.requests)
    assert "good answer" in text_of(ai.requests[-1])


async def test_the_router_sees_the_conversation(bench, ai):
    ai.respond = lambda body: verdict(9) if body["model"] == "evaluator" else "text"
    await bench.run("写一段保温杯的产品介绍")
    assert (await bench.run("再短一点")).route.mode == "reflect"


async def test_house_rules_reach_executor_and_evaluator_and_edits_need_no_restart(bench, ai, configure, tmp_path):
    rules = tmp_path / "rules.md"
    rules.write_bytes("价格以 $ 计。".encode("gbk"))
    configure(instructions_file=rules)
    ai.respond = lambda body: verdict(9) if body["model"] == "evaluator" else "text"
    await bench.run("Write", "reflect")
    assert all("价格以 $ 计。" in text_of(sent_to(ai, role)[0]) for role in ("executor", "evaluator"))
    rules.write_text("Be brief.")
    await bench.run("hi", "direct")
    assert "Be brief." in text_of(ai.requests[-1])
    rules.unlink()
    assert (await bench.run("hi", "direct")).finished.problem.setting == "INSTRUCTIONS_FILE"


async def test_a_retry_keeps_to_its_own_conversation_after_later_ones_began(bench, ai):
    ai.respond = lambda body: "noted"
    await bench.run("kumquat", "direct")
    await bench.store.conversations.restart("1", 0)
    second = await bench.run("plum", "direct")
    await bench.store.conversations.restart("1", 0)
    await bench.run("plum", "direct", retry_of=second.record.id)
    assert "kumquat" not in text_of(ai.requests[-1])
