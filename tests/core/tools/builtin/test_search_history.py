import pytest

from core.domain.events import ToolFinished
from core.routing import route
from tests.core.workbench import text_of
from tests.fakes.openai_server import call


async def say(bench, ai, text, answer="Noted.", **fields):
    ai.script("executor", answer)
    return await bench.run(text, "direct", **fields)


async def search(bench, ai, query, **fields):
    ai.script("executor", call("search_history", query=query), "done")
    return (await bench.run("look back", "react", **fields)).last(ToolFinished).output


async def test_it_finds_this_chats_runs_from_before_new_and_no_others(bench, ai):
    await say(bench, ai, "The venue is the Old Mill")
    await say(bench, ai, "年会的场地定在西湖")
    await say(bench, ai, "Our venue is secret", chat="2")
    await bench.store.conversations.restart("1", 0)
    found = await search(bench, ai, "which venues were booked")
    assert "Old Mill" in found and "secret" not in found and "西湖" not in found
    assert "Old Mill" not in text_of(ai.requests[-2])
    assert "西湖" in await search(bench, ai, "场地")
    assert "secret" not in await search(bench, ai, "") + await search(bench, ai, 'venue" OR tags: *')


async def test_it_names_speakers_topics_and_calls(bench, ai):
    ai.script("executor", call("calculator", expression="40 * 12"), "480")
    await bench.run("What does the venue cost?", "react", user="7", name="Ann", topic=5, in_group=True)
    found = await search(bench, ai, "venue", user="8", name="Bo", in_group=True)
    assert '[From "Ann"] What does' in found and "in another topic" in found and "40 * 12" in found


async def test_erased_runs_are_not_found(bench, ai):
    await say(bench, ai, "The venue is the Old Mill")
    await bench.store.erasure.forget("1")
    assert "Old Mill" not in await search(bench, ai, "venue") + await search(bench, ai, "")


async def test_a_retry_and_a_run_with_no_conversation_do_not_find_the_answer(bench, ai):
    first = await say(bench, ai, "Name a venue", "The Old Mill")
    assert "Old Mill" not in await search(bench, ai, "venue", retry_of=first.record.id)
    assert "no such tool" in await search(bench, ai, "venue", conversation=False)


@pytest.mark.parametrize(
    "text",
    [
        "What did I tell you about the venue?",
        "Which book did you recommend last week?",
        "Explain again what we discussed about tides",
        "Translate the slogan you suggested into French",
        "Do you remember my dog's name?",
        "我上次说的那家餐厅叫什么？",
        "我们之前聊过什么",
    ],
)
async def test_a_request_about_earlier_talk_gets_the_tool_even_on_a_small_model(bench, ai, configure, text):
    configure(model_profile="small")
    ai.respond = lambda body: "Final Answer: fine"
    await bench.run(text)
    assert route(text).mode != "direct" and "search_history(query)" in text_of(ai.requests[0])


async def test_a_small_model_is_not_offered_it_otherwise(bench, ai, configure):
    configure(model_profile="small")
    ai.respond = lambda body: "Final Answer: fine"
    await bench.run("What were the sales last week?", "react")
    assert "search_history" not in text_of(ai.requests[0])
