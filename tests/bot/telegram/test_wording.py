import json

from tests.bot.telegram.harness import styled, texts
from tests.fakes.openai_server import call


async def test_a_plans_card_has_one_line_a_step_and_no_query(bot, tg, ai):
    query = "SELECT region, sum(sales) FROM t GROUP BY 1"
    steps = [
        {"step": text, "tool_hint": "sql", "arguments": {"query": f"{query} LIMIT {len(text)}"}, "depends_on": []}
        for text in ("Find the best region", query)
    ]
    ai.script("planner", json.dumps(steps))
    ai.script("executor", "East.")
    tg.upload("t.csv", b"region,sales\nEast,5\nWest,3\n", "/plan Which region sells most?")
    await bot.settled()
    card = tg.messages()[1]
    assert styled(card, "expandable_blockquote") == ["✓ 1 Find the best region\n✓ 2 Totalling sales by region"]
    assert "SELECT" not in "".join(card.versions)


async def test_remembering_in_a_chat_with_a_file_is_asked_in_a_sentence(bot, tg, ai):
    tg.upload("t.csv", b"region,sales\nEast,5\n")
    await bot.settled()
    ai.script("executor", call("remember", text="Sales exclude tax."), "Noted.")
    await bot.say("/react Remember that our figures are net")
    asking = next(sent for sent in tg.messages() if "Approve" in sent.buttons)
    assert asking.text.startswith("Shall I remember this for later conversations?\n• Lesson: Sales exclude tax.\n")


async def test_an_answer_that_found_nothing_lists_no_sources(bot, tg, ai):
    tg.upload("rules.txt", b"Annual leave is four weeks.")
    await bot.settled()
    for answer, listed in (("The document does not mention parental leave.", False), ("Four weeks.", True)):
        ai.script("executor", call("search_documents", query="leave"), answer)
        assert ("Sources consulted" in (await bot.say("/react How much leave?")).text) is listed


async def test_a_stopped_run_is_no_failure(bot, tg, ai, shop):
    shop.hold("search")
    ai.script("executor", call("search", query="tea"), "Hello.")
    tg.say("/react find tea")
    await bot.until(lambda: shop.ledger)
    await bot.say("/stop")
    await bot.say("/direct hello")
    await bot.say("/stats")
    stats = next(text for text in texts(tg) if text.startswith("Runs"))
    assert "Runs: 2 · 100% succeeded" in stats and "neither way: 1" in stats and "fail" not in stats
    assert "No run matches" in (await bot.say("/history outcome:failed")).text
