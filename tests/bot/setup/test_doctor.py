import asyncio
import json
import re
import shutil
from types import SimpleNamespace

import pytest

from bot.setup import check_model, network
from storage.store import open_store
from tests.command import thrice
from tests.fakes.openai_server import Body, Fail, Raw

BEHIND_PROXY = "http://model.invalid/v1"  # loopback is never proxied; only the proxy is told this name


@pytest.fixture(autouse=True)
def working(configure, tg, monkeypatch):
    configure(telegram_bot_token=tg.token, telegram_api_url=tg.url)


async def verdict():
    """The exit code, and the settings that the report names."""
    result = await thrice("doctor")
    assert not result.err
    return result.code, set(re.findall(r"\b(?:[A-Z]+(?:_[A-Z]+)+|MODEL|TOOLS)\b", result.out))


async def test_all_is_well_in_the_stated_order_and_nothing_is_disturbed(ai, tg, tmp_path):
    result = await thrice("doctor")
    topics = list(dict.fromkeys(re.findall(r"(?m)^✓ (\w+):", result.out)))
    assert (result.code, topics) == (0, ["Key", "URL", "Model", "Network", "Token", "Data", "Tools"])
    assert "@thrice_bot" in result.out and "All checks passed" in result.out
    assert [call.method for call in tg.calls] == ["getMe"]
    assert len(ai.requests) == 5 and not ai.refused and not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("OPENAI_API_KEY", "sk-wrong-0123456789", 1),
        ("OPENAI_API_KEY", "sk-密钥", 1),
        ("OPENAI_BASE_URL", "{ai}/elsewhere", 1),
        ("OPENAI_BASE_URL", "http://{dead}/v1", 1),
        ("MODEL_EXECUTOR", "missing", 1),
        ("MODEL_REFLECTOR", "missing", 1),
        ("MODEL_ROUTER", "missing", 0),
        ("MODEL_FALLBACK", "missing", 0),
        ("MODEL_TRANSCRIBE", "missing", 0),
        ("TELEGRAM_BOT_TOKEN", "", 0),
        ("TELEGRAM_BOT_TOKEN", "123:revoked", 1),
        ("TELEGRAM_BOT_TOKEN", "@my_bot", 1),
        ("TELEGRAM_API_URL", "http://{dead}", 1),
        ("TELEGRAM_API_URL", "{ai}", 1),
        ("TELEGRAM_PROXY", "http://{dead}", 1),
        ("TELEGRAM_PROXY", "socks5://{dead}", 1),
        ("TELEGRAM_PROXY", "{dead}", 1),
        ("TOOL_FILES", "absent.py", 1),
        ("TOOLS", "calculater", 1),
        ("INSTRUCTIONS_FILE", "absent.md", 1),
        ("DATA_DIR", "{file}/data", 1),
    ],
)
async def test_one_bad_setting_is_the_only_one_named(configure, ai, shop, dead, setting, value, code):
    configure(**{setting: value.format(ai=ai.root, dead=dead, file=shop.file)})
    assert await verdict() == (code, {setting})


async def test_a_shared_model_is_asked_once_and_named_by_the_setting_in_use(configure, ai):
    configure(model="missing", model_planner="", model_replanner="", model_evaluator="", model_reflector="")
    assert await verdict() == (1, {"MODEL"})
    assert [request["model"] for request in ai.requests] == ["executor", "missing"]
    configure(model="", model_executor="")
    assert await verdict() == (1, {"MODEL"})


async def test_the_other_pair_of_endpoint_settings_is_named_when_it_is_in_use(configure, ai):
    configure(openai_base_url="", taotoken_base_url=ai.root, taotoken_api_key="sk-wrong-0123456789")
    assert await verdict() == (1, {"TAOTOKEN_API_KEY"})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Fail(429, "slow down", headers={"Retry-After": "50"}), (0, set())),
        (Fail(500), (1, {"MODEL_EXECUTOR"})),
        (Fail(402, "Insufficient Balance"), (1, {"OPENAI_API_KEY"})),
        ("No tool for me.", (0, {"TOOL_CALLS"})),
    ],
)
async def test_an_outage_is_not_retried(ai, reply, expected):
    ai.script("executor", reply)
    assert await verdict() == expected
    assert [request["model"] for request in ai.requests].count("executor") == 1


async def test_a_model_that_hangs_is_given_up_on(ai, monkeypatch):
    monkeypatch.setattr(check_model, "REPLY_SECONDS", 0.05)
    ai.respond = lambda body: Raw(end="hang")
    assert await verdict() == (1, {"MODEL_EXECUTOR"})


@pytest.mark.parametrize(
    ("mode", "expected"), [("auto", (0, {"TOOL_CALLS"})), ("native", (1, {"TOOL_CALLS"})), ("text", (0, set()))]
)
async def test_no_tool_support(configure, ai, mode, expected):
    ai.supports_tools = False
    configure(tool_calls=mode)
    assert await verdict() == expected


@pytest.mark.parametrize(
    ("setting", "value"), [("HTTP_PROXY", "http://{}"), ("ALL_PROXY", "socks5://{}"), ("ALL_PROXY", "socks://{}")]
)
async def test_a_dead_or_malformed_proxy_is_told_from_a_dead_server(configure, dead, setting, value):
    configure(openai_base_url=BEHIND_PROXY, **{setting: value.format(dead)})
    assert await verdict() == (1, {setting})


@pytest.mark.parametrize(("status", "setting"), [(502, "OPENAI_BASE_URL"), (407, "HTTP_PROXY")])
async def test_a_live_proxy_is_blamed_only_for_its_own_refusal(configure, ai, status, setting):
    configure(openai_base_url=BEHIND_PROXY, http_proxy=ai.root)
    ai.script("executor", Body("no", status))
    assert await verdict() == (1, {setting})


def test_the_proxy_in_use_is_the_one_that_the_clients_take(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "all.invalid:1")
    monkeypatch.setenv("HTTPS_PROXY", "https.invalid:1")
    monkeypatch.setenv("NO_PROXY", "near.invalid")
    urls = ("https://far.invalid", "http://far.invalid", "https://near.invalid:8/v1", "http://localhost:1")
    assert [proxy and proxy.setting for proxy in map(network.system_proxy, urls)] == [
        *("HTTPS_PROXY", "ALL_PROXY", None, None)
    ]


async def test_no_secret_is_shown(configure, ai, tg, dead):
    configure(telegram_proxy=f"http://me:hunter2@{dead}", lang="zh_CN.UTF-8")
    ai.script("executor", Fail(401, f"Incorrect API key provided: {ai.key}"))
    result = await thrice("doctor")
    assert "✗ 密钥" in result.out and "✗ 网络" in result.out
    assert not any(secret in result.out + result.err for secret in (ai.key, tg.token, "hunter2"))


async def test_the_other_services_are_tried(configure, ai):
    ai.transcript = ""
    configure(model_transcribe="ears")
    assert await verdict() == (0, set())
    assert [model for model, *_ in ai.recordings] == ["ears"]


@pytest.mark.parametrize(
    ("installed", "name", "expected"),
    [(True, "some/model", (0, set())), (True, "./absent", (1, {"LOCAL_MODEL"})), (False, "", (1, set()))],
)
async def test_the_model_in_this_process_is_not_loaded(configure, monkeypatch, installed, name, expected):
    monkeypatch.setattr("bot.setup.check_model.has_model", lambda settings: installed)
    configure(openai_base_url="", openai_api_key="", local_model=name)
    assert await verdict() == expected


async def test_a_damaged_database_is_reported_and_left_alone(tmp_path):
    async with open_store(tmp_path / "data"):
        assert await verdict() == (0, set())
    path = tmp_path / "data/thrice.db"
    whole = await asyncio.to_thread(path.read_bytes)
    for damaged in (whole[:8192] + b"\xff" * 4096 + whole[12288:], b"not a database" * 100):
        await asyncio.to_thread(path.write_bytes, damaged)
        result = await thrice("doctor")
        assert result.code == 1 and "is damaged" in result.out
        assert await asyncio.to_thread(path.read_bytes) == damaged


async def test_little_space_and_a_dead_mcp_server_are_warnings(configure, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2**20))
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"crm": {"command": str(tmp_path / "absent")}}}))
    configure(mcp_config="mcp.json")
    result = await thrice("doctor")
    assert (result.code, re.findall(r"(?m)^! (\w+):", result.out)) == (0, ["Data", "Tools"])
