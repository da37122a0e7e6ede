import pytest

from bot.views.answer import notices
from bot.views.translator import Translator
from core.domain.events import Judged
from tests.core.workbench import sent_to, text_of, verdict
from tests.fakes.openai_server import Fail, call


async def test_the_retry_sees_draft_critique_and_reflection_and_proves_the_lesson(bench, ai):
    ai.script("executor", "first draft", "second draft")
    ai.script("evaluator", verdict(5, "No price given."), verdict(9))
    ai.script("reflector", "Always give the price.")
    run = await bench.run("Write an advert", "reflect")
    retry = text_of(sent_to(ai, "executor")[1])
    assert all(part in retry for part in ("first draft", "No price given.", "Always give the price."))
    assert (run.finished.answer, run.finished.stop_reason) == ("second draft", "done")
    (lesson,) = await bench.store.lessons.recent("1", 9)
    assert (lesson.text, lesson.run, lesson.proven) == ("Always give the price.", run.record.id, True)
    assert bench.previews == []


@pytest.mark.parametrize(("scores", "best"), [((6, 4), 1), ((5, 5), 1), ((3, 7, 6), 2), ((3, 4, 5), 3)])
async def test_the_best_attempt_wins_and_no_progress_ends_it(bench, ai, scores, best):
    ai.script("executor", *(f"draft {n}" for n in (1, 2, 3)))
    ai.script("evaluator", *(verdict(score, "Only seven of ten items.") for score in scores))
    ai.script("reflector", "List more.", "List even more.")
    run = await bench.run("List ten", "reflect")
    assert (run.finished.answer, run.finished.stop_reason) == (f"draft {best}", "not_passed")
    assert len(sent_to(ai, "executor")) == len(scores)
    assert "Only seven of ten items." in "".join(notices(run, Translator("en")))


@pytest.mark.parametrize("unreadable", ["", "lovely", verdict(3, ""), Fail(400, "no")])
async def test_an_unreadable_verdict_is_unjudged_and_burns_nothing(bench, ai, unreadable):
    ai.script("executor", "draft")
    ai.script("evaluator", *[unreadable] * 4)  # a refused call is made again without its schema
    run = await bench.run("Write", "reflect")
    assert (run.finished.answer, run.model_calls) == ("draft", 3)
    assert [(judged.score, judged.passed) for judged in run.all(Judged)] == [(None, False)]
    assert "Not scored" in notices(run, Translator("en"))[0]
    assert await bench.store.lessons.recent(None, 9) == []


async def test_an_outage_teaches_nothing(bench, ai, shop):
    shop.break_down("search")
    ai.script("executor", call("search", query="x"), "could not look", "better")
    ai.script("evaluator", verdict(2), verdict(9))
    ai.script("reflector", "Never use search.")
    assert (await bench.run("Look", "reflect")).finished.answer == "better"
    assert await bench.store.lessons.recent(None, 9) == []


async def test_a_run_cut_short_keeps_its_best_draft(bench, ai, configure):
    configure(max_model_calls=3)
    ai.script("executor", "draft")
    ai.script("evaluator", verdict(5))
    ai.script("reflector", "Do more.")
    run = await bench.run("Write", "reflect")
    assert (run.finished.answer, run.finished.stop_reason) == ("draft", "budget")


async def test_the_retry_knows_what_the_user_already_said(bench, ai):
    ai.script("executor", call("ask_user", question="Which order?"), "first", "second")
    ai.script("evaluator", verdict(3), verdict(9))
    ai.script("reflector", "Be kinder.")
    await bench.reply(await bench.run("Write", "reflect"), "replied", "order Z9")
    assert "order Z9" in text_of(sent_to(ai, "executor")[-1])
