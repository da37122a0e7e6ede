"""Standing facts in reports and in questions about a table, as the user sees them."""

import pytest

from tests.bot.telegram.harness import texts, verdict
from tests.bot.telegram.test_recipes import WEEK2, send
from tests.bot.telegram.test_schedules import down_until_overdue
from tests.fakes.openai_server import call

RULE = "sales exclude refunded orders"
WEEKLY = "Write the weekly sales report"


@pytest.fixture(autouse=True)
def model(ai):
    ai.respond = lambda body: verdict(9) if body["model"] == "evaluator" else "Fine."


def last_report(tg):
    return next(text for text in reversed(texts(tg)) if "North" in text and ("2,500" in text or "2,970" in text))


@pytest.mark.parametrize(
    ("rule", "asked", "said"),
    [(RULE, WEEKLY, "Applied, as you asked"), ("销售额不含退款", "写销售周报", "已按你让我记住")],
)
async def test_a_small_models_scheduled_report_applies_the_rule_and_says_so(bot, tg, ai, rule, asked, said):
    await bot.restart(model_profile="small")
    await send(bot, tg, "week.csv", WEEK2)
    await bot.say(f"/remember {rule}")
    await bot.say(f"/schedule every Monday 9:00 | {asked}")
    calls = len(ai.requests)
    await down_until_overdue(bot, 60)
    report = last_report(tg)
    assert "2,500" in report and "2,970" not in report and said in report and rule in report
    assert len(ai.requests) == calls + 1


async def test_an_unrelated_fact_changes_nothing_and_a_recipe_follows_later_facts(bot, tg, ai):
    await bot.restart(model_profile="small")
    await send(bot, tg, "week.csv", WEEK2, WEEKLY)
    plain, calls = last_report(tg), len(ai.requests)
    await bot.say("/remember I live in the North region")
    await bot.say(WEEKLY)
    assert last_report(tg) == plain and len(ai.requests) == 2 * calls
    await bot.say("/save weekly")
    await bot.say(f"/remember {RULE}")
    await bot.say("/remember Revenue excludes 13% tax.")
    await bot.say("/run weekly")
    assert "2,500" in last_report(tg) and "could not apply what you asked me to remember: “Revenue" in last_report(tg)


async def test_the_rule_holds_when_a_large_model_forgets_it(bot, tg, ai):
    await bot.say(f"/remember {RULE}")
    ai.script("executor", call("report", table="week"))
    await send(bot, tg, "week.csv", WEEK2, f"/react {WEEKLY}")
    assert "2,500" in last_report(tg)


async def test_a_small_models_total_follows_the_rule_unless_the_question_is_about_refunds(bot, tg, ai):
    await bot.restart(model_profile="small")
    await bot.say(f"/remember {RULE}")
    ai.script("executor", "SELECT sum(week.amount) FROM week", "It is 2500.")
    answer = await send(bot, tg, "week.csv", WEEK2, "What is the total amount?")
    assert answer.text.startswith("It is 2500.") and RULE in answer.text
    ai.script("executor", "SELECT sum(amount) FROM week WHERE status = 'refunded'", "It is 470.")
    assert (await send(bot, tg, "week.csv", WEEK2 + "\n", "What is the refunded amount?")).text == "It is 470."


async def test_a_small_models_sum_gets_the_facts_and_only_examples_that_use_the_calculator(bot, tg, ai):
    await bot.restart(model_profile="small")
    await bot.say("/remember I keep bees.")
    ai.script("executor", "Final Answer: Soon.")
    await bot.say("What is 412 * 37?")
    sent = str(ai.requests[-1]["messages"])
    assert "I keep bees." in sent and "915 * 14" in sent and "bad knee" not in sent


async def test_a_small_model_that_does_a_sum_in_its_head_is_sent_to_the_calculator(bot, ai):
    await bot.restart(model_profile="small")
    ai.script("executor", "Final Answer: 15000", "Action: calculator\nAction Input: 412 * 37", "Final Answer: 15244")
    assert (await bot.say("What is 412 * 37?")).text == "15244"
    assert "Use the calculator." in ai.requests[1]["messages"][-1]["content"]
