import os
from pathlib import Path

import pytest

from bot.settings import load_settings
from bot.setup import init, providers
from bot.setup.envfile import with_changes
from tests.command import thrice
from tests.fakes.openai_server import Body

ENV = Path(".env")
LISTED, OTHER, LOCAL = "1", "2", "3"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch, ai, tg):
    monkeypatch.setattr(init, "PROVIDERS", {"Loopback": ai.url})
    monkeypatch.setenv("TELEGRAM_API_URL", tg.url)


@pytest.fixture
def listing(ai, monkeypatch):
    names, answer = [], ai._answer

    async def with_list(request):
        if request.path == "/v1/models" and request.headers.get("Authorization") == f"Bearer {ai.key}":
            return Body({"data": [{"id": name} for name in names]})
        return await answer(request)

    monkeypatch.setattr(ai, "_answer", with_list)
    return names


def answering(*answers):
    return thrice("init", stdin="".join(f"{answer}\n" for answer in answers))


def saved(text=None):
    if text is not None:
        ENV.write_text(text, "utf-8")
    return ENV.read_text("utf-8")


async def test_from_nothing_to_a_bot_that_the_doctor_passes(ai, tg, listing, tmp_path):
    listing += ["small", "large"]
    result = await answering(tg.token, LISTED, ai.key, "2")
    assert result.code == 0 and "`thrice run`" in result.out.splitlines()[-1]
    assert saved() == f"TELEGRAM_BOT_TOKEN={tg.token}\nOPENAI_BASE_URL={ai.url}\nOPENAI_API_KEY={ai.key}\nMODEL=small\n"
    assert os.listdir(tmp_path) == [".env"] and (tmp_path / ENV).stat().st_mode & 0o777 == 0o600  # noqa: PTH208
    assert ai.key not in result.out + result.err and tg.token not in result.out + result.err
    assert (await thrice("doctor")).code == 0


async def test_each_wrong_answer_can_be_corrected(ai, tg):
    result = await answering(
        *("1:wrong", tg.token, "", "9", OTHER, "no-scheme", f"{ai.root}/wrong", "sk-wrong-0123456789", "", "missing"),
        *(ai.url, ai.key, "good"),
    )
    settings = load_settings()
    assert (settings.endpoint, settings.model) == ((ai.url, ai.key), "good")
    assert settings.telegram_bot_token.get_secret_value() == tg.token and "sk-wrong" not in result.out


async def test_a_failing_value_can_be_kept(dead):
    result = await answering("", OTHER, f"http://{dead}", "", "any", "")
    assert result.code == 0 and "`thrice doctor`" in result.out.splitlines()[-1]
    assert saved() == f"OPENAI_BASE_URL=http://{dead}\nMODEL=any\n"


@pytest.mark.parametrize(
    ("answers", "model"), [(["QWEN", "2"], "qwen-b"), (["qwen", "qwen"], "qwen"), (["new"], "new"), (["３"], "m-02")]
)
async def test_a_long_list_of_models_can_be_searched(ai, listing, answers, model):
    listing += [*(f"m-{number:02}" for number in range(50)), "qwen-a", "qwen-b"]
    await answering("", LISTED, ai.key, *answers)
    assert load_settings().model == model


@pytest.mark.parametrize("reply", [Body([]), Body({"data": None}), Body("{"), Body("<html>", 200, "text/html")])
async def test_an_odd_list_of_models_is_no_list(ai, monkeypatch, reply):
    async def answer(request):
        return reply

    monkeypatch.setattr(ai, "_answer", answer)
    assert await providers.list_models(ai.url, ai.key) == []


@pytest.mark.parametrize("given", range(5))
async def test_the_end_of_input_writes_nothing(ai, tg, given):
    before = saved("# mine\n")
    result = await answering(*[tg.token, LISTED, ai.key, "missing"][:given])
    assert (result.code, saved()) == (1, before) and "Nothing was written" in result.err


async def test_ctrl_c_writes_nothing(ai, monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(init, "list_models", interrupt)
    assert (await answering("", LISTED, ai.key)).code == 130 and not (tmp_path / ENV).exists()


async def test_enter_keeps_everything(ai, tg):
    before = saved(
        f"TELEGRAM_BOT_TOKEN = '{tg.token}'\nTAOTOKEN_BASE_URL={ai.url}\nTAOTOKEN_API_KEY={ai.key}\nMODEL=m\n"
    )
    result = await answering("", "", "", "")
    assert (result.code, saved()) == (0, before) and "✗" not in result.out


async def test_an_old_key_is_not_sent_to_a_new_provider(ai, dead):
    saved(f"TAOTOKEN_BASE_URL=http://{dead}\nTAOTOKEN_API_KEY=sk-old-0123456789\n")
    ai.key = ""
    await answering("", LISTED, "", "m")
    assert "sk-old" not in str([*ai.visits, load_settings().endpoint]) and ai.visits


async def test_bad_settings_do_not_stand_in_the_way(ai):
    saved(f'MAX_STEPS=lots\nMCP_CONFIG=absent\nOPENAI_BASE_URL=localhost\nOPENAI_API_KEY={ai.key}\nMODEL="unclosed\n')
    result = await answering(ai.url, "", "", "", "m")
    assert result.code == 0 and "MAX_STEPS" in result.out
    assert saved() == f"MAX_STEPS=lots\nMCP_CONFIG=absent\nOPENAI_BASE_URL={ai.url}\nOPENAI_API_KEY={ai.key}\nMODEL=m\n"


async def test_the_model_in_this_process_sets_the_endpoint_aside(ai):
    saved(f"OPENAI_BASE_URL={ai.url}\nOPENAI_API_KEY={ai.key}\n")
    await answering("", LOCAL)
    assert load_settings().endpoint is None and f"# OPENAI_API_KEY={ai.key}" in saved()


async def test_a_value_that_the_environment_overrides_is_pointed_out(ai, monkeypatch):
    monkeypatch.setenv("MODEL", "other")
    assert "MODEL is also set in the environment" in (await answering("", LISTED, ai.key, "m")).out


async def test_a_file_from_windows_keeps_its_words(ai, tmp_path):
    (tmp_path / ENV).write_bytes("# 我的设置\r\nMAX_STEPS=3".encode("utf-16"))
    await thrice("init", stdin=f"\ufeff\r\n{LISTED}\r\n{ai.key}\r\nm\r\n")
    assert saved().startswith("# 我的设置\nMAX_STEPS=3\n") and load_settings().model == "m"


async def test_a_folder_named_env_is_refused_before_any_question(tmp_path):
    (tmp_path / ENV).mkdir()
    result = await answering()
    assert (result.code, result.out) == (2, "")


@pytest.mark.parametrize(
    "value",
    ["a#b", "a #b", "#a", "$HOME", "${HOME}x", "$${A:-b}", "it's", 'a "b" c', "a\\", "C:\\new\\'", "a=b", "模 型"],
)
def test_what_is_written_reads_back(value):
    for before in ("", "MODEL=old # why\nMAX_STEPS='3'\n"):
        saved(with_changes(before, {"MODEL": value, "OPENAI_API_KEY": value}))
        settings = load_settings()
        assert (settings.model, settings.openai_api_key.get_secret_value()) == (value, value)


def test_only_the_values_change():
    others = "# MODEL=example\n\nNOTE='two\nMODEL=lines'\nMODEL_PLANNER = p  # kept\n"
    before = f"{others}\n  export model = 'a # b'  # why\nMODEL= # again\nMODEL＝wide"
    after = f"{others}\n  export MODEL=new  # why\nMODEL=new # again\nMODEL=new\n"
    assert with_changes(before, {"MODEL": "new"}) == after
