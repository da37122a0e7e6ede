import pytest

from bot.commands.compare import split_options
from bot.commands.model_choice import not_listed
from bot.settings import Settings
from bot.views.translator import Translator
from tests.bot.telegram.harness import COLLEAGUE, GROUP, plan, prompt, verdict
from tests.fakes.openai_server import call

LONG = "vendor/" + "long-name-" * 8


@pytest.fixture
async def bot(unstarted, ai):
    ai.respond = lambda body: verdict(9) if body["model"] == "evaluator" else "Fine."
    await unstarted.start(models=f"big, tiny-1b, {LONG}", model_prices="big=1000/1000")
    return unstarted


def asked(ai):
    models = [body["model"] for body in ai.requests]
    ai.requests.clear()
    return models


async def test_the_choice_takes_every_role_in_its_chat_until_it_is_taken_back(bot, ai):
    await bot.say("/model BIG")
    ai.script("big", plan("tea"))
    await bot.say("/plan Look up tea")
    await bot.say("/direct Hello", user=COLLEAGUE)
    assert asked(ai) == ["big", "big", "executor"]
    assert bot.rows("SELECT cost > 0 FROM runs ORDER BY id") == [(1,), (0,)]

    await bot.press(await bot.say("/model"), LONG)
    answer = await bot.say("/direct Hello")
    await bot.say("/model default")
    await bot.say("/direct", reply_to=answer)
    assert asked(ai) == [LONG, "executor"]


async def test_the_profile_window_and_protocol_follow_the_model(bot, ai):
    await bot.say("/model tiny-1b")
    await bot.say("/react Look up tea")
    assert "tools" not in ai.requests[-1] and "Action Input" in prompt(ai)
    assert bot.rows("SELECT data ->> '$.limits.context_tokens' FROM events WHERE kind = 'prepared'") == [(8000,)]


async def test_only_listed_names_are_taken_and_in_a_group_only_from_the_owner(bot, ai):
    assert "executor, big, tiny-1b" in (await bot.say("/model other")).text
    assert "Only the owner" in (await bot.say("/model big", user=COLLEAGUE, chat=GROUP)).text
    menu = await bot.say("/model", user=COLLEAGUE, chat=GROUP)
    assert "Only the owner" in await bot.press(menu, "big", user=COLLEAGUE)
    assert bot.rows("SELECT * FROM chat_settings") == []


async def test_a_run_keeps_its_model_and_new_ones_fall_back_when_it_is_unlisted(bot, ai):
    await bot.say("/model big")
    ai.script("big", call("ask_user", question="Which?"))
    await bot.say("/react Find my order")
    await bot.restart(models="tiny-1b")
    await bot.say("A1")
    assert "big, is no longer in MODELS" in (await bot.say("/direct Hello")).text
    assert asked(ai) == ["big", "big", "executor"]


async def test_models_are_compared_under_one_evaluator(bot, ai):
    await bot.say("/direct")
    shown = (await bot.say("/compare Say hello models: big, tiny-1b")).text
    assert "Models compared" in shown and "big #1" in shown and "tiny-1b #2" in shown
    assert "models:" not in prompt(ai, 0) and asked(ai) == ["big", "evaluator", "tiny-1b", "evaluator"]
    assert "not a model" in (await bot.say("/compare Say hello models: big, other")).text
    assert "2 to 4" in (await bot.say("/compare Say hello models: big, BIG")).text and asked(ai) == []


@pytest.mark.parametrize(
    ("text", "request_text", "options"),
    [
        ("1+1 models: a:7b, b expected: 2", "1+1", {"models": "a:7b, b", "expected": "2"}),
        ("1+1\nExpected: 2\nmodels: a, b", "1+1", {"models": "a, b", "expected": "2"}),
        ("一加一 模型：a，b 标准答案：2", "一加一", {"models": "a，b", "expected": "2"}),
        ("Rank these models: a, b\nby price", "Rank these models: a, b\nby price", {}),
        ("unexpected: 2", "unexpected: 2", {}),
    ],
)
def test_options_come_off_the_end(text, request_text, options):
    assert split_options(text) == (request_text, options)


def test_a_local_model_leaves_no_choice():
    settings = Settings(models="a,b")
    assert settings.model_choices == [] and "LOCAL_MODEL" in not_listed(settings, "a", Translator("en")).text
