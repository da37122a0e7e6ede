"""Profiles, windows and output caps, from the settings to the requests that an endpoint sees."""

import asyncio
from dataclasses import replace

import pytest

from bot.app import build_models
from bot.settings import load_settings
from core.domain.messages import Message, Prompt, ToolSpec
from core.models.openai import endpoint
from core.models.profile import ModelProfile, is_small, parameters_in
from tests.command import thrice
from tests.fakes.openai_server import Body, Fail, Raw, chunk, text_in

SMALL, LARGE = "qwen3:1.7b", "gpt-4o-mini"
ASK = Prompt((Message("system", "Help."), Message("user", "Hello")))
WITH_TOOLS = replace(ASK, tools=(ToolSpec("calculator", "Computes.", {"type": "object", "properties": {}}),))
WITH_SCHEMA = replace(ASK, schema={"type": "object"}, temperature=0)


@pytest.fixture
async def gateway(configure, ai):
    opened = []

    async def make(model, **settings):
        configure(model_executor=model, **settings)
        opened.append(build_models(load_settings()))
        opened[-1].backend._backoff = 0
        await opened[-1].ready()
        return opened[-1]

    yield make
    for models in opened:
        await models.close()
    assert ai.refused == []


async def ask(models, prompt=ASK):
    exchange = await models.exchange("executor", prompt, None)
    assert exchange.problem is None
    return exchange.reply


@pytest.mark.parametrize(
    ("names", "small"),
    [
        ("qwen3:1.7b SmolLM2-135M-Instruct gemma-3n-e4b Qwen2.5-7B-Instruct-1M llama3.2:3b-q4_K_M bloom-1b7", True),
        ("Mixtral-8x7B Qwen3-30B-A3B gpt-4o-mini llama-3.1-8b llama3_8b MiniMax-M2 glm-4-1m gpt-oss-120b", False),
    ],
)
def test_the_size_is_read_from_the_name(names, small):
    assert [name for name in names.split() if is_small(parameters_in(name)) != small] == []


@pytest.mark.parametrize(
    ("entry", "size", "window"),
    [
        ({"id": "/models/other.gguf", "meta": {"n_ctx": 4096, "n_params": 3_075_000_000}}, "small", 4096),
        ({"id": "m", "meta": {"n_ctx": 4096, "n_params": 7_900_000_000}}, "large", 4096),
        ({"id": "m", "max_model_len": 32_768}, "large", 32_768),
        ({"id": "m", "context_length": 1_000_000}, "large", 128_000),
        ({"id": "m", "context_window": 8192}, "large", 8192),
    ],
)
async def test_the_endpoint_is_asked_once_for_the_size_and_window(gateway, ai, entry, size, window):
    ai.pages["/v1/models"] = {"data": [entry]}
    models = await gateway("m")
    asked = len(ai.lookups)
    await models.ready()
    assert models.profile("executor") == models.profile("router") == ModelProfile(size, window, "endpoint")
    assert len(ai.lookups) == asked


@pytest.mark.parametrize(
    "page",
    [
        {"data": [{"id": SMALL, "meta": 5, "max_model_len": "many"}, None]},
        Body("<html>"),
        Fail(401),
        Fail(302, headers={"Location": "/elsewhere"}),
        Raw("[", end="hang"),
    ],
)
async def test_a_useless_list_leaves_the_defaults_for_each_role(gateway, ai, page, monkeypatch):
    monkeypatch.setattr(endpoint, "DESCRIBE_TIMEOUT", 0.2)
    ai.pages["/v1/models"] = page
    models = await gateway(SMALL)
    assert models.profile("executor") == ModelProfile("small", 8000, "default")
    assert models.profile("planner") == ModelProfile("large", 64_000, "default")
    assert "/elsewhere" not in [path for path, _ in ai.lookups]


async def test_the_settings_win(gateway, ai):
    ai.pages["/v1/models"] = {"data": [{"id": SMALL, "max_model_len": 4096}]}
    models = await gateway(SMALL, model_profile="Large", context_tokens="200,000")
    assert models.profile("executor") == ModelProfile("large", 200_000, "setting")


async def test_an_endpoint_that_was_down_is_asked_again(gateway, ai):
    ai.pages["/v1/models"] = Fail(503)
    models = await gateway("m")
    ai.pages["/v1/models"] = {"data": [{"id": "m", "max_model_len": 4096}]}
    await models.ready()
    assert models.profile("executor").window == 4096


async def test_ollama_describes_a_model_once_it_is_loaded(gateway, ai):
    ai.pages["/api/ps"] = {"models": []}
    models = await gateway("mine")
    ai.pages["/api/ps"] = {
        "models": [{"name": "mine:latest", "context_length": 4096, "details": {"parameter_size": "3.2B"}}]
    }
    ai.script("mine", "Hi")
    await ask(models)
    assert models.profile("executor") == ModelProfile("small", 4096, "endpoint")


@pytest.mark.parametrize("stated", [True, False])
async def test_an_overflow_lowers_the_window_for_later_calls(gateway, ai, stated):
    ai.context_tokens = 10_000 if stated else None
    ai.respond = lambda body: Fail(400, "prompt is too long") if len(str(body)) > 40_000 else "Hi"
    models = await gateway(LARGE)
    long = replace(ASK, messages=(*ASK.messages, Message("user", "word " * 20_000, "material")))
    await ask(models, long)
    ai.requests.clear()
    await ask(models, long)
    assert len(ai.requests) == 1 and models.profile("executor").window_source == "overflow"


async def test_only_a_small_model_gets_examples_and_a_lower_cap(gateway, ai):
    ai.respond = lambda _: "Hi"
    wanted = replace(WITH_TOOLS, max_tokens=100, streamed=False)
    for models in (await gateway(SMALL), await gateway(LARGE), await gateway(LARGE, tool_calls="text")):
        await ask(models, wanted)
    small, large, large_as_text = ai.requests
    assert "tools" not in small and len(small["messages"]) > 2 and small["stream"]
    assert (small["max_tokens"], small["chat_template_kwargs"]) == (100, {"enable_thinking": False})
    assert large["tools"] and large["max_tokens"] == 8192 and "chat_template_kwargs" not in large
    assert len(large_as_text["messages"]) == 2 and "Action Input" in text_in(large_as_text["messages"][0])


async def test_the_cap_is_as_set_but_fits_the_window(gateway, ai):
    ai.respond = lambda _: "Hi"
    await ask(await gateway(LARGE, max_output_tokens=3000))
    await ask(await gateway(LARGE, context_tokens=2000))
    assert ai.requests[0]["max_tokens"] == 3000 and 1900 < ai.requests[1]["max_tokens"] < 2000


async def test_a_model_that_spends_its_cap_on_thinking_gets_more_from_then_on(gateway, ai):
    ai.script(SMALL, Raw(chunk(reasoning_content="Hmm"), chunk("length")), "Hi", "Hi")
    models = await gateway(SMALL)
    for _ in range(2):
        assert (await ask(models, replace(ASK, max_tokens=50))).text == "Hi"
    assert [body["max_tokens"] for body in ai.requests] == [50, 4096, 4096]


async def test_the_name_and_the_limit_of_the_cap_are_learnt(gateway, ai):
    ai.refuses["max_tokens"] = Fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    too_large = Fail(400, "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.")
    ai.script(LARGE, too_large, "Hi", "Hi")
    models = await gateway(LARGE)
    for _ in range(2):
        await ask(models)
    assert [body.get("max_completion_tokens") for body in ai.requests] == [None, 8192, 4096, 4096]


async def test_a_stream_that_ignores_the_cap_is_ended(gateway, ai):
    ai.script(LARGE, Raw(*(chunk(content=f"{number**3} ") for number in range(500)), end="hang"))
    reply = await ask(await gateway(LARGE, max_output_tokens=50))
    assert reply.cut_off and len(reply.text) < 500


@pytest.mark.parametrize("model", [SMALL, LARGE])
async def test_repetition_ends_a_reply(gateway, ai, model):
    ai.script(SMALL, Raw(*[chunk(content="Sales rose. ")] * 300, end="hang"))
    ai.script(LARGE, "Sales rose. " * 1000)
    reply = await ask(await gateway(model), replace(ASK, streamed=False))
    assert (reply.text, reply.cut_off) == ("Sales rose. ", True)


async def test_a_schema_and_a_temperature_are_sent(gateway, ai):
    ai.script(LARGE, Fail(500), "{}")
    await ask(await gateway(LARGE), WITH_SCHEMA)
    assert ai.requests[-1]["response_format"]["json_schema"]["schema"] == {"type": "object"}
    assert ai.requests[-1]["temperature"] == 0


@pytest.mark.parametrize("field", ["response_format", "chat_template_kwargs"])
@pytest.mark.parametrize("failure", [Fail(400, "Bad request"), Fail(422, "tools are not supported"), Fail(500)])
async def test_only_the_field_that_is_refused_is_dropped_for_good(gateway, ai, field, failure):
    ai.refuses[field], ai.respond = failure, lambda _: "{}"
    models = await gateway(SMALL)
    await ask(models, WITH_SCHEMA)
    ai.requests.clear()
    await ask(models, WITH_SCHEMA)
    (body,) = ai.requests
    assert {"response_format", "chat_template_kwargs"} - body.keys() == {field}


async def test_a_refused_schema_changes_neither_streaming_nor_tools(gateway, ai):
    ai.refuses["response_format"], ai.respond = Fail(400, "Bad request"), lambda _: "{}"
    models = await gateway(LARGE)
    await ask(models, replace(WITH_SCHEMA, streamed=False))
    await ask(models, replace(WITH_TOOLS, streamed=False))
    assert not any("stream" in body for body in ai.requests) and "tools" in ai.requests[-1]


async def test_text_restarts_the_timeout_and_keep_alives_do_not(gateway, ai, monkeypatch):
    models = await gateway(LARGE, model_timeout=1000)
    restarts, reschedule = [], asyncio.Timeout.reschedule

    def note(deadline, when):
        if deadline.when() not in (None, when) and when - asyncio.get_running_loop().time() > 900:
            restarts.append(when)
        reschedule(deadline, when)

    monkeypatch.setattr(asyncio.Timeout, "reschedule", note)
    ai.script(LARGE, Raw(*[": busy\n\n", chunk(content="")] * 20, chunk("stop")))
    await ask(models)
    assert not restarts
    ai.script(LARGE, Raw(*[chunk(content="Hi")] * 200, chunk("stop")))
    await ask(models)
    assert restarts


async def test_a_small_model_gets_longer_unless_the_timeout_is_set(gateway, ai):
    ai.respond = lambda _: "Hi"
    gateways = [await gateway(LARGE), await gateway(SMALL), await gateway(SMALL, model_timeout=7)]
    assert [(await models.exchange("executor", ASK, None)).prompt.timeout for models in gateways] == [None, 600, 7]


@pytest.mark.parametrize(("language", "source"), [("en_US", "from the endpoint"), ("zh_CN", "来自模型接口")])
async def test_the_doctor_shows_each_role_s_profile(configure, ai, language, source):
    configure(model_executor=SMALL, lang=language)
    ai.pages["/v1/models"], ai.respond = {"data": [{"id": SMALL, "max_model_len": 4096}]}, lambda _: "OK"
    lines = (await thrice("doctor")).out.splitlines()
    assert any(all(word in line for word in ("executor", "small", "4,096", source)) for line in lines)
    assert any(all(word in line for word in ("planner", "large", "64,000")) for line in lines)
